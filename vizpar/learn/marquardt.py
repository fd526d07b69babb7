"""The Levenberg-Marquardt step, from sums that one machine or many have made."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.cholesky import solve_in_place
from vizpar.support.errors import InputError

FIRST_DAMPING = 1e-3
MAX_DAMPING = 1e10
MAX_WEIGHTS = 8_000

# Keeps a long run of good steps from taking μ to zero, from where no factor could bring it back.
_MIN_DAMPING = 1e-20
# For each pair of weights: JᵀJ with its sums and index, and its damped copy, with room to spare.
_BYTES_PER_PAIR = 40


class Trial(NamedTuple):
    """Weights to try, found with μ = `damping`."""

    weights: Floats
    damping: float

    @property
    def next_damping(self) -> float:
        """The μ that the next sweep starts with, if this trial is accepted."""
        return max(self.damping / 10, _MIN_DAMPING)


class Step(NamedTuple):
    """If `converged`, no trial lowered the error and the weights are the old ones."""

    weights: Floats
    squared_error: float
    damping: float  # For the next sweep.
    trials: int
    converged: bool


def check_marquardt_fits(connections: int) -> None:
    """Refuse a network whose matrices would be too large, before any is allocated."""
    if connections > MAX_WEIGHTS:
        raise InputError(
            f"Levenberg-Marquardt on {connections:,} weights would need "
            f"{connections**2 * _BYTES_PER_PAIR / 1e9:,.1f} GB for its matrices. It takes up to "
            f"{MAX_WEIGHTS:,} weights: use fewer units or inputs, or another rule."
        )


def marquardt_trials(
    weights: Floats, curvature: NDArray[np.floating], gradient: NDArray[np.floating], damping: float
) -> Iterator[Trial]:
    """w - (JᵀJ + μI)⁻¹ Jᵀε for μ = `damping`, ten times that, and so on up to the limit."""
    damped = np.empty(curvature.shape)
    while damping < MAX_DAMPING * 2:  # Repeated products of ten are not exact.
        damped[:], step = curvature, np.array(gradient, np.float64)
        damped.flat[:: len(damped) + 1] += damping
        # If μ is lost in the rounding of JᵀJ there is no solution, which counts as a failed trial.
        if solve_in_place(damped, step):
            with np.errstate(all="ignore"):
                moved = (weights - step).astype(np.float32)
            if np.isfinite(moved).all():
                yield Trial(moved, damping)
        damping *= 10


def marquardt_step(
    weights: Floats,
    curvature: NDArray[np.floating],
    gradient: NDArray[np.floating],
    squared_error: float,
    damping: float,
    measure: Callable[[Floats], float],
) -> Step:
    """The first trial that lowers `squared_error`. `measure` sums it for other weights."""
    trials = 0
    for trials, trial in enumerate(marquardt_trials(weights, curvature, gradient, damping), 1):
        if (lowered := measure(trial.weights)) < squared_error:
            return Step(trial.weights, lowered, trial.next_damping, trials, converged=False)
    return Step(weights, squared_error, MAX_DAMPING * 10, trials, converged=True)
