"""A pipeline: hidden processors above, their mailboxes, and the output processors below."""

from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from vizpar.gui.machine.diagram import Diagram, box_around
from vizpar.gui.widgets.canvas import CENTRE, image_of, pen, readable_on, rounded_box, write
from vizpar.gui.widgets.painting import Key, Pixels, number, pixel
from vizpar.gui.widgets.shapes import Points, draw_lines
from vizpar.gui.widgets.theme import look, mixed
from vizpar.machines.topologies import Pipeline
from vizpar.timeline.frame import Frame, Transfers

# The three patterns in the pipeline. Each has its offset from the output layer's pattern, the
# phase that works on it, and a caption.
_STAGES = (
    (-1, "update", "hidden layer learns"),
    (0, "output", "output layer"),
    (1, "forward", "hidden layer, forward"),
)
_AGES = {-2: "t − 2", -1: "t − 1", 0: "t", 1: "t + 1"}
_ROWS = ("hidden", "mailboxes", "output")
_MAX_WIRES = 300
_Texts = list[list[str]]  # the lines to write in each box; empty if there is no room


def mail_ages(pipeline: Pipeline, frame: Frame) -> NDArray[np.int64]:
    """(forward and backward, hidden): whose values the mailboxes hold, counted from pattern t."""
    ages = np.repeat([[0], [-1]], pipeline.hidden, axis=1)
    if frame.scope.phase == "exchange":
        held = pipeline.mailboxes(frame)
        for way, name in enumerate(("output", "delta")):
            ages[way] -= held[way] != frame.variables[name].plane().values[pipeline.outputs :]
    return ages


