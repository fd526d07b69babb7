"""Inside the array: one strip as a network, and a few of its cells with their numbers."""

from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QPainter, QPolygonF

from vizpar.gui.inside.strip_diagram import (
    StripDiagram,
    crosses_networks,
    disc,
    role_colours,
    stroke,
)
from vizpar.gui.inside.view import InsideView
from vizpar.gui.machine.strip import MAX_ROWS, CellRow, StepKind, Strip, strip_of
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, readable_on, rounded_box
from vizpar.gui.widgets.lettering import letter, short_number, width_of
from vizpar.gui.widgets.shapes import draw_arrows
from vizpar.gui.widgets.theme import look, mixed
from vizpar.simd.grid import Grid
from vizpar.support.wording import counted
from vizpar.timeline.calculation import value_on
from vizpar.timeline.machine import Kind
from vizpar.timeline.snapshot import Snapshot

_DIAGRAM_SHARE = 0.555  # of the page's width
_SMALLEST_SIZE = 0.62  # ems


class StripView(InsideView):
    title = "Inside one network"
    page_ems = (58.0, 21.5)
    _drawn: tuple[StripDiagram, "CloseUp"] | None = None

    def suits(self, snapshot: Snapshot) -> bool:
        return isinstance(snapshot.machine.topology, Grid) and self.context.machine_is_current

    def parts(self, snapshot: Snapshot) -> tuple[StripDiagram, "CloseUp"]:
        """If a cell of the strip is pointed at, the close-up moves to take it in."""
        strip, em = strip_of(snapshot, self.context.node), look.em
        rows, pointed = strip.rows(strip.focus), self._pointed_place(strip)
        if pointed is not None and pointed not in (row.place for row in rows):
            rows = strip.rows(pointed)
        page = self.page.adjusted(em(0.8), em(2.1), -em(0.6), -em(0.3))
        left = QRectF(page.left(), page.top(), _DIAGRAM_SHARE * page.width(), page.height())
        right = page.adjusted(left.width() + em(1.6), 0, 0, 0)
        problem = self.context.document.setup.problem
        return StripDiagram(strip, problem, left), CloseUp(strip, rows, right)

    def _pointed_place(self, strip: Strip) -> int | None:
        node = self.context.pointed_node
        return None if node is None or strip.places[node] < 0 else int(strip.places[node])

    def node_at(self, point: QPointF) -> int | None:
        if not self._drawn:
            return None
        diagram, close_up = self._drawn
        places = (part.place_at(point) for part in (diagram, close_up))
        return next((int(diagram.strip.nodes[at]) for at in places if at is not None), None)

    def draw_page(self, painter: QPainter, snapshot: Snapshot) -> None:
        diagram, close_up = self._drawn = self.parts(snapshot)
        strip, frame, scale = diagram.strip, snapshot.frame, self.scale

        def draw_still(onto: QPainter) -> None:
            onto.setRenderHint(QPainter.RenderHint.Antialiasing)
            onto.scale(scale, scale)
            _draw_link(onto, diagram, close_up)
            self._draw_titles(onto, diagram, close_up)
            diagram.draw_still(onto)

        places = [row.place for row in close_up.rows]
        moment = snapshot.machine, snapshot.edits, frame.step, snapshot.action is None
        key = moment, places, strip.nodes[[0, -1]].tolist(), strip.tree_distance
        painter.save()
        painter.scale(1 / scale, 1 / scale)
        if self.is_exporting:
            draw_still(painter)
        else:
            self.draw_cached(painter, key, draw_still)
        painter.restore()
        diagram.draw_moving(painter, self.motion.progress)
        close_up.draw(painter, self.motion.progress, self.motion.eased)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(stroke(look.theme.text, 1.6))
        for node in {self.context.node, self.context.pointed_node}:
            if node is not None and (place := int(strip.places[node])) >= 0:
                painter.drawRect(diagram.cell(place).adjusted(-2, -1, 2, 1))
                if place in places:
                    painter.drawRoundedRect(close_up.cell(places.index(place)), 3, 3)

    def _draw_titles(self, painter: QPainter, diagram: StripDiagram, close_up: "CloseUp") -> None:
        strip, grid = diagram.strip, diagram.strip.snapshot.machine.topology
        assert isinstance(grid, Grid)
        (y, x), along = divmod(int(strip.nodes[0]), grid.nx), strip.nodes[-1] - strip.nodes[0]
        if strip.network is not None:
            title = f"The outlined strip is network {strip.network:,}"
        elif strip.placement and crosses_networks(strip):
            neuron = strip.placement.neuron[strip.nodes[0]]
            title = f"The outlined row is neuron {neuron} of every upright network"
        else:
            line = (
                f"row {y}"
                if along < grid.nx
                else "a diagonal"
                if along % grid.nx
                else f"column {x}"
            )
            title = f"The outlined line is {line} of the array"
        close = f"Close up: {len(close_up.rows)} of its {counted(len(strip.nodes), 'processor')}"
        for box, text in ((diagram.box, title), (close_up.box, close)):
            line_box = QRectF(box.left(), look.em(0.3), box.width(), look.em(1.6))
            letter(painter, line_box, text, 1.1, bold=True)


