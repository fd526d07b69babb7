"""The run so far and the current sweep, both to scrub along, and where the machine stands."""

import bisect
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPixmap, QPolygonF
from PyQt6.QtWidgets import QToolTip

from vizpar.gui.state.context import Context
from vizpar.gui.widgets.canvas import (
    CENTRE,
    RIGHT,
    Canvas,
    image_of,
    pen,
    readable_on,
    sharpness,
    write,
)
from vizpar.gui.widgets.controls import plain_tip
from vizpar.gui.widgets.painting import pixel
from vizpar.gui.widgets.theme import look, mixed
from vizpar.support.wording import duration
from vizpar.timeline import stops
from vizpar.timeline.frame import Level, Mark, Scope
from vizpar.timeline.snapshot import Snapshot

_MAX_PHASES = 8


class TimelinePanel(Canvas):
    """Three rows: the whole run, the current sweep by phase and slice, and the phases' names."""

    def __init__(self, context: Context) -> None:
        super().__init__("Timeline")
        self.setAccessibleDescription("Page Up and Page Down move along the sweep.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._player = context.player
        self._phases: list[str] = []
        self._sharpness = 1.0
        self._scrubbing: tuple[QRectF, int, int] | None = None
        self._bands: tuple[object, QPixmap] | None = None
        self._player.loaded.connect(self._list_phases)
        self._player.moved.connect(self.update)
        self._player.refused.connect(self.update)

    def background(self) -> str:
        return look.theme.window

    def sizeHint(self) -> QSize:
        return QSize(look.em(40), look.em(4.6))

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(10), look.em(4.6))

    def tracks(self, snapshot: Snapshot) -> list[tuple[QRectF, int, int]]:
        """The run's and the sweep's: each one's box, first step and last step."""
        left, width = look.em(4.6), self.width() - look.em(5.3)
        end, starts = max(snapshot.furthest.step, 1), snapshot.sweep_starts
        at = bisect.bisect_right(starts, snapshot.frame.step)
        # Loading is drawn with the first sweep.
        first = starts[at - 1] if at > 1 else 0
        last = starts[max(at, 1)] if max(at, 1) < len(starts) else end
        run = QRectF(left, look.em(0.35), width, look.em(0.55))
        sweep = QRectF(left, look.em(1.3), width, look.em(1.3))
        return [(run, 0, end), (sweep, first, max(last, first + 1))]

    def draw(self, painter: QPainter) -> None:
        snapshot, theme = self._player.snapshot, look.theme
        if not snapshot:
            return
        tracks, self._sharpness = self.tracks(snapshot), sharpness(painter)
        key = (
            id(snapshot.marks),
            len(snapshot.marks),
            tracks,
            theme,
            look.zoom,
            self.size(),
            self._sharpness,
        )
        if self._bands is None or self._bands[0] != key:
            self._bands = key, self._draw_bands(snapshot)
        painter.drawPixmap(0, 0, self._bands[1])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box, first, last in tracks:
            x, tip = _x(box, first, last, snapshot.frame.step), look.em(0.35)
            painter.setPen(pen(theme.accent if self.hasFocus() else theme.text, 2))
            painter.drawLine(QLineF(x, box.top() - 1, x, box.bottom() + 1))
            painter.setBrush(QColor(theme.text))
            top = box.top() - tip * 0.7
            painter.drawPolygon(
                QPolygonF(
                    [QPointF(x - tip / 2, top), QPointF(x + tip / 2, top), QPointF(x, box.top())]
                )
            )
        right = 0.0
        for phase, box in self._chips().items():
            is_current, right = phase == snapshot.frame.scope.phase and snapshot.action, box.right()
            colour = self._colour(phase)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour if is_current else mixed(colour, theme.window, 0.75))
            painter.drawRoundedRect(box, look.em(0.3), look.em(0.3))
            write(painter, box, phase, readable_on(colour) if is_current else theme.text, CENTRE)
        line = QRectF(
            right + look.em(1), look.em(2.95), self.width() - right - look.em(1.7), look.em(1.45)
        )
        write(painter, line, standing(snapshot), align=RIGHT)

    def event(self, a0: QEvent | None) -> bool:
        if isinstance(a0, QHelpEvent) and (snapshot := self._player.snapshot):
            QToolTip.showText(
                a0.globalPos(), plain_tip(self._tip(snapshot, QPointF(a0.pos()))), self
            )
            return True
        return super().event(a0)

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        snapshot = self._player.snapshot
        if not (a0 and snapshot):
            return
        for phase, box in self._chips().items():
            if box.contains(a0.position()):
                self._run_to(phase)
        self._scrubbing = self._track_at(snapshot, a0.position())
        self.mouseMoveEvent(a0)

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self._scrubbing:
            self._player.seek(_step(*self._scrubbing, a0.position().x()))

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        way = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}.get(Qt.Key(a0.key())) if a0 else None
        if way and (snapshot := self._player.snapshot):
            _, first, last = self.tracks(snapshot)[1]
            self._player.seek(snapshot.frame.step + way * ((last - first) // 25 + 1))
        else:
            super().keyPressEvent(a0)

    def _run_to(self, phase: str) -> None:
        self._player.do(lambda d: d.run(until=stops.at_phase(d.machine, phase)), open_ended=True)

    def _track_at(self, snapshot: Snapshot, point: QPointF) -> tuple[QRectF, int, int] | None:
        return next(
            (t for t in self.tracks(snapshot) if point.y() < t[0].bottom() + look.em(0.2)), None
        )

    def _tip(self, snapshot: Snapshot, point: QPointF) -> str:
        if track := self._track_at(snapshot, point):
            step = _step(*track, point.x())
            at = bisect.bisect_right(snapshot.marks, step, key=lambda mark: mark.step)
            scope = snapshot.marks[at - 1].scope if at else Scope()
            return ", ".join(
                filter(None, [*_scope_words(snapshot, scope), scope.phase, f"step {step:,}"])
            )
        if any(box.contains(point) for box in self._chips().values()):
            return "Run on to the next start of this phase"
        return f"History holds {snapshot.history_bytes / 2**20:,.0f} MB of checkpoints (measured)."

    def _list_phases(self) -> None:
        assert self._player.snapshot
        listed = (i.starts_phase for i in self._player.snapshot.machine.listing.instructions)
        self._phases = list(dict.fromkeys(filter(None, listed)))

    def _colour(self, phase: str) -> QColor:
        theme = look.theme
        if phase not in self._phases:
            return QColor(theme.line)
        cycle = (theme.series[-1], theme.series[1], theme.series[0], *theme.series[2:-1])
        return QColor(cycle[self._phases.index(phase) % len(cycle)])

    def _chips(self) -> dict[str, QRectF]:
        chips, x = {}, float(look.em(4.6))
        for phase in self._phases[:_MAX_PHASES]:
            width = self.fontMetrics().horizontalAdvance(phase) + look.em(0.7)
            chips[phase], x = (
                QRectF(x, look.em(2.95), width, look.em(1.45)),
                x + width + look.em(0.3),
            )
        return chips

    def _draw_bands(self, snapshot: Snapshot) -> QPixmap:
        theme, bands = look.theme, QPixmap(self.size() * self._sharpness)
        bands.setDevicePixelRatio(self._sharpness)
        bands.fill(Qt.GlobalColor.transparent)
        run, (box, first, last) = self.tracks(snapshot)
        starts = snapshot.sweep_starts
        with QPainter(bands) as painter:
            painter.setFont(look.font(0.85))
            for name, track in (("run", run[0]), ("sweep" if starts else "phases", box)):
                write(
                    painter,
                    QRectF(0, track.top(), look.em(4), track.height()),
                    name,
                    theme.muted,
                    RIGHT,
                )
                painter.fillRect(track, QColor(theme.line))
            lit = run[0].adjusted(0, 0, 0, 0)
            lit.setCoords(_x(*run, first), lit.top(), _x(*run, last), lit.bottom())
            painter.fillRect(lit, mixed(theme.accent, theme.line, 0.4))
            painter.setPen(pen(theme.window, 2))
            ticks = [_x(*run, step) for step in starts[1 :: 1 + len(starts) * 8 // self.width()]]
            painter.drawLines([QLineF(x, run[0].top(), x, run[0].bottom()) for x in ticks])
            span = slice(
                *(
                    bisect.bisect_left(snapshot.marks, s, key=lambda m: m.step)
                    for s in (first, last)
                )
            )
            self._draw_sweep(painter, snapshot, snapshot.marks[span])
        return bands

    def _draw_sweep(self, painter: QPainter, snapshot: Snapshot, marks: Sequence[Mark]) -> None:
        box, first, last = self.tracks(snapshot)[1]
        theme, marks = look.theme, marks[:: 1 + len(marks) // self.width()]
        steps = np.array([mark.step for mark in marks])
        edges = (box.left() + box.width() * (steps - first) / (last - first)).tolist()
        # A row of pixels, since a pipeline's sweep has more phases than are worth a call each.
        phases = {mark.scope.phase for mark in marks}
        shades = {p: pixel(mixed(self._colour(p), theme.window, 0.45)) for p in phases}
        colours = np.array([0, *(shades[mark.scope.phase] for mark in marks)], np.uint32)
        across = np.linspace(first, last, int(box.width() * self._sharpness), endpoint=False)
        painter.drawImage(box, image_of(colours[None, np.searchsorted(steps, across, "right")]))
        slices = [
            (x, mark) for x, mark in zip(edges, marks, strict=False) if mark.begins >= Level.SLICE
        ]
        wide = look.em(1.8)
        for (left, mark), (right, _) in pairwise([*slices, (box.right(), Mark())]):
            if right - left > 4:
                painter.fillRect(QRectF(left - 1, box.top(), 2, box.height()), QColor(theme.window))
            if mark.scope.slice is not None and right - left > wide:
                name = snapshot.machine.slice_name(mark.scope.slice)
                name = name if right - left > look.em(6) else name.rpartition(" ")[2]
                write(
                    painter, QRectF(left, box.top(), right - left, box.height()), name, align=CENTRE
                )


def standing(snapshot: Snapshot) -> str:
    frame = snapshot.frame
    parts = [
        *_scope_words(snapshot, frame.scope),
        f"step {frame.step:,}",
        f"{duration(frame.seconds)} (modelled)",
    ]
    if snapshot.action and not frame.finished:
        share = frame.active.mean()
        parts.append(f"{share:.0%} active" if share >= 0.1 else f"{100 * share:.2g}% active")
    return "  ·  ".join(parts)


def _scope_words(snapshot: Snapshot, scope: Scope) -> list[str]:
    sweep = [] if scope.sweep is None else [f"sweep {scope.sweep + 1:,}"]
    return sweep if scope.slice is None else [*sweep, snapshot.machine.slice_name(scope.slice)]


def _x(box: QRectF, first: int, last: int, step: int) -> float:
    return box.left() + box.width() * min(max((step - first) / (last - first), 0), 1)


def _step(box: QRectF, first: int, last: int, x: float) -> int:
    return first + round((last - first) * min(max((x - box.left()) / box.width(), 0), 1))
