"""A step's arithmetic in columns, under a bar that shows which part of the whole they are."""

import math

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QPainter, QPolygonF

from vizpar.gui.inside.strip_diagram import stroke
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, image_of, readable_on, rounded_box
from vizpar.gui.widgets.lettering import letter, paragraph, short_number, width_of
from vizpar.gui.widgets.painting import sum_shades
from vizpar.gui.widgets.theme import look, mixed
from vizpar.machines.close_up import COLUMNS, WorkedRow, WorkedSum

_MAX_DECIMALS = 5
_ARRIVED, _SHOWN = 0.45, 0.65  # of a step's progress: its result appears between these


def cell_texts(worked: WorkedSum) -> list[list[str]]:
    """All with the same decimals, so that the columns can be added up by eye."""
    rows = [np.asarray(row.values, float) for row in worked.rows]
    sizes = [size for row in rows if (size := np.abs(row[np.isfinite(row)]).max(initial=0))]
    finest, widest = (math.floor(math.log10(end(sizes, default=1))) for end in (min, max))
    decimals = max(min(max(2 - finest, 2), _MAX_DECIMALS - max(widest, 0)), 0)

    def texts(row: NDArray[np.float64]) -> list[str]:
        is_whole = (row == row.round()).all()
        if is_whole or not 10.0**-decimals <= np.abs(row).max(initial=0) < 1e6:
            return [short_number(value, 3) for value in row.tolist()]
        return [f"{value:z.{decimals}f}".replace("-", "−") for value in row.tolist()]

    return list(map(texts, rows))


class WorkedTable:
    def __init__(self, worked: WorkedSum, box: QRectF) -> None:
        self.worked, self.box, em = worked, box, look.em
        self.texts = cell_texts(worked)
        self.columns = max(map(len, self.texts), default=0)
        self._width = min((box.width() - em(11)) / COLUMNS, em(7))
        left = box.right() - COLUMNS * self._width
        self._bar = QRectF(left, box.top() + em(2), COLUMNS * self._width, em(1.1))
        self._body = QRectF(left, box.top() + em(5.6), self._bar.width(), box.height() - em(8.6))
        self._pitch = min(self._body.height() / max(len(worked.rows), 3), em(2.7))
        widest = max((width_of(text) for row in self.texts for text in row), default=1)
        self._size = min((self._width - 14) / widest, 1.1)  # of the numbers

    def cell(self, row: int, column: int) -> QRectF:
        left, top = self._body.left() + column * self._width, self._body.top() + row * self._pitch
        return QRectF(left, top, self._width, self._pitch).adjusted(2, 3, -2, -3)

    def row_at(self, point: QPointF) -> WorkedRow | None:
        row = int((point.y() - self._body.top()) // self._pitch)
        is_on = self.box.contains(point) and 0 <= row < len(self.texts)
        return self.worked.rows[row] if is_on else None

    def column_at(self, point: QPointF) -> int | None:
        column = int((point.x() - self._body.left()) // self._width)
        return column if self.row_at(point) and 0 <= column < self.columns else None

    def draw_still(self, painter: QPainter) -> None:
        worked, box, muted, em = self.worked, self.box, look.theme.muted, look.em
        letter(painter, QRectF(box.left(), box.top(), box.width(), em(1.5)), worked.title, 1.05)
        if worked.length > self.columns > 0:
            self._draw_bar(painter)
        heads = QRectF(box.left(), self._body.top() - em(1.1), 0, em(1.1))
        heads.setRight(self._body.left() - em(1.6))
        if self.columns and not worked.columns:
            letter(painter, heads, f"{worked.item} no.", 0.85, muted, RIGHT)
        for column in range(self.columns):
            name = worked.columns[column] if worked.columns else f"{worked.start + column:,}"
            head = QRectF(self.cell(0, column).left(), heads.top(), self._width - 4, heads.height())
            letter(painter, head, name, 0.85, muted, CENTRE)
        for number, row in enumerate(worked.rows):
            first = self.cell(number, 0)
            sign = QRectF(first.left() - em(1.3), first.top(), em(1.2), first.height())
            letter(painter, sign, row.sign, 1.1, align=CENTRE, bold=True)
            label = QRectF(box.left(), first.top(), heads.width(), first.height())
            letter(painter, label, row.label, 1, align=RIGHT, bold=row.sign == "=")
            if row.sign == "=" and self.columns:
                painter.setPen(stroke(look.theme.text, 1.2))
                right, y = self.cell(number, self.columns - 1).right(), first.top() - 3
                painter.drawLine(QPointF(first.left(), y), QPointF(right, y))
        top = self._body.top() + self._pitch * max(len(worked.rows), 3) + em(0.3)
        note = worked.note.replace(" -", " −")
        paragraph(painter, QRectF(box.left(), top, box.width(), em(2.6)), note, 0.92, muted)

    def draw_moving(
        self, painter: QPainter, progress: float, node: int | None, column: int | None
    ) -> None:
        """A message drops in, and then the result appears. `node` and `column` are pointed at."""
        theme, arriving = look.theme, min(progress / _ARRIVED, 1)
        for number, (row, texts) in enumerate(zip(self.worked.rows, self.texts, strict=True)):
            is_sent, is_result = row.role == "traffic", row.sign == "="
            shown = float(np.interp(progress, (_ARRIVED, _SHOWN), (0, 1))) if is_result else 1
            strength = 1 if is_sent else 0.16 + 0.84 * shown * is_result
            fill = mixed(theme.panel, getattr(theme, row.role), strength)
            ink = mixed(fill, readable_on(fill), shown)
            painter.setOpacity(arriving if is_sent else 1)
            for place, text in enumerate(texts):
                cell = self.cell(number, place)
                if is_sent:
                    cell.translate(0, -((1 - arriving) ** 2) * self._pitch)
                rounded_box(painter, cell, fill, "", 3)
                letter(painter, cell.adjusted(1, 0, -1, 0), text, self._size, ink, CENTRE)
                if place == column or (row.node is not None and row.node == node):
                    painter.setPen(stroke(theme.text, 1.6))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(cell, 3, 3)
        painter.setOpacity(1)

    def _draw_bar(self, painter: QPainter) -> None:
        worked, bar, theme = self.worked, self._bar, look.theme
        label = QRectF(self.box.left(), bar.top(), 0, bar.height())
        label.setRight(bar.left() - look.em(1.6))
        whole = (
            "the whole message" if worked.is_message else f"all {worked.length:,} {worked.item}s"
        )
        letter(painter, label, whole, 0.9, theme.muted, RIGHT)
        if worked.summed is None:
            painter.fillRect(bar, mixed(theme.panel, theme.muted, 0.25))
        else:
            shades = sum_shades(worked.sharers)[np.minimum(worked.summed, worked.sharers)]
            painter.drawImage(bar, image_of(shades[None, :]))
        left = bar.left() + bar.width() * worked.start / worked.length
        width = max(bar.width() * self.columns / worked.length, 1)
        painter.setPen(stroke(theme.text, 1.4))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(left, bar.top(), width, bar.height()))
        first, last, y = self.cell(0, 0), self.cell(0, self.columns - 1), bar.bottom()
        low = first.top() - look.em(1.4)
        corners = (left, y), (left + width, y), (last.right(), low), (first.left(), low)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(mixed(theme.panel, theme.muted, 0.13))
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
