"""Weights laid out with a unit in each lane, for the rules that update inside a sweep.

The first layer has a row for each input and then one of biases, so its forward pass adds up scaled
rows. A later layer has a row for each unit, so its backward pass does; its biases come after.

A layer fills whole registers. The outputs of a hidden layer's spare lanes are set to 0, so that the
weights to and from them stay 0, whatever the activation.
"""

import functools
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.kernels.formulas import (
    HIDDEN,
    Formulas,
    activate,
    loss_gradient,
    times_slope,
    update_rows,
)
from vizpar.learn.kernels.primitives import LANES, Pointer
from vizpar.learn.kernels.products import DOT_COLUMNS, TILE_ROWS
from vizpar.learn.kernels.strips import Integers
from vizpar.learn.kernels.vectors import (
    address,
    keep_first,
    keep_lanes,
    load,
    outer_add,
    round_up,
    scale,
    store,
    totals,
    zeros,
)
from vizpar.learn.optimisers import OptimiserSettings
from vizpar.support.compiling import inner

# The columns of a plan, which has a row for each layer. WIDTH is its units in whole registers.
# Then come two offsets into the packed weights, and two into the scratch.
INPUTS, UNITS, WIDTH, WEIGHTS, BIASES, OUTPUTS, DELTAS = range(7)


class Packing(NamedTuple):
    plan: Integers
    size: int  # Of the packed weights.
    positions: NDArray[np.uint32]  # Of each weight, in flat order.
    scratch_size: int


class Online(NamedTuple):
    """What kernels need to run such a rule."""

    plan: Integers
    packed: Floats  # A row of weights, and a row for each of the optimiser's memories.
    positions: NDArray[np.uint32]
    scratch: Floats
    rows: Floats
    patterns: int
    settings: OptimiserSettings  # As float32.
    needs_memory: bool
    output: int  # The place of the output layer's activation in the formulas.
    pipelined: bool


@functools.lru_cache(maxsize=16)
def packing_for(layers: tuple[int, ...], group: int) -> Packing:
    """The scratch has a row for each pattern of a group. Single patterns take turns in halves."""
    height = round_up(group, TILE_ROWS) if group > 1 else 1
    plan, positions = [], []
    weights = scratch = 0
    for index, (inputs, units) in enumerate(pairwise(layers)):
        width, unit, source = round_up(units), np.arange(units), np.arange(inputs)
        if index:
            biases = weights + round_up(units, TILE_ROWS) * round_up(inputs)
            positions += [weights + unit[:, None] * round_up(inputs) + source, biases + unit]
            end = biases + width
        else:
            biases, end = inputs * width, round_up(inputs + 1, TILE_ROWS) * width
            positions += [unit[:, None] + source * width, biases + unit]
        plan.append((inputs, units, width, weights, biases, scratch, scratch + height * width))
        weights, scratch = end, scratch + 2 * height * width
    flat = np.concatenate(positions, axis=None).astype(np.uint32)
    return Packing(np.array(plan, np.int64), weights, flat, scratch * (2 if group == 1 else 1))


@inner(forceinline=True)
def pass_later_layer(
    formulas: Formulas, rows: int, online: Online, layer: int, scratch: Pointer, row: int
) -> None:
    """The forward pass of a layer after the first, for `rows` patterns from `row` on."""
    plan, weights = online.plan, address(online.packed)
    span, units, width = plan[layer - 1, WIDTH], plan[layer, UNITS], plan[layer, WIDTH]
    below = scratch + (plan[layer - 1, OUTPUTS] + row * span)
    own = weights + plan[layer, WEIGHTS]
    is_hidden = layer < len(plan) - 1
    activation = HIDDEN if is_hidden else online.output
    for first in range(0, units, LANES):
        net = load(weights + (plan[layer, BIASES] + first), 1, rows, 0)
        for lane in range(0, min(LANES, units - first), DOT_COLUMNS):
            sums = zeros(rows, DOT_COLUMNS)
            for column in range(0, span, LANES):
                some = load(own + column, 1, DOT_COLUMNS, span)
                sums = outer_add(load(below + column, 1, rows, span), some, sums)
            net = net + keep_lanes(totals(sums, rows), lane, lane + DOT_COLUMNS, rows)
            own = own + DOT_COLUMNS * span
        output = activate(formulas, activation, net)
        if is_hidden and units - first < LANES:
            output = keep_first(output, units - first, rows)
        store(scratch + (plan[layer, OUTPUTS] + row * width + first), output, rows, width)


@inner(forceinline=True)
def set_output_deltas(
    formulas: Formulas, online: Online, scratch: Pointer, pattern: Pointer, rate: np.float32
) -> None:
    """These deltas are scaled by -rate, and so are all the others that follow from them."""
    plan, last = online.plan, len(online.plan) - 1
    targets = pattern + (plan[0, INPUTS] + 1)
    for first in range(0, plan[last, UNITS], LANES):
        output = load(scratch + (plan[last, OUTPUTS] + first), 1)
        miss = loss_gradient(formulas, output, load(targets + first, 1))
        step = keep_first(scale(miss, -rate), plan[last, UNITS] - first)
        delta = times_slope(formulas, online.output, output, step)
        store(scratch + (plan[last, DELTAS] + first), delta)


@inner(forceinline=True)
def move_biases(
    formulas: Formulas, online: Online, layer: int, deltas: Pointer, rows: int, remember: bool
) -> None:
    """Of a layer after the first. Unless told to `remember`, it just adds the step."""
    width, size = online.plan[layer, WIDTH], online.packed.shape[1]
    for first in range(0, width, LANES):
        biases = address(online.packed) + (online.plan[layer, BIASES] + first)
        step = load(deltas + first, 1)
        for row in range(1, rows):
            step = step + load(deltas + (row * width + first), 1)
        if remember:
            update_rows(formulas, online.settings, biases, biases + size, step)
        else:
            store(biases, load(biases, 1) + step)
