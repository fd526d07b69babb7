"""The rank-by-chunk grid: how many ranks' sums each chunk of each rank's message holds so far."""

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from vizpar.gui.widgets.canvas import CENTRE, RIGHT, Canvas, image_of, pen, readable_on, write
from vizpar.gui.widgets.painting import sum_shades
from vizpar.gui.widgets.readout import Readout
from vizpar.gui.widgets.shapes import draw_lines
from vizpar.gui.widgets.theme import look
from vizpar.machines.topologies import Ranks


class ChunkGrid(Canvas):
    clicked = pyqtSignal(int)  # a rank

    def __init__(self) -> None:
        super().__init__("Contributions, by rank and chunk")
        self.setMouseTracking(True)
        self.ranks, self.counts = Ranks(1), np.ones((1, 1), np.int32)
        self.picked: int | None = None
        self.readout = Readout(self)
        self._pointer: QPointF | None = None

    def present(self, ranks: Ranks, counts: NDArray[np.int32], picked: int | None) -> None:
        self.ranks, self.counts, self.picked = ranks, counts, picked
        self._show_readout()
        self.update()

    def cell(self, rank: int, chunk: int) -> QRectF:
        (ranks, chunks), left, top = self.counts.shape, look.em(2), look.em(2.7)
        width = (self.width() - left - 1) / chunks
        height = min(max(self.height() - top - 1, 1) / ranks, look.em(3))
        return QRectF(left + chunk * width, top + rank * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        first = self.cell(0, 0)
        rank = int((point.y() - first.top()) // first.height())
        chunk = int((point.x() - first.left()) // first.width())
        return (
            (rank, chunk)
            if 0 <= rank < len(self.counts) and 0 <= chunk < self.counts.shape[1]
            else None
        )

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        self._pointer = a0.position() if a0 else None
        self._show_readout()

    def mouseReleaseEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and (cell := self.cell_at(a0.position())):
            self.clicked.emit(cell[0])

    def leaveEvent(self, a0: QEvent | None) -> None:
        self.mouseMoveEvent(None)

    def draw(self, painter: QPainter) -> None:
        theme, (ranks, chunks), first = look.theme, self.counts.shape, self.cell(0, 0)
        grid, shades = (
            first.united(self.cell(ranks - 1, chunks - 1)),
            sum_shades(self.ranks.sharers),
        )
        title = "Sums held, by rank and chunk" if chunks > 1 else "Sums held, by rank"
        write(painter, QRectF(0, 0, self.width(), look.em(1.4)), title)
        counts = np.minimum(self.counts, self.ranks.sharers)
        pixels = shades[counts]
        if chunks == 1:  # Each row is then a bar that fills.
            pixels = np.where(np.arange(self.ranks.sharers) < counts, pixels, shades[0])
        painter.drawImage(grid, image_of(pixels))
        painter.setPen(pen(theme.panel))
        for axis, (count, size) in enumerate(((chunks, first.width()), (ranks, first.height()))):
            if size >= 6:
                steps = np.arange(count)[:, None] * np.eye(2)[axis] * size
                far = (grid.left(), grid.bottom()) if axis == 0 else (grid.right(), grid.top())
                draw_lines(painter, steps + np.array([grid.left(), grid.top()]), steps + far)
        painter.setFont(look.font(0.8))
        self._draw_labels(painter, first)
        if (
            first.width() >= look.em(0.45 + 0.55 * len(str(self.ranks.sharers)))
            and first.height() >= look.em(0.95)
            and counts.size <= 300
        ):
            for (rank, chunk), count in np.ndenumerate(counts):
                text = str(count) if chunks > 1 else f" {count} of {self.ranks.sharers} "
                ink, align = (
                    readable_on(int(pixels[rank, chunk - (chunks == 1)])),
                    CENTRE if chunks > 1 else RIGHT,
                )
                write(painter, self.cell(rank, chunk), text, ink, align)
        if self.picked is not None and self.picked < ranks:
            painter.setPen(pen(QColor(theme.text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.cell(self.picked, 0).united(self.cell(self.picked, chunks - 1)))

    def _draw_labels(self, painter: QPainter, first: QRectF) -> None:
        (ranks, chunks), muted, half = self.counts.shape, look.theme.muted, look.em(1)
        for rank in range(0, ranks, label_stride(first.height(), look.em(0.95))):
            box = QRectF(0, self.cell(rank, 0).center().y() - half, look.em(1.7), 2 * half)
            write(painter, box, str(rank), muted, RIGHT)
        above = QRectF(first.left(), look.em(1.5), first.width(), look.em(1.2))
        if chunks == 1:
            write(painter, above, "one chunk", muted, CENTRE)
            return
        room = look.em(0.5 + 0.6 * len(str(chunks)))
        for chunk in range(0, chunks, label_stride(first.width(), room)):
            box = above.translated(chunk * first.width(), 0).adjusted(-half, 0, half, 0)
            write(painter, box, str(chunk), muted, CENTRE)

    def _show_readout(self) -> None:
        cell = self.cell_at(self._pointer) if self._pointer else None
        if not (cell and self._pointer):
            self.readout.hide()
            return
        lines = [
            f"{self.ranks.name(cell[0])}, chunk {cell[1]}",
            f"{self.counts[cell]} of {self.ranks.sharers} sums",
        ]
        self.readout.show_beside(self._pointer.toPoint(), lines)


def label_stride(size: float, room: float) -> int:
    """Every how many rows of this size a label has room: a power of two."""
    return 1 << int(np.ceil(room / size) - 1).bit_length()
