"""Play, pause, step and speed: the commands, and the buttons for them."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider, QWidget

from vizpar.gui.state.player import FULL_SPEED, Player
from vizpar.gui.widgets.controls import Action, Button, Picker, described, label, row
from vizpar.gui.widgets.theme import look
from vizpar.timeline.debugger import Unit

_SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 10, 30, FULL_SPEED)
_UNITS = (Unit.HOP, Unit.INSTRUCTION, Unit.LINE, Unit.PHASE, Unit.SLICE, Unit.SWEEP)


class Transport(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.rewind = Action(
            self, "Go to the start", lambda: player.seek(0), "Alt+Home", "page-first"
        )
        self.back = Action(
            self, "Step back", lambda: player.step(False), "Alt+Left", "step-backward"
        )
        self.toggle = Action(self, "Play or pause", self._toggle, "Ctrl+P", "play")
        self.forward = Action(self, "Step forward", player.step, "Alt+Right", "step-forward")
        self.latest = Action(
            self, "Go to the furthest point", self._to_furthest, "Alt+End", "page-last"
        )
        self.commands = (self.rewind, self.back, self.toggle, self.forward, self.latest)
        self.play_button = Button(self.toggle, "Play", "primary")
        self.buttons = [self.play_button if a is self.toggle else Button(a) for a in self.commands]
        tip = (
            "How far a step goes. Playing by instruction passes over bookkeeping and repeats; "
            "playing by anything else skips nothing."
        )
        self.unit = Picker("Step size", tip, [(unit.value, unit) for unit in _UNITS])
        self.unit.show_value(player.unit)
        self.speed = described(QSlider(Qt.Orientation.Horizontal), "Speed")
        self.speed.setRange(0, len(_SPEEDS) - 1)
        self.speed.setPageStep(1)
        self._speed_text = label(role="muted")
        parts = (
            label("by", "muted"),
            self.unit,
            label("Speed", "muted"),
            self.speed,
            self._speed_text,
        )
        self.setLayout(row(row(*self.buttons, gap=0.2), *parts))

        self.unit.picked.connect(self._choose_unit)
        self.speed.valueChanged.connect(self._choose_speed)
        self.speed.setValue(_SPEEDS.index(1))
        player.state_changed.connect(self._show)
        look.changed.connect(self._show)
        self._show()

    def set_pace(self, unit: Unit, speed: float) -> None:
        self._choose_unit(unit)
        self.unit.show_value(unit)
        self.speed.setValue(
            next((i for i, s in enumerate(_SPEEDS) if s >= speed), len(_SPEEDS) - 1)
        )

    def _toggle(self) -> None:
        if self._player.moving:
            self._player.pause()
        else:
            self._player.play()

    def _to_furthest(self) -> None:
        if self._player.snapshot:
            self._player.seek(self._player.snapshot.furthest.step)

    def _choose_unit(self, unit: Unit) -> None:
        self._player.unit = unit

    def _choose_speed(self, position: int) -> None:
        speed = self._player.speed = _SPEEDS[position]
        self._speed_text.setText("flat out" if speed == FULL_SPEED else f"{speed:g}×")

    def _show(self) -> None:
        self.play_button.show_as(
            *(("pause", "Pause") if self._player.running else ("play", "Play"))
        )
        self.play_button.setFixedWidth(look.em(6.4))
        self.speed.setFixedWidth(look.em(7))
        self._speed_text.setFixedWidth(look.em(4))
