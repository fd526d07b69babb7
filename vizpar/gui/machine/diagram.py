"""The base of the views that draw each node at a place of its own, with messages between them."""

import time

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF, Qt, QVariantAnimation
from PyQt6.QtGui import QHideEvent, QPainter

from vizpar.gui.machine.node_view import NodeView, Shape
from vizpar.gui.widgets.canvas import CENTRE, pen, readable_on, write
from vizpar.gui.widgets.painting import Key, Painting, number, pixel
from vizpar.gui.widgets.shapes import Points, directions, draw_arrows, draw_discs
from vizpar.gui.widgets.theme import look
from vizpar.timeline.frame import Frame
from vizpar.timeline.machine import Kind

_SHORTEST_FLIGHT, _LONGEST_FLIGHT = 0.06, 0.4  # seconds
_MAX_ZOOM = 32
_MAX_WIDE_PIXELS = 6000  # Wide lines of more total length would take most of a frame to paint.


class Diagram(NodeView[Shape]):
    """Stepping forward by one hop animates the messages. Any other move shows them arrived."""

    minimum_ems = 9, 8

    def __init__(self, topology: Shape) -> None:
        super().__init__(topology)
        self.flown = 1.0  # the share of the latest hop
        self._hopped = 0.0
        self._flight = QVariantAnimation(self)
        self._flight.setStartValue(0.0)
        self._flight.setEndValue(1.0)
        self._flight.valueChanged.connect(self._fly)

    def centres(self) -> Points:
        raise NotImplementedError

    def radii(self) -> NDArray[np.float64]:
        raise NotImplementedError

    def draw_diagram(self, painter: QPainter) -> None:
        raise NotImplementedError

    def centre_of(self, node: int) -> QPointF:
        return QPointF(*self.centres()[node].tolist())

    def present(self, painting: Painting, frame: Frame | None, kind: Kind) -> None:
        before = self.frame
        super().present(painting, frame, kind)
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

    def fit(self) -> None:
        self.zoom, self.pan = 1.0, QPointF()
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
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

    def hideEvent(self, a0: QHideEvent | None) -> None:
        self._land()

    def sizes(self) -> NDArray[np.float64]:
        """The radii as drawn. An idle node is smaller, so that colour is not the only cue."""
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
        """Writes lines in the middle of a box that is filled with `colour`."""
        ink = readable_on(colour) if colour else look.theme.text
        step = painter.fontMetrics().height()
        for place, text in enumerate(lines):
            line = box.translated(0, (place - (len(lines) - 1) / 2) * step)
            write(painter, line, text, ink, CENTRE)

    def value_of(self, node: int) -> list[str]:
        numbers = self.painting.numbers if self.painting else None
        if numbers is None or not numbers.known[node] or not self.shows_numbers():
            return []
        value = numbers.values[node].item()
        return [number(value, 3 if 0.1 <= abs(value) < 1000 else 2 if abs(value) >= 1e-3 else 1)]

    def outline_node(self, painter: QPainter, node: int) -> None:
        radius = self.sizes()[node] + 3
        painter.drawEllipse(self.centre_of(node), radius, radius)

    def draw(self, painter: QPainter) -> None:
        if not self.painting:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw_diagram(painter)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for node, width in ((self.pointed_at, 1.5), (self.picked, 2.5)):
            if node is not None and node < self.topology.nodes:
                for colour, extra in ((look.theme.panel, 2.5), (look.theme.text, 0)):
                    painter.setPen(pen(colour, width + extra))
                    self.outline_node(painter, node)

    def _fly(self, share: float) -> None:
        self.flown = share
        self.update()

    def _land(self) -> None:
        self._flight.stop()
        self.flown = 1.0


def box_around(centre: NDArray[np.float64], half_width: float, half_height: float) -> QRectF:
    return QRectF(centre[0] - half_width, centre[1] - half_height, 2 * half_width, 2 * half_height)
