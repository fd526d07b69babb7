"""The choice of machine: its size in the top bar, and all its options in a popup."""

from dataclasses import replace

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QFrame, QWidget

from vizpar.data.choice import DataChoice
from vizpar.gui.machine.controls import (
    OPTIONS,
    MachineControls,
    new_form,
    options_of,
)
from vizpar.gui.state.document import Document
from vizpar.gui.widgets.controls import STRETCH, Action, Button, holder, label, row
from vizpar.gui.widgets.theme import look
from vizpar.machines.catalogue import machine_info
from vizpar.machines.choice import MachineChoice
from vizpar.training.experiment import Experiment

_IN_THE_BAR = ("grid", "mesh", "nodes", "collective")
_GAP = 0.35
_XOR = Experiment(DataChoice("xor"))


class MachinePicker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._before_xor: Experiment | None = None
        self.in_bar, self.controls = MachineControls(self), MachineControls(self)
        self.kind, self.grid = self.in_bar.kind, self.in_bar.grid
        self.popup, form = QFrame(self, Qt.WindowType.Popup), new_form()
        self.popup.setObjectName("floating")
        self.popup.setAccessibleName("The machine's options")
        self.popup.setLayout(form)
        self.controls.add_rows(form, *OPTIONS)
        options = Action(self, "All this machine's options", self._pop_up, picture="tune")
        self.more, self._noun = Button(options), label(role="muted")
        self._sizes = {name: self.in_bar.widgets[name] for name in _IN_THE_BAR}
        self._sizes["nodes"] = holder(row(self.in_bar.nodes, self._noun, gap=_GAP))
        self.setLayout(row(self.kind, *self._sizes.values(), self.more, STRETCH, gap=_GAP))
        for controls in (self.in_bar, self.controls):
            controls.edited.connect(self._choose)
        document.changed.connect(self._show)
        document.failed.connect(self._show)
        self._show()

    def sizeHint(self) -> QSize:
        return self._size_with(self._for_the_bar())

    def minimumSizeHint(self) -> QSize:
        return self._size_with([])

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self._fit_bar()

    def _for_the_bar(self) -> list[str]:
        options = options_of(self._document.experiment.machine)
        return [name for name in _IN_THE_BAR if name in options]

    def _needs_popup(self, in_bar: list[str]) -> bool:
        return len(in_bar) < len(options_of(self._document.experiment.machine))

    def _size_with(self, names: list[str]) -> QSize:
        shown = [self.kind, *map(self._sizes.__getitem__, names)] + [self.more] * self._needs_popup(
            names
        )
        width = sum(widget.sizeHint().width() for widget in shown)
        return QSize(width + look.em(_GAP) * (len(shown) - 1), super().sizeHint().height())

    def _fit_bar(self) -> None:
        """What has no room is left to the popup, so that the transport is never pushed out."""
        names = self._for_the_bar()
        while names and self._size_with(names).width() > self.width():
            names.pop()
        for name, widget in self._sizes.items():
            widget.setVisible(name in names)
        self.more.setVisible(self._needs_popup(names))

    def _choose(self, choice: MachineChoice, rule: str) -> None:
        """The FPGA's paper trains XOR, which stands in for the default data meanwhile."""
        now = self._document.experiment
        wanted = replace(now, machine=choice, rule=rule)
        if choice.kind == "fpga" != now.machine.kind and now.data == DataChoice():
            self._before_xor, wanted = now, _on_data_of(_XOR, wanted)
        elif choice.kind != "fpga" and self._before_xor:
            if now.data == _XOR.data:
                wanted = _on_data_of(self._before_xor, wanted)
            self._before_xor = None
        self._document.open(wanted)
        self._show()

    def _show(self) -> None:
        experiment = self._document.experiment
        kind = machine_info(experiment.machine).name
        for controls in (self.in_bar, self.controls):
            controls.show(experiment.machine, experiment.rule)
        self._noun.setText("ranks" if kind == "cluster" else "workers")
        self.updateGeometry()
        self._fit_bar()
        if self.popup.isVisible():
            self._fit_popup()

    def _pop_up(self) -> None:
        self._fit_popup()
        self.popup.move(self.more.mapToGlobal(self.more.rect().bottomLeft()))
        self.popup.show()
        self.popup.focusNextChild()

    def _fit_popup(self) -> None:
        layout, width = self.popup.layout(), look.em(25)
        assert layout
        layout.activate()
        self.popup.resize(width, max(self.popup.heightForWidth(width), self.popup.minimumHeight()))


def _on_data_of(source: Experiment, experiment: Experiment) -> Experiment:
    """With the settings that go with the data."""
    names = ("data", "hidden", "rates", "momentum", "sweeps")
    return replace(experiment, **{name: getattr(source, name) for name in names})
