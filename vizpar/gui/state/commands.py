"""A thread that carries out commands in order, any of which can be cut short."""

import threading
from collections import deque
from collections.abc import Callable
from enum import Enum, auto


class Priority(Enum):
    FIRM = auto()  # it is carried out, whatever else is called off
    QUEUED = auto()  # later commands wait for it
    OPEN_ENDED = auto()  # a later command takes its place


class CommandThread:
    def __init__(self, name: str) -> None:
        self.interrupted = threading.Event()  # for the command in hand to look at
        self._waiting: deque[tuple[Callable[[], None], Priority]] = deque()
        self._in_hand: Priority | None = None
        self._closed = False
        self._wake = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def busy(self) -> bool:
        with self._wake:
            return bool(self._waiting or self._in_hand)

    def submit(self, command: Callable[[], None], priority: Priority) -> None:
        """The command must not raise."""
        with self._wake:
            self._waiting = deque(w for w in self._waiting if w[1] is not Priority.OPEN_ENDED)
            self._waiting.append((command, priority))
            if self._in_hand is Priority.OPEN_ENDED:
                self.interrupted.set()
            self._wake.notify()

    def call_off(self, everything: bool = False) -> None:
        with self._wake:
            self._waiting = deque(
                w for w in self._waiting if w[1] is Priority.FIRM and not everything
            )
            if everything or self._in_hand is not Priority.FIRM:
                self.interrupted.set()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self.call_off(everything=True)
            self._wake.notify()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._in_hand = None
                self._wake.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                command, self._in_hand = self._waiting.popleft()
                self.interrupted.clear()
            command()