class CloseUp:
    """A row for each cell: its name, its value, and how that value comes about."""

    def __init__(self, strip: Strip, rows: list[CellRow], box: QRectF) -> None:
        self.strip, self.rows, self.box, em = strip, rows, box, look.em
        self.body = box.adjusted(0, em(1.6), 0, -em(2.7))
        self.pitch = min(self.body.height() / min(len(rows), MAX_ROWS), em(2.8))
        is_update = strip.placement and strip.snapshot.frame.scope.phase == "update"
        largest = max((abs(row.value) for row in rows if row.value), default=1)
        self.digits = 5 if is_update else 3 + (largest < 0.1)  # An update's changes are small.
        self.left, self.width = box.left() + em(5.4), em(3.2 + 0.5 * self.digits)
        self._places = [row.place for row in rows]
        self._ys = [self.cell(number).center().y() for number in range(len(rows))]

    def cell(self, number: int) -> QRectF:
        top, gap = self.body.top() + number * self.pitch, 0.11 * self.pitch
        return QRectF(self.left, top + gap, self.width, self.pitch - 2 * gap)

    def place_at(self, point: QPointF) -> int | None:
        number = int((point.y() - self.body.top()) // self.pitch)
        return (
            self._places[number] if self.body.contains(point) and number < len(self.rows) else None
        )

    def number(self, value: float | None) -> str:
        return "unset" if value is None else short_number(value, self.digits)

    def equation(self, row: CellRow) -> str:
        """With this PE's own numbers. A plain copy has nothing to work out."""
        node = int(self.strip.nodes[row.place])
        if not (row.working and row.working.parts):
            return ""
        return "= " + row.working.written(lambda term: self.number(value_on(term.plane, node)))

    def draw(self, painter: QPainter, progress: float, eased: float) -> None:
        strip, theme, em = self.strip, look.theme, look.em
        colours, has_lane = role_colours(strip), bool(len(strip.pairs))
        lane = em(5.6) if strip.step in (StepKind.SEND, StepKind.COPY) else em(2.2)
        words_left = self.left + self.width + (lane if has_lane else em(0.5))
        head = QRectF(self.left, self.box.top(), self.box.right() - self.left, em(1.3))
        letter(painter, head, self._formula(), 0.95, theme.muted)
        equations = [*map(self.equation, self.rows)]
        size = min((self.box.right() - words_left) / max(*map(width_of, equations), 1), 1)
        if size < _SMALLEST_SIZE:  # Such long sums are left to the formula above.
            equations, size = [""] * len(equations), 1
        for number, row in enumerate(self.rows):
            cell, role = self.cell(number), strip.roles[row.place]
            name = QRectF(self.box.left(), cell.top(), em(5), cell.height())
            letter(painter, name, self._name(row.place), 0.85, theme.muted, RIGHT)
            rounded_box(painter, cell, colours[role], "", 3)
            if row.value is not None:
                ink = readable_on(colours[role]) if role else theme.muted
                letter(
                    painter,
                    cell.adjusted(2, 0, -2, 0),
                    self.number(row.value),
                    1,
                    ink,
                    CENTRE,
                    True,
                )
            words = QRectF(words_left, cell.top(), self.box.right() - words_left, cell.height())
            equation = equations[number]
            letter(painter, words, equation or row.remark, size, "" if equation else theme.muted)
        self._draw_gaps(painter)
        if has_lane and strip.step is not StepKind.ROUTE:
            self._draw_moves(painter, progress if strip.kind is not Kind.XNET else eased)
        self._draw_note(painter)

    def _name(self, place: int) -> str:
        strip, node = self.strip, int(self.strip.nodes[place])
        if strip.placement and strip.network is not None:
            return f"neuron {strip.placement.neuron[node]}"
        if strip.placement and crosses_networks(strip):
            return f"network {strip.placement.network[node]}"
        return f"no. {node:,}"

    def _formula(self) -> str:
        strip, calculation = self.strip, self.strip.calculation
        if strip.step is StepKind.MASK:
            return "who takes part next"
        if not calculation or strip.step is StepKind.REST:
            is_weight = strip.placement and strip.shown.name == "v"
            return strip.shown.label + (", the weight for input 0" if is_weight else "")
        if calculation.combines:
            return f"partial results of {calculation.value.label}"
        if strip.snapshot.frame.transfers:
            return calculation.value.label
        target, value = calculation.target.label, calculation.value.written()
        is_register = not calculation.target.name.isidentifier() or target == "result"
        return value if is_register else f"{target} = {value}"

    def _draw_gaps(self, painter: QPainter) -> None:
        """Three dots stand for the cells that are left out."""
        painter.setPen(Qt.PenStyle.NoPen)
        for number, (one, next_one) in enumerate(pairwise(self._places)):
            for offset in (-5, 0, 5) if next_one - one > 1 else ():
                y = self.body.top() + (number + 1) * self.pitch
                disc(painter, self.left + self.width / 2 + offset, y, 0.9, look.theme.muted)

    def _draw_moves(self, painter: QPainter, progress: float) -> None:
        strip, theme, em = self.strip, look.theme, look.em
        assert strip.calculation
        shown = [p for p in strip.pairs.tolist() if p[0] in self._places and p[1] in self._places]
        edge, share = self.left + self.width + 2, strip.travelled(progress)
        for number, (source, destination) in enumerate(shown):
            start, end = np.interp([source, destination], self._places, self._ys).tolist()
            is_chain = any(source == other[1] or destination == other[0] for other in shown)
            x = edge + em(
                1.1 if strip.step is StepKind.ADD else 0.9 + 0.5 * (number % 2) * is_chain
            )
            is_adding = strip.step is StepKind.ADD
            painter.setPen(
                stroke(theme.traffic if is_adding else theme.line, 2 if is_adding else 1.4)
            )
            painter.drawPolyline(
                QPolygonF([QPointF(edge, start), QPointF(x, start), QPointF(x, end)])
            )
            draw_arrows(painter, np.array([[x, end]]), np.array([[edge + 1, end]]), em(0.4))
            at = source + share * (destination - source)
            y = float(np.interp(at, self._places, self._ys))
            if is_adding:
                painter.setPen(Qt.PenStyle.NoPen)
                if share < 1:
                    disc(painter, x, y, em(0.35), theme.traffic)
                continue
            value = value_on(strip.calculation.value.plane, int(strip.nodes[source]))
            if strip.kind is not Kind.XNET:
                self._draw_bits(painter, x, y, start, value)
            token = QRectF(
                x + (em(0.5) if strip.kind is not Kind.XNET else -em(0.5)),
                y - em(0.65),
                em(3.7),
                em(1.3),
            )
            rounded_box(painter, token, theme.traffic, "", em(0.6))
            ink = readable_on(theme.traffic)
            letter(
                painter, token.adjusted(3, 0, -3, 0), self.number(value), 0.92, ink, CENTRE, True
            )

    def _draw_bits(
        self, painter: QPainter, x: float, front: float, start: float, value: float | None
    ) -> None:
        """The word's own bits, strung out behind its front: 1 is solid, and 0 is hollow."""
        theme, gap = look.theme, look.em(0.55)
        word = value if isinstance(value, int) else _bits_of(value or 0)
        painter.setPen(stroke(theme.traffic, 1.2))
        for bit in range(min(int(abs(front - start) / gap) + 1, 32)):
            y = front + bit * gap * (1 if start > front else -1)
            disc(painter, x, y, 0.38 * gap, theme.traffic if word >> bit & 1 else theme.panel)

    def _draw_note(self, painter: QPainter) -> None:
        """On two lines, which are broken at the space nearest to the middle."""
        note, em = self._note(), look.em
        lines = [note]
        if width_of(note, 0.9) > self.box.width() and " " in note:
            spaces = [at for at, letter_ in enumerate(note) if letter_ == " "]
            middle = min(spaces, key=lambda at: abs(at - len(note) / 2))
            lines = [note[:middle], note[middle + 1 :]]
        for number, line in enumerate(lines):
            top = self.box.bottom() - em(1.2) * (len(lines) - number)
            box = QRectF(self.box.left(), top, self.box.width(), em(1.2))
            letter(painter, box, line, 0.9, look.theme.muted)

    def _note(self) -> str:
        strip, action, calculation = self.strip, self.strip.snapshot.action, self.strip.calculation
        if action is None:
            return "Every sweep changes each weight a little." if strip.placement else ""
        if strip.snapshot.frame.halted:
            return ""
        if calculation and not strip.roles.any():
            return "These processors are switched off for this step, and wait for the others."
        if calculation and calculation.note:
            return calculation.note
        if strip.step is StepKind.ADD:
            rounds = (len(strip.nodes) - 1).bit_length()
            return (
                f"Round {strip.tree_distance.bit_length()} of {rounds}. All the pairs add at once."
            )
        if strip.step is StepKind.LOCAL:
            count = int(strip.snapshot.frame.active.sum())
            words = f"{count:,} processors obey this one instruction, each with its own numbers."
            return words if count > 1 else "Only one processor obeys this instruction."
        return action.sentence.rpartition("\n")[2].replace("`", "").replace("PE", "processor")


def _bits_of(value: float) -> int:
    with np.errstate(over="ignore"):
        return int(np.float32(value).view(np.uint32))


def _draw_link(painter: QPainter, diagram: StripDiagram, close_up: CloseUp) -> None:
    """A beam from the cells on the strip to the panel that enlarges them."""
    theme, em = look.theme, look.em
    first, last = (diagram.cell(close_up.rows[end].place) for end in (0, -1))
    panel = close_up.box.adjusted(-em(0.6), -em(1.9), em(0.3), em(0.15))
    rounded_box(painter, panel, theme.raised, "", em(0.4))
    marked = first.united(last).adjusted(-em(0.25), -1.5, em(0.25), 1.5)
    top, bottom = close_up.body.top(), close_up.body.top() + close_up.pitch * len(close_up.rows)
    corners = (marked.topRight(), QPointF(panel.left(), top), QPointF(panel.left(), bottom))
    painter.setBrush(mixed(theme.raised, theme.panel, 0.15))
    painter.drawPolygon(QPolygonF([*corners, marked.bottomRight()]))
    painter.setPen(stroke(theme.muted))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(marked)
