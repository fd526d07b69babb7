"""A plot of lines, marks and stacked bars, with a key and a readout under the pointer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from vizpar.gui.plots.base import themed_plot
from vizpar.gui.widgets.canvas import CENTRE, Canvas, pen, write
from vizpar.gui.widgets.controls import column
from vizpar.gui.widgets.readout import Readout
from vizpar.gui.widgets.theme import look
from vizpar.support.wording import count

Reals = NDArray[np.float64]
Style = Literal["line", "dashed", "dotted", "bars", "star", "diamond", "ring", "square"]
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_SYMBOLS = {
    "star": ("star", "★", 1.5),
    "diamond": ("d", "◆", 1.15),
    "ring": ("o", "○", 1.05),
    "square": ("s", "■", 0.9),
}
_MAX_DOTS = 20


@dataclass(frozen=True, eq=False)
class Series:
    """Bars stand on the bars before them. A series with no name stays out of the key."""

    name: str
    colour: str
    x: Reals
    y: Reals
    style: Style = "line"
    sets_range: bool = True


class Scaled(pg.AxisItem):  # type: ignore[misc]
    """An axis that is linear or logarithmic, and says its values in the window's own words."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.logarithmic = False
        self.text: Callable[[float], str] = count

    def place(self, values: Reals) -> Reals:
        return np.log10(np.maximum(values, 1e-30)) if self.logarithmic else values

    def tickValues(self, low: float, high: float, size: float) -> object:
        room = max(size / look.em(3.6 if self.orientation == "bottom" else 2.4), 2)
        if not self.logarithmic:
            wanted = max(high - low, 1e-30) / min(room, 8)
            power = 10.0 ** math.floor(math.log10(wanted))
            step = next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= wanted)
            return [(step, [n * step for n in range(math.ceil(low / step), int(high / step) + 1)])]
        to_a_decade = room / max(high - low, 1e-9)
        digits = range(1, 10) if to_a_decade > 16 else (1, 2, 5) if to_a_decade > 2.8 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1, math.ceil(1 / to_a_decade))
        places = (power + math.log10(digit) for power in powers for digit in digits)
        return [(1, [place for place in places if low <= place <= high])]

    def tickStrings(self, places: Sequence[float], *_: object) -> list[str]:
        return [self.text(float(f"{10**p if self.logarithmic else p:.6g}")) for p in places]


class Chart(QWidget):
    chosen = pyqtSignal(float)  # the x of the point that was clicked

    def __init__(self, name: str) -> None:
        super().__init__()
        self.across, self.up = Scaled("bottom"), Scaled("left")
        self.plot, self.key = themed_plot(self, name, bottom=self.across, left=self.up), _Key()
        self.series: Sequence[Series] = ()
        self.words: Callable[[float], list[str]] = lambda _: []  # for the readout at an x
        self._items: list[tuple[pg.GraphicsObject, object]] = []
        self._cursor = pg.InfiniteLine()
        self._cursor.setZValue(5)
        self.plot.addItem(self._cursor, ignoreBounds=True)
        self.setLayout(column(self.plot, self.key, gap=0.1))
        self.readout = Readout(self)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.plot.scene().sigMouseClicked.connect(self._click)

    def label_axes(
        self, titles: tuple[str, str], logarithmic: tuple[bool, bool], text: Callable[[float], str]
    ) -> None:
        """`text` says the values of the upright axis. Present the series next."""
        self.up.text = text
        for axis, title, is_log in zip((self.across, self.up), titles, logarithmic, strict=True):
            axis.logarithmic, axis.picture = is_log, None
            if axis.labelText != title:
                axis.setLabel(title)
            axis.update()
        self.up.setWidth(look.em(5.2))

    def present(
        self, series: Sequence[Series], cursor: float | None, ceiling: float = math.inf
    ) -> None:
        """The first series has the points that can be pointed at. A tail may leave by `ceiling`."""
        self.series = series
        looks = [(each.colour, each.style, look.theme, look.zoom) for each in series]
        if looks != [drawn_as for _, drawn_as in self._items]:
            for item, _ in self._items:
                self.plot.removeItem(item)
            self._items = [(self._new_item(s), how) for s, how in zip(series, looks, strict=True)]
        edges, stacked, heights = _edges(self.across.place(series[0].x)), 0 * series[0].y, []
        for (item, _), each in zip(self._items, series, strict=True):
            x, y = self.across.place(each.x), self.up.place(each.y)
            if each.style == "bars":
                y = stacked + y
                item.setOpts(x0=edges[0], x1=edges[1], y0=stacked, y1=y)
                stacked = y
            elif each.style == "line":
                item.setData(x, y, symbol="o" if len(x) <= _MAX_DOTS else None)
            else:
                item.setData(x, y)
            heights += [y] if each.sets_range else []
        low, high = np.concatenate(heights).min(), np.concatenate(heights).max()
        high = high if self.up.logarithmic else min(high, ceiling)
        span = (high - low if self.up.logarithmic else high) or 1
        low = low - 0.06 * span if self.up.logarithmic else 0
        self.plot.setXRange(edges[0][0], edges[1][-1], padding=0.015)
        self.plot.setYRange(low, high + 0.07 * span, padding=0)
        self._cursor.setPen(pg.mkPen(look.theme.text, width=look.stroke(1.5)))
        self._cursor.setVisible(cursor is not None)
        self._cursor.setValue(float(self.across.place(np.array(cursor or 1.0))))
        self.key.show_series([each for each in series if each.name and len(each.x)])
        self.readout.hide()

    def leaveEvent(self, a0: QEvent | None) -> None:
        self.readout.hide()

    def _new_item(self, series: Series) -> pg.GraphicsObject:
        colour, style = series.colour, series.style
        if style == "bars":
            item = pg.BarGraphItem(x0=[0], x1=[1], y0=[0], y1=[0], brush=colour, pen=pg.mkPen(None))
        elif style in _SYMBOLS:
            symbol, _, size = _SYMBOLS[style]
            ink = (
                {"pen": pg.mkPen(colour, width=look.stroke(2)), "brush": None}
                if style == "ring"
                else {"pen": look.theme.panel, "brush": colour}
            )
            item = pg.ScatterPlotItem(symbol=symbol, size=look.em(size), **ink)
            item.setZValue(6)
        else:
            dots = {"symbolSize": look.em(0.6), "symbolBrush": colour, "symbolPen": None}
            item = pg.PlotDataItem(
                pen=_stroke(series),
                antialias=True,
                dynamicRangeLimit=None,
                **(dots if style == "line" else {}),
            )
            item.curve.setSegmentedLineMode("on" if style == "line" else "off")  # far quicker
        self.plot.addItem(item, ignoreBounds=True)
        return item

    def _nearest(self, position: QPointF) -> float | None:
        box = self.plot.getViewBox()
        if not (self.series and box.sceneBoundingRect().contains(position)):
            return None
        x = self.series[0].x
        return float(x[np.abs(self.across.place(x) - box.mapSceneToView(position).x()).argmin()])

    def _hover(self, position: QPointF) -> None:
        if (x := self._nearest(position)) is None:
            self.readout.hide()
        else:
            self.readout.show_beside(self.plot.mapFromScene(position), self.words(x))

    def _click(self, event: pg.GraphicsScene) -> None:
        if (x := self._nearest(event.scenePos())) is not None:
            self.chosen.emit(x)


