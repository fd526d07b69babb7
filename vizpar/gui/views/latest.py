"""Background work that keeps up with a stream of requests."""

from collections.abc import Callable
from typing import TypeVar

from PyQt6.QtCore import QObject

from vizpar.gui.workers import Task, Worker

Result = TypeVar("Result")


class Latest(Worker):
    """Finishes what it has begun, then takes the newest request, so a drag never starves it."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: Callable[[], None] | None = None
        self.failed.connect(self._go_on)

    def ask(self, work: Callable[[Task], Result], then: Callable[[Result], object]) -> None:
        def finish(result: Result) -> None:
            self._go_on()
            then(result)

        self._waiting = lambda: self.start(work, finish)
        if not self.busy:
            self._go_on()

    def cancel(self) -> None:
        self._waiting = None
        super().cancel()

    def _go_on(self) -> None:
        if self._waiting:
            self._waiting()
