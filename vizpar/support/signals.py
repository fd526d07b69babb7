"""The signals that ask a process to end, caught so that it can save its work first."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Ctrl-C; `kill`, a job scheduler or Open MPI's Ctrl-C; a closed terminal; Windows's Ctrl-Break.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def stop_signals(on_first: Callable[[], object] = lambda: None) -> Iterator[list[int]]:
    """Gives the signals caught so far. One that is being ignored, as under `nohup`, stays so."""
    caught: list[int] = []

    def handle(number: int, _: object) -> None:
        caught.append(number)
        # A closed terminal sends two signals, and the second must not interrupt the saving.
        if len(caught) == 1:
            on_first()

    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    old = {n: signal.signal(n, handle) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield caught
    finally:
        for number, handler in old.items():
            signal.signal(number, handler)
