"""The state of training between sweeps, and what a rule returns when it advances it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from vizpar.learn.checks import Floats


class TrainingState(NamedTuple):
    """Never changed: each sweep makes a new one. Vectors are in the order of `Network.flat`."""

    weights: Floats
    change: Floats  # The last update.
    gradient: Floats | None = None  # At `weights`, if the last sweep computed it anyway.
    memory: Mapping[str, Any] = {}  # Anything else that the rule keeps.


class Sample(NamedTuple):
    """The error and the weights part of the way through a sweep."""

    fraction: float
    error: float
    weights: Floats


class Advance(NamedTuple):
    """The new state, and Σ (d - o)² after each sweep. No sweeps means that the rule converged."""

    state: TrainingState
    squared_errors: list[float]
    samples: tuple[Sample, ...] = ()


class ErrorLimits(NamedTuple):
    """Sweeps go on while floor < Σ (d - o)² <= ceiling."""

    floor: float
    ceiling: float


NO_LIMITS = ErrorLimits(-1.0, math.inf)
