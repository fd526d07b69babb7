"""The base of the views that paint themselves."""

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from vizpar.gui.widgets.painting import Pixels
from vizpar.gui.widgets.theme import look, mixed

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Canvas(QWidget):
    is_exporting = False  # whether painting now goes to a file, and not to the screen

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        look.changed.connect(self.restyle)

    def restyle(self) -> None:
        self.updateGeometry()
        self.update()

    def background(self) -> str:
        return look.theme.panel

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.background()))
            painter.setFont(look.font(0.92))
            self.draw(painter)


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    colour: str | QColor = "",
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    """One line, cut short with an ellipsis if it does not fit."""
    painter.setPen(QColor(colour or look.theme.text))
    fitted = painter.fontMetrics().elidedText(
        text, Qt.TextElideMode.ElideRight, int(box.width()) + 1
    )
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, fitted)


def sharpness(painter: QPainter) -> float:
    """Real pixels to each of the widget's: more on a dense screen, and in a large export."""
    return painter.deviceTransform().m11()


def pen(colour: str | QColor, width: float = 1.0) -> QPen:
    made = QPen(QColor(colour), look.stroke(width), cap=Qt.PenCapStyle.RoundCap)
    made.setCosmetic(True)
    return made


def hatch(painter: QPainter, box: QRectF) -> None:
    theme = look.theme
    painter.fillRect(box, QColor(theme.panel))
    painter.fillRect(box, QBrush(mixed(theme.muted, theme.panel, 0.35), Qt.BrushStyle.BDiagPattern))


def image_of(pixels: Pixels) -> QImage:
    """(height, width)."""
    height, width = pixels.shape
    data = np.ascontiguousarray(pixels, np.uint32).tobytes()
    return QImage(data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()


def readable_on(background: int | str | QColor) -> QColor:
    colour = QColor.fromRgba(background) if isinstance(background, int) else QColor(background)
    brightness = 0.3 * colour.red() + 0.59 * colour.green() + 0.11 * colour.blue()
    return QColor("#10151c" if brightness > 135 else "#ffffff")


def arrow(start: QPointF, end: QPointF, head: float) -> list[QLineF]:
    shaft = QLineF(start, end)
    return [
        shaft,
        *(QLineF.fromPolar(head, shaft.angle() + turn).translated(end) for turn in (150, 210)),
    ]
