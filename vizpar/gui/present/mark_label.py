"""A mark's label, and the choice of a place for it that hides as little as possible."""

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen
from PyQt6.QtWidgets import QWidget

from vizpar.document.staging import Thing
from vizpar.gui.widgets.canvas import CENTRE, rounded_box
from vizpar.gui.widgets.lettering import letter, width_of
from vizpar.gui.widgets.outlines import around_boxes
from vizpar.gui.widgets.theme import look

_EMS = 1.1
_DIRECTIONS = (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)
_SIDES = [(dx, dy, gap) for gap in (0.9, 2.5, 4.5, 7) for dx, dy in _DIRECTIONS]  # Gaps are in ems.
_COST_OF_AN_EM = 1.0  # of leader line, in the units of `detail_in`


class MarkLabel:
    def __init__(self, text: str, thing: Thing, place: QPainterPath, picture: QRectF) -> None:
        self._text, self._picture = text, picture
        self._target = around = place.boundingRect().intersected(picture)
        if thing.kind == "curve":  # Its box is most of the plot, so a point on it is used.
            cut = QRectF(around.left() + 0.6 * around.width(), around.top(), 2, around.height())
            self._target = (place & around_boxes([cut])).boundingRect()

    def box(self, side: int) -> QRectF:
        (dx, dy, gap), target, picture = _SIDES[side], self._target, self._picture
        width = min(width_of(self._text, _EMS, bold=True) + look.em(1.2), picture.width())
        height = look.em(1.8)
        x = target.center().x() + dx * ((target.width() + width) / 2 + look.em(gap)) - width / 2
        y = target.center().y() + dy * ((target.height() + height) / 2 + look.em(gap)) - height / 2
        x = min(max(x, picture.left()), picture.right() - width)
        return QRectF(x, min(max(y, picture.top()), picture.bottom() - height), width, height)

    def emptiest_side(
        self, detail: NDArray[np.int16], corner: QPointF, taken: list[QPainterPath]
    ) -> int:
        """`detail` starts at `corner`. Covering what is `taken` is the last resort."""

        def cost(side: int) -> float:
            box = self.box(side)
            left, top, right, bottom = box.translated(-corner).toRect().getCoords()
            under = detail[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
            hidden = under.sum() / look.em(2) ** 2
            covers = 255 * sum(other.intersects(box) for other in taken)
            return float(hidden + covers + _COST_OF_AN_EM * _SIDES[side][2])

        return min(range(len(_SIDES)), key=cost)

    def draw(self, painter: QPainter, side: int) -> None:
        box, target, theme = self.box(side), self._target, look.theme
        x = min(max(box.center().x(), target.left()), target.right())
        y = min(max(box.center().y(), target.top()), target.bottom())
        painter.setPen(QPen(QColor(theme.text), 1.6 * look.zoom))
        painter.drawLine(box.center(), QPointF(x, y))
        rounded_box(painter, box, theme.text, "", look.em(0.35))
        letter(painter, box, self._text, _EMS, theme.panel, CENTRE, bold=True)


def detail_in(view: QWidget) -> NDArray[np.int16]:
    """How much each pixel differs from its neighbours. Text scores high, and a plain area 0."""
    image = QImage(view.size(), QImage.Format.Format_RGB32)
    image.fill(QColor(look.theme.panel))
    view.render(image)
    bits = image.constBits()
    assert bits is not None
    pixels = np.frombuffer(bits.asstring(image.sizeInBytes()), np.uint8)
    green = pixels.reshape(image.height(), image.width(), 4)[:, :, 1].astype(np.int16)
    detail = np.abs(np.diff(green, axis=0))[:, 1:] + np.abs(np.diff(green, axis=1))[1:]
    return np.asarray(detail, np.int16)
