"""Draws in ems: text, and the pills that hold the numbers of the picture and of the equations."""

import functools

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from vizpar.gui.neurons.plan import Point
from vizpar.gui.widgets.canvas import CENTRE, LEFT
from vizpar.gui.widgets.lettering import letter, width_of
from vizpar.gui.widgets.theme import look, mixed

Box = tuple[float, float, float, float]  # left, top, width and height
_mixed = functools.lru_cache(maxsize=128)(mixed)


def ems_wide(text: str, size: float, bold: bool = False) -> float:
    return width_of(text, size, bold) / look.em()


def around(centre: Point, width: float, height: float) -> Box:
    return centre[0] - width / 2, centre[1] - height / 2, width, height


def colour_of(role: str, strength: float = 1.0) -> QColor:
    """One of the theme's colours, faded towards the background."""
    return _mixed(look.theme.panel, getattr(look.theme, role), strength)


class EmPen:
    def __init__(self, painter: QPainter) -> None:
        self.painter, self._em = painter, look.em()

    def text(
        self,
        box: Box,
        text: str,
        size: float = 1.0,
        role: str = "text",
        align: Qt.AlignmentFlag = LEFT,
        bold: bool = False,
    ) -> None:
        letter(self.painter, self.rect(box), text, size, colour_of(role), align, bold)

    def paragraph(self, corner: Point, width: float, text: str, size: float, role: str) -> float:
        """Returns the y under its last line."""
        (left, y), lines = corner, [""]
        for word in text.split():
            if lines[-1] and ems_wide(f"{lines[-1]} {word}", size) > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".strip()
        for line in lines:
            self.text((left, y, width, 1.35 * size), line, size, role)
            y += 1.35 * size
        return y

    def line(self, start: Point, end: Point, colour: QColor, width: float = 0.08) -> None:
        self.painter.setPen(self._pen(colour, width))
        self.painter.drawLine(QLineF(self._point(start), self._point(end)))

    def polygon(self, points: list[Point], colour: QColor, width: float = 0) -> None:
        """Filled or, given a width, an open line."""
        self.painter.setPen(self._pen(colour, width))
        self.painter.setBrush(colour)
        draw = self.painter.drawPolyline if width else self.painter.drawPolygon
        draw([self._point(point) for point in points])

    def shape(
        self,
        box: Box,
        corner: float,
        fill: QColor,
        rim: QColor | None = None,
        width: float = 0.08,
        dashed: bool = False,
    ) -> None:
        self.painter.setPen(self._pen(rim or fill, width if rim else 0, dashed))
        self.painter.setBrush(fill)
        self.painter.drawRoundedRect(self.rect(box), corner * self._em, corner * self._em)

    def pill(
        self, box: Box, text: str, size: float, role: str, is_lit: bool, is_result: bool = False
    ) -> None:
        """A term of the equation is tinted, and its result is solid."""
        fill = colour_of(role, 1 if is_result else 0.15 * is_lit)
        self.shape(box, 0.3, fill)
        self.text(box, text, size, "panel" if is_result else role, CENTRE, is_result)

    def blank(self, box: Box, text: str, size: float, role: str) -> None:
        """The place of a value that is still to come."""
        self.shape(box, 0.3, colour_of("panel"), colour_of(role, 0.6), dashed=True)
        self.text(box, text, size, "muted", CENTRE)

    def _pen(self, colour: QColor, width: float, dashed: bool = False) -> QPen:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return QPen(colour, width * self._em, style if width else Qt.PenStyle.NoPen)

    def _point(self, point: Point) -> QPointF:
        return QPointF(*point) * self._em

    def rect(self, box: Box) -> QRectF:
        return QRectF(*(length * self._em for length in box))
