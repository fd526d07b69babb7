"""Runs a debugger on its own thread, and hands the window one immutable moment at a time."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from vizpar.gui.state.commands import CommandThread, Priority
from vizpar.gui.state.workers import Turns
from vizpar.support.errors import VizparError
from vizpar.support.memory import return_free_memory
from vizpar.timeline import pacing
from vizpar.timeline.debugger import Debugger, Unit
from vizpar.timeline.frame import Frame
from vizpar.timeline.machine import Machine
from vizpar.timeline.snapshot import Observer, Snapshot
from vizpar.timeline.stops import Stop

FULL_SPEED = float("inf")
_FRAME_SECONDS = 1 / 60
_BLUR_AFTER = 0.25  # seconds of running, after which the window is shown its progress
_WORTH_RETURNING = 128 * 2**20  # bytes of history
_SPARE_SECONDS = 0.05  # a moment that lasts this long leaves time to look ahead


class Player(QObject):
    """Its methods return at once. `moved` fires for the newest `snapshot` only."""

    moved = pyqtSignal()
    loaded = pyqtSignal()  # a new machine's first moment is in `snapshot`
    refused = pyqtSignal(VizparError)  # no machine could be built
    failed = pyqtSignal(VizparError)  # a command could not be carried out
    state_changed = pyqtSignal()  # `running` or `status`
    _posted = pyqtSignal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.snapshot: Snapshot | None = None
        self.status = ""  # why there is no moment, or why it is out of date
        self.refusal: VizparError | None = None
        self.running = False
        self.moving = False  # on a command that the user would think of as the machine moving
        self.speed = 1.0
        self.unit = Unit.INSTRUCTION
        self.stops_for: Callable[[Machine], Sequence[Stop]] = lambda _: ()
        self._commands = CommandThread("vizpar-player")
        self._interrupted = self._commands.interrupted
        self._observer: Observer | None = None
        # Each machine has a number, so that news of one that has been replaced can be dropped.
        self._wanted = self._built = 0
        self._asked = 0  # commands so far
        self._again: Callable[[], None] | None = None
        self._handing_over = threading.Lock()
        self._newest: dict[int, Snapshot] = {}
        self._began = self._published = 0.0
        self._turns = Turns(self._post)
        self._stretches = 0  # in this turn
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._commands.busy or self._wanted in self._newest

    def load(self, build: Callable[[Callable[[], bool]], Machine | None], status: str) -> None:
        """`build` runs on the player's thread. It is told whether its machine is still wanted."""
        number = self._wanted = self._wanted + 1
        self._commands.call_off(everything=True)
        self.status, self.refusal = status, None
        self._set_moving(False)
        self.state_changed.emit()

        def run() -> None:
            was_large = self._observer and self._observer.debugger.history.bytes > _WORTH_RETURNING
            self._observer, self._built, self._newest = None, number, {}
            if was_large:
                return_free_memory()
            try:
                machine = build(lambda: number == self._wanted)
            except VizparError as error:
                self._post(partial(self._refuse, error))
                return
            if machine:
                debugger = Debugger(machine)
                pacing.skip_set_up(debugger)
                debugger.progress, self._observer = self._progress, Observer(debugger)
                self._publish()

        self._submit(run, Priority.FIRM)

    def set_status(self, status: str) -> None:
        """For `build` to say why it is taking long."""

        def show() -> None:
            self.status = status
            self.state_changed.emit()

        self._post(show)

    def do(self, move: Callable[[Debugger], object], open_ended: bool = False) -> None:
        """Calls `move` on the player's thread, and then shows where the debugger stands."""
        self._set_moving(True, running=open_ended)
        asked = self._asked

        def run() -> None:
            try:
                if self._observer:
                    debugger = self._observer.debugger
                    debugger.breakpoints = self.stops_for(debugger.machine)
                    move(debugger)
            finally:
                self._post(lambda: self._set_moving(False) if asked == self._asked else None)
                self._publish()

        self._submit(run, Priority.OPEN_ENDED if open_ended else Priority.QUEUED)

    def ask(self, question: Callable[[Debugger], object], then: Callable[..., object]) -> None:
        """Pauses, and hands `then` the answer on the window's thread. Pausing cuts it short."""

        def run(debugger: Debugger) -> None:
            debugger.progress = lambda _: self._give_way()
            try:
                answer = question(debugger)
            finally:
                debugger.progress = self._progress
            if not self._interrupted.is_set():
                self._publish()
                self._post(partial(then, answer))

        self.do(run, open_ended=True)

    def step(self, forwards: bool = True, unit: Unit | None = None) -> None:
        chosen = unit or self.unit
        long = chosen not in (Unit.HOP, Unit.INSTRUCTION)
        if self._commands.waiting < (3 if long else 50):  # A held key must not run on once let go.
            self.do(lambda debugger: debugger.step(chosen, forwards))

    def seek(self, step: int, hop: int = 0) -> None:
        self.pause()
        self.do(lambda debugger: debugger.seek(step, hop))

    def resume(self, forwards: bool = True) -> None:
        """Flat out, to the next breakpoint."""
        self.do(lambda debugger: debugger.run(forwards), open_ended=True)
        self._again = partial(self.resume, forwards)

    def play(self) -> None:
        self.do(self._play, open_ended=True)
        self._again = self.play

    @property
    def is_playing(self) -> bool:
        return self._again is not None

    def refresh_stops(self) -> None:
        """A run in progress takes up changed breakpoints by starting again from where it is."""
        if self._again:
            self._again()

    def pause(self) -> None:
        """Also cuts short a long step, search or jump."""
        if self.moving:
            self._commands.call_off()
            self._set_moving(False)

    def close(self) -> None:
        self._wanted += 1
        self._commands.close()

    def _set_moving(self, moving: bool, running: bool = False) -> None:
        self.moving, self._asked, self._again = moving, self._asked + 1, None
        if running != self.running:
            self.running = running
            self.state_changed.emit()

    def _refuse(self, error: VizparError) -> None:
        self.snapshot, self.status, self.refusal = None, str(error), error
        self._set_moving(False)
        self.refused.emit(error)
        self.state_changed.emit()

    def _deliver(self, machine_number: int, call: Callable[[], object]) -> None:
        if machine_number == self._wanted:
            call()

    def _show_newest(self) -> None:
        with self._handing_over:
            snapshot = self._newest.pop(self._wanted)
        is_new = self.snapshot is None or snapshot.machine is not self.snapshot.machine
        self.snapshot = snapshot
        if is_new:
            self.status = ""
            self.loaded.emit()
            self.state_changed.emit()
        self.moved.emit()

    def _submit(self, command: Callable[[], None], priority: Priority) -> None:
        self._commands.submit(partial(self._carry_out, command), priority)

    # The rest runs on the player's thread.

    def _carry_out(self, command: Callable[[], None]) -> None:
        self._began = time.perf_counter()
        try:
            command()
            self._look_ahead(lambda: not self._commands.waiting and self._built == self._wanted)
        except VizparError as error:
            self._post(partial(self.failed.emit, error))
        except Exception as error:
            self._post(partial(sys.excepthook, type(error), error, error.__traceback__))

    def _look_ahead(self, has_time: Callable[[], bool]) -> None:
        looked = False
        while self._observer and has_time() and self._observer.look_ahead():
            looked = True
            self._give_way()
        if looked:
            self._publish()

    def _post(self, call: Callable[[], object]) -> None:
        self._posted.emit(self._built, call)

    def _play(self, debugger: Debugger) -> None:
        if debugger.frame.finished:
            debugger.seek(0)
        while not self._interrupted.is_set():
            if self.speed == FULL_SPEED:
                debugger.progress = lambda frame: self._progress(frame) and self.speed == FULL_SPEED
                debugger.run()
                debugger.progress = self._progress
            else:
                self._play_paced(debugger)
            if debugger.message or debugger.frame.halted:
                return

    def _play_paced(self, debugger: Debugger) -> None:
        """Until a setting changes. Moments that would last less than a frame are dropped."""
        unit, due = self.unit, time.perf_counter()

        def has_time() -> bool:
            return due - time.perf_counter() > _SPARE_SECONDS and not self._interrupted.is_set()

        for seconds in pacing.play(debugger, unit):
            due = max(due, time.perf_counter() - _FRAME_SECONDS) + seconds / self.speed
            if due - self._published >= _FRAME_SECONDS:
                self._publish()
            self._look_ahead(has_time)
            if self._interrupted.wait(max(due - time.perf_counter(), 0)):
                return
            self._began = time.perf_counter()
            if unit is not self.unit or self.speed == FULL_SPEED:
                return

    def _progress(self, frame: Frame) -> bool:
        now = time.perf_counter()
        if now - self._began > _BLUR_AFTER and now - self._published > _FRAME_SECONDS:
            self._publish(passing=frame)
        return self._give_way()

    def _give_way(self) -> bool:
        """Lets the window finish its frame, and says whether to go on."""
        self._stretches += 1
        if self._observer and self._turns.is_over:
            # Several in one turn mean that stops are being tested, which is done in Python too.
            holds_gil = self._observer.debugger.machine.holds_gil or self._stretches > 2
            self._turns.begin_another(after_waiting=holds_gil)
            self._stretches = 0
        return not self._interrupted.is_set()

    def _publish(self, passing: Frame | None = None) -> None:
        if self._observer:
            snapshot, self._published = self._observer.snapshot(passing), time.perf_counter()
            with self._handing_over:
                is_announced, self._newest[self._built] = self._built in self._newest, snapshot
            if not is_announced:
                self._post(self._show_newest)
