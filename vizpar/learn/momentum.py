"""The update of gradient descent with momentum."""

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.processor import flush_denormals, restore_denormals
from vizpar.support.compiling import kernel
from vizpar.support.errors import InputError


def momentum_step(
    weights: Floats,
    last_change: Floats | None,
    gradient: Floats,
    patterns: int,
    rate: float,
    momentum: float,
) -> tuple[Floats, Floats]:
    """New flat (weights, change), from a gradient that was summed over `patterns` patterns."""
    moved = np.array(weights, np.float32)
    change = np.zeros_like(moved) if last_change is None else np.array(last_change, np.float32)
    summed = np.ascontiguousarray(gradient, np.float32)
    if not moved.shape == change.shape == summed.shape == (moved.size,):
        raise InputError("The weights, their last change and the gradient must be equal vectors.")
    descend(moved, change, summed, rate / patterns, float(momentum))
    return moved, change


@kernel()
def descend(
    weights: Floats, change: Floats, gradient: Floats, step: float, momentum: float
) -> None:
    mode = flush_denormals()
    for index in range(len(weights)):
        change[index] = np.float32(momentum) * change[index] - np.float32(step) * gradient[index]
        weights[index] += change[index]
    restore_denormals(mode)
