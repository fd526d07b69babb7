"""Work off the window's thread, with results handed back on it."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from vizpar.support.errors import VizparError

Result = TypeVar("Result")
_TURN_SECONDS, _LONGEST_WAIT = 0.002, 1 / 30


class Turns:
    """Lets a thread that runs much Python wait, every so often, while the window does its work.

    Python hands over the GIL by timeout, which many short kernel calls keep putting off.
    """

    def __init__(self, post: Callable[[Callable[[], None]], None]) -> None:
        self._post, self._began = post, 0.0

    @property
    def is_over(self) -> bool:
        return time.perf_counter() - self._began > _TURN_SECONDS

    def begin_another(self, after_waiting: bool = True) -> None:
        if after_waiting:
            answered = threading.Event()
            self._post(answered.set)
            answered.wait(_LONGEST_WAIT)
        self._began = time.perf_counter()


class Task:
    """A piece of work's view of its worker."""

    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self.cancelled = threading.Event()
        self._newest: dict[Callable[..., Any], tuple[Any, ...]] = {}
        self._turns = Turns(self.post)

    def wanted(self, *_: object) -> bool:
        """False once it is cancelled. It ignores its arguments, so it can serve as `progress`."""
        return not self.cancelled.is_set()

    def give_way(self) -> None:
        """Call it between short pieces of work."""
        if self._turns.is_over and self.wanted():
            self._turns.begin_another()

    def sleep(self, seconds: float) -> bool:
        return not self.cancelled.wait(max(seconds, 0))

    def post(self, slot: Callable[..., object], *arguments: Any) -> None:
        """Calls `slot` on the window's thread. If that is busy, only the newest call is made."""
        self._newest[slot] = arguments
        self._worker.posted.emit(self, slot)

    def deliver(self, slot: Callable[..., object]) -> None:
        arguments = self._newest.pop(slot, None)
        if arguments is not None and self.wanted():
            slot(*arguments)


class Worker(QObject):
    """One thread. New work cancels the old, whose results are then dropped.

    One that `finishes` its work, as saving must, is never cancelled: new work waits its turn.
    """

    failed = pyqtSignal(VizparError)
    posted = pyqtSignal(object, object)

    def __init__(self, parent: QObject, finishes: bool = False) -> None:
        super().__init__(parent)
        self._finishes = finishes
        self._pool = ThreadPoolExecutor(1, "vizpar-worker")
        self._unfinished: set[Task] = set()
        self._closed = False
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._unfinished)

    def start(
        self, work: Callable[[Task], Result], then: Callable[[Result], object] = lambda _: None
    ) -> None:
        self.cancel()
        if self._closed:
            return
        self._unfinished.add(task := Task(self))

        def finish(slot: Callable[..., object], *arguments: object) -> None:
            self._unfinished.discard(task)
            slot(*arguments)

        def run() -> None:
            try:
                if task.wanted():
                    task.post(finish, then, work(task))
            except VizparError as error:
                task.post(finish, self.failed.emit, error)
            except Exception as error:
                task.post(finish, sys.excepthook, type(error), error, error.__traceback__)

        self._pool.submit(run)

    def cancel(self) -> None:
        while self._unfinished and not self._finishes:
            self._unfinished.pop().cancelled.set()

    def retire(self) -> None:
        """Takes no more work, and lets its thread end without waiting for it."""
        self._closed = True
        self.cancel()
        self._pool.shutdown(wait=False)

    def close(self) -> None:
        """The window does this for all the workers among its descendants."""
        self.retire()
        self._pool.shutdown()
        self._unfinished.clear()

    def _deliver(self, task: Task, slot: Callable[..., object]) -> None:
        task.deliver(slot)
