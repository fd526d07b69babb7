"""The confusion matrix, and the patterns behind each count."""

from typing import Any, NamedTuple

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter

from vizpar.data.column import Floats, Rows
from vizpar.data.encoding import class_indices
from vizpar.data.problem import Problem
from vizpar.gui.plots import drawing
from vizpar.gui.plots.drawing import blend, channels
from vizpar.gui.plots.legend import LegendEntry
from vizpar.gui.train.driver import Driver
from vizpar.gui.train.picture import ARROWS, Picture, Probe, ShownRun
from vizpar.gui.widgets.canvas import CENTRE, LEFT, RIGHT, pen, readable_on, write
from vizpar.gui.widgets.painting import number
from vizpar.gui.widgets.theme import look, mixed
from vizpar.training.racer import outputs_of

Cell = tuple[int, int]  # actual, predicted
_MAX_SCORED, _MAX_BARS, _MAX_LISTED = 20_000, 40, 12
_SHARE_WIDTH = 3.4  # ems


class _Scored(NamedTuple):
    X: Floats
    D: Floats
    pictures: Floats | None
    rows: Rows
    title: str


def _scored(problem: Problem) -> _Scored:
    """The test patterns, or the training patterns if there are none."""
    if len(problem.X_test):
        X, D, kind = problem.X_test, problem.D_test, "test"
        pictures, rows = problem.test_pictures, problem.test_rows
    else:
        X, D, kind = problem.X, problem.D, "training"
        pictures, rows = problem.pictures, problem.rows
    count = f"{len(X):,}" if len(X) <= _MAX_SCORED else f"The first {_MAX_SCORED:,}"
    return _Scored(X[:_MAX_SCORED], D[:_MAX_SCORED], pictures, rows, f"{count} {kind} patterns")


class _Count(NamedTuple):
    cell: Cell
    names: tuple[str, ...]
    counts: Rows

    def __str__(self) -> str:
        actual, predicted = (f"“{self.names[index]}”" for index in self.cell)
        outcome = "predicted correctly" if actual == predicted else f"taken for {predicted}"
        return f"{actual} {outcome}: {self.counts[self.cell]:,}"


class Confusion(Picture):
    max_panels = 2

    def __init__(self, name: str, driver: Driver) -> None:
        super().__init__(name, driver)
        self.cell: Cell | None = None  # None follows the commonest mistake
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("The arrow keys choose a cell, whose patterns are shown.")

    @staticmethod
    def fits(problem: Problem) -> bool:
        return problem.classes is not None

    def settings(self) -> Cell | None:
        return self.cell if self.cell and max(self.cell) < self._classes else None

    @property
    def _classes(self) -> int:
        return len(self.driver.race.setup.problem.classes or ())

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        found = self.probe(a0.position()) if a0 else None
        self.cell = found.cell if isinstance(found, _Count) else None
        self.refresh()

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        if a0 and a0.key() in ARROWS:
            across, down = ARROWS[Qt.Key(a0.key())]
            moved = np.add(self.cell, (down, across)) if self.cell else np.zeros(2, int)
            self.cell = tuple(moved.clip(0, self._classes - 1).tolist())
            self.refresh()
        else:
            super().keyPressEvent(a0)

    def legend(self, first: ShownRun) -> list[LegendEntry]:
        return [
            LegendEntry("correct", look.theme.good, "bars"),
            LegendEntry("wrong", look.theme.bad, "bars"),
            LegendEntry(f"{_scored(first.problem).title}. Click a cell to see its patterns."),
        ]

    def paint_panel(self, painter: QPainter, box: QRectF, run: ShownRun, settings: Any) -> Probe:
        problem, theme = run.problem, look.theme
        scored, names, line = _scored(problem), problem.classes or (), look.em(1.2)
        outputs = outputs_of(run.status.network, scored.X)
        counts = problem.confusion(outputs, scored.D)
        matrix = _paint_labels(painter, box, names)
        _paint_counts(painter, matrix, counts)
        _paint_class_accuracy(painter, matrix, counts)

        mistakes = counts * (1 - np.eye(len(names), dtype=int))
        default = divmod(int((mistakes if mistakes.any() else counts).argmax()), len(names))
        actual, predicted = settings or default
        painter.setPen(pen(theme.text, 2))
        painter.drawRect(_cell_box(matrix, len(names), actual, predicted))

        strip = QRectF(box.left(), matrix.bottom() + 2.05 * line, box.width(), line)
        write(painter, strip, str(_Count((actual, predicted), names, counts)))
        strip = QRectF(strip.bottomLeft(), box.bottomRight()).adjusted(0, look.em(0.2), 0, 0)
        inside = (class_indices(scored.D) == actual) & (class_indices(outputs) == predicted)
        tiles = _paint_patterns(painter, strip, scored, np.flatnonzero(inside))

        def probe(point: QPointF) -> object:
            if cell := _cell_at(matrix, point, len(names)):
                return _Count(cell, names, counts)
            found = (index for tile, index in tiles if tile.contains(point))
            return next((_describe(problem, scored, index) for index in found), "")

        return probe


