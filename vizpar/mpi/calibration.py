"""Measures this computer's messages and kernels, and fits the cluster's model to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.network import count_connections
from vizpar.learn.rules.parallel import data_parallel_rule
from vizpar.machines.calibrated import Calibration
from vizpar.machines.workload import Workload
from vizpar.mpi.local import Timings, measure

RANKS = 2
SHORT, LONG = 1, 2**16  # values of 4 bytes
SWEEPS = (
    Workload((60, 60, 2), 4096),  # `speed` is the rate on this one.
    Workload((3, 3, 1), 64),
    Workload((4, 8, 1), 8192),
    Workload((8, 80, 8), 2048),
    Workload((80, 12, 4), 4096),
    Workload((24, 48, 48, 12), 1024),
    Workload((128, 96, 16), 64),
    Workload((128, 96, 16), 2048),
    Workload((16, 32, 2), 512),
    Workload((3, 3, 1), 64, "lm"),
    Workload((4, 8, 1), 8192, "lm"),
    Workload((6, 32, 2), 128, "lm"),
    Workload((6, 32, 2), 4096, "lm"),
    Workload((8, 16, 12), 2048, "lm"),
    Workload((48, 8, 4), 2048, "lm"),
    Workload((24, 32, 2), 64, "lm"),
    Workload((16, 16, 16, 4), 1024, "lm"),
    Workload((10, 6, 3), 1024, "lm"),
)


class Fitted(NamedTuple):
    calibration: Calibration
    worst_miss: float  # the largest relative error on the sweeps that it was fitted to


def calibrate() -> Fitted:
    """Both ranks compute at once, since a core is slower when its neighbour is busy."""
    timings = Timings(SWEEPS, messages=(SHORT, LONG), apart=True, seconds=0.03, rounds=5)
    *sweeps, short, long = measure(RANKS, timings)
    return fit(sweeps, short, long)


def fit(seconds: Sequence[float], short: float, long: float) -> Fitted:
    """From the times of `SWEEPS`, and of a short and a long message."""
    speed = 3 * count_connections(SWEEPS[0].layers) * SWEEPS[0].patterns / seconds[0]
    (batch, batch_miss), (lm, lm_miss) = (_costs(rule, seconds) for rule in ("batch", "lm"))
    # On one core, waiting for the scheduler hides the length, and the whole time is the bound.
    bandwidth = 4 * LONG / (long - short if long > 1.5 * short else long)
    costs = (tuple((each * speed).tolist()) for each in (batch, lm))
    return Fitted(Calibration(short, bandwidth, speed, *costs), max(batch_miss, lm_miss))


def _costs(rule: str, seconds: Sequence[float]) -> tuple[NDArray[np.float64], float]:
    """Seconds for each term, none negative, that minimise the squared relative error."""
    from scipy.optimize import nnls

    rows = []
    for work, took in zip(SWEEPS, seconds, strict=True):
        if work.rule == rule:
            counts = data_parallel_rule(rule).terms(work.layers)
            rows.append(np.r_[np.multiply(counts.pattern, work.patterns), counts.sweep] / took)
    scale = np.max(rows, axis=0)
    costs = nnls(rows / scale, np.ones(len(rows)))[0] / scale
    return costs, float(np.abs(rows @ costs - 1).max())
