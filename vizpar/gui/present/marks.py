"""Draws a scene's marks over its views. A view says only where a thing is."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from PyQt6.QtCore import QPoint, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from vizpar.document.staging import Thing
from vizpar.gui.machine.node_info import placement_in
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.canvas import CENTRE, rounded_box
from vizpar.gui.widgets.lettering import letter, width_of
from vizpar.gui.widgets.outlines import around_boxes
from vizpar.gui.widgets.theme import look
from vizpar.simd.grid import Grid
from vizpar.timeline.frame import Nodes
from vizpar.timeline.snapshot import Snapshot

_DIMMING, _LABEL_EMS = 0.68, 1.1


@runtime_checkable
class DrawsNodes(Protocol):
    def place_of_nodes(self, nodes: Nodes) -> QPainterPath: ...


@runtime_checkable
class DrawsThings(Protocol):
    def place_of(self, thing: Thing) -> QPainterPath: ...


class ShownMark(NamedTuple):
    thing: Thing
    label: str
    dim: bool
    view: QWidget


class MarkOverlay(QWidget):
    """It covers the stage, and lets the pointer through."""

    def __init__(self, stage: QWidget, context: Context) -> None:
        super().__init__(stage)
        self._context = context
        self.marks: Sequence[ShownMark] = ()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        context.player.moved.connect(self.update)

    def show_marks(self, marks: Sequence[ShownMark]) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()
        self.setVisible(bool(marks))
        self.raise_()

    def place_of(self, mark: ShownMark) -> tuple[QPainterPath, QRectF]:
        """Where the thing is, which may be nowhere, and the picture that it is in."""
        nodes = nodes_of(mark.thing, self._context.player.snapshot)
        for part in (mark.view, *mark.view.findChildren(QWidget)):
            place = QPainterPath()
            if not part.isVisible():
                continue
            if nodes is None and isinstance(part, DrawsThings):
                place = part.place_of(mark.thing)
            elif nodes is not None and len(nodes) and isinstance(part, DrawsNodes):
                place = part.place_of_nodes(nodes)
            if place.intersects(QRectF(part.rect())):
                corner = QPointF(part.mapTo(self.parentWidget(), QPoint()))
                return place.translated(corner), QRectF(part.rect()).translated(corner)
        return QPainterPath(), QRectF()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        found = [(mark, *self.place_of(mark)) for mark in self.marks]
        found = [each for each in found if not each[1].isEmpty()]
        theme, taken = look.theme, [place for _, place, _ in found]
        with QPainter(self) as painter:
            veil = QColor(theme.panel)
            veil.setAlphaF(_DIMMING)
            for view, picture in {m.view: picture for m, _, picture in found if m.dim}.items():
                unmarked = QPainterPath()
                unmarked.addRect(picture)
                for place in (place for mark, place, _ in found if mark.view is view):
                    unmarked -= place
                painter.fillPath(unmarked, veil)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for _, place, picture in found:
                painter.setClipRect(picture.adjusted(-3, -3, 3, 3))
                for colour, width in ((theme.panel, 3.2), (theme.text, 1.6)):
                    line = QPen(QColor(colour), width * look.zoom)
                    line.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                    painter.strokePath(place, line)
            painter.setClipping(False)
            for mark, place, picture in found:
                if mark.label:
                    taken.append(_draw_label(painter, mark, place, picture, taken))


def nodes_of(thing: Thing, snapshot: Snapshot | None) -> Nodes | None:
    """None for a thing that is not made of nodes."""
    if thing.kind in ("slice", "curve", "line"):
        return None
    topology = snapshot.machine.topology if snapshot else None
    nodes = np.arange(topology.nodes if topology else 0)
    if thing.kind == "network":
        placement = placement_in(snapshot) if snapshot else None
        return nodes[placement.network == thing.number] if placement else nodes[:0]
    if thing.kind in ("row", "column"):
        if not isinstance(topology, Grid):
            return nodes[:0]
        row, column = np.divmod(nodes, topology.nx)
        return np.flatnonzero((row if thing.kind == "row" else column) == thing.number)
    return nodes[thing.number : thing.number + 1]


def _draw_label(
    painter: QPainter,
    mark: ShownMark,
    place: QPainterPath,
    picture: QRectF,
    taken: list[QPainterPath],
) -> QPainterPath:
    """Beside the thing, on the first side where it covers no mark. Returns the room it takes."""
    text, around, gap = mark.label, place.boundingRect().intersected(picture), look.em(0.9)
    if mark.thing.kind == "curve":  # Its box is most of the plot, so a point on it is used.
        x = around.left() + 0.7 * around.width()
        around = (
            place & around_boxes([QRectF(x, around.top(), 2, around.height())])
        ).boundingRect()
    width = min(width_of(text, _LABEL_EMS, bold=True) + look.em(1.2), picture.width())
    height, middle = look.em(1.8), around.center()
    across, down = (around.width() + width) / 2 + gap, (around.height() + height) / 2 + gap

    def at(dx: float, dy: float) -> QRectF:
        x = min(max(middle.x() + dx - width / 2, picture.left()), picture.right() - width)
        y = min(max(middle.y() + dy - height / 2, picture.top()), picture.bottom() - height)
        return QRectF(x, y, width, height)

    def covered(box: QRectF) -> int:
        return sum(other.intersects(box) for other in taken)

    rows = [row * 1.2 * height for row in (0, -1, 1, -2, 2)]
    beside = [(side * across, dy) for dy in rows for side in (1, -1)]
    box = min((at(*by) for by in (*beside[:2], (0, -down), (0, down), *beside[2:])), key=covered)
    start = box.center()
    x = min(max(start.x(), around.left()), around.right())
    end = QPointF(x, min(max(start.y(), around.top()), around.bottom()))
    painter.setPen(QPen(QColor(look.theme.text), 1.6 * look.zoom))
    painter.drawLine(start, end)
    rounded_box(painter, box, look.theme.text, "", look.em(0.35))
    letter(painter, box, text, _LABEL_EMS, look.theme.panel, CENTRE, bold=True)
    return around_boxes([box])
