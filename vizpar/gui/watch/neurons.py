"""The picked PE's network drawn as neurons, with its pattern and its equation in numbers."""

import math

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from vizpar.gui.machine.node_info import describe_node
from vizpar.gui.panels.inspector import Inspector
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.canvas import CENTRE, Canvas, image_of, pen, write
from vizpar.gui.widgets.controls import column, label
from vizpar.gui.widgets.painting import number, pixel
from vizpar.gui.widgets.theme import look, mixed
from vizpar.machines.job import TrainingMachine
from vizpar.machines.placement import NeuronStory
from vizpar.timeline.snapshot import Snapshot

_MAX_DRAWN = 160


class Neurons(Inspector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.title, self.equation = label(role="heading", wrap=True), label(wrap=True)
        self.equation.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.drawing = _NetworkDrawing()
        parts = self.title, self.drawing, self.equation
        self.setLayout(column(*parts, margin=0.5, gap=0.2, grow=self.drawing))

    def present(self, snapshot: Snapshot) -> None:
        node, problem = self.context.node, self.context.document.setup.problem
        story = None
        if node is None:
            self.title.setText("Click a processor in the picture to look inside it.")
        else:
            lines = describe_node(snapshot, problem, node, snapshot.frame.scope.slice)
            self.title.setText("  ·  ".join(lines))
            if isinstance(snapshot.machine, TrainingMachine):
                story = snapshot.machine.neuron_story(snapshot.frame, node)
        self.drawing.story, self.drawing.picture = story, None
        if story and problem.pictures is not None and 0 <= story.pattern < len(problem.pictures):
            self.drawing.picture = problem.pictures[story.pattern]
        self.drawing.update()
        self.equation.setText("\n".join(story.equation) if story else "")
        self.equation.setFixedHeight(look.em(4))


class _NetworkDrawing(Canvas):
    """Layers run from top to bottom, so that a wide hidden layer has the panel's width."""

    minimum_ems = 10, 6

    def __init__(self) -> None:
        super().__init__("The network as neurons")
        self.story: NeuronStory | None = None
        self.picture: NDArray[np.float32] | None = None

    def draw(self, painter: QPainter) -> None:
        story, theme = self.story, look.theme
        if story is None:
            return
        left = look.em(4.2)
        if self.picture is not None:
            size = min(look.em(6), self.height() - look.em(2))
            inks = np.array([pixel(mixed(theme.raised, theme.text, i / 16)) for i in range(17)])
            box = QRectF(0, (self.height() - size) / 2, size, size)
            painter.drawImage(box, image_of(inks[(self.picture * 16).round().astype(int)]))
            left += size + look.em(0.6)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        top, bottom = look.em(1), self.height() - look.em(2.2)
        heights = np.linspace(top, bottom, len(story.layers)).tolist()
        rows = zip(story.layers, heights, strict=True)
        places = [self._spread(len(values), left, y) for values, y in rows]
        own = places[1][story.unit] if story.unit < len(places[1]) else None
        if own:
            _draw_weights(painter, own, places[0], story.incoming)
            if len(places) > 2:
                _draw_weights(painter, own, places[2], story.outgoing)
        names = ["inputs", *["hidden"] * (len(places) - 2), "outputs"]
        for name, values, points, y in zip(names, story.layers, places, heights, strict=True):
            box = QRectF(left - look.em(4.2), y - look.em(1), look.em(4.2), look.em(2))
            write(painter, box, name, theme.muted)
            self._draw_layer(painter, values, points, left)
        if own:
            painter.setPen(pen(theme.front, 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            radius = self._radius(len(places[1]), left) + 3
            painter.drawEllipse(own, radius, radius)
        self._label_outputs(painter, story, places[-1], left)

    def _spread(self, count: int, left: float, y: float) -> list[QPointF]:
        count = min(count, _MAX_DRAWN)
        step = min((self.width() - left) / count, look.em(4))
        first = left + (self.width() - left - step * (count - 1)) / 2
        return [QPointF(first + i * step, y) for i in range(count)]

    def _radius(self, count: int, left: float) -> float:
        return min(max((self.width() - left) / count * 0.46, 1.5), look.em(0.75))

    def _draw_layer(
        self, painter: QPainter, values: NDArray[np.float64], points: list[QPointF], left: float
    ) -> None:
        theme, radius = look.theme, self._radius(len(points), left)
        for value, point in zip(values.tolist(), points, strict=False):
            shade = theme.diverging[0 if value < 0 else -1]
            if math.isnan(value):
                painter.setBrush(QColor(theme.panel))
            else:
                painter.setBrush(mixed(theme.diverging[2], shade, min(abs(value), 1)))
            painter.setPen(pen(theme.muted, 1 if radius > 4 else 0.4))
            painter.drawEllipse(point, radius, max(radius, look.em(0.45)))

    def _label_outputs(
        self, painter: QPainter, story: NeuronStory, points: list[QPointF], left: float
    ) -> None:
        width = min((self.width() - left) / len(points), look.em(8))
        painter.setFont(look.font(0.85))
        for value, point in zip(story.layers[-1].tolist(), points, strict=False):
            if width > look.em(2.2) and not math.isnan(value):
                box = QRectF(point.x() - width / 2, point.y() + look.em(0.8), width, look.em(1.3))
                write(painter, box, number(round(value, 2)), look.theme.muted, CENTRE)


def _draw_weights(
    painter: QPainter, neuron: QPointF, others: list[QPointF], weights: NDArray[np.float64]
) -> None:
    shares = np.nan_to_num(weights / np.nanmax(np.abs(np.append(weights, 1e-9))))
    for other, share in zip(others, shares.tolist(), strict=False):
        painter.setPen(pen(look.theme.diverging[3 if share > 0 else 1], 0.5 + 2.5 * abs(share)))
        painter.drawLine(QLineF(neuron, other))
