"""Runs a debugger on its own thread, and hands the window one immutable moment at a time."""

import sys
import threading
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from vizpar.support.errors import VizparError
from vizpar.timeline import pacing
from vizpar.timeline.debugger import Debugger, Edit, Unit
from vizpar.timeline.frame import Frame, Level, Mark, Mask
from vizpar.timeline.machine import Action, Machine
from vizpar.timeline.stops import Stop

FLAT_OUT = float("inf")
_FRAME_SECONDS = 1 / 60
_BLUR_AFTER = 0.25  # seconds of running, after which the window is shown its progress
_LOOK_AHEAD_SECONDS = 0.4


@dataclass(frozen=True, eq=False)
class Moment:
    machine: Machine  # on the window's thread, only for the methods that just read a frame
    frame: Frame
    action: Action | None  # None while it runs too fast for one instruction to mean anything
    message: str
    culprits: Mask | None
    blamed_line: int
    edits: tuple[Edit, ...]
    marks: Sequence[Mark]  # in order
    sweep_starts: Sequence[int]  # steps
    errors: Mapping[int, float]
    furthest: Mark
    history_bytes: int

    @property
    def sweep_seconds(self) -> float | None:
        """Modelled, from the first two sweeps that are known to have begun."""
        if len(self.sweep_starts) < 2:
            return None
        first, second = (self.marks[bisect_left(self.marks, (s,))] for s in self.sweep_starts[:2])
        sweeps = (second.scope.sweep or 0) - (first.scope.sweep or 0)
        return (second.seconds - first.seconds) / (sweeps or 1)


class _Command(NamedTuple):
    run: Callable[[], object]
    open_ended: bool  # the next command interrupts it, and does not wait


