"""Background work that keeps up with a stream of requests."""

import time
from collections.abc import Callable
from typing import TypeVar, cast

from PyQt6.QtCore import QObject

from vizpar.gui.state.workers import Task, Worker
from vizpar.support.cancellation import only_while

Result = TypeVar("Result")


class CoalescingWorker(Worker):
    """Finishes what it has begun, then takes the newest request, so a drag never starves it.

    It then rests for `rest` times as long as it worked, to leave the GIL to playback.
    """

    def __init__(self, parent: QObject, rest: float = 0) -> None:
        super().__init__(parent)
        self._rest, self._rested_at = rest, 0.0
        self._waiting: Callable[[], None] | None = None
        self.failed.connect(self._go_on)

    @property
    def is_behind(self) -> bool:
        """Whether a newer request is waiting."""
        return self._waiting is not None

    def ask(self, work: Callable[[Task], Result], then: Callable[[Result], object]) -> None:
        def rested(task: Task) -> Result | None:
            def taking_turns() -> bool:
                task.give_way()
                return task.wanted()

            task.sleep(self._rested_at - time.perf_counter())
            began, result = time.thread_time(), None
            with only_while(taking_turns):
                result = work(task)
            self._rested_at = time.perf_counter() + self._rest * (time.thread_time() - began)
            return result  # None only if it was cancelled, and then nobody gets it.

        def finish(result: Result | None) -> None:
            self._go_on()
            then(cast(Result, result))

        self._waiting = lambda: self.start(rested, finish)
        if not self.busy:
            self._go_on()

    def cancel(self) -> None:
        self._waiting = None
        super().cancel()

    def _go_on(self) -> None:
        if self._waiting:
            self._waiting()
