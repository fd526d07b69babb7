"""The legend beside the machine's picture."""

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QLinearGradient, QPainter

from vizpar.gui.widgets.canvas import RIGHT, Canvas, hatch, outline, write
from vizpar.gui.widgets.painting import Key, Ramp
from vizpar.gui.widgets.theme import look

_LINE = 1.45
_LINES = 7
_RAMP_LINES = 2.6


class Legend(Canvas):
    def __init__(self) -> None:
        super().__init__("Legend")
        self.keys: tuple[Key, ...] = ()
        self.ramp: Ramp | None = None
        self.note = ""
        self._columns = 1

    def show_keys(self, keys: tuple[Key, ...], ramp: Ramp | None, note: str) -> None:
        if (keys, ramp, note) != (self.keys, self.ramp, self.note):
            self.keys, self.ramp, self.note = keys, ramp, note
            self.update()

    def lay_out(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            self.restyle()

    def sizeHint(self) -> QSize:
        return QSize(look.em(12), look.em(_LINE * (_LINES if self._columns == 1 else 4)))

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(9), look.em(_LINE * (_LINES - 2 if self._columns == 1 else 4)))

    def draw(self, painter: QPainter) -> None:
        step, theme = look.em(_LINE), look.theme
        width = (self.width() + look.em(0.6)) / self._columns
        line = QRectF(0, 0, width - look.em(0.6) - 1, step)
        if self.ramp:
            self._draw_ramp(painter, self.ramp, line)
            line.translate(0, _RAMP_LINES * step)
        if self._columns > 1:  # The note goes under both.
            write(painter, QRectF(0, 3 * step, self.width(), step), self.note, theme.muted)
        for number, (colours, text) in enumerate(self.keys):
            if self._columns > 1 and number == (0 if self.ramp else 2):
                line.moveTo(width, 0)
            swatch = QRectF(line.left(), line.top() + look.em(0.25), look.em(1.55), look.em(0.95))
            hatch(painter, swatch)
            for place, colour in enumerate(colours):
                stripe = swatch.adjusted(swatch.width() * place / len(colours), 0, 0, 0)
                painter.fillRect(stripe, QColor(colour))
            outline(painter, swatch, theme.line)
            write(painter, line.adjusted(look.em(2), 0, 0, 0), text)
            line.translate(0, step)
        if self._columns == 1:
            write(painter, line, self.note, theme.muted)

    def _draw_ramp(self, painter: QPainter, ramp: Ramp, line: QRectF) -> None:
        write(painter, line, ramp.title)
        gradient = QLinearGradient(0, 0, line.width(), 0)
        for number, colour in enumerate(ramp.colours):
            gradient.setColorAt(number / (len(ramp.colours) - 1), QColor(colour))
        painter.fillRect(QRectF(0, line.height(), line.width(), line.height() * 0.6), gradient)
        ends = line.translated(0, 1.6 * line.height())
        write(painter, ends, ramp.low, look.theme.muted)
        write(painter, ends, ramp.high, look.theme.muted, RIGHT)
