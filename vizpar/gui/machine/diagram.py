"""The base of the views that draw each node at a place of its own, with messages between them."""

import time

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt, QVariantAnimation
from PyQt6.QtGui import QHideEvent, QKeyEvent, QPainter, QWheelEvent

from vizpar.gui.machine.node_view import NodeView
from vizpar.gui.widgets.canvas import CENTRE, pen, readable_on, write
from vizpar.gui.widgets.painting import Key, Painting, Pixels, faded, number, pixel
from vizpar.gui.widgets.shapes import Points, directions, draw_arrows, draw_discs
from vizpar.gui.widgets.theme import look
from vizpar.timeline.frame import Frame, Transfers
from vizpar.timeline.machine import Kind, Topology

ARROW_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_SHORTEST_FLIGHT, _LONGEST_FLIGHT = 0.06, 0.4  # seconds
_MAX_ZOOM = 32
_MAX_WIDE_PIXELS = 6000  # A greater length of wide line would take most of a frame.


class Diagram(NodeView):
    """A hop that follows the one on show is drawn in flight. Any other is drawn as it ends."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setAccessibleDescription("Shift with an arrow key picks a node. Plus and minus zoom.")
        self.zoom, self.pan = 1.0, QPointF()
        self.flown = 1.0  # the share of the latest hop
        self._hopped = 0.0
        self._flight = QVariantAnimation(self)
        self._flight.setStartValue(0.0)
        self._flight.setEndValue(1.0)
        self._flight.valueChanged.connect(self._fly)

    @property
    def transfers(self) -> Transfers | None:
        return self.frame.transfers if self.frame else None

    def centres(self) -> Points:
        raise NotImplementedError

    def radii(self) -> NDArray[np.float64]:
        raise NotImplementedError

    def centre_of(self, node: int) -> QPointF:
        return QPointF(*self.centres()[node].tolist())

    def present(
        self, topology: Topology, painting: Painting, frame: Frame | None, kind: Kind
    ) -> None:
        before = self.frame
        super().present(topology, painting, frame, kind)
        if not (frame and before) or (frame.step, frame.hop) != (before.step, before.hop):
            now = time.perf_counter()
            seconds, self._hopped = min(0.85 * (now - self._hopped), _LONGEST_FLIGHT), now
            follows = frame and before and (frame.step, frame.hop - 1) == (before.step, before.hop)
            self._land()
            if follows and seconds > _SHORTEST_FLIGHT:
                self.flown = 0.0
                self._flight.setDuration(round(1000 * seconds))
                self._flight.start()

    def keys(self) -> tuple[Key, ...]:
        if not self.transfers:
            return ()
        text = "sum to add" if self.transfers.adds else "copy in flight"
        return (Key((self.message_colour(),), text),)

    def message_colour(self) -> str:
        adds = self.transfers and self.transfers.adds
        return look.theme.front if adds else look.theme.traffic

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(9), look.em(8))

    def fit(self) -> None:
        self.zoom, self.pan = 1.0, QPointF()
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """About a point of the widget, or else about the picked node or the first."""
        if self.topology is None:
            return
        if about is None:
            about = self.centre_of((self.picked or 0) % self.topology.nodes)
        zoom = min(max(self.zoom * factor, 1), _MAX_ZOOM)
        fixed = about - QRectF(self.rect()).center()
        self.pan = fixed - (fixed - self.pan) * (zoom / self.zoom) if zoom > 1 else QPointF()
        self.zoom = zoom
        self.hovered.emit()
        self.update()

    def drag(self, by: QPointF) -> None:
        if self.zoom > 1:
            self.pan += by
            self.update()

    def middle(self) -> NDArray[np.float64]:
        centre = QRectF(self.rect()).center() + self.pan
        return np.array([centre.x(), centre.y()])

    def node_at(self, point: QPointF) -> int | None:
        if not self.painting:
            return None
        distances = np.hypot(*(self.centres() - (point.x(), point.y())).T)
        nearest = int(distances.argmin())
        return nearest if distances[nearest] <= self.radii()[nearest] + look.em(0.4) else None

    def wheelEvent(self, a0: QWheelEvent | None) -> None:
        if a0:
            self.zoom_by(1.3 ** (a0.angleDelta().y() / 120), a0.position())

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        assert a0
        shifted = a0.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if a0.text() in ("+", "=", "-"):
            self.zoom_by(0.5 if a0.text() == "-" else 2)
        elif a0.key() in ARROW_KEYS and shifted and self.topology:
            way = sum(ARROW_KEYS[Qt.Key(a0.key())])
            self.clicked.emit(
                0 if self.picked is None else (self.picked + way) % self.topology.nodes
            )
        else:
            super().keyPressEvent(a0)

    def hideEvent(self, a0: QHideEvent | None) -> None:
        self._land()

    def colours(self) -> Pixels:
        assert self.painting
        colours, lit = self.painting.colours, self.painting.lit
        if lit is None:
            return colours
        return np.where(lit, pixel(look.theme.traffic), faded(colours, 0.6))

    def sizes(self) -> NDArray[np.float64]:
        """The radii as drawn: a node that is switched off differs by more than its colour."""
        return self.radii() * (np.where(self.frame.active, 1, 0.8) if self.frame else 1)

    def travelled(self) -> float:
        """Before the first hop, the messages are still at their senders."""
        return self.flown if self.frame and self.frame.hop else 0.0

    def draw_messages(self, painter: QPainter, starts: Points, ends: Points, size: float) -> None:
        """An arrow each, with a packet of radius `size` on its way to the head."""
        colour, head = self.message_colour(), min(2.2 * size, look.em(0.8))
        is_crowded = len(starts) > 64
        painter.setOpacity(1 if self.frame and self.frame.hop and not is_crowded else 0.45)
        way, lengths = directions(starts, ends), np.hypot(*(ends - starts).T)
        is_thin = is_crowded or lengths.sum() > _MAX_WIDE_PIXELS
        painter.setPen(pen(colour, 1 if is_thin else min(max(size / 2.2, 1), 3)))
        draw_arrows(painter, starts, ends, head)
        painter.setOpacity(1)
        room = np.maximum(lengths - head - 2 * size, 0)[:, None]
        draw_discs(painter, starts + way * (size + room * self.travelled()), size, pixel(colour))

    def write_in(self, painter: QPainter, box: QRectF, colour: int, lines: list[str]) -> None:
        """A node's name, and under it its value."""
        ink, step = (
            readable_on(colour) if colour else look.theme.text,
            painter.fontMetrics().height(),
        )
        for place, text in enumerate(lines):
            line = box.translated(0, (place - (len(lines) - 1) / 2) * step)
            write(painter, line, text, ink, CENTRE)

    def value_of(self, node: int) -> list[str]:
        numbers = self.painting.numbers if self.painting else None
        if numbers is None or not numbers.known[node] or not self.shows_numbers():
            return []
        value = numbers.values[node].item()
        return [number(value, 3 if 0.1 <= abs(value) < 1000 else 2 if abs(value) >= 1e-3 else 1)]

    def outline(self, painter: QPainter, node: int) -> None:
        radius = self.sizes()[node] + 3
        painter.drawEllipse(self.centre_of(node), radius, radius)

    def draw_picks(self, painter: QPainter) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for node, width in ((self.pointed_at, 1.5), (self.picked, 2.5)):
            if node is not None and self.topology and node < self.topology.nodes:
                for colour, extra in ((look.theme.panel, 2.5), (look.theme.text, 0)):
                    painter.setPen(pen(colour, width + extra))
                    self.outline(painter, node)

    def _fly(self, share: float) -> None:
        self.flown = share
        self.update()

    def _land(self) -> None:
        self._flight.stop()
        self.flown = 1.0


def box_around(centre: NDArray[np.float64], half_width: float, half_height: float) -> QRectF:
    return QRectF(centre[0] - half_width, centre[1] - half_height, 2 * half_width, 2 * half_height)
