"""The lines under a plot that say what its curves are."""

from PyQt6.QtCore import QPoint, QRectF, QSize, Qt
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QSizePolicy

from vizpar.gui.widgets.canvas import Canvas, pen, write
from vizpar.gui.widgets.controls import plain_tip
from vizpar.gui.widgets.theme import look


class CurveKey(Canvas):
    def __init__(self) -> None:
        super().__init__("What the curves are")
        self.lines: list[tuple[str, str, str]] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_lines(self, lines: list[tuple[str, str, str]]) -> None:
        self.lines = lines
        self.setToolTip(plain_tip("\n".join(text for *_, text in lines)))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(look.em(20), look.em(3.9))

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, (colour, style, text) in enumerate(self.lines):
            line = QRectF(
                look.em(4.6), number * look.em(1.3), self.width() - look.em(4.6), look.em(1.3)
            )
            x, y = look.em(3.2), round(line.center().y())
            stroke = pen(colour, 3 if style == "line" else 1.5)
            stroke.setStyle(Qt.PenStyle.DashLine if style == "dashed" else Qt.PenStyle.SolidLine)
            painter.setPen(stroke)
            if style == "rings":
                painter.drawEllipse(QPoint(x, y), look.em(0.3), look.em(0.3))
            else:
                painter.drawLine(x - look.em(0.7), y, x + look.em(0.7), y)
            write(painter, line, text)