class PipelineView(Diagram[Pipeline]):
    title = "The processors and their mailboxes"

    def keys(self) -> tuple[Key, ...]:
        mail = Key((_age_colour(0),), "of pattern t"), Key((_age_colour(-1),), "of t − 1")
        return mail + super().keys()

    def shows_numbers(self) -> bool:
        return self._pitch(self.topology.hidden) >= look.em(4.6) and self._height() >= look.em(2.4)

    def centres(self) -> Points:
        return np.vstack([self._row(self.topology.outputs, 2), self._row(self.topology.hidden, 0)])

    def radii(self) -> NDArray[np.float64]:
        """Half the width of each processor."""
        counts = self.topology.outputs, self.topology.hidden
        return np.repeat([min(0.42 * self._pitch(count), look.em(5)) for count in counts], counts)

    def node_at(self, point: QPointF) -> int | None:
        """A mailbox belongs to its hidden neuron."""
        if not self.painting:
            return None
        across, down = np.abs(self.centres() - (point.x(), point.y())).T
        hidden = self.topology.hidden_nodes
        down[hidden] = np.minimum(down[hidden], abs(point.y() - self._y(1)))
        inside = np.flatnonzero((across <= self.radii() / 0.84) & (down <= self._height() / 2))
        return int(inside[0]) if len(inside) else None

    def outline_node(self, painter: QPainter, node: int) -> None:
        box = box_around(self.centres()[node], self.radii()[node] + 2, self._height() / 2 + 2)
        painter.drawRoundedRect(box, look.em(0.4), look.em(0.4))

    def draw_diagram(self, painter: QPainter) -> None:
        self._draw_stages(painter)
        for place, name in enumerate(_ROWS):
            box = QRectF(0, self._y(place) - look.em(1), self._left(), look.em(2))
            write(painter, box, name, look.theme.muted)
        painter.setClipRect(QRectF(self.rect()).adjusted(self._left() - 4, 0, 0, 0))
        self._draw_wires(painter)
        pipeline, colours = self.topology, self.colours()
        for nodes, place in ((pipeline.hidden_nodes, 0), (pipeline.output_nodes, 2)):
            named = nodes.tolist() if self._pitch(len(nodes)) >= look.em(3.6) else []
            names = [[f"CPU {node}", *self.value_of(node)] for node in named]
            centres, half = self._row(len(nodes), place), self.radii()[nodes[0]]
            self._draw_boxes(painter, centres, half, colours[nodes], names)
        self._draw_mailboxes(painter)
        if self.transfers:
            self._draw_transfers(painter, self.transfers)

    def _left(self) -> float:
        return look.em(5.2)

    def _top(self) -> float:
        return look.em(4.2 if self.height() > look.em(17) else 2.4)

    def _height(self) -> float:
        """Of a processor or a mailbox."""
        return min((self.height() - self._top()) * 0.19, look.em(5))

    def _y(self, place: int) -> float:
        first, last = self._top() + self._height() / 2, self.height() - self._height() / 2 - 4
        return first + (last - first) * (0, 0.44, 1)[place]

    def _pitch(self, count: int) -> float:
        return min((self.width() - self._left()) / count * self.zoom, look.em(20))

    def _row(self, count: int, place: int) -> Points:
        middle = self.middle()[0] + self._left() / 2 * self.zoom
        across = middle + (np.arange(count) - (count - 1) / 2) * self._pitch(count)
        return np.stack([across, np.full(count, self._y(place))], axis=1)

    def _mailboxes(self) -> Points:
        """The mailboxes' centres: each hidden neuron's forward one, then its backward one."""
        shift = np.array([0.225 * self._pitch(self.topology.hidden), 0])
        row = self._row(self.topology.hidden, 1)
        return np.hstack([row - shift, row + shift]).reshape(-1, 2)

    def _ends(self, hidden: NDArray[np.intp], output: NDArray[np.intp], way: int) -> list[Points]:
        """From a hidden processor through one of its mailboxes to an output processor."""
        pipeline, down = self.topology, np.array([0, self._height() / 2])
        mailbox = self._mailboxes()[2 * (hidden - pipeline.outputs) + way]
        aside = np.array([(way - 0.5) * 0.8, 0])
        top, bottom = (self.centres()[n] + aside * self.radii()[n, None] for n in (hidden, output))
        return [top + down, mailbox - down, mailbox + down, bottom - down]

    def _draw_wires(self, painter: QPainter) -> None:
        pipeline = self.topology
        pairs = pipeline.hidden * pipeline.outputs
        drawn = np.arange(0, pairs, (pairs // _MAX_WIRES + 1) | 1)
        hidden, output = np.divmod(drawn, pipeline.outputs)
        painter.setPen(pen(look.theme.line, 1.5 if pairs <= 16 else 1))
        for way in (0, 1)[: 1 + (pairs <= _MAX_WIRES)]:
            ends = self._ends(hidden + pipeline.outputs, output, way)
            draw_lines(painter, np.vstack(ends[::2]), np.vstack(ends[1::2]))

    def _draw_stages(self, painter: QPainter) -> None:
        """The one-pattern delay: three patterns are in the pipeline at once."""
        theme, scope = look.theme, self.frame.scope if self.frame else None
        width = (self.width() - self._left()) / len(_STAGES)
        height = self._top() - look.em(1)
        write(painter, QRectF(0, 0, self._left(), height), "patterns", theme.muted)
        for place, (age, phase, worker) in enumerate(_STAGES):
            box = QRectF(self._left() + place * width, 1, width - look.em(0.4), height)
            is_now, colour = scope and scope.phase == phase, _age_colour(age)
            fill = QColor(colour) if is_now else mixed(colour, theme.panel, 0.82)
            rounded_box(painter, box, fill, colour, look.em(0.4))
            pattern = scope.slice if scope and age == 0 else None
            name = _AGES[age] if pattern is None else f"t = {pattern}"
            lines = [name, worker] if height > look.em(2.5) else [name]
            self.write_in(painter, box, fill.rgba(), lines)

    def _draw_mailboxes(self, painter: QPainter) -> None:
        pipeline, frame = self.topology, self.frame
        centres, half = self._mailboxes(), min(0.21 * self._pitch(pipeline.hidden), look.em(4))
        colours, texts = np.full(len(centres), pixel(look.theme.raised)), []
        if frame:
            ages = mail_ages(pipeline, frame).T.ravel()
            held = np.column_stack(pipeline.mailboxes(frame)).ravel()
            palette = np.array([pixel(_age_colour(age)) for age in (-2, -1, 0)])
            colours = np.where(held == 0, colours, palette[ages + 2])
            if half >= look.em(1.9):
                texts = list(map(_mail_text, cycle("hδ"), ages.tolist(), held.tolist()))
        self._draw_boxes(painter, centres, half, colours, texts)

    def _draw_boxes(
        self, painter: QPainter, centres: Points, half: float, colours: Pixels, texts: _Texts
    ) -> None:
        """Draws one row of boxes, given from left to right. `half` is half a box's width."""
        first, last = (box_around(centres[end], half, self._height() / 2) for end in (0, -1))
        if half < 3:
            painter.drawImage(first.united(last), image_of(colours[None, :]))
            return
        corner = min(look.em(0.4), half / 3)
        for place in np.flatnonzero(abs(centres[:, 0] - self.width() / 2) < self.width()).tolist():
            box, colour = box_around(centres[place], half, self._height() / 2), int(colours[place])
            painter.setPen(pen(mixed(QColor.fromRgba(colour), look.theme.text, 0.3)))
            painter.setBrush(QColor.fromRgba(colour) if colour else Qt.BrushStyle.BDiagPattern)
            painter.drawRoundedRect(box, corner, corner)
            if texts and self._height() >= look.em(2.4):
                self.write_in(painter, box, colour, texts[place])
            elif texts:
                write(painter, box, texts[place][0], readable_on(colour), CENTRE)

    def _draw_transfers(self, painter: QPainter, moving: Transfers) -> None:
        if moving.source[0] >= self.topology.outputs:
            ends = self._ends(moving.source, moving.destination, 0)
        else:
            ends = self._ends(moving.destination, moving.source, 1)[::-1]
        self.draw_messages(painter, np.vstack(ends[::2]), np.vstack(ends[1::2]), look.em(0.42))


def _mail_text(symbol: str, age: int, value: float) -> list[str]:
    return [f"{symbol}({_AGES[age].replace(' ', '')})", number(value, 2)] if value else ["empty"]


def _age_colour(age: int) -> str:
    series = look.theme.series
    return {-2: look.theme.line, -1: series[3], 0: series[2], 1: series[5]}[age]
