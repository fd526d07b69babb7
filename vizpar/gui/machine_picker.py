"""The choice of machine: its size in the top bar, and its lesser options in a popup."""

from dataclasses import replace

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QWidget

from vizpar.data.choice import DataChoice
from vizpar.gui.document import Document
from vizpar.gui.theme import look
from vizpar.gui.views.machine_controls import ON_LINKS, OPTIONS, MachineControls, new_form
from vizpar.gui.widgets import Action, Button, label, row
from vizpar.machines.catalogue import machine_info
from vizpar.machines.choice import MachineChoice
from vizpar.study.experiment import Experiment

_IN_THE_BAR = ("grid", "mesh", "nodes", "collective")
_IN_THE_POPUP = [name for name in OPTIONS if name not in _IN_THE_BAR]
_XOR = Experiment(DataChoice("xor"))


class MachinePicker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._before_xor: Experiment | None = None
        self.controls = controls = MachineControls(self)
        self.kind, self.grid = controls.kind, controls.grid
        self.popup, form = QFrame(self, Qt.WindowType.Popup), new_form()
        self.popup.setObjectName("floating")
        self.popup.setAccessibleName("The machine's options")
        self.popup.setLayout(form)
        controls.add_rows(form, *_IN_THE_POPUP)
        self.more = Button(
            Action(self, "More options for this machine", self._pop_up, picture="tune")
        )
        self._workers = label("workers", "muted")
        *sizes, collective = (controls.widgets[name] for name in _IN_THE_BAR)
        self.setLayout(row(self.kind, *sizes, self._workers, collective, self.more, gap=0.35))
        controls.edited.connect(self._choose)
        document.changed.connect(self._show)
        document.failed.connect(self._show)
        self._show()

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
        self.controls.show(experiment.machine, experiment.rule)
        self._workers.setText("ranks" if kind == "cluster" else "workers")
        self._workers.setVisible(kind in ON_LINKS)
        self.more.setVisible(any(kind in OPTIONS[name][1] for name in _IN_THE_POPUP))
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
