"""Joining an MPI job, sharing the cores, and ending the job when a rank fails."""

import faulthandler
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from vizpar.support.errors import InputError, explained

if TYPE_CHECKING:
    from mpi4py import MPI

HOW_TO_GET = (
    'Real runs need MPI. Install vizpar with its extra: pip install ".[mpi]" in its folder. '
    "On Windows, install Microsoft MPI too."
)
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_FAILED = 1  # the tag of a rank's notice that it has failed
_JOIN_TIMEOUT = 120.0
_NOTICE_SECONDS = 0.5  # how long a failed rank listens for the failure of a lower one
_ABORT_SECONDS = 10.0  # how long it then waits for that one to end the job
_FLUSH_SECONDS = 0.2  # for mpiexec to forward the message
_POLL_SECONDS = 0.002


def check_installed() -> None:
    if not (find_spec("mpi4py") and find_spec("psutil")):
        raise InputError(HOW_TO_GET)


def join(timeout: float = _JOIN_TIMEOUT) -> "MPI.Intracomm":
    try:
        with _exit_after(timeout):
            from mpi4py import MPI
    except (ImportError, RuntimeError):  # The second means that it found no MPI library.
        raise InputError(HOW_TO_GET) from None
    # Otherwise every process would train alone, and save over the others.
    if MPI.COMM_WORLD.size == 1 and any(os.environ.get(n, "1") != "1" for n in _SIZE_VARIABLES):
        raise InputError(
            "This mpiexec belongs to another MPI than the one that mpi4py loaded, so the ranks "
            "cannot find each other. Use the mpiexec that is installed beside vizpar."
        )
    return MPI.COMM_WORLD


@contextmanager
def _exit_after(seconds: float) -> Iterator[None]:
    """MPI waits for ever for a rank that failed, and printed its error, before it joined."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)  # It needs no GIL.
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


@contextmanager
def neighbours(world: "MPI.Intracomm") -> Iterator["MPI.Comm"]:
    """The ranks on this computer."""
    from mpi4py import MPI

    here = world.Split_type(MPI.COMM_TYPE_SHARED)
    yield here
    here.Free()


def threads_for_rank(world: "MPI.Intracomm") -> int:
    """This rank's cores, divided among all the ranks that may run on them."""
    from vizpar.learn.threads import thread_count

    bound = getattr(os, "sched_getaffinity", None)
    own = bound(0) if bound else {0}
    with neighbours(world) as here:
        sharing = sum(bool(own & cores) for cores in here.allgather(own))
    return max(thread_count(None) // sharing, 1)


def idle_barrier(world: "MPI.Intracomm") -> None:
    """A barrier for long waits, since MPI's own keeps a core busy."""
    arrived = world.Ibarrier()
    while not arrived.Test():
        time.sleep(_POLL_SECONDS)


@contextmanager
def abort_on_error(world: "MPI.Intracomm") -> Iterator[None]:
    """If a rank fails in here, the others would wait for it for ever, so the job is ended."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if world.size == 1:
            raise
        _end_job(world, error)


def _end_job(world: "MPI.Intracomm", error: BaseException) -> NoReturn:
    """When several ranks fail together, only the lowest prints its error."""
    notices = [world.Isend(b"", rank, _FAILED) for rank in range(world.rank + 1, world.size)]
    deadline, first = time.monotonic() + _NOTICE_SECONDS, True
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        for notice in notices:
            notice.Test()
        if first and world.Iprobe(tag=_FAILED):
            deadline, first = deadline + _ABORT_SECONDS, False
    cause = explained(error)
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    print(f"vizpar: Rank {world.rank} ended the job. {cause}", file=sys.stderr, flush=True)
    time.sleep(_FLUSH_SECONDS)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # Hides MPI's abort message.
    world.Abort(cause.exit_status)
