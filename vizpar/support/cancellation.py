"""The one way to give up long work, from however deep inside it.

Work runs inside `with token:`, and calls `checkpoint()` wherever it is safe to stop. Nothing is
passed down, and code that no token surrounds is never stopped.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The tokens that surround this thread's work, outermost first.
_active: ContextVar[tuple["CancelToken", ...]] = ContextVar("cancel_tokens", default=())


class Cancelled(BaseException):
    """Not an `Exception`, so that error handlers on the way out let it pass."""


class CancelToken:
    """Once it is cancelled, its `with` block is left at the next checkpoint. Tokens may nest.

    `poll` is called at each checkpoint, and cancels the token by returning true.
    """

    def __init__(self, poll: Callable[[], object] = lambda: False) -> None:
        self._poll, self._event = poll, threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        """Any thread may call this."""
        self._event.set()

    def __enter__(self) -> "CancelToken":
        _active.set((*_active.get(), self))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        _active.set(_active.get()[:-1])
        return isinstance(error, Cancelled) and error.args[0] is self


def checkpoint() -> None:
    """Raises `Cancelled` if the work in hand is no longer wanted."""
    for token in _active.get():
        if token.cancelled or token._poll():
            token.cancel()
            raise Cancelled(token)


def sleep(seconds: float) -> None:
    """A checkpoint that first waits, and wakes early if the outermost token is cancelled."""
    tokens = _active.get()
    wait = tokens[0]._event.wait if tokens else time.sleep
    wait(max(seconds, 0))
    checkpoint()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For work that must finish once it has begun, such as recording what was done."""
    outer = _active.set(())
    try:
        yield
    finally:
        _active.reset(outer)
