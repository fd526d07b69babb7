"""The selected run's network, with a line for each weight."""

from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter

from vizpar.data.problem import Problem
from vizpar.gui.theme import look
from vizpar.gui.training import drawing
from vizpar.gui.training.drawing import Numbers, blend, channels
from vizpar.gui.training.picture import Picture, Probe, Scene, Subject
from vizpar.gui.training.regions import plane
from vizpar.gui.views.canvas import CENTRE, LEFT, RIGHT, pen, write
from vizpar.gui.views.painting import number
from vizpar.learn.network import Network

_MOST_UNITS, _MOST_LINES, _THICKNESSES = 128, 300, 6
_MAP_SIDE = 24


class Weights(Picture):
    most_panels = 1

    def paint_key(self, painter: QPainter, box: QRectF, scene: Scene) -> None:
        standing, colours = scene.subjects[0].standing, look.theme.diverging
        problem, weights = standing.setup.problem, standing.network.weights
        said = f"Widest in each layer: {', '.join(f'{np.abs(w).max():.2g}' for w in weights)}."
        if any(layer.size > _MOST_LINES for layer in weights):
            said += " The weakest may be left out."
        if problem.X.shape[1] == 2:
            said += " Tiles: each unit's answer."
        marks = [(colours[-1], "━━", "positive"), (colours[0], "━━", "negative"), ("", "", said)]
        drawing.paint_marks(painter, box, marks)

    def paint_panel(self, painter: QPainter, box: QRectF, subject: Subject, scene: Scene) -> Probe:
        network, problem, theme = (
            subject.standing.network,
            subject.standing.setup.problem,
            look.theme,
        )
        line, ends = look.em(1.2), (problem.input_names, problem.output_names)
        left, right = (
            min(
                max(map(painter.fontMetrics().horizontalAdvance, names[:_MOST_UNITS])),
                box.width() / 5,
            )
            for names in ends
        )
        area = box.adjusted(left + look.em(2.6), 0, -right - look.em(2.6), -line)
        room = max(int(area.height() / look.em(0.95)), 1)
        shown = [min(units, room) for units in network.layers]
        shown[0] = min(network.layers[0], _MOST_UNITS)
        across = np.linspace(area.left(), area.right(), len(shown))
        places = [_column(x, area, units) for x, units in zip(across, shown, strict=True)]
        for (starts, stops), weights in zip(pairwise(places), network.weights, strict=True):
            shares = weights[: len(stops), : len(starts)] / (np.abs(weights).max() or 1)
            _paint_weights(painter, starts, stops, shares)
        maps = _maps(problem, network)
        for depth, (centres, units) in enumerate(zip(places, network.layers, strict=True)):
            spacing, last = area.height() / len(centres), depth == len(places) - 1
            size = min(spacing * 0.88, look.em(4.2))
            if depth < len(maps) and size >= look.em(0.7):
                _paint_tiles(painter, centres, maps[depth], size)
            else:
                size = min(size * 0.7, look.em(1.1))
                drawing.dots(
                    painter,
                    drawing.polygon(*centres.T),
                    theme.panel if size > 5 else theme.muted,
                    size,
                    theme.muted * (size > 5),
                )
            names = ends[last] if (last or not depth) and spacing > look.em(0.8) else ()
            for (x, y), name in zip(centres.tolist(), names, strict=False):
                start = x + size / 2 + look.em(0.4) if last else x - size / 2 - look.em(0.4) - left
                place = QRectF(start, y - line / 2, right if last else left, line)
                write(painter, place, name, theme.muted, LEFT if last else RIGHT)
            kind = (
                "hidden"
                if depth and not last
                else ("output" if last else "input") + "s" * (units > 1)
            )
            count = f"{units:,}" if units == len(centres) else f"{len(centres)} of {units:,}"
            under = QRectF(centres[0, 0] - 4 * line, area.bottom(), 8 * line, line)
            write(painter, under, f"{count} {kind}", theme.muted, CENTRE)

        def probe(point: QPointF) -> str:
            for depth, centres in enumerate(places):
                if abs(centres[0, 0] - point.x()) < look.em(2):
                    return _describe(
                        problem, network, depth, int(np.abs(centres[:, 1] - point.y()).argmin())
                    )
            return ""

        return probe


def _column(x: float, area: QRectF, units: int) -> Numbers:
    y = area.top() + (np.arange(units) + 0.5) * area.height() / units
    return np.column_stack([np.full(units, x), y])


def _paint_weights(painter: QPainter, starts: Numbers, stops: Numbers, weights: Numbers) -> None:
    """They run from -1 to 1. The strongest go on top."""
    chosen = np.argsort(np.abs(weights), axis=None)[-_MOST_LINES:]
    (to, source), values = np.unravel_index(chosen, weights.shape), weights.ravel()[chosen]
    grades = np.ceil(np.abs(values) * _THICKNESSES)
    widest = look.em(0.4 if len(chosen) < 60 else 0.2)
    for grade in range(1, _THICKNESSES + 1):
        for positive in (False, True):
            colour, share = QColor(look.theme.diverging[-positive]), grade / _THICKNESSES
            colour.setAlphaF(0.1 + 0.8 * share**2)
            painter.setPen(pen(colour, max(widest * share**2, 1)))
            alike = (grades == grade) & ((values > 0) == positive)
            drawing.lines(painter, starts[source[alike]], stops[to[alike]])


def _maps(problem: Problem, network: Network) -> list[Numbers]:
    """For two inputs: each layer's answers over their plane, from -1 to 1, as (cells, units)."""
    if network.layers[0] != 2 or max(network.layers) > _MOST_UNITS:
        return []
    values = plane(problem, _MAP_SIDE)[2]
    maps = [values / np.abs(values).max(axis=0)]
    for weights, biases in zip(network.weights, network.biases, strict=True):
        maps.append(np.tanh((values @ weights.T + biases) / 2))
        values = (1 + maps[-1]) / 2
    return maps


def _paint_tiles(painter: QPainter, centres: Numbers, maps: Numbers, size: float) -> None:
    low, _, middle, _, high = map(channels, look.theme.diverging)
    answers = np.nan_to_num(maps.T.reshape(-1, _MAP_SIDE, _MAP_SIDE))
    shades = blend(middle, np.where(answers[..., None] > 0, high, low), np.abs(answers) * 0.85)
    painter.setPen(pen(look.theme.muted))
    for (x, y), shade in zip(centres.tolist(), shades, strict=True):
        tile = QRectF(x - size / 2, y - size / 2, size, size)
        drawing.paint_smooth(painter, tile, drawing.image_from(shade))
        painter.drawRect(tile)


def _describe(problem: Problem, network: Network, depth: int, unit: int) -> str:
    if not depth:
        return f"Input {problem.input_names[unit]}"
    weights, last = network.weights[depth - 1][unit], depth == len(network.weights)
    lines = [f"Output {problem.output_names[unit]}" if last else f"Hidden unit {unit + 1}"]
    for source in np.argsort(-np.abs(weights))[:8].tolist():
        name = problem.input_names[source] if depth == 1 else f"hidden unit {source + 1}"
        lines.append(f"from {name}: {number(float(weights[source]), 3)}")
    return "\n".join([*lines, f"bias: {number(float(network.biases[depth - 1][unit]), 3)}"])
