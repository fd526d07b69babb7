"""The running program, read-only."""

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from vizpar.document.breakpoints import language_of, lines_with_breakpoints, toggled
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.code_view import CodeView
from vizpar.gui.widgets.controls import column


class SourcePanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._language = ""
        self.code = CodeView()
        self.setLayout(column(self.code))
        self.code.gutter_clicked.connect(self.toggle_breakpoint)
        context.player.loaded.connect(self._show_program)
        context.player.moved.connect(self._show_line)
        context.player.refused.connect(lambda: self.code.show_source(""))
        context.breakpoints_changed.connect(self._show_breakpoints)

    def toggle_breakpoint(self, line: int) -> None:
        self._context.set_breakpoints(toggled(self._context.breakpoints, self._language, line))

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._show_program()
        self._show_line()

    def _show_program(self) -> None:
        if snapshot := self._context.player.snapshot:
            self._language = language_of(snapshot.machine.listing.name)
            self.code.show_source(snapshot.machine.listing.source)
            self._show_breakpoints()

    def _show_breakpoints(self) -> None:
        lines = lines_with_breakpoints(self._context.breakpoints, self._language)
        self.code.mark_breakpoints(lines)

    def _show_line(self) -> None:
        if self.isVisible() and (snapshot := self._context.player.snapshot):
            self.code.mark_current(snapshot.machine.line(snapshot.frame) if snapshot.action else 0)
