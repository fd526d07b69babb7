"""Trains to the end on any machine, through the interface that they all share."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.network import Network
from vizpar.learn.rules import RULES
from vizpar.learn.stopping import Stop, error_ceiling
from vizpar.machines.job import Job, TrainingMachine
from vizpar.support.errors import InputError, VizparError
from vizpar.timeline.frame import Frame, Level
from vizpar.timeline.machine import Pauses

_STEPS_AT_ONCE = 20_000  # Python gets control back after these, to see a Ctrl-C.


class MachineRun(NamedTuple):
    """As of the last whole sweep."""

    network: Network
    errors: NDArray[np.float64]  # E of the machine's weights, at first and after each sweep
    seconds: float  # modelled, or measured in a real run
    stopped: Stop | None


class Reached(NamedTuple):
    """Where a run stands, at its start or after a sweep."""

    weights: Floats
    error: float
    seconds: float


def run_to_end(
    machine: TrainingMachine,
    target_error: float | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> MachineRun:
    job, sets = machine.job, machine.pattern_sets()

    def error(weights: Floats) -> float:
        return sum(patterns.squared_error(weights) for patterns in sets) / (2 * len(job.X))

    def course() -> Iterator[Reached]:
        yield Reached(job.network.flat(), error(job.network.flat()), 0.0)
        for frame in _after_each_sweep(machine):
            weights = machine.network(frame).flat()
            yield Reached(weights, error(weights), frame.seconds)

    return follow(job, course(), target_error, progress)


def follow(
    job: Job,
    course: Iterator[Reached],
    target_error: float | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> MachineRun:
    """Takes sweeps from a simulated or a real run, until the job is done or must stop."""
    from vizpar.learn.trainer import checked_target

    target = -1.0 if target_error is None else checked_target(target_error)
    first = next(course)
    errors = [first.error]
    if not math.isfinite(first.error):
        raise InputError("The error overflows before any training. Scale X and D to about 1.")
    kept = first, 1  # One assignment moves both, so that no interruption parts them.
    stopped = Stop.TARGET if first.error <= target else None
    try:
        while not stopped and len(errors) <= job.sweeps and (now := next(course, None)):
            if not (now.error <= error_ceiling(first.error) and np.isfinite(now.weights).all()):
                stopped = Stop.DIVERGED
            elif RULES[job.rule].retries and np.array_equal(now.weights, kept[0].weights):
                stopped = Stop.CONVERGED
            else:
                errors.append(now.error)
                kept = now, len(errors)
                stopped = Stop.TARGET if now.error <= target else None
                if progress:
                    progress(len(errors) - 1, now.error)
    except KeyboardInterrupt:
        stopped = Stop.INTERRUPTED
    last, count = kept
    network = job.network.with_flat(last.weights)
    return MachineRun(network, np.array(errors[:count]), last.seconds, stopped)


def _after_each_sweep(machine: TrainingMachine) -> Iterator[Frame]:
    """The frames at which a later sweep begins, and the last one."""
    pauses = Pauses(np.zeros(len(machine.listing.instructions), bool), level=Level.SWEEP)
    frame, sweep = machine.start(), machine.job.first_sweep
    while not frame.finished:
        frame = machine.advance(frame, _STEPS_AT_ONCE, pauses)
        if frame.fault:
            raise VizparError(f"{machine.listing.name}:{frame.fault.line}: {frame.fault.message}")
        if frame.finished or (frame.scope.sweep or 0) > sweep:
            sweep += 1
            yield frame
