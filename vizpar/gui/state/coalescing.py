"""Background work that keeps up with a stream of requests."""

import time
from collections.abc import Callable
from typing import TypeVar

from PyQt6.QtCore import QObject

from vizpar.gui.state.workers import Task, Worker
from vizpar.support.cancellation import sleep

Result = TypeVar("Result")


class CoalescingWorker(Worker):
    """Finishes what it has begun, then takes the newest request, so a drag still shows results.

    It then rests for `rest` times as long as it worked, to leave the GIL to playback.
    """

    takes_turns = True

    def __init__(self, parent: QObject, rest: float = 0) -> None:
        super().__init__(parent)
        self._rest, self._rested_at = rest, 0.0
        self._waiting: Callable[[], None] | None = None
        self.failed.connect(self._start_waiting)

    @property
    def is_behind(self) -> bool:
        """Whether a newer request is waiting."""
        return self._waiting is not None

    def ask(self, work: Callable[[Task], Result], then: Callable[[Result], object]) -> None:
        def rested(task: Task) -> Result:
            sleep(self._rested_at - time.perf_counter())
            began = time.thread_time()
            result = work(task)
            self._rested_at = time.perf_counter() + self._rest * (time.thread_time() - began)
            return result

        def finish(result: Result) -> None:
            self._start_waiting()
            then(result)

        self._waiting = lambda: self.start(rested, finish)
        if not self.busy:
            self._start_waiting()

    def cancel(self) -> None:
        self._waiting = None
        super().cancel()

    def _start_waiting(self) -> None:
        if self._waiting:
            self._waiting()
