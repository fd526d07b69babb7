"""Draws thousands of lines or discs in one call, since every call into Qt releases the GIL."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PyQt6 import sip
from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPixmap

from vizpar.gui.widgets.canvas import Canvas, pen
from vizpar.gui.widgets.theme import mixed

Points = NDArray[np.float64]  # (points, 2)
_DISCS_PER_ROW = 16


def draw_lines(painter: QPainter, starts: Points, ends: Points) -> None:
    if len(starts):
        painter.drawLines(_qt_array(QLineF, np.hstack([starts, ends])))


def draw_rules(
    painter: QPainter, box: QRectF, xs: Iterable[float] = (), ys: Iterable[float] = ()
) -> None:
    """Lines right across a box: vertical ones at `xs`, and horizontal ones at `ys`."""
    left, top, right, bottom = box.left(), box.top(), box.right(), box.bottom()
    lines = [QLineF(x, top, x, bottom) for x in xs] + [QLineF(left, y, right, y) for y in ys]
    painter.drawLines(lines)


def draw_arrows(painter: QPainter, starts: Points, ends: Points, head: float) -> None:
    back = directions(ends, starts) * head
    aside = back[:, ::-1] * (0.5, -0.5)
    barbs = [starts, ends + back + aside, ends + back - aside]
    draw_lines(painter, np.vstack(barbs), np.tile(ends, (3, 1)))


def draw_discs(
    painter: QPainter, centres: Points, radii: ArrayLike, colours: ArrayLike, opacity: ArrayLike = 1
) -> None:
    """In the order given. A colour of zero is drawn hatched."""
    count = len(centres)
    if not count:
        return
    widths = 2 * np.broadcast_to(np.asarray(radii, float), count)
    if Canvas.is_exporting:  # Shapes stay sharp, and keep bitmaps out of an SVG.
        each = (np.broadcast_to(part, count).tolist() for part in (widths, colours, opacity))
        painter.save()
        for (x, y), width, colour, share in zip(centres.tolist(), *each, strict=True):
            painter.setOpacity(share)
            _draw_disc(painter, x - width / 2, y - width / 2, width, colour)
        painter.restore()
        return
    palette, which = np.unique(np.broadcast_to(colours, count), return_inverse=True)
    device = painter.device()
    size = math.ceil(widths.max() * (device.devicePixelRatioF() if device else 1))
    cell, scale = size + 2, widths / size
    rows, columns = np.divmod(which, _DISCS_PER_ROW)
    fields = (*centres.T, columns * cell, rows * cell, cell, cell, scale, scale, 0, opacity)
    discs = _qt_array(QPainter.PixmapFragment, np.stack(np.broadcast_arrays(*fields), axis=1))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmapFragments(discs, _sprite_sheet(tuple(palette.tolist()), size))


def directions(starts: Points, ends: Points) -> Points:
    """Unit vectors, or zero where a start and its end coincide."""
    offsets = ends - starts
    return np.asarray(offsets / np.maximum(np.hypot(*offsets.T), 1e-9)[:, None])


def _qt_array(kind: type, fields: NDArray[np.float64]) -> Any:
    """An array of Qt structures that hold only doubles."""
    new_array: Any = sip.array  # Its stub has neither the arguments nor the buffer.
    array = new_array(kind, len(fields))
    np.frombuffer(array, np.float64)[:] = fields.ravel()
    return array


@functools.lru_cache(maxsize=16)
def _sprite_sheet(colours: tuple[int, ...], size: int) -> QPixmap:
    cell, rows = size + 2, -(-len(colours) // _DISCS_PER_ROW)
    sheet = QPixmap(cell * min(len(colours), _DISCS_PER_ROW), cell * rows)
    sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sheet) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, colour in enumerate(colours):
            row, column = divmod(number, _DISCS_PER_ROW)
            _draw_disc(painter, column * cell + 1, row * cell + 1, size, colour)
    return sheet


def _draw_disc(painter: QPainter, left: float, top: float, size: float, rgba: int) -> None:
    colour = QColor.fromRgba(rgba)
    rim = mixed(colour, "#000000" if colour.lightness() > 90 else "#ffffff", 0.35)
    painter.setPen(pen(rim, 1 if size > 6 else 0.4))
    painter.setBrush(colour if colour.alpha() else Qt.BrushStyle.BDiagPattern)
    painter.drawEllipse(QRectF(left + 0.5, top + 0.5, size - 1, size - 1))
