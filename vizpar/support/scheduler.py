"""Runs jobs in order on one background thread, each under a token that can cancel it."""

import threading
from collections.abc import Callable
from enum import IntEnum, auto

from vizpar.support.cancellation import CancelToken

_IDLE_SECONDS = 30  # A thread with nothing to do ends, and the next job starts another.


class Priority(IntEnum):
    REPLACEABLE = auto()  # any later job cancels it
    QUEUED = auto()  # later jobs wait for it
    ESSENTIAL = auto()  # they wait for it, and a plain `cancel()` spares it


class Scheduler:
    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: dict[CancelToken, tuple[Callable[[], object], Priority]] = {}  # oldest first
        self._running: CancelToken | None = None
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closed = False

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def waiting(self) -> int:
        with self._changed:
            return len(self._jobs) - (self._running is not None)

    def submit(self, job: Callable[[], object], priority: Priority, token: CancelToken) -> None:
        """The job must raise nothing but `Cancelled`."""
        with self._changed:
            if self._closed:
                token.cancel()
                return
            self.cancel(Priority.REPLACEABLE)
            self._jobs[token] = job, priority
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name=self._name, daemon=True)
                self._thread.start()
            self._changed.notify()

    def cancel(self, up_to: Priority = Priority.QUEUED) -> None:
        with self._changed:
            for token, (_, priority) in list(self._jobs.items()):
                if priority <= up_to:
                    token.cancel()
                    if token is not self._running:
                        del self._jobs[token]

    def close(self, wait: bool = True) -> None:
        """Waits for the essential jobs, and for a cancelled one to reach its checkpoint."""
        with self._changed:
            self._closed, thread = True, self._thread
            self.cancel()
            self._changed.notify()
        if thread and wait:
            thread.join()

    def _serve(self) -> None:
        while token := self._next():
            try:
                with token:
                    self._jobs[token][0]()
            finally:
                with self._changed:
                    del self._jobs[token]
                    self._running = None

    def _next(self) -> CancelToken | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed, _IDLE_SECONDS)
            self._running = next(iter(self._jobs), None)
            if self._running is None:
                self._thread = None
            return self._running
