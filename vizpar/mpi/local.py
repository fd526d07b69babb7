"""Starts real jobs on this computer, and times sweeps with them."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import msgspec

from vizpar.mpi.world import HOW_TO_GET, check_installed
from vizpar.scaling.sweep_models import Workload
from vizpar.support.errors import InputError, VizparError

PATIENCE = 300.0  # seconds for one job, which may first have to compile the kernels
# Even inside a batch system's allocation, ranks start here and talk through memory.
_THIS_COMPUTER = {"HYDRA_LAUNCHER": "fork", "HYDRA_RMK": "user", "UCX_TLS": "self,sm"}

Wanted = Callable[[], bool]


class Cancelled(VizparError):
    """The job was no longer wanted, and has been ended."""


@dataclass(frozen=True)
class Timings:
    """What one job is to time."""

    sweeps: tuple[Workload, ...]
    collective: str | None = None  # None for the MPI library's own Allreduce
    messages: tuple[int, ...] = ()  # their lengths, in values
    apart: bool = False  # whether each rank runs the whole of each sweep by itself
    seconds: float = 0.1  # for each sweep in each round
    rounds: int = 3  # of which the best counts


@contextmanager
def started(ranks: int, arguments: Sequence[str]) -> Iterator["subprocess.Popen[str]"]:
    """This Python on each rank. Whatever still runs at the end is stopped."""
    check_installed()
    beside = shutil.which("mpiexec", path=sysconfig.get_path("scripts"))
    if not (launcher := beside or shutil.which("mpiexec")):
        raise InputError(f"There is no mpiexec on the PATH. {HOW_TO_GET}")
    # -P keeps the current folder, which may hold anyone's files, off the module path.
    with subprocess.Popen(
        [launcher, "-n", str(ranks), sys.executable, "-P", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | _THIS_COMPUTER,
        text=True,
        errors="replace",
    ) as job:
        try:
            yield job
        finally:
            job.terminate()  # mpiexec passes this on to its ranks.
            with suppress(subprocess.TimeoutExpired):
                job.wait(3)
            job.kill()


def run(
    ranks: int, arguments: Sequence[str], wanted: Wanted = lambda: True, patience: float = PATIENCE
) -> "subprocess.CompletedProcess[str]":
    deadline = time.monotonic() + patience
    with started(ranks, arguments) as job:
        while wanted():
            with suppress(subprocess.TimeoutExpired):
                output, errors = job.communicate(timeout=0.05)
                return subprocess.CompletedProcess(job.args, job.returncode, output, errors)
            if time.monotonic() > deadline:
                raise VizparError(f"The real run was stopped, as it took over {patience:g} s.")
    raise Cancelled("The real run was stopped.")


def measure(ranks: int, timings: Timings, wanted: Wanted = lambda: True) -> list[float]:
    """Seconds for each of the sweeps, and then for each of the messages."""
    request = msgspec.json.encode(timings).decode()
    job = run(ranks, ["-m", f"{__package__}.stopwatch", request], wanted)
    if job.returncode:
        said = (job.stderr.strip() or f"Its status was {job.returncode}.").splitlines()[-1]
        raise VizparError(f"The real run failed. {said.removeprefix('vizpar: ')}")
    return msgspec.json.decode(job.stdout.splitlines()[-1], type=list[float])
