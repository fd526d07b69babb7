"""The views that plot against an axis: one machine with its stacked times, and the collectives."""

import math
from collections.abc import Sequence

import numpy as np
from PyQt6.QtWidgets import QWidget

from vizpar.gui.machine.gantt import activity_colours
from vizpar.gui.plots.chart import Chart, Series, Style
from vizpar.gui.scale.results import Results
from vizpar.gui.scale.words import (
    MEASURES,
    PARTS,
    collective_title,
    figures,
    grows_network,
    percent,
    size_of,
)
from vizpar.gui.widgets.controls import column, row
from vizpar.gui.widgets.theme import look
from vizpar.machines.gantt import Activity
from vizpar.papers.setups import published
from vizpar.scaling.curves import AXES, Point, ScalingCurve, by_formula
from vizpar.support.wording import duration

_FAR = 1.6  # A formula above this many times the simulated peak does not set the y range.


def part_colours() -> dict[str, str]:
    colours, activities = (
        activity_colours(),
        (Activity.COMPUTING, Activity.SENDING, Activity.SERIAL),
    )
    return {
        part: colours[activity].name() for part, activity in zip(PARTS, activities, strict=True)
    }


class CurvesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart, self.stack = Chart("The chosen measure"), Chart("Where a sweep's time goes")
        layout = row(self.chart, self.stack)
        layout.setStretch(0, 6)
        layout.setStretch(1, 5)
        self.setLayout(layout)

    def present(self, results: Results) -> None:
        (curve,), settings, theme = results.curves.values(), results.settings, look.theme
        measure, x = settings.measure, curve.column(curve.axis)
        y = curve.column(measure)
        by_formulas = [found for point in curve.points if (found := by_formula(point))]
        formula = _column(by_formulas, measure)
        fits = settings.log_y or bool(formula.max(initial=0) < _FAR * y.max())
        papers = {
            p: figure for p in curve.points if (figure := _published(results, p).get(measure))
        }
        series = [
            Series("simulated (modelled)", theme.series[0], x, y),
            Series(
                "formula (modelled)"
                if fits or formula.min() < y.max()
                else "formula (off the top; try log y)",
                theme.series[1],
                _column(by_formulas, curve.axis),
                formula,
                "dashed",
                fits,
            ),
            Series(
                "published",
                theme.series[2],
                _column(list(papers), curve.axis),
                np.array([*papers.values()]),
                "diamond",
            ),
            _marks(
                f"greatest speed-up: {size_of(curve.best)}" if curve.best else "",
                theme.bad,
                [curve.best],
                results,
                "star",
            ),
            _marks("", theme.text, [results.here], results, "ring"),
            _marks("real runs (measured)", theme.text, results.measured, results, "square"),
        ]
        if (measure, curve.axis) == ("speed_up", "processors"):
            smooth = np.geomspace(
                x[0], x[-1] if settings.log_y else min(x[-1], 2 * y.max() + x[0]), 64
            )
            series.append(Series("ideal", theme.muted, smooth, smooth, "dotted", sets_range=False))
        _plot(self.chart, results, series)
        self._stack_up(results, curve)
        self.chart.words = self.stack.words = lambda at: _words(results, curve, at)

    def _stack_up(self, results: Results, curve: ScalingCurve) -> None:
        shares, x = results.settings.shares, curve.column(curve.axis)
        whole = curve.column("seconds") if shares else 1
        title = f"{'share of' if shares else 'time'} a sweep (modelled)"
        self.stack.label_axes(
            (AXES[curve.axis].lower(), title),
            (results.settings.log_x, False),
            percent if shares else duration,
        )
        bars = [
            Series(part, colour, x, curve.column(part) / whole, "bars")
            for part, colour in part_colours().items()
        ]
        self.stack.present(bars, _cursor(results), 1 if shares else _longest(results))


class CollectivesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart = Chart("The collectives compared")
        self.setLayout(column(self.chart))

    def present(self, results: Results) -> None:
        axis, measure, lines, stars = results.settings.axis, results.settings.measure, [], []
        for (name, curve), colour in zip(results.curves.items(), look.theme.series, strict=False):
            title = collective_title(name) + (
                f": best {curve.best.processors}" if curve.best else ""
            )
            lines.append(Series(title, colour, curve.column(axis), curve.column(measure)))
            stars.append(_marks("", colour, [curve.best], results, "star"))
        _plot(self.chart, results, lines + stars)
        self.chart.words = lambda at: [
            f"{AXES[axis]}: {at:,.0f} (modelled)",
            *(
                f"{collective_title(name)}: {MEASURES[measure].text(getattr(point, measure))}"
                for name, curve in results.curves.items()
                for point in curve.points
                if getattr(point, axis) == at
            ),
        ]


def _plot(chart: Chart, results: Results, series: Sequence[Series]) -> None:
    settings, measure = results.settings, MEASURES[results.settings.measure]
    titles = AXES[settings.axis].lower(), measure.title + " (modelled)" * (not results.measured)
    chart.label_axes(titles, (settings.log_x, settings.log_y), measure.text)
    chart.present(
        series, _cursor(results), _longest(results) if settings.measure == "seconds" else math.inf
    )


def _longest(results: Results) -> float:
    """Where to cut off very long times, which would flatten the curve near its best point."""
    if results.settings.axis != "processors" or any(map(grows_network, results.curves.values())):
        return math.inf
    fewest = max(curve.points[0].seconds for curve in results.curves.values())
    return 1.3 * max(fewest, results.here.seconds if results.here else 0)


def _cursor(results: Results) -> float | None:
    return getattr(results.here, results.settings.axis, None)


def _column(points: Sequence[Point], field: str) -> np.ndarray:
    return np.array([getattr(point, field) for point in points], float)


def _marks(
    name: str, colour: str, points: Sequence[Point | None], results: Results, style: Style
) -> Series:
    found, settings = [point for point in points if point], results.settings
    return Series(
        name, colour, _column(found, settings.axis), _column(found, settings.measure), style
    )


def _published(results: Results, point: Point) -> dict[str, float]:
    workload, choice = results.workload, results.settings.machine
    # Curves against processors use the papers' own shapes of machine. The others may not.
    if (
        results.settings.axis != "processors"
        and choice.resized(workload, point.processors)[0] != choice
    ):
        return {}
    same = point.hidden == workload.hidden
    return published(point, (workload if same else workload.with_hidden(point.hidden)).layers)


def _words(results: Results, curve: ScalingCurve, at: float) -> list[str]:
    point = next(point for point in curve.points if getattr(point, curve.axis) == at)
    where = size_of(point) if curve.axis == "processors" else f"{AXES[curve.axis]}: {at:,.0f}"
    lines = [f"{where} (modelled)", *figures(point)]
    lines += [f"{part} {duration(getattr(point, part))}" for part in PARTS]
    if point.formula_seconds is not None:
        lines.append(f"by the formula {duration(point.formula_seconds)}")
    lines += [f"measured {duration(p.seconds)}" for p in results.measured if p.processors == at]
    if seconds := _published(results, point).get("seconds"):
        lines.append(f"published {duration(seconds)}")
    return lines
