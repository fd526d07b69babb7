"""What the program has printed, up to the current step."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QTextCursor
from PyQt6.QtWidgets import QPlainTextEdit

from vizpar.gui.context import Context
from vizpar.gui.theme import look
from vizpar.gui.views.inspector import Inspector
from vizpar.gui.widgets import column, described
from vizpar.timeline.moment import Moment

_SHOWN_CHARACTERS = 20_000


class Output(Inspector):
    began = pyqtSignal()  # the program has printed for the first time

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.text = described(QPlainTextEdit(), "The program's output")
        self.text.setReadOnly(True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setPlaceholderText("What the program prints appears here, and rewinds with it.")
        self._shown: tuple[str, float] | None = None
        self._announced: object = None
        self.setLayout(column(self.text))
        context.player.moved.connect(self._announce)

    def present(self, moment: Moment) -> None:
        output = moment.frame.output
        if (output, look.zoom) != self._shown:
            self._shown = output, look.zoom
            self.text.setFont(look.font(mono=True))
            self.text.setPlainText(
                "…" * (len(output) > _SHOWN_CHARACTERS) + output[-_SHOWN_CHARACTERS:]
            )
            self.text.moveCursor(QTextCursor.MoveOperation.End)

    def _announce(self) -> None:
        moment = self.context.player.moment
        if moment and moment.frame.output and moment.machine is not self._announced:
            self._announced = moment.machine
            self.began.emit()