class Player(QObject):
    """Its methods return at once. `moved` fires for the newest `moment` only."""

    moved = pyqtSignal()
    loaded = pyqtSignal()  # a new machine's first moment is in `moment`
    refused = pyqtSignal(VizparError)  # no machine could be built
    failed = pyqtSignal(VizparError)  # a command could not be carried out
    state_changed = pyqtSignal()  # `running` or `status`
    _call = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.moment: Moment | None = None
        self.status = ""  # why there is no moment
        self.refusal: VizparError | None = None
        self.running = False
        self.speed = 1.0
        self.unit = Unit.INSTRUCTION
        self.stops_for: Callable[[Machine], Sequence[Stop]] = lambda _: ()
        self._debugger: Debugger | None = None
        self._commands: deque[_Command] = deque()
        self._current: _Command | None = None
        self._wake = threading.Condition()
        self._interrupted, self._closed = threading.Event(), False
        self._generation = self._running_generation = self._runs = 0
        self._newest: Moment | None = None
        self._began = self._published = 0.0
        self._marks: tuple[object, Sequence[Mark], Sequence[int], Mapping[int, float]] = (
            None,
            (),
            (),
            {},
        )
        self._looked_ahead: object = None
        self._again: Callable[[], None] | None = None
        self._call.connect(self._on_window_thread, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._serve, name="vizpar-player", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self._commands or self._current or self._newest)

    def load(self, build: Callable[[Callable[[], bool]], Machine | None], status: str) -> None:
        """`build` runs on the player's thread. It is told whether its machine is still wanted."""
        with self._wake:
            self._generation += 1
            generation = self._generation
            self._commands.clear()
            self._interrupted.set()
        self._set_running(False)
        self.status, self.refusal = status, None
        self.state_changed.emit()

        def run() -> None:
            self._debugger, self._running_generation = None, generation
            try:
                machine = build(lambda: generation == self._generation)
            except VizparError as error:
                self._post(lambda error=error: self._refuse(error))  # type: ignore[misc]
                return
            if machine:
                self._debugger = Debugger(machine)
                self._debugger.progress = self._progress
                pacing.skip_set_up(self._debugger)
                self._publish()

        self._submit(_Command(run, False))

    def set_status(self, status: str) -> None:
        """For `build` to say why it is taking long."""

        def show() -> None:
            self.status = status
            self.state_changed.emit()

        self._post(show)

    def do(self, move: Callable[[Debugger], object], open_ended: bool = False) -> None:
        """Calls `move` on the player's thread, and then shows where the debugger stands."""
        self._set_running(open_ended)
        run_number = self._runs

        def run() -> None:
            try:
                if debugger := self._debugger:
                    debugger.breakpoints = self.stops_for(debugger.machine)
                    move(debugger)
            finally:
                self._publish()
                self._post(lambda: self._set_running(False) if run_number == self._runs else None)

        self._submit(_Command(run, open_ended))

    def ask(self, question: Callable[[Debugger], object], then: Callable[..., object]) -> None:
        """Pauses, and hands `then` the answer on the window's thread. Pausing cuts it short."""

        def run(debugger: Debugger) -> None:
            debugger.progress = lambda _: not self._interrupted.is_set()
            try:
                answer = question(debugger)
            finally:
                debugger.progress = self._progress
            if not self._interrupted.is_set():
                self._publish()
                self._post(lambda: then(answer))

        self.do(run, open_ended=True)

    def step(self, forwards: bool = True, unit: Unit | None = None) -> None:
        chosen = unit or self.unit
        long = chosen not in (Unit.HOP, Unit.INSTRUCTION)
        if len(self._commands) < (2 if long else 50):  # A held key must not run on after release.
            self.do(lambda debugger: debugger.step(chosen, forwards))

    def seek(self, step: int, hop: int = 0) -> None:
        self.pause()
        self.do(lambda debugger: debugger.seek(step, hop))

    def resume(self, forwards: bool = True) -> None:
        """Flat out, to the next breakpoint."""
        self.do(lambda debugger: debugger.run(forwards), open_ended=True)
        self._again = lambda: self.resume(forwards)

    def play(self) -> None:
        self.do(self._play, open_ended=True)
        self._again = self.play

    def refresh_stops(self) -> None:
        """A run in progress takes up changed breakpoints by starting again from where it is."""
        if self._again:
            self._again()

    def pause(self) -> None:
        """Also cuts short a long step, search or jump."""
        with self._wake:
            waiting = [c for c in self._commands if self._running_generation != self._generation]
            self._commands = deque(waiting[:1])  # A machine that is still to be built stays.
            self._interrupted.set()
        self._set_running(False)

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._generation += 1
            self._interrupted.set()
            self._wake.notify()
        self._thread.join()

    def _set_running(self, running: bool) -> None:
        self._runs, self._again = self._runs + 1, None
        if running != self.running:
            self.running = running
            self.state_changed.emit()

    def _refuse(self, error: VizparError) -> None:
        self.moment, self.status, self.refusal = None, str(error), error
        self._set_running(False)
        self.refused.emit(error)
        self.state_changed.emit()

    def _on_window_thread(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _show_newest(self) -> None:
        with self._wake:
            moment, self._newest = self._newest, None
        if moment:
            is_new = self.moment is None or moment.machine is not self.moment.machine
            self.moment = moment
            if is_new:
                self.status = ""
                self.loaded.emit()
                self.state_changed.emit()
            self.moved.emit()

    def _submit(self, command: _Command) -> None:
        with self._wake:
            self._commands = deque(c for c in self._commands if not c.open_ended)
            self._commands.append(command)
            if self._current and self._current.open_ended:
                self._interrupted.set()
            self._wake.notify()

    # The rest runs on the player's thread.

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._current = None
                self._wake.wait_for(lambda: self._commands or self._closed)
                if self._closed:
                    return
                command = self._current = self._commands.popleft()
                self._interrupted.clear()
            self._began = time.perf_counter()
            try:
                command.run()
            except VizparError as error:
                self._post(lambda error=error: self.failed.emit(error))  # type: ignore[misc]
            except Exception as error:
                self._post(lambda e=error: sys.excepthook(type(e), e, e.__traceback__))  # type: ignore[misc]

    def _post(self, call: Callable[[], object]) -> None:
        generation = self._running_generation
        self._call.emit(lambda: generation == self._generation and call())

    def _play(self, debugger: Debugger) -> None:
        if debugger.frame.finished:
            debugger.seek(0)
        while not self._interrupted.is_set():
            if self.speed == FLAT_OUT:
                debugger.progress = lambda frame: self._progress(frame) and self.speed == FLAT_OUT
                debugger.run()
                debugger.progress = self._progress
            else:
                self._play_paced(debugger)
            if debugger.message or debugger.frame.halted:
                return

    def _play_paced(self, debugger: Debugger) -> None:
        """Until a setting changes. Moments that would last less than a frame are dropped."""
        unit, due = self.unit, time.perf_counter()
        for seconds in pacing.play(debugger, unit):
            now = self._began = time.perf_counter()
            due = max(due, now - _FRAME_SECONDS) + seconds / self.speed
            if due - self._published >= _FRAME_SECONDS:
                self._publish()
            if self._interrupted.wait(max(due - time.perf_counter(), 0)):
                return
            self._began = time.perf_counter()
            if unit is not self.unit or self.speed == FLAT_OUT:
                return

    def _progress(self, frame: Frame) -> bool:
        now = time.perf_counter()
        if now - self._began > _BLUR_AFTER and now - self._published > _FRAME_SECONDS:
            self._publish(passing=frame)
        return not self._interrupted.is_set()

    def _publish(self, passing: Frame | None = None) -> None:
        debugger = self._debugger
        if debugger is None:
            return
        history = debugger.history
        frame, action = (passing, None) if passing else (debugger.shown(), debugger.action)
        sweep = history, id(history.marks), frame.scope.sweep
        generation = self._running_generation
        if not passing and sweep != self._looked_ahead:
            pacing.look_ahead(debugger, _LOOK_AHEAD_SECONDS, lambda: generation == self._generation)
            self._looked_ahead = sweep
        version = history, id(history.marks), len(history.marks), len(history.errors)
        if version != self._marks[0]:
            marks: Sequence[Mark] = [history.marks[step] for step in sorted(history.marks)]
            starts: Sequence[int] = [
                m.step for m in marks if m.begins is Level.SWEEP and m.scope.sweep is not None
            ]
            self._marks = version, marks, starts, dict(history.errors)
        stop = (
            ("", None, 0)
            if passing
            else (debugger.message, debugger.culprits, debugger.blamed_line)
        )
        _, marks, starts, errors = self._marks
        moment = Moment(
            debugger.machine,
            frame,
            action,
            *stop,
            debugger.edits,
            marks,
            starts,
            errors,
            history.furthest,
            history.bytes,
        )
        self._published = time.perf_counter()
        with self._wake:
            is_waiting, self._newest = self._newest is not None, moment
        if not is_waiting:
            self._call.emit(
                lambda: (
                    self._show_newest() if generation == self._generation else self._drop(moment)
                )
            )

    def _drop(self, stale: Moment) -> None:
        """A machine that has been replaced must not be shown, but its successor must."""
        with self._wake:
            if self._newest and self._newest.machine is stale.machine:
                self._newest = None
        self._show_newest()
