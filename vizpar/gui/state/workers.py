"""Work off the window's thread, with results handed back on it."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from vizpar.support.cancellation import CancelToken
from vizpar.support.errors import VizparError
from vizpar.support.scheduler import Priority, Scheduler

Result = TypeVar("Result")
_TURN_SECONDS, _MAX_WAIT_SECONDS = 0.002, 1 / 30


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
            answered.wait(_MAX_WAIT_SECONDS)
        self._began = time.perf_counter()


class Task:
    """How a piece of work talks to the window. It is stopped at its cancellation checkpoints."""

    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self.token = CancelToken(self.give_way) if worker.takes_turns else CancelToken()
        self._newest: dict[Callable[..., Any], tuple[Any, ...]] = {}
        self._turns = Turns(self.post)

    def give_way(self) -> None:
        """Lets the window finish its frame. Call it between short pieces of work."""
        if self._turns.is_over and not self.token.cancelled:
            self._turns.begin_another()

    def post(self, slot: Callable[..., object], *arguments: Any) -> None:
        """Calls `slot` on the window's thread. If that is busy, only the newest call is made."""
        self._newest[slot] = arguments
        self._worker.posted.emit(self, slot)

    def deliver(self, slot: Callable[..., object]) -> None:
        arguments = self._newest.pop(slot, None)
        if arguments is not None and not self.token.cancelled:
            slot(*arguments)


class Worker(QObject):
    """One thread. New work cancels the old, whose results are then dropped.

    With `finishes`, as for saving, work is never cancelled, and new work waits its turn.
    """

    failed = pyqtSignal(VizparError)
    posted = pyqtSignal(object, object)
    takes_turns = False  # whether its work gives way to the window at every checkpoint

    def __init__(self, parent: QObject, finishes: bool = False) -> None:
        super().__init__(parent)
        self._priority = Priority.ESSENTIAL if finishes else Priority.REPLACEABLE
        self._scheduler = Scheduler("vizpar-worker")
        self._unfinished: set[Task] = set()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Until the result has reached the window's thread."""
        return any(not task.token.cancelled for task in self._unfinished)

    def start(
        self, work: Callable[[Task], Result], then: Callable[[Result], object] = lambda _: None
    ) -> None:
        self.cancel()
        self._unfinished.add(task := Task(self))

        def finish(slot: Callable[..., object], *arguments: object) -> None:
            self._unfinished.discard(task)
            slot(*arguments)

        def run() -> None:
            try:
                task.post(finish, then, work(task))
            except VizparError as error:
                task.post(finish, self.failed.emit, error)
            except Exception as error:
                task.post(finish, sys.excepthook, type(error), error, error.__traceback__)

        self._scheduler.submit(run, self._priority, task.token)

    def cancel(self) -> None:
        self._scheduler.cancel()
        while self._unfinished and self._priority is not Priority.ESSENTIAL:
            self._unfinished.pop().token.cancel()  # A finished one's result may be on its way.

    def retire(self) -> None:
        """Takes no more work, and lets its thread end without waiting for it."""
        self.cancel()
        self._scheduler.close(wait=False)

    def close(self) -> None:
        """The window does this for all the workers among its descendants."""
        self.cancel()
        self._scheduler.close()
        self._unfinished.clear()

    def _deliver(self, task: Task, slot: Callable[..., object]) -> None:
        task.deliver(slot)
