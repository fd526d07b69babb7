"""The shapes with which a view says where a thing is, so that a scene can mark it."""

from collections.abc import Iterable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QPainterPath, QPainterPathStroker

from vizpar.gui.widgets.shapes import Points
from vizpar.gui.widgets.theme import look

_MAX_POINTS = 60


def around_boxes(boxes: Iterable[QRectF]) -> QPainterPath:
    """Boxes that touch are joined."""
    joined: list[QRectF] = []
    for box in boxes:  # Qt is slow to join many, so those in a straight line are joined here.
        if joined and _continues(joined[-1], box):
            joined[-1] = joined[-1].united(box)
        else:
            joined.append(box)
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for box in joined:
        path.addRect(box)
    return path.simplified()


def around_line(points: Points) -> QPainterPath:
    """A sleeve along a curve."""
    if not len(points):
        return QPainterPath()
    line, sleeve = QPainterPath(QPointF(*points[0])), QPainterPathStroker()
    for x, y in (*points[:: len(points) // _MAX_POINTS + 1], points[-1] + 0.5):
        line.lineTo(x, y)
    sleeve.setWidth(look.em(1.1))
    sleeve.setCapStyle(Qt.PenCapStyle.RoundCap)
    sleeve.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return sleeve.createStroke(line).simplified()


def _continues(line: QRectF, box: QRectF) -> bool:
    in_column = abs(line.left() - box.left()) + abs(line.right() - box.right()) < 0.01
    in_row = abs(line.top() - box.top()) + abs(line.bottom() - box.bottom()) < 0.01
    return (in_column or in_row) and line.intersects(box)