def _edges(places: Reals) -> tuple[Reals, Reals]:
    """Of bars that reach half-way to their neighbours, with gaps if there are few."""
    gaps = np.diff(places) if len(places) > 1 else np.ones(1)
    reach = 0.45 if len(places) <= _MAX_DOTS else 0.5
    before, after = np.r_[gaps[0], gaps][: len(places)], np.r_[gaps, gaps[-1]][: len(places)]
    return places - reach * before, places + reach * after


def _stroke(series: Series) -> QPen:
    stroke = pen(series.colour, (3.2 if series.style == "line" else 1.6) * look.zoom)
    stroke.setStyle(_DASHES.get(series.style, Qt.PenStyle.SolidLine))
    return stroke


class _Key(Canvas):
    """Its entries flow from line to line."""

    def __init__(self) -> None:
        super().__init__("What the marks are")
        self.series: Sequence[Series] = ()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_series(self, series: Sequence[Series]) -> None:
        self.series = series
        self.restyle()

    def sizeHint(self) -> QSize:
        bottom = max((box.bottom() for box in self._boxes()), default=0)
        return QSize(look.em(12), max(round(bottom), look.em(2.8)))

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self.updateGeometry()

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for series, box in zip(self.series, self._boxes(), strict=True):
            mark, y = QRectF(box.left(), box.top(), look.em(1.5), box.height()), box.center().y()
            if series.style == "bars":
                painter.fillRect(
                    mark.adjusted(0, look.em(0.3), 0, -look.em(0.3)), QColor(series.colour)
                )
            elif series.style in _SYMBOLS:
                write(painter, mark, _SYMBOLS[series.style][1], series.colour, CENTRE)
            else:
                painter.setPen(_stroke(series))
                painter.drawLine(QLineF(mark.left() + 2, y, mark.right(), y))
            write(painter, box.adjusted(look.em(1.9), 0, 0, 0), series.name)

    def _boxes(self) -> list[QRectF]:
        boxes: list[QRectF] = []
        box = QRectF(look.em(2), 0, 0, look.em(1.4))
        for series in self.series:
            box.setWidth(self.fontMetrics().horizontalAdvance(series.name) + look.em(2.4))
            if boxes and box.right() > self.width():
                box.moveTo(look.em(2), box.bottom())
            boxes.append(QRectF(box))
            box.moveLeft(box.right())
        return boxes
