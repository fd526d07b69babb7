"""The update that every replica makes."""

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.kernels.updates import descend
from vizpar.machines.job import Job


def descended(
    weights: Floats,
    change: Floats,
    gradient: Floats,
    step: float,
    momentum: float,
    nodes: slice = slice(None),
) -> tuple[Floats, Floats]:
    """New (weights, change) for all the nodes. `gradient` has a row for each of those chosen."""
    weights, change = np.array(weights, order="C"), np.array(change, order="C")
    summed = np.ascontiguousarray(gradient, np.float32).ravel()
    descend(weights[nodes].ravel(), change[nodes].ravel(), summed, float(step), float(momentum))
    return weights, change


def last_change(job: Job) -> Floats:
    if job.last_change is None:
        return np.zeros(job.network.connections, np.float32)
    return np.asarray(job.last_change, np.float32)


def momentum_words(momentum: float) -> str:
    return f", plus {momentum:g} of the last change" if momentum else ""