def _paint_labels(painter: QPainter, box: QRectF, names: tuple[str, ...]) -> QRectF:
    """Returns the matrix's place. Names too long for a column are given numbers."""
    line, muted, width_of = look.em(1.2), look.theme.muted, painter.fontMetrics().horizontalAdvance
    widest, beside, under = max(map(width_of, names)), list(names), list(names)
    if widest * (len(names) + 1) + 2 * line > box.width():
        under = [f"{n + 1}" for n in range(len(names))]
        beside = [f"{n}  {name}" for n, name in zip(under, names, strict=True)]
    left = line + min(max(map(width_of, beside)), box.width() * 0.36) + look.em(0.4)
    matrix = box.adjusted(left, 0, -look.em(_SHARE_WIDTH), -2 * line - look.em(4.6))
    matrix.setHeight(max(min(matrix.height(), matrix.width() * 1.2), line))
    width, height = matrix.width() / len(names), matrix.height() / len(names)
    for n in range(len(names) if height > look.em(0.75) else 0):
        place = QRectF(box.left() + line, matrix.top() + n * height, left - line - 4, height)
        write(painter, place, beside[n], muted, RIGHT if beside == under else LEFT)
        place = QRectF(matrix.left() + n * width, matrix.bottom(), width - 1, line)
        write(painter, place, under[n], muted, CENTRE)
    place = QRectF(matrix.left(), matrix.bottom() + line * 0.9, matrix.width(), line)
    write(painter, place, "predicted", muted, CENTRE)
    place = QRectF(box.left(), matrix.top(), line, matrix.height())
    drawing.write_upright(painter, place, "actual")
    return matrix


def _paint_class_accuracy(painter: QPainter, matrix: QRectF, counts: Rows) -> None:
    """Beside each row, the share of that class which is predicted correctly."""
    width, height = look.em(_SHARE_WIDTH), matrix.height() / len(counts)
    if height <= look.em(0.75):
        return
    for n, row in enumerate(counts):
        place = QRectF(matrix.right(), matrix.top() + n * height, width, height)
        write(painter, place, f"{row[n] / row.sum():.0%}" if row.any() else "–", "", RIGHT)
    place = QRectF(matrix.right(), matrix.bottom(), width, look.em(1.2))
    write(painter, place, "correct", look.theme.muted, RIGHT)


def _cell_box(matrix: QRectF, classes: int, actual: int, predicted: int) -> QRectF:
    first = QRectF(matrix.topLeft(), matrix.size() / classes)
    return first.translated(predicted * first.width(), actual * first.height())


def _cell_at(matrix: QRectF, point: QPointF, classes: int) -> Cell | None:
    if not matrix.contains(point):
        return None
    down = int((point.y() - matrix.top()) // (matrix.height() / classes))
    across = int((point.x() - matrix.left()) // (matrix.width() / classes))
    return (down, across) if 0 <= down < classes and 0 <= across < classes else None


def _paint_counts(painter: QPainter, matrix: QRectF, counts: Rows) -> None:
    theme, size = look.theme, len(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    hues = np.where(np.eye(size, dtype=bool)[..., None], channels(theme.good), channels(theme.bad))
    shades = blend(channels(theme.raised), hues, np.sqrt(shares) * 0.9)
    painter.drawImage(matrix, drawing.image_from(shades))
    width, height = matrix.width() / size, matrix.height() / size
    if height <= look.em(0.75):
        return
    painter.setPen(pen(theme.panel))
    for n in range(1, size):
        corner = _cell_box(matrix, size, n, n).topLeft()
        painter.drawLine(QLineF(corner.x(), matrix.top(), corner.x(), matrix.bottom()))
        painter.drawLine(QLineF(matrix.left(), corner.y(), matrix.right(), corner.y()))
    painter.save()
    painter.setFont(look.font(float(np.clip(min(width, height) / look.em(3.6), 0.88, 1.6))))
    for row, column in np.argwhere(counts).tolist():
        ink = readable_on(QColor(*shades[row, column].astype(int).tolist()))
        write(painter, _cell_box(matrix, size, row, column), str(counts[row, column]), ink, CENTRE)
    painter.restore()


def _paint_patterns(
    painter: QPainter, box: QRectF, scored: _Scored, chosen: Rows
) -> list[tuple[QRectF, int]]:
    """Each pattern as its picture, or else as a bar for each input. Returns their places."""
    theme, gap = look.theme, look.em(0.25)
    height = min(box.height(), look.em(3))
    width = height if scored.pictures is not None else 1.5 * height
    if height < look.em(1):
        return []
    columns = int((box.width() + gap) // (width + gap))
    rows = int((box.height() + gap) // (height + gap))
    tiles = []
    for n, index in enumerate(chosen[: columns * rows].tolist()):
        tile = QRectF(n % columns * (width + gap), n // columns * (height + gap), width, height)
        tile.translate(box.topLeft())
        tiles.append((tile, index))
        if scored.pictures is not None:
            shades = blend(channels(theme.raised), channels(theme.text), scored.pictures[index])
            painter.drawImage(tile, drawing.image_from(shades))
            continue
        painter.fillRect(tile, QColor(theme.raised))
        values = scored.X[index, :_MAX_BARS].clip(-2.5, 2.5) / 2.5
        step = width / len(values)
        for place, value in enumerate(values.tolist()):
            left = tile.left() + place * step
            bar = QRectF(left, tile.center().y(), step * 0.85, -value * height / 2)
            painter.fillRect(bar.normalized(), mixed(theme.text, theme.raised, 0.3))
    return tiles


def _describe(problem: Problem, scored: _Scored, index: int) -> str:
    lines = [f"Row {scored.rows[index] + 1:,} of the data"]
    if scored.pictures is None:
        pairs = zip(problem.input_names[:_MAX_LISTED], scored.X[index].tolist(), strict=False)
        lines += ["Its inputs, scaled:", *(f"{name}: {number(value, 2)}" for name, value in pairs)]
    return "\n".join(lines)
