"""Deciding that a program will never end."""

import time

from vizpar.timeline.frame import Frame

MAX_STEPS = 50_000_000
MAX_SECONDS = 5.0


class Patience:
    """How long a program may run without getting anywhere.

    An instruction takes from 20 ns to 200 µs to emulate, so no count alone would both allow long
    programs and end every endless one soon. The seconds are this thread's, so a busy computer
    does not shorten them.
    """

    def __init__(self) -> None:
        self._since: tuple[int, float] | None = None

    def renew(self) -> None:
        self._since = None

    def exhausted(self, frame: Frame) -> bool:
        if frame.step == 0:  # The first instruction may have to wait for the kernels to compile.
            return False
        self._since = step, began = self._since or (frame.step, time.thread_time())
        return frame.step - step >= MAX_STEPS or time.thread_time() - began > MAX_SECONDS
