"""Error curves, with log scales and a readout under the pointer."""

import html
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt6.QtCore import QEvent, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QWidget

from vizpar.gui.plots.base import themed_plot
from vizpar.gui.widgets.controls import column
from vizpar.gui.widgets.theme import look
from vizpar.support.thinning import extremes

Reals = NDArray[np.float64]
_MAX_POINTS, _MIN_POINTS, _POINTS_IN_ALL = 1200, 120, 2400
_SMALLEST_ERROR = 1e-12
_REACH_PIXELS = 30
_MAX_WIDE_LINES = 6
_MAX_DECADES = 6


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    colour: str
    sweeps: Reals
    errors: Reals
    x_per_sweep: float = 1.0  # updates or seconds, when the axis is not in sweeps
    style: str = "line"  # or "dashed" or "rings"
    x: Reals | None = None  # for each point, if sweeps are not all alike on the axis
    owner: object = None

    @property
    def along(self) -> Reals:
        return self.sweeps * self.x_per_sweep if self.x is None else self.x


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Places are log10(1 + value / unit) if there is a unit, so that zero can still be shown."""

    unit: float | None = None
    text: Callable[[float], str] = staticmethod(lambda value: f"{value:g}")

    def place(self, values: Reals) -> Reals:
        return values if self.unit is None else np.log10(1 + values / self.unit)

    def value(self, place: float) -> float:
        return place if self.unit is None else self.unit * (10 ** min(place, 30) - 1)

    def tickValues(self, low: float, high: float, size: float) -> object:
        if self.unit is None:
            return super().tickValues(low, high, size)[: 1 if size < look.em(30) else 2]
        first, last = (
            math.ceil(math.log10(self.unit * 2)),
            int(math.log10(max(self.value(high), self.unit))),
        )
        every = 1 + int((last - first + 2) * look.em(4.5) / max(size, 1))
        return [(1, self.place(np.append(0, 10.0 ** np.arange(first, last + 1, every))).tolist())]

    def tickStrings(self, places: Sequence[float], *_: object) -> list[str]:
        return [self.text(float(f"{self.value(place):.6g}")) for place in places]


class _ErrorAxis(pg.AxisItem):  # type: ignore[misc]
    logarithmic = False

    def tickValues(self, low: float, high: float, size: float) -> object:
        if not self.logarithmic:
            return super().tickValues(low, high, size)[:1]
        room = size / look.em(1.8) / max(high - low, 1e-9)  # labels to a decade
        digits = range(1, 10) if room > 14 else (1, 2, 5) if room > 3.4 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1, max(1, math.ceil(1 / room)))
        places = [power + math.log10(digit) for power in powers for digit in digits]
        return [(1, [place for place in places if low <= place <= high])]

    def tickStrings(self, places: Sequence[float], *_: object) -> list[str]:
        return [f"{10**place if self.logarithmic else place:.3g}" for place in places]


class ErrorPlot(QWidget):
    clicked = pyqtSignal(Curve, float)  # and the sweep

    def __init__(self) -> None:
        super().__init__()
        self._x, self._y = _Axis("bottom"), _ErrorAxis("left")
        self.plot = themed_plot(self, "Error curves", bottom=self._x, left=self._y)
        self.plot.setLabel("left", "error E")
        self._items: list[tuple[pg.GraphicsObject, object]] = []
        self._curves: Sequence[Curve] = ()
        self._drawn: list[tuple[Reals, Reals]] = []
        self._nearest: tuple[Curve, float] | None = None
        self._x_title, self._x_end = "sweeps", 1.0
        self.hint: Callable[[Curve], str] = lambda _: ""  # an extra line for the readout
        self._dot = pg.ScatterPlotItem(size=look.em(0.8), pen=None)
        self._readout = pg.TextItem()
        for item in (self._dot, self._readout):
            item.setZValue(10)
            self.plot.addItem(item, ignoreBounds=True)
        self._target: float | None = None
        self._target_line = pg.InfiniteLine(angle=0, label="target", labelOpts={"position": 0.06})
        self._target_line.hide()
        self.plot.addItem(self._target_line, ignoreBounds=True)
        self._key, self._key_shown = pg.TextItem(anchor=(0, 1)), ""
        self._key.setParentItem(self.plot.getViewBox())
        self.plot.getViewBox().sigResized.connect(self._place_key)
        self._hover(None)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.setLayout(column(self.plot))

    @property
    def curves(self) -> Sequence[Curve]:
        return self._curves

    @property
    def readout(self) -> str:
        return str(self._readout.toPlainText()) if self._readout.isVisible() else ""

    def set_axes(
        self,
        title: str,
        end: float,
        log_unit: float | None,
        log_error: bool,
        text: Callable[[float], str],
    ) -> None:
        """With `log_unit`, the x axis is logarithmic above about that value. Show curves next."""
        settings = title, end, log_unit, log_error
        if (
            settings != (self._x_title, self._x_end, self._x.unit, self._y.logarithmic)
            or text != self._x.text
        ):
            self._x_title, self._x_end, self._x.unit, self._y.logarithmic = settings
            self._x.text = text
            self._x.picture = self._y.picture = None
            self.plot.setLabel("bottom", title)
            self._x.resizeEvent()  # It centres the title.
            self._hover(None)
        self.plot.setXRange(0, float(self._x.place(np.array(end or 1.0))), padding=0.015)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self._curves = curves
        self._drawn = [self._places(curve) for curve in curves]
        crowded = sum(curve.style == "line" for curve in curves) > _MAX_WIDE_LINES
        width = 1 if crowded else look.stroke(2 * look.zoom)  # Hairlines are far quicker.
        looks = [(curve.colour, curve.style, look.zoom, width) for curve in curves]
        if looks != [drawn_as for _, drawn_as in self._items]:
            for item, _ in self._items:
                self.plot.removeItem(item)
            self._items = [
                (self._new_item(c, width), how) for c, how in zip(curves, looks, strict=True)
            ]
        most = min(max(_POINTS_IN_ALL // max(len(curves), 1), _MIN_POINTS), _MAX_POINTS)
        for (item, _), (x, y) in zip(self._items, self._drawn, strict=True):
            item.setData(*_thinned(x, y, most))
        self._fit_errors()

    def show_target(self, error: float | None) -> None:
        """A level line. Show curves next."""
        line, colour = self._target_line, look.theme.muted
        self._target = float(self._heights(np.array(error))) if error else None
        line.setVisible(self._target is not None)
        line.setValue(self._target or 0)
        if line.pen.color() != QColor(colour) or line.label.textItem.font() != look.font(0.88):
            line.setPen(pg.mkPen(colour, style=Qt.PenStyle.DotLine))
            line.label.setColor(colour)
            line.label.setFont(look.font(0.88))
            line.label.anchors = [(0.5, 0.9), (0.5, 0.9)]
            line.label.updatePosition()

    def show_key(self, lines: Sequence[tuple[str, str, str]]) -> None:
        """(colour, mark, text), in the corner that falling curves leave free."""
        theme = look.theme
        rows = (
            f'<b style="color:{colour}">{mark}</b> {html.escape(text)}'
            for colour, mark, text in lines
        )
        style = f"color:{theme.text}; font-size:{look.em(0.92)}px"
        text = f'<div style="{style}">{"<br>".join(rows)}</div>'
        if text != self._key_shown:
            self._key_shown, backing = text, QColor(theme.panel)
            backing.setAlpha(200)
            self._key.fill = pg.mkBrush(backing)
            self._key.setHtml(text)
            self._place_key()

    def _place_key(self) -> None:
        self._key.setPos(look.em(0.9), self.plot.getViewBox().height() - look.em(0.3))

    def leaveEvent(self, a0: QEvent | None) -> None:
        self._hover(None)

    def _places(self, curve: Curve) -> tuple[Reals, Reals]:
        return self._x.place(curve.along), self._heights(curve.errors)

    def _heights(self, errors: Reals) -> Reals:
        errors = np.nan_to_num(errors, nan=1e30, posinf=1e30)
        return np.log10(np.maximum(errors, _SMALLEST_ERROR)) if self._y.logarithmic else errors

    def _fit_errors(self) -> None:
        """In steps, so that the axis does not crawl; and a run that diverges leaves by the top."""
        heights = [y for _, y in self._drawn if len(y)]
        if not heights:
            return
        start, top = max(y[0] for y in heights), max(y.max() for y in heights)
        if self._y.logarithmic:
            lowest = min(
                *(y.min() for y in heights), start if self._target is None else self._target
            )
            lowest = max(lowest, start - _MAX_DECADES)  # or one exact fit flattens the others
            low, high = math.floor(4 * lowest - 0.2) / 4, min(top, start + 1)
            self.plot.setYRange(low, math.ceil(8 * high + 0.2) / 8, padding=0)
        else:
            self.plot.setYRange(0, min(top, 2 * start) * 1.05 or 1, padding=0)

    def _new_item(self, curve: Curve, width: float) -> pg.GraphicsObject:
        if curve.style == "rings":
            ring = pg.mkPen(curve.colour, width=look.stroke(1.5))
            # Cached rings would be pixels in an SVG, and blurred in a large PNG.
            item = pg.ScatterPlotItem(size=look.em(0.7), pen=ring, brush=None, useCache=False)
        elif curve.style == "dashed":
            item = pg.PlotCurveItem(
                pen=pg.mkPen(curve.colour, style=Qt.PenStyle.DashLine), antialias=True
            )
        else:
            item = pg.PlotCurveItem(pen=pg.mkPen(curve.colour, width=width), antialias=True)
            item.setSegmentedLineMode("on")  # A wide path takes ten times as long to paint.
        self.plot.addItem(item, ignoreBounds=True)
        return item

    def _hover(self, position: QPointF | None) -> None:
        box, best = self.plot.getViewBox(), None
        if position and box.sceneBoundingRect().contains(position):
            point, (width, height) = box.mapSceneToView(position), box.viewPixelSize()
            for curve, (x, y) in zip(self._curves, self._drawn, strict=True):
                if len(x):
                    pixels = np.hypot((x - point.x()) / width, (y - point.y()) / height)
                    i = int(pixels.argmin())
                    if pixels[i] < (best[0] if best else _REACH_PIXELS * look.zoom):
                        best = pixels[i], curve, i, x[i], y[i]
        self._nearest = (best[1], float(best[1].sweeps[best[2]])) if best else None
        self._dot.setVisible(bool(best))
        self._readout.setVisible(bool(best))
        if best:
            self._show_readout(*best[1:])

    def _show_readout(self, curve: Curve, i: int, x: float, y: float) -> None:
        sweep, theme = curve.sweeps[i], look.theme
        lines = [curve.name, f"E = {curve.errors[i]:.4g} after {round(sweep, 2):,g} sweeps"]
        if curve.x_per_sweep != 1 or curve.x is not None:
            lines.append(f"{self._x_title}: {self._x.text(curve.along[i])}")
        (left, right), (low, high) = self.plot.viewRange()
        self._dot.setData([x], [y], brush=curve.colour)
        self._readout.setFont(look.font(0.92))
        self._readout.setText(
            "\n".join(filter(None, [*lines, self.hint(curve)])), QColor(theme.text)
        )
        self._readout.fill, self._readout.border = pg.mkBrush(theme.raised), pg.mkPen(theme.line)
        self._readout.setAnchor(
            (1.05 if x > (left + right) / 2 else -0.05, 1.1 if y < (low + high) / 2 else -0.1)
        )
        self._readout.setPos(x, y)

    def _click(self, event: pg.GraphicsScene) -> None:
        self._hover(event.scenePos())
        if self._nearest and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(*self._nearest)


def _thinned(x: Reals, y: Reals, most: int) -> tuple[Reals, Reals]:
    """Keeps the lowest and highest of each sliver of the axis, so that roughness still shows."""
    if len(x) <= most:
        return x, y
    starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], most // 2)))
    chosen = np.r_[0, extremes(y, starts), len(x) - 1]
    return x[chosen], y[chosen]
