"""Which class is taken for which, and the patterns behind each count."""

from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter

from vizpar.data.column import Floats, Rows
from vizpar.data.encoding import class_indices
from vizpar.data.problem import Problem
from vizpar.gui.plots import drawing
from vizpar.gui.plots.drawing import blend, channels
from vizpar.gui.plots.legend import LegendEntry
from vizpar.gui.train.driver import Driver
from vizpar.gui.train.picture import Picture, PictureInputs, Probe, Subject
from vizpar.gui.widgets.canvas import CENTRE, LEFT, RIGHT, pen, readable_on, write
from vizpar.gui.widgets.painting import number
from vizpar.gui.widgets.theme import look, mixed
from vizpar.training.racer import outputs_of

Cell = tuple[int, int]  # actual, answered
_MAX_JUDGED, _MAX_BARS, _MAX_LISTED = 20_000, 40, 12
_SHARE_WIDTH = 2.8  # ems
_KEYS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


class _Judged(NamedTuple):
    X: Floats
    D: Floats
    pictures: Floats | None
    rows: Rows
    title: str

    @classmethod
    def of(cls, problem: Problem) -> "_Judged":
        if len(problem.X_test):
            X, D, kind = problem.X_test, problem.D_test, "test"
            pictures, rows = problem.test_pictures, problem.test_rows
        else:
            X, D, kind, pictures, rows = (
                problem.X,
                problem.D,
                "training",
                problem.pictures,
                problem.rows,
            )
        count = f"{len(X):,}" if len(X) <= _MAX_JUDGED else f"The first {_MAX_JUDGED:,}"
        return cls(X[:_MAX_JUDGED], D[:_MAX_JUDGED], pictures, rows, f"{count} {kind} patterns")


class Confusion(Picture):
    most_panels = 2

    def __init__(self, name: str, driver: Driver) -> None:
        super().__init__(name, driver)
        self.cell: Cell | None = None  # None follows the commonest mistake
        self._matrices: list[QRectF] = [QRectF()] * self.most_panels  # as last painted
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

    def choose(self, cell: Cell | None) -> None:
        self.cell = cell
        self.refresh()

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0:
            shown = self._matrices[: len(self.scene().subjects)]
            cells = (_cell_at(box, a0.position(), self._classes) for box in shown)
            self.choose(next(filter(None, cells), None))

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        if a0 and a0.key() in _KEYS:
            moved = np.add(self.cell, _KEYS[Qt.Key(a0.key())]) if self.cell else np.zeros(2, int)
            self.choose(tuple(moved.clip(0, self._classes - 1).tolist()))
        else:
            super().keyPressEvent(a0)

    def legend(self, scene: PictureInputs) -> list[LegendEntry]:
        judged, theme = _Judged.of(scene.subjects[0].status.setup.problem), look.theme
        return [
            LegendEntry("right", theme.good, "bars"),
            LegendEntry("wrong", theme.bad, "bars"),
            LegendEntry(f"{judged.title}. Click a cell to see its patterns."),
        ]

    def paint_panel(
        self, painter: QPainter, box: QRectF, subject: Subject, scene: PictureInputs
    ) -> Probe:
        problem, theme = subject.status.setup.problem, look.theme
        judged, names, line = _Judged.of(problem), problem.classes or (), look.em(1.2)
        outputs = outputs_of(subject.status.network, judged.X)
        counts = problem.confusion(outputs, judged.D)
        matrix = _paint_labels(painter, box, names)
        self._matrices[scene.subjects.index(subject)] = matrix
        _paint_counts(painter, matrix, counts)
        _paint_class_accuracy(painter, matrix, counts)
        width, height = matrix.width() / len(names), matrix.height() / len(names)

        mistakes = counts * (1 - np.eye(len(names), dtype=int))
        default = divmod(int((mistakes if mistakes.any() else counts).argmax()), len(names))
        actual, answered = scene.settings if isinstance(scene.settings, tuple) else default
        painter.setPen(pen(theme.text, 2))
        painter.drawRect(
            QRectF(answered * width, actual * height, width, height).translated(matrix.topLeft())
        )

        def said(actual: int, answered: int) -> str:
            verdict = "rightly named" if actual == answered else f"taken for “{names[answered]}”"
            return f"“{names[actual]}” {verdict}: {counts[actual, answered]:,}"

        strip = QRectF(box.left(), matrix.bottom() + 2.05 * line, box.width(), line)
        write(painter, strip, said(actual, answered))
        strip = QRectF(strip.bottomLeft(), box.bottomRight()).adjusted(0, look.em(0.2), 0, 0)
        inside = (class_indices(judged.D) == actual) & (class_indices(outputs) == answered)
        tiles = _paint_patterns(painter, strip, judged, np.flatnonzero(inside))

        def probe(point: QPointF) -> str:
            if cell := _cell_at(matrix, point, len(names)):
                return said(*cell)
            found = (index for tile, index in tiles if tile.contains(point))
            return next((_describe(problem, judged, index) for index in found), "")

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
    write(painter, place, "answered", muted, CENTRE)
    drawing.write_upright(
        painter, QRectF(box.left(), matrix.top(), line, matrix.height()), "actual"
    )
    return matrix


