"""The compiled instructions, with the current one and its line marked."""

from collections.abc import Sequence

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QListView

from vizpar.gui.panels.inspector import Inspector
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import column, described, plain_tip
from vizpar.gui.widgets.theme import look, mixed
from vizpar.timeline.machine import Listed
from vizpar.timeline.snapshot import Snapshot

_Role = Qt.ItemDataRole


class _Instructions(QAbstractListModel):
    instructions: Sequence[Listed] = ()
    pc = 0

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.instructions)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> object:
        listed, theme = self.instructions[index.row()], look.theme
        if role == _Role.DisplayRole:
            return f"{index.row():>3} {listed.text}"
        if role == _Role.FontRole:
            return look.font(0.85, mono=True)
        if role == _Role.ToolTipRole:
            return plain_tip(f"{listed.text}\nline {listed.line}, {listed.kind}")
        if role == _Role.ForegroundRole:
            if listed.kind.communicates:
                return mixed(theme.series[1], theme.text, 0.15)
            return QColor(theme.muted if listed.kind == "control" else theme.text)
        if role == _Role.BackgroundRole and listed.line == self.instructions[self.pc].line:
            return QColor(theme.current if index.row() == self.pc else theme.raised)
        return None


class ListingPanel(Inspector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._model = _Instructions(self)
        self.view = described(QListView(), "The compiled instructions")
        self.view.setModel(self._model)
        self.view.setUniformItemSizes(True)
        self.view.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.view))

    def present(self, snapshot: Snapshot) -> None:
        model, instructions = self._model, snapshot.machine.listing.instructions
        if model.instructions is not instructions:
            model.beginResetModel()
            model.instructions, model.pc = instructions, 0
            model.endResetModel()
        model.pc = snapshot.frame.pc
        current, viewport = model.index(model.pc), self.view.viewport()
        assert viewport
        if not viewport.rect().contains(self.view.visualRect(current).bottomLeft()):
            self.view.scrollTo(current, QListView.ScrollHint.PositionAtCenter)
        viewport.update()
