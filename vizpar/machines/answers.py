"""What a machine's networks answer, and whether that is right."""

from functools import lru_cache

import numpy as np

from vizpar.data.encoding import class_indices
from vizpar.learn.checks import Floats
from vizpar.machines.job import Job
from vizpar.machines.placement import Answers, Placement
from vizpar.timeline.frame import Frame, Mask

_CLOSE = 0.1  # A regression's answer counts as right within this share of the targets' range.


def are_right(job: Job, outputs: Floats, targets: Floats) -> Mask:
    with np.errstate(all="ignore"):
        if job.network.output == "linear":
            is_right = (np.abs(outputs - targets) <= _tolerance(job)).all(axis=1)
        else:
            is_right = class_indices(outputs) == class_indices(targets)
    return np.asarray(is_right & np.isfinite(outputs).all(axis=1))


@lru_cache(maxsize=1)
def _tolerance(job: Job) -> Floats:
    return np.asarray(_CLOSE * np.ptp(job.D, axis=0), np.float32)


def marked(job: Job, first: int, outputs: Floats) -> Answers:
    """`outputs` are for consecutive patterns, from number `first`."""
    targets = job.D[first : first + len(outputs)]
    return Answers(first, outputs, targets, are_right(job, outputs, targets))


def held_outputs(frame: Frame, job: Job, placement: Placement, count: int) -> Floats | None:
    """The first `count` networks' `o`, if the program keeps it as SIMD-BP does."""
    held, outputs = frame.variables.get("o"), job.network.layers[-1]
    if len(job.network.layers) < 3 or not (held and held.plural and held.shape == (outputs,)):
        return None
    planes, heads = [held.plane((k,)) for k in range(outputs)], placement.heads[:count]
    if not all(plane.known[heads].all() for plane in planes):
        return None
    return np.column_stack([plane.values[heads] for plane in planes]).astype(np.float32)
