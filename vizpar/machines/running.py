"""Trains to the end on any machine, through the interface that they all share."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.network import Network
from vizpar.learn.stopping import Stop, error_ceiling
from vizpar.machines.job import TrainingMachine
from vizpar.support.errors import InputError, VizparError
from vizpar.timeline.frame import Frame
from vizpar.timeline.machine import Pauses

_STEPS_AT_ONCE = 20_000  # Python gets control back after these, to see a Ctrl-C.


class MachineRun(NamedTuple):
    """As of the last whole sweep."""

    network: Network
    errors: NDArray[np.float64]  # E of the machine's weights, at first and after each sweep
    seconds: float  # modelled
    stopped: Stop | None


def run_to_end(
    machine: TrainingMachine,
    target_error: float | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> MachineRun:
    from vizpar.learn.patterns import Patterns  # The table of machines loads no kernels.
    from vizpar.learn.trainer import checked_target

    job = machine.job
    target = -1.0 if target_error is None else checked_target(target_error)
    patterns = Patterns(job.network, job.X, job.D)
    errors = [patterns.error(job.network.flat())]
    if not math.isfinite(errors[0]):
        raise InputError("The error overflows before any training. Scale X and D to about 1.")
    # One assignment moves all three, so that no interruption parts them.
    kept = job.network.copy(), 1, 0.0
    stopped = Stop.TARGET if errors[0] <= target else None
    frames = _after_each_sweep(machine)
    try:
        while not stopped and len(errors) <= job.sweeps and (frame := next(frames, None)):
            network = machine.network(frame)
            weights = network.flat()
            error = patterns.error(weights)
            if not (error <= error_ceiling(errors[0]) and np.isfinite(weights).all()):
                stopped = Stop.DIVERGED
            elif job.rule == "lm" and np.array_equal(weights, kept[0].flat()):
                stopped = Stop.CONVERGED
            else:
                errors.append(error)
                kept = network, len(errors), frame.seconds
                stopped = Stop.TARGET if error <= target else None
                if progress:
                    progress(len(errors) - 1, error)
    except KeyboardInterrupt:
        stopped = Stop.INTERRUPTED
    return MachineRun(kept[0], np.array(errors[: kept[1]]), kept[2], stopped)


def _after_each_sweep(machine: TrainingMachine) -> Iterator[Frame]:
    """The frames at which a later sweep begins, and the last one."""
    starts = [listed.starts_phase is not None for listed in machine.listing.instructions]
    pauses = Pauses(np.array(starts, bool))
    frame, sweep = machine.start(), machine.job.first_sweep
    while not frame.finished:
        frame = machine.advance(frame, _STEPS_AT_ONCE, pauses)
        if frame.fault:
            raise VizparError(f"{machine.listing.name}:{frame.fault.line}: {frame.fault.message}")
        if frame.finished or (frame.scope.sweep or 0) > sweep:
            sweep += 1
            yield frame
