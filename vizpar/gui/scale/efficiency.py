"""The efficiency map: networks down the side, pattern counts across."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from vizpar.gui.scale.results import Results
from vizpar.gui.scale.words import figures, percent, size_of
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, Canvas, hatch, image_of, readable_on, write
from vizpar.gui.widgets.painting import ramp_of
from vizpar.gui.widgets.readout import Readout
from vizpar.gui.widgets.theme import look
from vizpar.scaling.curves import EfficiencyMap


class MapView(Canvas):
    chosen = pyqtSignal(tuple, int)  # a network's layers, and a count of patterns

    def __init__(self) -> None:
        super().__init__("Efficiency by network and pattern count")
        self.setMouseTracking(True)
        self.map: EfficiencyMap | None = None
        self.readout = Readout(self)

    def present(self, results: Results) -> None:
        self.map = results.map
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(24), look.em(14))

    def cell(self, row: int, column: int) -> QRectF:
        """The smallest network is at the bottom."""
        assert self.map
        (rows, columns), left = self.map.efficiency.shape, look.em(9)
        width, height = (
            (self.width() - left - look.em(5.5)) / columns,
            (self.height() - look.em(4.6)) / rows,
        )
        return QRectF(
            left + column * width, look.em(1.6) + (rows - 1 - row) * height, width, height
        )

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        cell = self._cell_at(a0.position()) if a0 else None
        if not (a0 and cell and self.map):
            self.readout.hide()
            return
        layers, patterns = self.map.networks[cell[0]], self.map.pattern_counts[cell[1]]
        fitting = np.isfinite(self.map.efficiency)
        lines = [f"{_spelt(layers)} × {patterns:,} patterns"]
        if fitting[cell]:
            point = self.map.points[int(fitting.cumsum().reshape(fitting.shape)[cell]) - 1]
            lines += [f"on {size_of(point)} (modelled)", *figures(point)]
        self.readout.show_beside(a0.pos(), lines if fitting[cell] else [*lines, "does not fit"])

    def mouseReleaseEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self.map and (cell := self._cell_at(a0.position())):
            self.chosen.emit(self.map.networks[cell[0]], self.map.pattern_counts[cell[1]])

    def leaveEvent(self, a0: QEvent | None) -> None:
        self.readout.hide()

    def draw(self, painter: QPainter) -> None:
        if not self.map:
            return
        theme, shades, line = look.theme, ramp_of(look.theme.sequential), look.em(1.4)
        for (row, column), share in np.ndenumerate(self.map.efficiency):
            box = self.cell(row, column).adjusted(0, 0, -1, -1)
            if np.isnan(share):
                hatch(painter, box)
                continue
            shade = int(shades[round(min(share, 1) * 255)])
            painter.fillRect(box, QColor.fromRgba(shade))
            if box.height() >= look.em(0.9):
                write(painter, box, percent(share), readable_on(shade), CENTRE)
        rows, columns = self.map.efficiency.shape
        whole = self.cell(0, 0).united(self.cell(rows - 1, columns - 1))
        for row, layers in enumerate(self.map.networks):
            box = self.cell(row, 0)
            box.setCoords(0, box.top(), whole.left() - look.em(0.5), box.bottom())
            write(painter, box, _spelt(layers), theme.muted, RIGHT)
        for column, patterns in enumerate(self.map.pattern_counts):
            box = QRectF(self.cell(0, column).bottomLeft(), QSizeF(whole.width() / columns, line))
            write(painter, box, f"{patterns:,}", theme.muted, CENTRE)
        write(
            painter,
            QRectF(whole.left(), whole.bottom() + line, whole.width(), line),
            "patterns",
            theme.muted,
            CENTRE,
        )
        write(
            painter, QRectF(0, 0, whole.left() - look.em(0.5), line), "network", theme.muted, RIGHT
        )
        write(
            painter,
            QRectF(whole.left(), 0, whole.width(), line),
            "Efficiency (modelled)",
            align=CENTRE,
        )
        bar = QRectF(whole.right() + look.em(0.8), whole.top(), look.em(0.9), whole.height() - 1)
        painter.drawImage(bar, image_of(shades[::-1, None]))
        for tick in (0, 0.5, 1):
            y = bar.bottom() - line - tick * (bar.height() - line)
            write(
                painter,
                QRectF(bar.right() + look.em(0.3), y, look.em(3.4), line),
                percent(tick),
                theme.muted,
            )

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        cells = np.ndindex(self.map.efficiency.shape) if self.map else ()
        return next(((r, c) for r, c in cells if self.cell(r, c).contains(point)), None)


def _spelt(layers: tuple[int, ...]) -> str:
    return "-".join(map(str, layers))
