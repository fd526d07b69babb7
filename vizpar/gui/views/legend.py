"""What the colours mean."""

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QLinearGradient, QPainter

from vizpar.gui.theme import look
from vizpar.gui.views.canvas import RIGHT, Canvas, hatch, pen, write
from vizpar.gui.views.painting import Key, Ramp

_LINE = 1.45
_LINES = 7


class Legend(Canvas):
    def __init__(self) -> None:
        super().__init__("Legend")
        self.keys: tuple[Key, ...] = ()
        self.ramp: Ramp | None = None
        self.note = ""

    def show_keys(self, keys: tuple[Key, ...], ramp: Ramp | None, note: str) -> None:
        if (keys, ramp, note) != (self.keys, self.ramp, self.note):
            self.keys, self.ramp, self.note = keys, ramp, note
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(look.em(12), look.em(_LINE * _LINES))

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(9), look.em(_LINE * (_LINES - 2)))

    def draw(self, painter: QPainter) -> None:
        step, theme = look.em(_LINE), look.theme
        line = QRectF(0, 0, self.width() - 1, step)
        if self.ramp:
            write(painter, line, self.ramp.title)
            gradient = QLinearGradient(0, 0, line.width(), 0)
            for number, colour in enumerate(self.ramp.colours):
                gradient.setColorAt(number / (len(self.ramp.colours) - 1), QColor(colour))
            painter.fillRect(QRectF(0, step, line.width(), step * 0.6), gradient)
            line.translate(0, 1.6 * step)
            write(painter, line, self.ramp.low, theme.muted)
            write(painter, line, self.ramp.high, theme.muted, RIGHT)
            line.translate(0, step)
        for colours, text in self.keys:
            swatch = QRectF(0, line.top() + look.em(0.25), look.em(1.55), look.em(0.95))
            hatch(painter, swatch)
            for number, colour in enumerate(colours):
                stripe = swatch.adjusted(swatch.width() * number / len(colours), 0, 0, 0)
                painter.fillRect(stripe, QColor(colour))
            painter.setPen(pen(theme.line))
            painter.drawRect(swatch)
            write(painter, line.adjusted(look.em(2), 0, 0, 0), text)
            line.translate(0, step)
        write(painter, line, self.note, theme.muted)
