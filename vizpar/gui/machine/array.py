"""The processor array. From afar traffic is a wavefront; close up, cells show values and hops."""

import math
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent

from vizpar.document.contents import View
from vizpar.gui.machine.node_view import NodeView
from vizpar.gui.widgets.canvas import CENTRE, arrow, hatch, image_of, pen, readable_on
from vizpar.gui.widgets.painting import Key, Painting, Pixels, faded, number, pixel
from vizpar.gui.widgets.theme import look, mixed
from vizpar.simd.grid import Grid
from vizpar.timeline.frame import Nodes, Transfers
from vizpar.timeline.machine import Kind

_XNET = (Kind.XNET, Kind.XNETP, Kind.XNETC)
# Sizes of a cell, in ems, from which there is room for more.
_ROOM_FOR_ARROWS, _ROOM_FOR_NUMBERS, _LARGEST_CELL = 1.1, 2.6, 9
_MAX_ARROWS, _MAX_ROUTES = 900, 160
_ARROW_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class ArrayView(NodeView):
    def __init__(self) -> None:
        super().__init__("The processor array")
        self.setAccessibleDescription("Shift with the arrow keys picks a PE. Plus and minus zoom.")
        self.zoom = 1.0
        self._centre = QPointF(0.5, 0.5)  # as shares of the array's sides
        self._outlined: tuple[NDArray[np.int32], list[QLineF]] | None = None

    @property
    def grid(self) -> Grid:
        return self.topology if isinstance(self.topology, Grid) else Grid(1, 1)

    @property
    def cell(self) -> float:
        """Pixels. Whole ones where that costs little, so that all strips look equally wide."""
        ratio = self.devicePixelRatioF()
        size = max(min(self.width(), self.height()) - 2, 8) / self.grid.nx * self.zoom * ratio
        return (math.floor(size) if math.floor(size) > 0.84 * size else size) / ratio

    def minimumSizeHint(self) -> QSize:
        return QSize(140, 140)

    def keys(self) -> tuple[Key, ...]:
        if not (self.frame and self.frame.transfers and self.painting):
            return ()
        if self.painting.ramp and self._would_hide_values(self.frame.transfers):
            return ()
        adds, (front, trail) = self.frame.transfers.adds, self._traffic_colours()
        behind = "has a copy" if self.kind is Kind.XNETC else "passed through"
        keys = Key((front,), "adding" if adds and self.frame.hop else "value in flight")
        return (
            (keys,)
            if self.painting.ramp
            else (keys, Key((trail,), "sent its sum" if adds else behind))
        )

    def _is_close(self) -> bool:
        return self.cell >= look.em(_ROOM_FOR_ARROWS)

    def _would_hide_values(self, moving: Transfers) -> bool:
        """Close up the arrows do the job; and a shift of the whole array would only flash."""
        return self._is_close() or len(moving.current) > self.grid.nodes // 4

    def _traffic_colours(self) -> tuple[str, str]:
        """The front and the trail. Close up the arrows speak, and the colours step back."""
        theme = look.theme
        if self._is_close():
            return theme.traffic, mixed(theme.traffic, theme.panel, 0.62).name()
        return theme.front, theme.traffic

    def shows_numbers(self) -> bool:
        return self.cell >= look.em(_ROOM_FOR_NUMBERS)

    def fit(self) -> None:
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self.camera_moved.emit()
        self.update()

    def with_camera(self, view: View) -> View:
        return replace(view, zoom=self.zoom, centre=(self._centre.x(), self._centre.y()))

    def set_camera(self, view: View) -> None:
        self.zoom, self._centre = view.zoom, QPointF(*view.centre)
        self.drag(QPointF())

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self.drag(QPointF())
        super().resizeEvent(a0)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """About a point of the widget; or else about the picked PE, or the top left corner."""
        followed = self.picked if about is None else None
        if about is None:
            about = self.box_of(self.picked).center() if self.picked is not None else self._origin()
            about = QPointF(
                min(max(about.x(), 0), self.width()), min(max(about.y(), 0), self.height())
            )
        fixed = (about - self._origin()) / (self.cell * self.grid.nx)
        most = max(self.zoom * look.em(_LARGEST_CELL) / self.cell, 1)
        self.zoom = min(max(self.zoom * factor, 1), most)
        self._centre = fixed + (QRectF(self.rect()).center() - about) / (self.cell * self.grid.nx)
        self.drag(QPointF())
        if followed is not None:
            self._bring_into_view(followed)
        self.hovered.emit()

    def _bring_into_view(self, node: int) -> None:
        if not QRectF(self.rect()).contains(self.box_of(node)):
            self.drag(QRectF(self.rect()).center() - self.box_of(node).center())

    def drag(self, by: QPointF) -> None:
        side = self.cell * self.grid.nx
        centre = self._centre - by / side
        x, y = (
            min(max(at, room / side / 2), 1 - room / side / 2) if side > room else 0.5
            for at, room in ((centre.x(), self.width()), (centre.y(), self.height()))
        )
        self._centre = QPointF(x, y)
        self.camera_moved.emit()
        self.update()

    def box_of(self, node: int) -> QRectF:
        y, x = divmod(node, self.grid.nx)
        return QRectF(x * self.cell, y * self.cell, self.cell, self.cell).translated(self._origin())

    def node_at(self, point: QPointF) -> int | None:
        at = (point - self._origin()) / self.cell
        inside = self.painting and 0 <= at.x() < self.grid.nx and 0 <= at.y() < self.grid.ny
        return int(at.y()) * self.grid.nx + int(at.x()) if inside else None

    def wheelEvent(self, a0: QWheelEvent | None) -> None:
        if a0:
            self.zoom_by(1.4 ** (a0.angleDelta().y() / 120), a0.position())

    def mouseDoubleClickEvent(self, a0: QMouseEvent | None) -> None:
        if self.shows_numbers():
            self.fit()
        elif a0:
            self.zoom_by(look.em(_ROOM_FOR_NUMBERS + 1) / self.cell, a0.position())

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        assert a0
        if a0.text() in ("+", "=", "-"):
            self.zoom_by(0.5 if a0.text() == "-" else 2)
        elif a0.key() in _ARROW_KEYS and a0.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            (dx, dy), side = _ARROW_KEYS[Qt.Key(a0.key())], self.grid.nx
            y, x = divmod(self.picked or 0, side)
            node = 0 if self.picked is None else (y + dy) % side * side + (x + dx) % side
            self._bring_into_view(node)
            self.clicked.emit(node)
        else:
            super().keyPressEvent(a0)

    def draw(self, painter: QPainter) -> None:
        if not self.painting:
            return
        grid, cell, origin, theme = self.grid, self.cell, self._origin(), look.theme
        whole = QRectF(origin.x(), origin.y(), grid.nx * cell, grid.ny * cell)
        colours = self._with_traffic(self.painting).reshape(grid.ny, grid.nx)
        rows, columns = self._visible()
        shown = QRectF(columns.start, rows.start, len(columns), len(rows))
        if not colours.all():
            hatch(painter, whole.intersected(QRectF(self.rect())))
        painter.save()
        painter.translate(origin)
        painter.scale(cell, cell)
        painter.drawImage(
            shown, image_of(colours[rows.start : rows.stop, columns.start : columns.stop])
        )
        if cell >= look.em(0.8):
            painter.setPen(pen(theme.panel))
            painter.drawLines([QLineF(x, rows.start, x, rows.stop) for x in columns])
            painter.drawLines([QLineF(columns.start, y, columns.stop, y) for y in rows])
        if self.painting.networks is not None and cell >= 3:
            painter.setPen(pen(theme.panel, 1 if cell < look.em(0.8) else min(cell / 7, 6)))
            painter.drawLines(self._outlines(self.painting.networks))
        painter.restore()
        painter.setPen(pen(theme.line))
        painter.drawRect(whole.adjusted(-1, -1, 0, 0))
        if self.shows_numbers():
            self._draw_cells(painter, self.painting, colours)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.frame and self.frame.transfers:
            self._draw_transfers(painter, self.frame.transfers)
        self._draw_picks(painter, self.painting)

    def _origin(self) -> QPointF:
        corner = QRectF(self.rect()).center() - self._centre * (self.cell * self.grid.nx)
        return QPointF(round(corner.x()), round(corner.y()))

    def _visible(self) -> tuple[range, range]:
        origin, cell = self._origin(), self.cell
        rows, columns = (
            range(max(int(-start / cell), 0), min(math.ceil((room - start) / cell), self.grid.nx))
            for start, room in ((origin.y(), self.height()), (origin.x(), self.width()))
        )
        return rows, columns

    def _with_traffic(self, painting: Painting) -> Pixels:
        frame, theme, shows_values = self.frame, look.theme, painting.ramp is not None
        if painting.lit is not None:
            return np.where(painting.lit, pixel(theme.traffic), faded(painting.colours, 0.6))
        if not (frame and frame.transfers) or (
            shows_values and self._would_hide_values(frame.transfers)
        ):
            return painting.colours
        moving, colours = frame.transfers, painting.colours.copy()
        front, trail = self._traffic_colours()
        if frame.hop and not shows_values:
            behind = self._passed(moving, frame.hop) if self.kind in _XNET else moving.source
            colours[behind] = pixel(trail)
        colours[moving.current] = pixel(front)
        return colours

    def _passed(self, moving: Transfers, hop: int) -> Nodes:
        """Everywhere that an xnetc has left a copy; for the other forms, a short tail."""
        side = self.grid.nx
        back = np.arange(1, (min(hop, side) if self.kind is Kind.XNETC else min(hop, 3)) + 1)[
            :, None
        ]
        dx, dy = self._offsets(moving.previous[:1], moving.current[:1])
        y, x = np.divmod(moving.current, side)
        return np.asarray((y - dy * back) % side * side + (x - dx * back) % side)

    def _offsets(self, start: Nodes, end: Nodes) -> tuple[Nodes, Nodes]:
        """An XNet hop over the edge comes in from outside, and not across the whole array."""
        side = self.grid.nx
        dx, dy = end % side - start % side, end // side - start // side
        return ((dx + 1) % side - 1, (dy + 1) % side - 1) if self.kind in _XNET else (dx, dy)

    def _draw_cells(self, painter: QPainter, painting: Painting, colours: Pixels) -> None:
        cell, origin, theme, (rows, columns) = (
            self.cell,
            self._origin(),
            look.theme,
            self._visible(),
        )
        painter.setFont(look.font(min(cell / look.em(3.9), 1.7)))
        frame_width = cell / 7 if painting.ramp and self.frame else 0
        shades, digits = colours.tolist(), 2 if cell < look.em(4.5) else 3
        inks = {0: QColor(theme.muted)}
        for y in rows:
            for x in columns:
                node, box = (
                    y * self.grid.nx + x,
                    QRectF(origin.x() + x * cell, origin.y() + y * cell, cell, cell),
                )
                if frame_width and self.frame and shades[y][x] and not self.frame.active[node]:
                    # Colour is taken by the value, so a PE that is off is drawn shrunken.
                    painter.fillRect(box, QColor(theme.panel))
                    inner = box.adjusted(frame_width, frame_width, -frame_width, -frame_width)
                    painter.fillRect(inner, QColor.fromRgba(shades[y][x]))
                if painting.numbers and painting.numbers.known[node]:
                    if shades[y][x] not in inks:
                        inks[shades[y][x]] = readable_on(shades[y][x])
                    painter.setPen(inks[shades[y][x]])
                    painter.drawText(
                        box, CENTRE, _short(painting.numbers.values[node].item(), digits)
                    )

    def _draw_transfers(self, painter: QPainter, moving: Transfers) -> None:
        cell, origin, side = self.cell, self._origin(), self.grid.nx
        is_close, on_xnet = self._is_close(), self.kind in _XNET
        if on_xnet and not is_close:
            return
        start, end = (
            (moving.previous, moving.current) if on_xnet else (moving.source, moving.destination)
        )
        rows, columns = self._visible()
        seen = np.zeros((side, side), bool)
        seen[rows.start : rows.stop, columns.start : columns.stop] = True
        chosen = np.flatnonzero(seen.ravel()[start] | seen.ravel()[end])
        dx, dy = self._offsets(start, end)
        if moving.adds and not is_close and len(chosen) > 4 * _MAX_ROUTES:
            return  # The colours say it better than a thicket of lines.
        most = _MAX_ARROWS if is_close and (on_xnet or moving.adds) else _MAX_ROUTES
        lines = []
        for i in chosen[:: (len(chosen) // most + 1) | 1].tolist():
            tip = origin + QPointF(end[i] % side + 0.5, end[i] // side + 0.5) * cell
            offset, length = QPointF(dx[i], dy[i]) * cell, math.hypot(dx[i], dy[i])
            if length:
                # Arrows keep clear of a cell's number: level ones pass under it, others stop short.
                tip += QPointF(0, 0.3 * cell * bool(self.shows_numbers() and not dy[i]))
                inset = offset * ((0.3 if self.shows_numbers() and dy[i] else 0.15) / length)
                lines += arrow(tip - offset + inset, tip - inset, min(cell / 5, 10))[
                    : 3 if is_close else 1
                ]
        theme = look.theme
        strokes = [(theme.panel, 4.5), (theme.text, 2)] if is_close else [(theme.traffic, 1)]
        painter.setOpacity(1 if self.frame and self.frame.hop else 0.45)
        for colour, width in strokes:
            painter.setPen(pen(colour, width * min(1, 0.5 + cell / 60) if is_close else width))
            painter.drawLines(lines)
        painter.setOpacity(1)

    def _draw_picks(self, painter: QPainter, painting: Painting) -> None:
        theme, networks = look.theme, painting.networks
        if self.pointed_at is not None and networks is not None and networks[self.pointed_at] >= 0:
            members = np.flatnonzero(networks == networks[self.pointed_at])
            painter.setPen(pen(theme.text, 1.5))
            painter.drawRect(self.box_of(int(members[0])).united(self.box_of(int(members[-1]))))
        few_lit = np.flatnonzero(painting.lit).tolist() if painting.lit is not None else []
        rings = [(node, theme.bad) for node in few_lit if len(few_lit) <= 8]
        for node, colour in [*rings, (self.pointed_at, theme.text), (self.picked, theme.text)]:
            if node is not None and node < self.grid.nodes:
                grow = (
                    0 if node != self.picked and colour == theme.text else max(6 - self.cell / 2, 0)
                )
                for shade, width in ((theme.panel, 4), (colour, 2)):
                    painter.setPen(pen(shade, width))
                    painter.drawRect(self.box_of(node).adjusted(-grow, -grow, grow, grow))

    def _outlines(self, networks: NDArray[np.int32]) -> list[QLineF]:
        """The borders between networks, joined into long lines, in cells."""
        if self._outlined is None or not np.array_equal(self._outlined[0], networks):
            laid_out = networks.reshape(self.grid.ny, self.grid.nx)
            lines = [QLineF(a, at, b, at) for at, a, b in _borders(laid_out)]
            lines += [QLineF(at, a, at, b) for at, a, b in _borders(laid_out.T)]
            self._outlined = networks, lines if len(lines) < 3000 else []
        return self._outlined[1]


def _borders(laid_out: NDArray[np.int32]) -> list[tuple[int, int, int]]:
    """(row, from, to) for each run of cells that differ from those above them."""
    differs = np.pad(laid_out[1:] != laid_out[:-1], ((0, 0), (1, 1)))
    rows, edges = np.nonzero(np.diff(differs, axis=1))
    return list(
        zip((rows[::2] + 1).tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    )


def _short(value: float, digits: int) -> str:
    """At most about `digits` + 3 characters."""
    if isinstance(value, int) or not math.isfinite(value) or value == int(value):
        return number(value, digits) if abs(value) < 10 ** (digits + 3) else _exponent(value)
    if 10**-digits <= abs(value) < 10 ** (digits + 2):
        decimals = max(digits - max(int(math.log10(abs(value))), 0), 0)
        return f"{value:.{decimals}f}".replace("-", "−")
    return _exponent(value)


def _exponent(value: float) -> str:
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.0e}").replace("-", "−")