def _paint_class_accuracy(painter: QPainter, matrix: QRectF, counts: Rows) -> None:
    """Beside each row, the share of that class which is named rightly."""
    width, height = look.em(_SHARE_WIDTH), matrix.height() / len(counts)
    if height <= look.em(0.75):
        return
    for n, row in enumerate(counts):
        place = QRectF(matrix.right(), matrix.top() + n * height, width, height)
        write(painter, place, f"{row[n] / row.sum():.0%}" if row.any() else "–", "", RIGHT)
    place = QRectF(matrix.right(), matrix.bottom(), width, look.em(1.2))
    write(painter, place, "right", look.theme.muted, RIGHT)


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
        x, y = matrix.left() + n * width, matrix.top() + n * height
        painter.drawLine(QPointF(x, matrix.top()), QPointF(x, matrix.bottom()))
        painter.drawLine(QPointF(matrix.left(), y), QPointF(matrix.right(), y))
    painter.save()
    painter.setFont(look.font(float(np.clip(min(width, height) / look.em(3.6), 0.88, 1.6))))
    for down, across in np.argwhere(counts).tolist():
        cell = QRectF(across * width, down * height, width, height).translated(matrix.topLeft())
        ink = readable_on(QColor(*shades[down, across].astype(int).tolist()))
        write(painter, cell, str(counts[down, across]), ink, CENTRE)
    painter.restore()


def _paint_patterns(
    painter: QPainter, box: QRectF, judged: _Judged, chosen: Rows
) -> list[tuple[QRectF, int]]:
    """Each as its picture, or else as a bar for each input."""
    theme, gap = look.theme, look.em(0.25)
    height = min(box.height(), look.em(3))
    width = height if judged.pictures is not None else 1.5 * height
    if height < look.em(1):
        return []
    columns, rows = (
        int((box.width() + gap) // (width + gap)),
        int((box.height() + gap) // (height + gap)),
    )
    tiles = []
    for n, index in enumerate(chosen[: columns * rows].tolist()):
        tile = QRectF(n % columns * (width + gap), n // columns * (height + gap), width, height)
        tile.translate(box.topLeft())
        tiles.append((tile, index))
        if judged.pictures is not None:
            shades = blend(channels(theme.raised), channels(theme.text), judged.pictures[index])
            painter.drawImage(tile, drawing.image_from(shades))
            continue
        painter.fillRect(tile, QColor(theme.raised))
        values = judged.X[index, :_MAX_BARS].clip(-2.5, 2.5) / 2.5
        step = width / len(values)
        for place, value in enumerate(values.tolist()):
            bar = QRectF(
                tile.left() + place * step, tile.center().y(), step * 0.85, -value * height / 2
            )
            painter.fillRect(bar.normalized(), mixed(theme.text, theme.raised, 0.3))
    return tiles


def _describe(problem: Problem, judged: _Judged, index: int) -> str:
    lines = [f"Row {judged.rows[index] + 1:,} of the data"]
    if judged.pictures is None:
        pairs = zip(problem.input_names[:_MAX_LISTED], judged.X[index].tolist(), strict=False)
        lines += ["Its inputs, scaled:", *(f"{name}: {number(value, 2)}" for name, value in pairs)]
    return "\n".join(lines)
