"""The processor array. Zoomed out, traffic is a wavefront; zoomed in, cells show their values."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QResizeEvent

from vizpar.document.contents import View
from vizpar.gui.machine.array_labels import ArrayLabels, growth_for, margins_for
from vizpar.gui.machine.node_view import NodeView, Subject
from vizpar.gui.machine.patterns import noun_for, phase_colour, verdict_colour
from vizpar.gui.machine.strip import StepKind, Strip, strip_of
from vizpar.gui.widgets.canvas import CENTRE, hatch, image_of, outline, pen, readable_on
from vizpar.gui.widgets.lettering import short_number
from vizpar.gui.widgets.outlines import around_boxes
from vizpar.gui.widgets.painting import Key, Painting, Pixels, pixel
from vizpar.gui.widgets.shapes import Points, directions, draw_arrows, draw_lines, draw_rules
from vizpar.gui.widgets.theme import look, mixed
from vizpar.simd.grid import Grid
from vizpar.timeline.frame import Frame, Mask, Nodes, Scope, Transfers
from vizpar.timeline.machine import Kind

_XNET = (Kind.XNET, Kind.XNETP, Kind.XNETC)
# Sizes of a cell, in ems, from which there is room for more.
_ROOM_FOR_ARROWS, _ROOM_FOR_NUMBERS, _LARGEST_CELL = 1.1, 2.6, 9
_MAX_ARROWS, _MAX_ROUTES, _WORD_BITS = 900, 160, 32
# What the phase's colour and the traffic's colour mean, in each kind of step that has traffic.
_KEY_WORDS: dict[StepKind, tuple[str, ...]] = {
    StepKind.COPY: ("has a copy", "getting one now"),
    StepKind.SEND: ("receives", "sends"),
    StepKind.ROUTE: ("receives", "sends"),
    StepKind.ADD: ("adds two numbers", "gave one of them"),
}


class ArrayView(NodeView[Grid]):
    title = "The processor array"
    _outlined: tuple[NDArray[np.int32], list[QLineF]] | None = None

    _subject: Subject | None = None
    _shown: object = None
    strip: Strip | None = None  # the line that the inside view enlarges

    def annotate(self, subject: Subject | None) -> bool:
        self._subject, snapshot = subject, subject and subject.snapshot
        self.strip = strip_of(snapshot, self.picked) if snapshot else None
        return bool(subject and subject.placement)

    def present(self, painting: Painting, frame: Frame | None, kind: Kind) -> None:
        """At full speed, many frames pass before the answers change."""
        strip, is_by_network = self.strip, self._subject and self._subject.is_by_network
        if strip and is_by_network and painting.numbers and not (frame and frame.transfers):
            plane = strip.shown.plane
            if plane and strip.shown.label == painting.numbers_name and len(plane.values) > 1:
                painting = replace(painting, numbers=plane)  # The result, as in the close-up.
        self.painting, self.frame, self.kind = painting, frame, kind
        answers, shown = self.strip.answers if self.strip else None, None
        if answers and self._verdicts() is not None and painting.lit is None:
            shown = answers.outputs.tobytes(), self.picked, self.pointed_at, frame
        if shown is None or shown != self._shown or self.shows_numbers():
            self.update()
        self._shown = shown

    @property
    def _growth(self) -> float:
        least = 1 if look.smallest_type else 0  # On the stage, the labels never shrink.
        return max(growth_for(self.width(), self.height(), self.topology.nx), least)

    @property
    def viewport(self) -> QRectF:
        """What the labels leave for the array."""
        if not (self._subject and self._subject.placement):
            return QRectF(self.rect())
        return QRectF(self.rect()).marginsRemoved(margins_for(self._growth))

    @property
    def cell(self) -> float:
        """A cell's side in pixels. It is rounded down if that wastes little, so cells are even."""
        ratio, room = self.devicePixelRatioF(), self.viewport
        size = (
            max(min(room.width(), room.height()) - 2 * (room.top() == 0), 8)
            / self.topology.nx
            * self.zoom
            * ratio
        )
        return (math.floor(size) if math.floor(size) > 0.84 * size else size) / ratio

    def minimumSizeHint(self) -> QSize:
        return QSize(140, 140)

    def keys(self) -> tuple[Key, ...]:
        if not (self.painting and self._coloured_transfers()):
            return ()
        sending = Key((look.theme.traffic,), "sending a value")
        if self.painting.ramp:
            return (sending,)
        return sending, Key(
            (self._tone(),), "has a copy" if self.kind is Kind.XNETC else "receives"
        )

    def _is_close(self) -> bool:
        return self.cell >= look.em(_ROOM_FOR_ARROWS)

    def _coloured_transfers(self) -> Transfers | None:
        """The traffic to paint over the cells' own colours.

        Values are not hidden if arrows show the traffic, or if most of the array would flash.
        """
        moving, shows_values = self.transfers, self.painting and self.painting.ramp
        is_widespread = moving and len(moving.current) > self.topology.nodes // 4
        return None if shows_values and (self._is_close() or is_widespread) else moving

    def shows_numbers(self) -> bool:
        return self.cell >= look.em(_ROOM_FOR_NUMBERS)

    def fit(self) -> None:
        self.zoom = 1.0
        self._centre = QPointF(0.5, 0.5)  # as shares of the array's sides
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
        followed = self.picked if about is None else None
        if about is None:
            at = self._origin() if followed is None else self.box_of(followed).center()
            room = self.viewport
            x, y = max(at.x(), room.left()), max(at.y(), room.top())
            about = QPointF(min(x, room.right()), min(y, room.bottom()))
        fixed = (about - self._origin()) / (self.cell * self.topology.nx)
        closest = max(self.zoom * look.em(_LARGEST_CELL) / self.cell, 1)
        self.zoom = min(max(self.zoom * factor, 1), closest)
        self._centre = fixed + (self.viewport.center() - about) / (self.cell * self.topology.nx)
        self.drag(QPointF())
        if followed is not None:
            self._bring_into_view(followed)
        self.hovered.emit()

    def _bring_into_view(self, node: int) -> None:
        if not self.viewport.contains(self.box_of(node)):
            self.drag(self.viewport.center() - self.box_of(node).center())

    def drag(self, by: QPointF) -> None:
        side = self.cell * self.topology.nx
        centre = self._centre - by / side
        x, y = (
            min(max(at, room / side / 2), 1 - room / side / 2) if side > room else 0.5
            for at, room in (
                (centre.x(), self.viewport.width()),
                (centre.y(), self.viewport.height()),
            )
        )
        self._centre = QPointF(x, y)
        self.camera_moved.emit()
        self.update()

    def box_of(self, node: int) -> QRectF:
        y, x = divmod(node, self.topology.nx)
        return QRectF(x * self.cell, y * self.cell, self.cell, self.cell).translated(self._origin())

    def place_of_nodes(self, nodes: Nodes) -> QPainterPath:
        """A thin strip or a tiny cell is padded, so that its outline does not cover it."""
        cell, side = self.cell, self.topology.nx
        pad = max(look.em(0.35) - cell / 2, 0.5)
        first = self.box_of(0).adjusted(-pad, -pad, pad, pad)
        boxes = (first.translated(n % side * cell, n // side * cell) for n in nodes.tolist())
        return around_boxes(boxes) & around_boxes([self.viewport.adjusted(-pad, -pad, pad, pad)])

    def node_at(self, point: QPointF) -> int | None:
        at = (point - self._origin()) / self.cell
        inside = (
            self.painting
            and self.viewport.contains(point)
            and 0 <= at.x() < self.topology.nx
            and 0 <= at.y() < self.topology.ny
        )
        return int(at.y()) * self.topology.nx + int(at.x()) if inside else None

    def mouseDoubleClickEvent(self, a0: QMouseEvent | None) -> None:
        if self.shows_numbers():
            self.fit()
        elif a0:
            self.zoom_by(look.em(_ROOM_FOR_NUMBERS + 1) / self.cell, a0.position())

    def pick_neighbour(self, dx: int, dy: int) -> None:
        side = self.topology.nx
        y, x = divmod(self.picked or 0, side)
        node = 0 if self.picked is None else (y + dy) % side * side + (x + dx) % side
        self._bring_into_view(node)
        self.clicked.emit(node)

    def draw(self, painter: QPainter) -> None:
        if not self.painting:
            return
        grid, cell, origin, theme = self.topology, self.cell, self._origin(), look.theme
        whole = QRectF(origin.x(), origin.y(), grid.nx * cell, grid.ny * cell)
        colours = self._with_traffic(self.painting).reshape(grid.ny, grid.nx)
        rows, columns = self._visible()
        shown = QRectF(QPointF(columns.start, rows.start), QPointF(columns.stop, rows.stop))
        painter.save()
        if self.zoom > 1 and self._subject and self._subject.placement:
            painter.setClipRect(self.viewport)
        if not colours.all():  # Hatching is slow, so it covers only the cells that may show it.
            ys, xs = (np.flatnonzero(~colours.all(axis=axis)).tolist() for axis in (1, 0))
            first, last = (self.box_of(ys[end] * grid.nx + xs[end]) for end in (0, -1))
            hatch(painter, first.united(last).intersected(self.viewport))
        painter.save()
        painter.translate(origin)
        painter.scale(cell, cell)
        painter.drawImage(shown, image_of(colours[rows, columns]))
        if cell >= look.em(0.8):
            painter.setPen(pen(theme.panel))
            draw_rules(painter, shown, range(grid.nx)[columns], range(grid.ny)[rows])
        elif cell * self.devicePixelRatioF() >= 3:  # Faint lines show the squares.
            faint = QColor(theme.panel)
            faint.setAlphaF(0.2)
            painter.setPen(pen(faint))
            draw_rules(painter, shown, range(grid.nx)[columns], range(grid.ny)[rows])
        if self.painting.networks is not None and cell * self.devicePixelRatioF() >= 3:
            border = QColor(theme.panel)
            border.setAlphaF(min(cell / 6, 1))  # Between thin strips, solid lines would shimmer.
            painter.setPen(pen(border, 1 if cell < look.em(0.8) else min(cell / 7, 6)))
            painter.drawLines(self._outlines(self.painting.networks))
        painter.restore()
        outline(painter, whole.adjusted(-1, -1, 0, 0), theme.line)
        if self.shows_numbers():
            self._draw_cells(painter, self.painting, colours)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.transfers:
            self._draw_transfers(painter, self.transfers)
        if self.strip and self.painting.lit is None:
            self._outline_strip(painter, self.strip)
        self._draw_picks(painter, self.painting)
        painter.restore()
        self._draw_labels(painter, self.painting, whole, colours)

    def _draw_labels(
        self, painter: QPainter, painting: Painting, whole: QRectF, colours: Pixels
    ) -> None:
        subject, strip = self._subject, self.strip
        if not (subject and subject.placement):
            return
        answers, chosen = (strip.answers, strip.network) if strip else (None, None)
        seen, growth = whole.intersected(self.viewport), self._growth
        scope = self.frame.scope._replace(sweep=None) if self.frame else Scope()
        labels = ArrayLabels(
            subject.placement,
            subject.problem,
            answers,
            scope,
            chosen,
            strip.fold if strip else 1,
            self.topology.nx,
            whole,
            seen,
            growth,
        )
        keys = (
            self._network_keys(painting) if subject.is_by_network else painting.keys + self.keys()
        )

        numbers = painting.numbers_name if painting.numbers and self.shows_numbers() else ""

        def draw_still(onto: QPainter) -> None:
            labels.draw(onto, numbers)
            labels.draw_keys(onto, keys, painting.ramp)

        if self.is_exporting:
            draw_still(painter)
        else:
            said = answers and (answers.first, answers.outputs.tobytes())
            key = subject.placement, subject.problem, said, chosen, whole, keys, painting.ramp
            self.draw_cached(painter, (key, numbers, scope), draw_still)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        labels.draw_inset(painter, colours, strip.nodes if strip else subject.placement.members(0))

    def _network_keys(self, painting: Painting) -> tuple[Key, ...]:
        if painting.lit is not None:
            return painting.keys[-1:]
        assert self._subject
        if self._verdicts() is not None:
            right, wrong = ((verdict_colour(each).name(),) for each in (True, False))
            if self._subject.problem.classes is None:
                return Key(right, "came close"), Key(wrong, "did not")
            noun = noun_for(self._subject.problem)
            return Key(right, f"got its {noun} right"), Key(wrong, "got it wrong")
        words = _KEY_WORDS.get(self.strip.step if self.strip else StepKind.REST, ("working",))
        colours = self._tone(), look.theme.traffic
        keys = (Key((colour,), text) for colour, text in zip(colours, words, strict=False))
        return *keys, Key(painting.keys[1].colours, "waiting")

    def _tone(self) -> str:
        has_networks = self.painting and self.painting.networks is not None
        return phase_colour(self.frame.scope.phase if self.frame and has_networks else "")

    def _verdicts(self) -> Mask | None:
        """At full speed and at the end there is no step to show, so networks show their answers."""
        shows_answers = self._subject and self._subject.is_by_network and self.strip
        if not shows_answers or (self.frame and not self.frame.finished):
            return None
        return self.strip.answers.right if self.strip and self.strip.answers else None

    def _origin(self) -> QPointF:
        corner = self.viewport.center() - self._centre * (self.cell * self.topology.nx)
        return QPointF(round(corner.x()), round(corner.y()))

    def _visible(self) -> tuple[slice, slice]:
        """The rows and the columns that are in view."""
        seen, cell, side = self.viewport, self.cell, self.topology.nx
        origin = self._origin() - seen.topLeft()
        rows, columns = (
            slice(max(int(-start / cell), 0), min(math.ceil((room - start) / cell), side))
            for start, room in ((origin.y(), seen.height()), (origin.x(), seen.width()))
        )
        return rows, columns

    def _with_traffic(self, painting: Painting) -> Pixels:
        frame, moving, networks = self.frame, self._coloured_transfers(), painting.networks
        if painting.lit is not None:
            return self.colours()
        colours, theme = painting.colours.copy(), look.theme
        working = self._working_colours(networks)
        if networks is not None and (verdicts := self._verdicts()) is not None:
            palette = np.array([pixel(verdict_colour(each)) for each in (False, True)])
            judged = (networks >= 0) & (networks < len(verdicts))
            colours[networks >= len(verdicts)] = pixel(theme.idle)
            colours[judged] = palette[verdicts[networks[judged]].astype(np.intp)]
        elif networks is not None and not painting.ramp:
            is_working = colours == np.array([*map(pixel, theme.networks)]).take(
                networks, mode="wrap"
            )
            colours = np.where(is_working, working, colours)
        if not (frame and moving):
            senders = self.strip.tree_senders if self.strip else None
            if senders is not None and not painting.ramp:
                colours[senders] = pixel(theme.traffic)
            return colours
        if painting.ramp:
            colours[moving.current] = pixel(theme.traffic)
        elif self.kind is Kind.XNETC:
            passed = self._passed(moving, frame.hop)
            colours[passed] = working[passed]
            colours[moving.current] = pixel(theme.traffic)
        else:
            if self.kind is Kind.XNETP:
                colours[self._passed(moving, frame.hop)] = pixel(
                    mixed(theme.traffic, theme.panel, 0.5)
                )
            colours[moving.destination] = working[moving.destination]
            colours[moving.source] = pixel(theme.traffic)
            on_the_way = moving.current[moving.current != moving.destination]
            colours[on_the_way] = pixel(theme.traffic)
        return colours

    def _working_colours(self, networks: NDArray[np.int32] | None) -> Pixels:
        """The phase's colour, in two shades so that neighbouring networks differ."""
        theme, tone = look.theme, self._tone()
        if networks is None or not (self._subject is None or self._subject.is_by_network):
            return np.full(self.topology.nodes, pixel(tone))
        palette = np.array([pixel(mixed(tone, theme.idle, share)) for share in (0, 0.16)])
        return np.asarray(palette.take(networks, mode="wrap"))

    def _passed(self, moving: Transfers, hop: int) -> Nodes:
        """The PEs where an xnetc has left a copy, or that an xnetp's bits are passing."""
        side = self.topology.nx
        length = min(hop, side if self.kind is Kind.XNETC else _WORD_BITS)
        back = np.arange(1, length + 1)[:, None]
        dx, dy = self._offsets(moving.previous[:1], moving.current[:1])
        y, x = np.divmod(moving.current, side)
        return np.asarray((y - dy * back) % side * side + (x - dx * back) % side)

    def _offsets(self, start: Nodes, end: Nodes) -> tuple[Nodes, Nodes]:
        """An XNet hop over the edge comes in from outside, and not across the whole array."""
        side = self.topology.nx
        dx, dy = end % side - start % side, end // side - start // side
        return ((dx + 1) % side - 1, (dy + 1) % side - 1) if self.kind in _XNET else (dx, dy)

    def _draw_cells(self, painter: QPainter, painting: Painting, colours: Pixels) -> None:
        cell, origin, side, theme = self.cell, self._origin(), self.topology.nx, look.theme
        painter.setFont(look.font(min(cell / look.em(3.9), 1.7)))
        digits, inset, in_view = 2 if cell < look.em(4.5) else 3, cell / 7, self._visible()
        nodes = np.arange(colours.size).reshape(colours.shape)[in_view].ravel().tolist()
        shades = colours[in_view].ravel().tolist()
        inks = {shade: readable_on(shade) if shade else QColor(theme.muted) for shade in {*shades}}
        for node, shade in zip(nodes, shades, strict=True):
            y, x = divmod(node, side)
            box = QRectF(origin.x() + x * cell, origin.y() + y * cell, cell, cell)
            if painting.ramp and shade and self.frame and not self.frame.active[node]:
                # The colour shows the value, so a PE that is off is drawn smaller instead.
                painter.fillRect(box, QColor(theme.panel))
                painter.fillRect(box.adjusted(inset, inset, -inset, -inset), QColor.fromRgba(shade))
            if painting.numbers and painting.numbers.known[node]:
                painter.setPen(inks[shade])
                painter.drawText(
                    box, CENTRE, short_number(painting.numbers.values[node].item(), digits)
                )

    def _draw_transfers(self, painter: QPainter, moving: Transfers) -> None:
        cell, is_close, on_xnet = self.cell, self._is_close(), self.kind in _XNET
        if on_xnet and not is_close:
            return
        start = moving.previous if on_xnet else moving.source
        end = moving.current if on_xnet else moving.destination
        seen = np.zeros((self.topology.ny, self.topology.nx), bool)
        seen[self._visible()] = True
        chosen = np.flatnonzero(seen.ravel()[start] | seen.ravel()[end])
        if moving.adds and not is_close and len(chosen) > 4 * _MAX_ROUTES:
            return  # So many lines would be less clear than the colours alone.
        limit = _MAX_ARROWS if is_close and (on_xnet or moving.adds) else _MAX_ROUTES
        chosen = chosen[:: (len(chosen) // limit + 1) | 1]
        chosen = chosen[start[chosen] != end[chosen]]
        tails, tips = self._arrow_ends(start[chosen], end[chosen])
        painter.setOpacity(1 if self.frame and self.frame.hop else 0.45)
        if is_close:
            for colour, width in ((look.theme.panel, 4.5), (look.theme.text, 2)):
                painter.setPen(pen(colour, width * min(1, 0.5 + cell / 60)))
                draw_arrows(painter, tails, tips, min(cell / 5.6, 9))
        else:
            painter.setPen(pen(look.theme.traffic))
            draw_lines(painter, tails, tips)
        painter.setOpacity(1)

    def _arrow_ends(self, start: Nodes, end: Nodes) -> list[Points]:
        """Arrows avoid a cell's number: horizontal ones pass under it, and others stop short."""
        origin, side = self._origin(), self.topology.nx
        tips = np.column_stack([end % side, end // side]).astype(float) + 0.5
        tails = tips - np.column_stack(self._offsets(start, end)).astype(float)
        is_level, has_numbers = tips[:, 1:] == tails[:, 1:], self.shows_numbers()
        inset = directions(tails, tips) * np.where(~is_level & has_numbers, 0.3, 0.15)
        drop = np.where(is_level & has_numbers, (0, 0.3), 0)
        in_cells = tails + inset + drop, tips - inset + drop
        return [points * self.cell + (origin.x(), origin.y()) for points in in_cells]

    def _outline_strip(self, painter: QPainter, strip: Strip) -> None:
        """Over a picture of values, such as Life, the line is thin, so that it hides nothing."""
        first, last = (self.box_of(node) for node in strip.nodes[[0, -1]].tolist())
        theme, around = look.theme, first.united(last)
        if strip.network is None and min(around.width(), around.height()) > 1.5 * self.cell:
            return  # It is a diagonal.
        if strip.placement:
            for colour, width in ((theme.panel, 3.5), (theme.text, 1.6)):
                outline(painter, around.adjusted(-2, -2, 2, 2), colour, width)
        else:
            outline(
                painter, around.adjusted(-0.5, -0.5, 0.5, 0.5), mixed(theme.muted, theme.line, 0.5)
            )

    def _draw_picks(self, painter: QPainter, painting: Painting) -> None:
        theme, networks = look.theme, painting.networks
        if self.pointed_at is not None and networks is not None and networks[self.pointed_at] >= 0:
            first, last = np.flatnonzero(networks == networks[self.pointed_at])[[0, -1]].tolist()
            outline(painter, self.box_of(first).united(self.box_of(last)), theme.text, 1.5)
        lit = np.flatnonzero(painting.lit).tolist() if painting.lit is not None else []
        rings = [(node, theme.bad) for node in lit if len(lit) <= 8]
        for node, colour in [*rings, (self.pointed_at, theme.text), (self.picked, theme.text)]:
            if node is not None and node < self.topology.nodes:
                is_hover = node != self.picked and colour == theme.text
                grow = 0 if is_hover else max(6 - self.cell / 2, 0)
                box = self.box_of(node).adjusted(-grow, -grow, grow, grow)
                outline(painter, box, theme.panel, 4)
                outline(painter, box, colour, 2)

    def _outlines(self, networks: NDArray[np.int32]) -> list[QLineF]:
        """The borders between networks, joined into long lines, in cells."""
        if self._outlined is None or not np.array_equal(self._outlined[0], networks):
            laid_out = networks.reshape(self.topology.ny, self.topology.nx)
            lines = [QLineF(a, at, b, at) for at, a, b in _borders(laid_out)]
            lines += [QLineF(at, a, at, b) for at, a, b in _borders(laid_out.T)]
            self._outlined = networks, lines if len(lines) < 3000 else []
        return self._outlined[1]


def _borders(laid_out: NDArray[np.int32]) -> list[list[int]]:
    """[row, from, to] for each run of cells that differ from those above them."""
    differs = np.pad(laid_out[1:] != laid_out[:-1], ((0, 0), (1, 1)))
    rows, edges = np.nonzero(np.diff(differs, axis=1))
    runs: list[list[int]] = np.column_stack([rows[::2] + 1, edges[::2], edges[1::2]]).tolist()
    return runs
