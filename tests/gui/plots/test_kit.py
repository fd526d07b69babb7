import numpy as np
import pytest
from PyQt6.QtCore import QPointF, QRectF

from tests.gui.legibility import assert_legible
from vizpar.gui.app import application
from vizpar.gui.plots.axis_scale import LINEAR, AxisScale
from vizpar.gui.plots.drawing import Axes
from vizpar.gui.plots.error_plot import Curve, ErrorPlot
from vizpar.gui.plots.legend import LegendEntry, entry_boxes
from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.theme import look


@pytest.mark.parametrize(
    ("scale", "low", "high", "room", "values"),
    [
        (LINEAR, -0.3, 4.2, 5, [0, 1, 2, 3, 4]),
        (AxisScale(True), 0.9, 120, 7, [1, 2, 5, 10, 20, 50, 100]),
        (AxisScale(True), 1e-8, 1.1, 5, [1e-8, 1e-6, 1e-4, 1e-2, 1]),
        (AxisScale(True, 0.1), 0, 600, 8, [0, 1, 10, 100]),
    ],
)
def test_ticks_are_round_values(scale, low, high, room, values):
    places = scale.ticks(*scale.place(np.array([low, high], float)), room)
    assert [scale.value(place) for place in places] == pytest.approx(values)


def test_a_legend_grows_to_hold_every_entry(qtbot):
    application()
    qtbot.addWidget(plot := ErrorPlot())
    plot.resize(420, 500)
    plot.show()
    legend = plot.legend
    legend.show_entries([LegendEntry(f"A run with a long name, {n}", "red") for n in range(9)])
    area = QRectF(0, 0, legend.width(), 0)
    boxes = entry_boxes(legend.fontMetrics(), area, legend.entries)
    assert not any(a.intersects(b) for a in boxes for b in boxes if a is not b)
    qtbot.waitUntil(lambda: legend.height() >= boxes[-1].bottom())


def test_the_readout_gives_the_nearest_point_of_the_nearest_curve(qtbot):
    application()
    qtbot.addWidget(plot := ErrorPlot())
    plot.resize(700, 500)
    plot.show()
    qtbot.waitUntil(lambda: plot.plot.getViewBox().width() > 400)
    sweeps = np.arange(5.0)
    plot.set_axes("sweeps", 4, None, False, str)
    plot.show_curves(
        [Curve("a", "red", sweeps, 1 / (1 + sweeps)), Curve("b", "blue", sweeps, 0 * sweeps + 1)]
    )
    assert plot.words_at(QPointF(3.01, 0.26)) == ["a", "E = 0.25 after 3 sweeps"]
    assert plot.words_at(QPointF(3.5, 0.6)) == []


@pytest.mark.parametrize("top", [5, 50_000, 500_000, 50_000_000])
def test_long_labels_of_painted_axes_are_whole_and_clear_of_the_title(qtbot, top):
    class Drawn(Canvas):
        def draw(self, painter):
            painter.setFont(look.font(0.88))
            axes = Axes.inside(QRectF(self.rect()).adjusted(9, 9, -9, -9), (0, 1), (0, top * 1.1))
            axes.paint(painter, "actual", "the predicted value of the first target")

    application()
    qtbot.addWidget(drawn := Drawn("Axes"))
    drawn.resize(400, 360)
    assert str(top) in assert_legible(drawn)
