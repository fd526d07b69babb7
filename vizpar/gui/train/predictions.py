"""Predicted against actual values: a scatter plot for a regression, and lines for a series."""

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF
from PyQt6.QtGui import QPainter

from vizpar.data.column import Floats
from vizpar.data.problem import Problem
from vizpar.gui.plots import drawing
from vizpar.gui.plots.axis_scale import Numbers
from vizpar.gui.plots.drawing import Axes, span_of
from vizpar.gui.plots.legend import LegendEntry
from vizpar.gui.train.picture import Picture, Probe, ShownRun
from vizpar.gui.widgets.canvas import write
from vizpar.gui.widgets.painting import number
from vizpar.gui.widgets.theme import look, mixed
from vizpar.learn.network import Network
from vizpar.training.racer import outputs_of

_MAX_POINTS, _MAX_STEPS = 800, 240


def _in_units(problem: Problem, network: Network, X: Floats, D: Floats) -> list[Numbers]:
    """Actual and predicted values of the first target."""
    pair = D, outputs_of(network, X)
    return [problem.encoding.in_units(values)[:, 0] for values in pair]


def _target_name(problem: Problem) -> str:
    first, *others = problem.output_names
    return f"{first} (the first of {len(others) + 1} targets)" if others else first


def _describe(actual: float, predicted: float) -> str:
    return f"actual {number(actual)}\npredicted {number(predicted)}"


class Predictions(Picture):
    panel_shape = 1.15

    @staticmethod
    def fits(problem: Problem) -> bool:
        return problem.classes is None

    def legend(self, first: ShownRun) -> list[LegendEntry]:
        problem, theme = first.problem, look.theme
        return [
            LegendEntry("training", mixed(theme.muted, theme.panel, 0.5), "dot"),
            *[LegendEntry("test", theme.text, "dot")] * bool(len(problem.X_test)),
            LegendEntry("exactly right", theme.muted, "dashed"),
            LegendEntry(_target_name(problem)),
        ]

    def paint_panel(self, painter: QPainter, box: QRectF, run: ShownRun, settings: None) -> Probe:
        problem, network, theme = run.problem, run.status.network, look.theme
        training, test = (
            _in_units(problem, network, X[:_MAX_POINTS], D[:_MAX_POINTS])
            for X, D in ((problem.X, problem.D), (problem.X_test, problem.D_test))
        )
        actual, predicted = (np.concatenate(pair) for pair in zip(training, test, strict=True))
        span = span_of(actual)
        axes = Axes.inside(box, span, span)
        axes.paint(painter, "actual", "predicted")
        painter.setClipRect(axes.box)
        side = min(axes.box.width(), axes.box.height())
        size = float(np.clip(side / len(actual) ** 0.5 / 2, 3, look.em(0.6)))
        drawing.dots(painter, axes.points(*training), mixed(run.colour, theme.panel, 0.68), size)
        drawing.dots(painter, axes.points(*test), run.colour, size)
        drawing.dashed(painter, QLineF(axes.box.bottomLeft(), axes.box.topRight()))

        def probe(point: QPointF) -> str:
            x, y = axes.values(point)
            nearest = np.hypot(actual - x, predicted - y).argmin()
            pair = float(actual[nearest]), float(predicted[nearest])
            is_near = QLineF(point, axes.point(*pair)).length() < look.em(1)
            return _describe(*pair) if is_near else ""

        return probe


class Forecast(Picture):
    max_panels, panel_shape = 3, 3.5

    @staticmethod
    def fits(problem: Problem) -> bool:
        return problem.encoding.window is not None

    def legend(self, first: ShownRun) -> list[LegendEntry]:
        problem = first.problem
        remark = f"In colour: each value forecast from the {problem.encoding.window} before it"
        return [LegendEntry(_target_name(problem), look.theme.muted), LegendEntry(remark)]

    def paint_panel(self, painter: QPainter, box: QRectF, run: ShownRun, settings: None) -> Probe:
        problem, network, theme = run.problem, run.status.network, look.theme
        # The stretch on either side of where the test begins.
        past, tested = np.argsort(problem.rows)[-_MAX_STEPS:], slice(_MAX_STEPS // 2)
        steps = np.concatenate([problem.rows[past], problem.test_rows[tested]])
        steps = steps + (problem.encoding.window or 0) + 1.0
        X = np.concatenate([problem.X[past], problem.X_test[tested]])
        D = np.concatenate([problem.D[past], problem.D_test[tested]])
        actual, predicted = _in_units(problem, network, X, D)
        axes = Axes.inside(box, span_of(steps, 0.005), span_of(actual, 0.1))
        if len(problem.X_test):
            test = QRectF(axes.box)
            test.setLeft(axes.point(steps[len(past) - 1], 0).x())
            painter.fillRect(test, mixed(theme.current, theme.panel, 0.45))
            test.setHeight(look.em(1.4))
            write(painter, test.translated(look.em(0.4), 0), "test", theme.muted)
        axes.paint(painter, "step in the series", "")
        painter.setClipRect(axes.box)
        grey = mixed(theme.muted, theme.panel, 0.45)
        drawing.stroke(painter, axes.points(steps, actual), grey, 3 * look.zoom)
        drawing.stroke(painter, axes.points(steps, predicted), run.colour, 1.6 * look.zoom)

        def probe(point: QPointF) -> str:
            n = np.abs(steps - axes.values(point)[0]).argmin()
            return f"step {steps[n]:,.0f}\n{_describe(float(actual[n]), float(predicted[n]))}"

        return probe
