"""Debug: an editor, the machine, and every way of asking what went wrong."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QMenu, QSplitter, QToolButton, QWidget

from vizpar.document.examples import EXAMPLES
from vizpar.gui.debug.breakpoints import Stops
from vizpar.gui.debug.check import Check
from vizpar.gui.debug.editor import Editor
from vizpar.gui.debug.listing import Listing
from vizpar.gui.debug.output import Output
from vizpar.gui.debug.profile import Profile
from vizpar.gui.debug.stacks import Stacks
from vizpar.gui.machine.panel import MachinePanel
from vizpar.gui.panels.curves import Curves
from vizpar.gui.panels.narration import Narration
from vizpar.gui.panels.origin import Origins
from vizpar.gui.panels.variables import Variables
from vizpar.gui.panels.workspace import LEFT, RIGHT, MachineWorkspace
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import (
    STRETCH,
    Action,
    Button,
    column,
    holder,
    label,
    plain_tip,
    row,
)
from vizpar.timeline.debugger import Unit

# Each has a twin that goes backwards, on the same key with Shift.
_MOVES = (
    ("Continue", "F5", "fast-forward", None),
    ("Step over", "F8", "debug-step-over", Unit.OVER),
    ("Step into", "F7", "debug-step-into", Unit.LINE),
    ("Step out", "F6", "debug-step-out", Unit.OUT),
    ("Run to the cursor", "F4", "ray-start-arrow", "cursor"),
)


class Debug(MachineWorkspace):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.editor, self.listing, self.narration = (
            Editor(context),
            Listing(context),
            Narration(context.player, 4.9),
        )
        self.machine, self.variables = MachinePanel(context, with_slices=False), Variables(context)
        self.output, self.stops, self.check = (
            Output(context),
            Stops(context, self.editor),
            Check(context),
        )
        self.stacks, self.profile = Stacks(context), Profile(context)
        self.curves = Curves(context)
        self.origins = Origins(context, self.isVisible)
        self._make_commands()
        for title, view in (
            ("Program", self._program_panel()),
            ("Output", self.output),
            ("Stops", self.stops),
            ("Check", self.check),
            ("Origin", self.origins),
            ("Profile", self.profile),
            ("Machine", self.machine),
            ("Variables", self.variables),
            ("Active sets", self.stacks),
            ("Error", self.curves),
        ):
            self.dock(title, view)
        self.editor.changed.connect(self._show_state)
        self.check.paint_requested.connect(self.machine.value.choose_plane)
        self.output.began.connect(lambda: self.reveal("Output"))
        self.origins.traced.connect(lambda: self.reveal("Origin"))
        for view in (self.stacks, self.profile):
            view.line_chosen.connect(self._show_line)

    def arrange(self) -> None:
        for area, titles in ((LEFT, ("Program", "Output")), (RIGHT, ("Machine", "Variables"))):
            for title in titles:
                self.addDockWidget(area, self.docks[title])
        self.stack("Output", "Stops", "Check", "Origin", "Profile")
        self.stack("Variables", "Active sets")
        self.stack("Machine", "Error")
        self.share(Qt.Orientation.Horizontal, Program=0.59, Machine=0.41)
        self.share(Qt.Orientation.Vertical, Program=0.69, Output=0.31)
        self.share(Qt.Orientation.Vertical, Machine=0.58, Variables=0.42)

    def open(self, path: Path) -> None:
        self.editor.open(path)

    def may_close(self) -> bool:
        return all(buffer.may_close() for buffer in self.editor.buffers.values())

    def _make_commands(self) -> None:
        editor = self.editor
        self.run = Action(self, "Run the program from its start", self._run, "Ctrl+R", "restart")
        self.check_serial = Action(
            self, "Check against serial", self.check_program, "Ctrl+K", "check-all"
        )
        self.moves: dict[tuple[str, bool], Action] = {}
        for name, key, picture, unit in _MOVES:
            for forwards in (True, False):
                words, keys = (name, key) if forwards else (f"{name}, backwards", f"Shift+{key}")
                move = partial(self._move, unit, forwards)
                self.moves[name, forwards] = Action(
                    self, words, move, keys, picture + "|mirrored" * (not forwards)
                )
        mark = Action(
            self,
            "Set or clear a breakpoint",
            lambda: editor.toggle_breakpoint(editor.view.cursor_line),
            "F9",
        )
        self.run_actions = [self.run, self.check_serial, *self.moves.values(), mark]
        self.save = Action(
            self,
            "&Save the program",
            lambda: editor.buffer and editor.buffer.save(),
            "Ctrl+S",
            "content-save-outline",
        )
        save_as = Action(
            self, "Save the program &as…", lambda: editor.buffer and editor.buffer.save(ask=True)
        )
        self.examples = QMenu("&Examples", self)
        self.examples.setToolTipsVisible(True)
        self.examples.addAction(
            Action(self, "This machine's own training program", editor.open_own_program)
        )
        self.examples.addSeparator()
        for example in EXAMPLES:
            action = Action(self, example.title, partial(editor.open_example, example))
            action.setToolTip(plain_tip(example.description))
            self.examples.addAction(action)
        self.file_actions = [*filter(None, [self.examples.menuAction()]), self.save, save_as]

    def _program_panel(self) -> QWidget:
        examples = Button(
            Action(self, "Open an example", lambda: None, picture="book-open-variant"), "Examples"
        )
        examples.setMenu(self.examples)
        examples.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        backwards, forwards = (
            [Button(self.moves[name, way], role="flat") for name, *_ in _MOVES]
            for way in (False, True)
        )
        tools = row(
            examples,
            Button(self.save),
            Button(self.run, "Run", "primary"),
            Button(self.check_serial, "Check"),
            STRETCH,
            row(*backwards, gap=0),
            label("back | forward", "small"),
            row(*reversed(forwards), gap=0),
            margin=0.3,
            gap=0.3,
        )
        code = QSplitter()
        code.addWidget(self.editor)
        code.addWidget(self.listing)
        code.setSizes([7500, 2500])
        panel = column(tools, code, self.narration, gap=0)
        panel.setStretch(1, 1)
        return holder(panel)

    def _run(self) -> None:
        self.editor.load()
        self.context.player.resume()

    def check_program(self) -> None:
        self.context.player.pause()
        self.editor.load()
        self.reveal("Check")
        self.check.start()

    def _move(self, unit: Unit | str | None, forwards: bool) -> None:
        """Going on with edited text starts it afresh, since the old run no longer matches it."""
        player, line = self.context.player, self.editor.view.cursor_line
        if forwards and not self.editor.is_running and not player.status.startswith("Starting"):
            self.editor.load()
        if isinstance(unit, Unit):
            player.step(forwards, unit)
        elif unit is None:
            player.resume(forwards)
        else:
            player.do(lambda debugger: debugger.run_to_line(line, forwards), open_ended=True)

    def _show_line(self, line: int) -> None:
        self.editor.view.setCursorPosition(line - 1, 0)
        self.editor.view.reveal(line)

    def _show_state(self) -> None:
        editor, buffer = self.editor, self.editor.buffer
        edited = buffer and not editor.is_running and self.context.player.snapshot
        recovered = "recovered from last time" if buffer and buffer.was_recovered else "edited"
        state = "has a mistake" if editor.problem else f"{recovered}: press Run" if edited else ""
        title = "  ·  ".join(filter(None, [editor.title, state]))
        self.docks["Program"].setWindowTitle(title.replace("&", "&&"))
        self.save.setEnabled(buffer is not None)
