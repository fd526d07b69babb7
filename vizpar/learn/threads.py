"""The pool of threads that help with large kernel calls."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import config

from vizpar.learn.checks import whole_number
from vizpar.support.cancellation import checkpoint

Result = TypeVar("Result")

MAX_THREADS = 64
# Work is counted in multiply-adds of whole registers, which take about a clock each.
WORK_PER_CALL = 50_000_000  # Python gets control back after this much, to see a Ctrl-C.
WORK_WORTH_SHARING = 300_000  # Less than this is over before a helper wakes.


def thread_count(threads: int | None) -> int:
    """None means the cores that this process may use, or NUMBA_NUM_THREADS if that is set."""
    if threads is None:
        return min(int(config.NUMBA_NUM_THREADS), MAX_THREADS)
    return whole_number(threads, "The number of threads", 1, MAX_THREADS)


def together(work: Callable[[], object], threads: int) -> None:
    """Call `work` here and on helpers at once. Any one of the calls must be able to do it all."""
    checkpoint()
    helpers = [_pool(os.getpid()).submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def beside(work: Callable[[], object], aside: Callable[[], Result]) -> Result:
    """Call `work` here while a helper calls `aside`, unless the helper never gets to start."""
    helper = _pool(os.getpid()).submit(aside)
    try:
        work()
    finally:
        is_left = helper.cancel()
    return aside() if is_left else helper.result()


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS, "vizpar-kernel")
