"""The choice of machine, and of its size."""

from PyQt6.QtWidgets import QWidget

from vizpar.gui.document import Document
from vizpar.gui.widgets import Picker, row

_SIDES = (4, 8, 16, 32, 64, 128)


class MachinePicker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.kind = Picker("Machine", "The machine to emulate", [("MasPar MP-1", "mp1")])
        self.grid = Picker("Array size", "PEs on each side", [(f"{n}×{n}", n) for n in _SIDES])
        self.setLayout(row(self.kind, self.grid))
        self.kind.picked.connect(lambda kind: document.change_machine(kind=kind))
        self.grid.picked.connect(lambda side: document.change_machine(grid=side))
        document.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        choice = self._document.experiment.machine
        self.kind.show_value(choice.kind)
        self.grid.show_value(choice.grid, f"{choice.grid}×{choice.grid}")
