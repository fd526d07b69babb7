"""Leaving long work early, from however deep inside it, once nobody wants the result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_wanted: ContextVar[Callable[[], bool] | None] = ContextVar("wanted", default=None)


class _Abandoned(Exception):
    pass


@contextmanager
def only_while(wanted: Callable[[], bool]) -> Iterator[None]:
    """The block is left at the first `check_wanted` on this thread that finds it unwanted."""
    token = _wanted.set(wanted)
    try:
        yield
    except _Abandoned:
        pass
    finally:
        _wanted.reset(token)


def check_wanted() -> None:
    if (wanted := _wanted.get()) and not wanted():
        raise _Abandoned
