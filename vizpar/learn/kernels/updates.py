"""One update of all the weights, from a summed gradient."""

import numpy as np

from vizpar.learn.activations import ACTIVATIONS
from vizpar.learn.checks import Floats
from vizpar.learn.kernels.formulas import Formulas, formulas_for, update_one
from vizpar.learn.kernels.processor import flush_denormals, restore_denormals
from vizpar.learn.kernels.vectors import address
from vizpar.learn.optimisers import MOMENTUM, OptimiserSettings
from vizpar.support.compiling import kernel
from vizpar.support.errors import InputError

_FORMULAS, _ = formulas_for(ACTIVATIONS["sigmoid"], ACTIVATIONS["sigmoid"], MOMENTUM)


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


def descend(
    weights: Floats, change: Floats, gradient: Floats, rate: float, momentum: float
) -> None:
    """Descent with momentum, in place."""
    update_all(_FORMULAS, OptimiserSettings(rate, momentum), weights, change, gradient, rate)


@kernel(allocates=False)
def update_all(
    formulas: Formulas,
    settings: OptimiserSettings,
    weights: Floats,
    memory: Floats,
    gradient: Floats,
    step: float,
) -> None:
    """In place. `step` is the rate over the number of patterns that `gradient` was summed over.

    `memory` holds the optimiser's memories, one after another.
    """
    mode = flush_denormals()
    factor, size = np.float32(-step), len(weights)
    for index in range(size):
        weight, remembered = address(weights) + index, address(memory) + index
        update_one(formulas, settings, factor * gradient[index], weight, remembered, size)
    restore_denormals(mode)
