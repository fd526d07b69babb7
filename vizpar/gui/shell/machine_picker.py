"""The choice of machine: its size in the top bar, and all its options in a popup."""

from dataclasses import replace

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QFrame, QWidget

from vizpar.data.choice import DataChoice
from vizpar.document.document import Document
from vizpar.gui.machine.controls import MachineControls, new_form, offered_options
from vizpar.gui.widgets.controls import STRETCH, Action, Button, NumberBox, holder, label, row
from vizpar.gui.widgets.theme import look
from vizpar.machines.choice import MachineChoice
from vizpar.training.experiment import Experiment

_GAP = 0.35


class MachinePicker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._before_example: Experiment | None = None
        self.in_bar = MachineControls(self, lambda option: option.in_bar)
        self.controls, self.kind = MachineControls(self, lambda _: True), self.in_bar.kind
        self.popup, form = QFrame(self, Qt.WindowType.Popup), new_form()
        self.popup.setObjectName("floating")
        self.popup.setAccessibleName("The machine's options")
        self.popup.setLayout(form)
        self.controls.add_rows(form)
        options = Action(self, "All this machine's options", self._pop_up, picture="tune")
        self.more = Button(options)
        self._sizes: dict[str, QWidget] = {n: c.widget for n, c in self.in_bar.controls.items()}
        # A bare number is followed by what it counts.
        boxes = {name: box for name, box in self._sizes.items() if isinstance(box, NumberBox)}
        self._nouns = {name: label(role="muted") for name in boxes}
        self._sizes |= {n: holder(row(box, self._nouns[n], gap=_GAP)) for n, box in boxes.items()}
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
        offered = offered_options(self._document.experiment.machine)
        return [name for name in self._sizes if name in offered]

    def _needs_popup(self, in_bar: list[str]) -> bool:
        choice = self._document.experiment.machine
        has_sides = any(self.in_bar.controls[name].sides for name in in_bar)
        return has_sides or len(in_bar) < len(offered_options(choice)) or len(choice.spec.rules) > 1

    def _size_with(self, names: list[str]) -> QSize:
        shown = [self.kind, *(self._sizes[name] for name in names)]
        shown += [self.more] if self._needs_popup(names) else []
        width = sum(widget.sizeHint().width() for widget in shown)
        return QSize(width + look.em(_GAP) * (len(shown) - 1), super().sizeHint().height())

    def _fit_bar(self) -> None:
        """Options that do not fit are left to the popup, so the play buttons keep their room."""
        names = self._for_the_bar()
        while names and self._size_with(names).width() > self.width():
            names.pop()
        for name, widget in self._sizes.items():
            widget.setVisible(name in names)
        self.more.setVisible(self._needs_popup(names))

    def _choose(self, choice: MachineChoice, rule: str) -> None:
        """A machine that has example data replaces the default data, until another is chosen."""
        now = self._document.experiment
        wanted = replace(now, machine=choice, rule=rule)
        if choice.kind != now.machine.kind:
            if self._before_example and now.data.source == now.machine.spec.example_data:
                wanted = _on_data_of(self._before_example, wanted)
            self._before_example = None
            if (example := choice.spec.example_data) and wanted.data == DataChoice():
                self._before_example = wanted
                wanted = _on_data_of(Experiment(DataChoice(example)), wanted)
        self._document.open(wanted)
        self._show()

    def _show(self) -> None:
        experiment = self._document.experiment
        for controls in (self.in_bar, self.controls):
            controls.show(experiment.machine, experiment.rule)
        for name, option in offered_options(experiment.machine).items():
            if name in self._nouns:
                nodes = f"{experiment.machine.spec.node}s"
                self._nouns[name].setText(nodes if option.sets_size else option.label.lower())
        self.updateGeometry()
        self._fit_bar()
        if self.popup.isVisible():
            self._fit_popup()

    def _pop_up(self) -> None:
        self._fit_popup()
        self.popup.move(self.more.mapToGlobal(self.more.rect().bottomLeft()))
        self.popup.show()
        if not self.popup.focusWidget():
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
