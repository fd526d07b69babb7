"""pyqtgraph plots in the window's style."""

import pyqtgraph as pg
from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from vizpar.gui.widgets.theme import look


def themed_plot(parent: QWidget, name: str, **axes: pg.AxisItem) -> pg.PlotWidget:
    """A plot that follows the theme, and that the mouse cannot knock out of place."""
    plot = pg.PlotWidget(parent, axisItems=axes, enableMenu=False)
    plot.setAccessibleName(name)
    plot.setMouseEnabled(x=False, y=False)
    plot.hideButtons()
    plot.setCacheMode(plot.CacheModeFlag.CacheNone)  # It would put a bitmap in an SVG.
    plot.showGrid(x=True, y=True, alpha=0.14)
    plot.getPlotItem().layout.setContentsMargins(2, 6, 12, 2)
    _Stylist(plot)
    return plot


class _Stylist(QObject):
    """A child of its plot, so that Qt ends the connection when the plot goes."""

    def __init__(self, plot: pg.PlotWidget) -> None:
        super().__init__(plot)
        self._plot = plot
        look.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        theme = look.theme
        self._plot.setBackground(theme.panel)
        for side in ("left", "bottom"):
            axis = self._plot.getAxis(side)
            axis.setPen(theme.muted)
            axis.setTextPen(theme.muted)
            axis.setTickFont(look.font(0.88))
            axis.label.setFont(look.font(0.92))
            axis.enableAutoSIPrefix(False)
        self._plot.getAxis("left").setWidth(look.em(4.6))
        self._plot.getAxis("bottom").setHeight(look.em(2.9))
