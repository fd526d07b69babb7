"""The styles that a series can be drawn in, and the legend that explains them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFontMetrics, QPainter, QPen, QResizeEvent, QTransform
from PyQt6.QtWidgets import QSizePolicy

from vizpar.gui.widgets.canvas import Canvas, pen, write
from vizpar.gui.widgets.controls import plain_tip
from vizpar.gui.widgets.theme import look

Style = Literal["line", "dashed", "dotted", "bars", "dot", "ring", "star", "diamond", "square"]
# pyqtgraph's name for each marker, and its size in ems.
MARKERS = {
    "dot": ("o", 0.7),
    "ring": ("o", 0.8),
    "star": ("star", 1.4),
    "diamond": ("d", 1.15),
    "square": ("s", 0.8),
}
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_ROW, _SAMPLE, _GAP = 1.4, 1.4, 1.0  # ems


class LegendEntry(NamedTuple):
    text: str
    colour: str | QColor = ""  # With no colour, only the text is shown.
    style: Style = "line"


def line_pen(colour: str | QColor, style: Style, width: float = 1.5) -> QPen:
    return pen(colour, width * look.zoom, _DASHES.get(style, Qt.PenStyle.SolidLine))


def entry_boxes(
    metrics: QFontMetrics, area: QRectF, entries: Sequence[LegendEntry]
) -> list[QRectF]:
    """Entries flow from row to row. They may overflow `area`."""
    boxes: list[QRectF] = []
    box = QRectF(area.left(), area.top(), 0, look.em(_ROW))
    for entry in entries:
        box.setWidth(metrics.horizontalAdvance(entry.text) + _text_offset(entry) + 1)
        if boxes and box.right() > area.right():
            box.moveTo(area.left(), box.bottom())
        boxes.append(QRectF(box.x(), box.y(), min(box.width(), area.width()), box.height()))
        box.moveLeft(box.right() + look.em(_GAP))
    return boxes


def paint_legend(painter: QPainter, area: QRectF, entries: Sequence[LegendEntry]) -> None:
    """Paints the entries that fit in `area`. It is safe on any thread."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    boxes = entry_boxes(painter.fontMetrics(), area, entries)
    for entry, box in zip(entries, boxes, strict=True):
        if box.center().y() > area.bottom():
            break
        if entry.colour:
            _paint_sample(painter, QRectF(box.x(), box.y(), look.em(_SAMPLE), box.height()), entry)
        colour = look.theme.text if entry.colour else look.theme.muted
        write(painter, box.adjusted(_text_offset(entry), 0, 0, 0), entry.text, colour)
    painter.restore()


def paint_legend_right(painter: QPainter, area: QRectF, entries: Sequence[LegendEntry]) -> float:
    """Paints a legend against the right edge of `area`, and returns where it begins."""
    width = max(box.right() for box in entry_boxes(painter.fontMetrics(), area, entries))
    left = area.left() + max(area.right() - width - 1, 0)
    paint_legend(painter, area.adjusted(left - area.left(), 0, 0, 0), entries)
    return left


def _text_offset(entry: LegendEntry) -> int:
    return look.em(_SAMPLE + 0.35) if entry.colour else 0


def _paint_sample(painter: QPainter, box: QRectF, entry: LegendEntry) -> None:
    colour, middle = QColor(entry.colour), box.center()
    if entry.style == "bars":
        painter.fillRect(box.adjusted(look.em(0.2), look.em(0.3), 0, -look.em(0.3)), colour)
    elif entry.style in MARKERS:
        symbol, ems = MARKERS[entry.style]
        size = look.em(min(ems, 1.1))
        shape = pg.graphicsItems.ScatterPlotItem.Symbols[symbol]
        path = QTransform(size, 0, 0, size, middle.x() + look.em(0.2), middle.y()).map(shape)
        if entry.style == "ring":
            painter.strokePath(path, line_pen(colour, "ring"))
        else:
            painter.fillPath(path, colour)
    else:
        painter.setPen(line_pen(colour, entry.style, 2.6 if entry.style == "line" else 1.5))
        painter.drawLine(QLineF(box.left() + 2, middle.y(), box.right(), middle.y()))


class PlotLegend(Canvas):
    """The legend under a plot. It grows to hold all its entries."""

    def __init__(self) -> None:
        super().__init__("Legend of the plot")
        self.entries: Sequence[LegendEntry] = ()
        self._height = 0
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_entries(self, entries: Sequence[LegendEntry]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.setToolTip(plain_tip("\n".join(entry.text for entry in entries)))
            self._fit()
            self.update()

    def sizeHint(self) -> QSize:
        boxes = entry_boxes(QFontMetrics(look.font(0.92)), self._area(), self.entries)
        # Two rows at least, so that plots side by side stay level.
        return QSize(look.em(12), round(max([2 * look.em(_ROW), *(b.bottom() for b in boxes)])))

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self._fit()

    def draw(self, painter: QPainter) -> None:
        paint_legend(painter, self._area(), self.entries)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(look.em(2), 0, 0, 0)

    def _fit(self) -> None:
        if (height := self.sizeHint().height()) != self._height:
            self._height = height
            self.updateGeometry()
