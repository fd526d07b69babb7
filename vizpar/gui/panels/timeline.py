"""The timeline: the whole run and the current sweep, which can both be scrubbed along."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPolygonF
from PyQt6.QtWidgets import QToolTip

from vizpar.gui.state.context import Context
from vizpar.gui.widgets import canvas
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, Canvas, pen
from vizpar.gui.widgets.controls import plain_tip
from vizpar.gui.widgets.lettering import letter, width_of
from vizpar.gui.widgets.painting import pixel
from vizpar.gui.widgets.theme import look, mixed
from vizpar.machines.job import Job
from vizpar.support.wording import counted, duration
from vizpar.timeline import stops
from vizpar.timeline.frame import Level, Mark, Scope
from vizpar.timeline.snapshot import Snapshot

_MAX_PHASES = 8
_MARGIN = 8.4  # ems to the left of the tracks, for their names
# For the phases of training: the name of a colour in the theme, and what the phase is for.
_KNOWN_PHASES = {
    "load": ("muted", ""),
    "broadcast": ("traffic", "share"),
    "forward": ("working", "answer"),
    "compute": ("working", ""),
    "backward": ("backward", "blame"),
    "output": ("backward", ""),
    "exchange": ("traffic", ""),
    "reduce": ("traffic", "add up"),
    "update": ("weight", "learn"),
}
_PAGE_KEYS: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
_STEP = attrgetter("step")


class Track(NamedTuple):
    """A bar that stands for a range of steps."""

    box: QRectF
    first: int
    last: int

    def x_of(self, step: int) -> float:
        share = (step - self.first) / (self.last - self.first)
        return self.box.left() + self.box.width() * min(max(share, 0), 1)

    def step_at(self, x: float) -> int:
        share = (x - self.box.left()) / self.box.width()
        return self.first + round((self.last - self.first) * min(max(share, 0), 1))


class TimelinePanel(Canvas):
    """Three rows: the whole run, the current sweep by phase and slice, and the phases' names."""

    minimum_ems, preferred_ems = (10, 4.6), (40, 4.6)

    def __init__(self, context: Context) -> None:
        super().__init__("Timeline")
        self.setAccessibleDescription("Page Up and Page Down move along the sweep.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._player = context.player
        self._phases: list[str] = []
        self._scrubbing: Track | None = None
        self._shown: object = None
        self._player.loaded.connect(self._list_phases)
        self._player.moved.connect(self._follow)
        self._player.refused.connect(self.update)

    def background(self) -> str:
        return look.theme.window

    def tracks(self, snapshot: Snapshot) -> tuple[Track, Track]:
        """The run's track and the sweep's."""
        left, width = look.em(_MARGIN), self.width() - look.em(_MARGIN + 1)
        end, starts = max(snapshot.furthest.step, 1), snapshot.sweep_starts
        at = bisect_right(starts, snapshot.frame.step)
        if not snapshot.action and at == len(starts) > 1:  # This sweep has hardly been seen.
            at -= 1
        # Loading is drawn with the first sweep.
        first = starts[at - 1] if at > 1 else 0
        last = starts[max(at, 1)] if max(at, 1) < len(starts) else end
        run = QRectF(left, look.em(0.35), width, look.em(0.55))
        sweep = QRectF(left, look.em(1.3), width, look.em(1.3))
        return Track(run, 0, max(end, _expected_end(snapshot, self._player.job))), Track(
            sweep, first, max(last, first + 1)
        )

    def draw(self, painter: QPainter) -> None:
        snapshot, theme = self._player.snapshot, look.theme
        if not snapshot:
            return
        tracks = self.tracks(snapshot)
        key = tracks, self._phases, snapshot.marks, snapshot.furthest
        self.draw_cached(painter, key, lambda painter: self._draw_tracks(painter, snapshot))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(theme.accent if self.hasFocus() else theme.text, 2))
        painter.setBrush(QColor(theme.text))
        is_in_sweep = snapshot.action or snapshot.frame.step < tracks[1].last
        for track in tracks if is_in_sweep else tracks[:1]:
            x, top, size = track.x_of(snapshot.frame.step), track.box.top(), look.em(0.35)
            painter.drawLine(QLineF(x, top - 1, x, track.box.bottom() + 1))
            corners = [QPointF(x + side * size / 2, top - size * 0.7) for side in (-1, 1)]
            painter.drawPolygon(QPolygonF([*corners, QPointF(x, top)]))
        for name, track in zip(_track_names(snapshot, self._player.job), tracks, strict=True):
            box = QRectF(look.em(0.5), track.box.top(), look.em(_MARGIN - 1.1), track.box.height())
            is_sweep = track is tracks[1]
            letter(painter, box, name, 0.92, "" if is_sweep else theme.muted, RIGHT, bold=is_sweep)
        line = QRectF(look.em(1), look.em(2.95), self.width() - look.em(2), look.em(1.45))
        for phase, box in self._chips().items():
            is_current = phase == snapshot.frame.scope.phase and snapshot.action
            colour = self._colour(phase)
            fill = colour if is_current else mixed(colour, theme.window, 0.8)
            canvas.rounded_box(painter, box, fill, "", look.em(0.3))
            ink = canvas.readable_on(colour) if is_current else ""
            letter(painter, box, _phase_words(phase), 0.92, ink, CENTRE)
            line.setLeft(box.right() + look.em(1))
        parts = _position_words(snapshot)
        while parts and width_of("  ·  ".join(parts), 0.92) > line.width():
            parts.pop(0)
        letter(painter, line, "  ·  ".join(parts), 0.92, theme.muted, RIGHT)

    def event(self, a0: QEvent | None) -> bool:
        if isinstance(a0, QHelpEvent) and (snapshot := self._player.snapshot):
            tip = self._tip(snapshot, QPointF(a0.pos()))
            QToolTip.showText(a0.globalPos(), plain_tip(tip), self)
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
            self._player.seek(self._scrubbing.step_at(a0.position().x()))

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        if a0 and a0.key() in _PAGE_KEYS and (snapshot := self._player.snapshot):
            _, first, last = self.tracks(snapshot)[1]
            stride = (last - first) // 25 + 1
            self._player.seek(snapshot.frame.step + _PAGE_KEYS[a0.key()] * stride)
        else:
            super().keyPressEvent(a0)

    def _follow(self) -> None:
        """The hops of one instruction do not move it."""
        if snapshot := self._player.snapshot:
            frame, is_still = snapshot.frame, snapshot.action is not None
            busy = int(frame.active.sum())
            shown = (
                snapshot.machine,
                frame.step,
                busy,
                is_still,
                id(snapshot.marks),
                snapshot.furthest,
            )
            if shown != self._shown:
                self._shown = shown
                self.update()

    def _run_to(self, phase: str) -> None:
        self._player.do(lambda d: d.run(until=stops.at_phase(d.machine, phase)), open_ended=True)

    def _track_at(self, snapshot: Snapshot, point: QPointF) -> Track | None:
        y = point.y() - look.em(0.2)
        return next((track for track in self.tracks(snapshot) if y < track.box.bottom()), None)

    def _tip(self, snapshot: Snapshot, point: QPointF) -> str:
        if track := self._track_at(snapshot, point):
            step = track.step_at(point.x())
            if step > snapshot.furthest.step:
                return "Not run yet. Click to run on to here."
            at = bisect_right(snapshot.marks, step, key=_STEP)
            scope = snapshot.marks[at - 1].scope if at else Scope()
            parts = [*_scope_words(snapshot, scope), scope.phase, f"step {step:,}"]
            return ", ".join(filter(None, parts))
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
        if phase in _KNOWN_PHASES:
            return QColor(getattr(theme, _KNOWN_PHASES[phase][0]))
        cycle = (theme.series[-1], theme.series[1], theme.series[0], *theme.series[2:-1])
        return QColor(cycle[self._phases.index(phase) % len(cycle)])

    def _chips(self) -> dict[str, QRectF]:
        """The box for each phase's name."""
        chips, x = {}, float(look.em(_MARGIN))
        for phase in self._phases[:_MAX_PHASES]:
            width = width_of(_phase_words(phase), 0.92) + look.em(1)
            chips[phase] = QRectF(x, look.em(2.95), width, look.em(1.45))
            x += width + look.em(0.3)
        return chips

    def _draw_tracks(self, painter: QPainter, snapshot: Snapshot) -> None:
        theme, (run, sweep) = look.theme, self.tracks(snapshot)
        for track in (run, sweep):
            painter.fillRect(track.box, QColor(theme.line))
        seen = QRectF(run.box)
        seen.setRight(run.x_of(snapshot.furthest.step))
        painter.fillRect(seen, mixed(theme.muted, theme.line, 0.35))
        self._draw_sweep(painter, snapshot, sweep)

    def _draw_sweep(self, painter: QPainter, snapshot: Snapshot, track: Track) -> None:
        theme, (box, first, last) = look.theme, track
        start, end = (bisect_left(snapshot.marks, step, key=_STEP) for step in (first, last))
        marks = snapshot.marks[start : end : 1 + (end - start) // self.width()]
        # Phases are drawn as one row of pixels, since a pipeline's sweep has thousands of them.
        phases = {mark.scope.phase for mark in marks}
        shades = {p: pixel(mixed(self._colour(p), theme.window, 0.6)) for p in phases}
        colours = np.array([0, *(shades[mark.scope.phase] for mark in marks)], np.uint32)
        pixels = int(box.width() * canvas.sharpness(painter))
        across = np.linspace(first, last, pixels, endpoint=False)
        found = np.searchsorted([mark.step for mark in marks], across, "right")
        painter.drawImage(box, canvas.image_of(colours[None, found]))
        slices = [(track.x_of(mark.step), mark) for mark in marks if mark.begins >= Level.SLICE]
        wide = look.em(1.8)
        for (left, mark), (right, _) in pairwise([*slices, (box.right(), Mark())]):
            if right - left > 4:
                painter.fillRect(QRectF(left - 1, box.top(), 2, box.height()), QColor(theme.window))
            if mark.scope.slice is not None and right - left > wide:
                name = snapshot.machine.slice_name(mark.scope.slice)
                name = name if right - left > look.em(6) else name.rpartition(" ")[2]
                letter(
                    painter,
                    QRectF(left, box.top(), right - left, box.height()),
                    name,
                    0.85,
                    "",
                    CENTRE,
                )
        # The phases that belong to no slice are named directly.
        for mark, following in pairwise([*marks, Mark(last)]):
            if mark.scope.slice is None:
                left, right = track.x_of(mark.step), track.x_of(following.step)
                if width_of(mark.scope.phase, 0.85) + look.em(0.4) < right - left:
                    place = QRectF(left, box.top(), right - left, box.height())
                    letter(painter, place, mark.scope.phase, 0.85, "", CENTRE)


def _expected_end(snapshot: Snapshot, job: Job | None) -> int:
    """The run's last step, if its sweeps are all alike."""
    starts = snapshot.sweep_starts
    if not job or len(starts) < 2 or snapshot.frame.finished:
        return 0
    latest = snapshot.marks[bisect_left(snapshot.marks, starts[-1], key=_STEP)]
    done = (latest.scope.sweep or 0) - job.first_sweep
    return starts[0] + (latest.step - starts[0]) * job.sweeps // max(done, 1)


def _track_names(snapshot: Snapshot, job: Job | None) -> tuple[str, str]:
    if not job:
        return "the run", "its phases"
    sweep = snapshot.frame.scope.sweep or job.first_sweep
    return counted(job.sweeps, "sweep"), f"sweep {sweep + 1:,}"


def _phase_words(phase: str) -> str:
    purpose = _KNOWN_PHASES.get(phase, ("", ""))[1]
    return f"{phase}: {purpose}" if purpose else phase


def _position_words(snapshot: Snapshot) -> list[str]:
    """The least important come first."""
    frame = snapshot.frame
    parts = [f"step {frame.step:,}", f"modelled time {duration(frame.seconds)}"]
    if snapshot.action and not frame.finished:
        busy = f"{int(frame.active.sum()):,} of {len(frame.active):,} processors run this step"
        parts.insert(0, busy)
    return parts


def _scope_words(snapshot: Snapshot, scope: Scope) -> list[str]:
    sweep = [] if scope.sweep is None else [f"sweep {scope.sweep + 1:,}"]
    return sweep if scope.slice is None else [*sweep, snapshot.machine.slice_name(scope.slice)]
