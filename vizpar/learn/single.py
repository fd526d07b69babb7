"""The per-pattern and pipelined rules, with a unit in each lane.

The first layer's weights have a row for each input and then one of biases, so its forward pass
adds up scaled rows. A later layer has a row for each unit, so its backward pass does, and its
biases come after. Either pass also updates each row as it goes by. For the first layer that is the
previous pattern's update: `pattern` sums the new rows, and `pipelined` the old ones.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.packing import (
    BIASES,
    DELTAS,
    INPUTS,
    OUTPUTS,
    UNITS,
    WEIGHTS,
    WIDTH,
    Online,
    Packer,
    Packing,
)
from vizpar.learn.primitives import LANES, Pointer, Registers
from vizpar.learn.vectors import (
    SATURATING,
    address,
    keep_lanes,
    load,
    multiply_add,
    outer_add,
    round_up,
    scale,
    sigmoid,
    slope,
    spread,
    store,
    totals,
    zeros,
)
from vizpar.support.compiling import inner

_ROWS_AT_ONCE = 4


def pack_for_single(layers: tuple[int, ...]) -> Packing:
    packer = Packer()
    scratch = 0
    for index, (inputs, units) in enumerate(pairwise(layers)):
        width = round_up(units)
        if index:
            weights = packer.matrix(round_up(units, _ROWS_AT_ONCE), round_up(inputs))
            biases = packer.matrix(1, width)[0]
            packer.place(weights[:units, :inputs], biases[:units])
        else:
            weights = packer.matrix(inputs + 1, width)
            biases = weights[inputs]
            packer.place(weights[:inputs, :units].T, biases[:units])
        if index < len(layers) - 2:  # Lanes with no unit put out 0, and so never learn.
            packer.fix(biases[units:], -SATURATING)
        packer.plan.append(
            (inputs, units, width, weights[0, 0], biases[0], scratch, scratch + width)
        )
        scratch += 2 * width
    return packer.finish(2 * scratch)  # This pattern's half, and the previous one's.


class _Update(NamedTuple):
    """Each row of `weights` gains factors[row] * vector, and momentum if `remember`."""

    weights: Pointer
    rows: int
    width: int
    factors: Pointer
    vector: Pointer
    to_change: int
    momentum: np.float32
    remember: bool


@inner()
def learn_singly(online: Online, start: int, stop: int) -> None:
    plan, last = online.plan, len(online.plan) - 1
    weights, to_change = address(online.packed), online.packed.shape[1]
    rows, step = address(online.rows), online.rows.shape[1]
    half = len(online.scratch) // 2
    before = address(online.scratch)
    now = before + half
    late = online.pipelined and last > 0
    earlier = rows + (start - 1 if start else online.count - 1) * step
    if not late:
        for index in range(half):
            before[index] = 0

    # Unless it is meant to be late, the first layer needs one more turn to catch up.
    for pattern in range(start, stop if late else stop + 1):
        inputs = rows + pattern * step
        remember = online.momentum != 0 or pattern >= stop - 1
        update = _Update(
            weights,
            plan[0, INPUTS] + 1,
            plan[0, WIDTH],
            earlier,
            before + plan[0, DELTAS],
            to_change,
            online.momentum,
            remember and (late or pattern > start),
        )
        squash = last > 0 or not online.linear
        _sum_rows(update, inputs, not late, now + plan[0, OUTPUTS], squash, False, now)
        if pattern == stop:
            break
        for layer in range(1, last + 1):
            below, width = now + plan[layer - 1, OUTPUTS], plan[layer - 1, WIDTH]
            for first in range(0, plan[layer, UNITS], LANES):
                net = load(weights + (plan[layer, BIASES] + first), 1)
                for lane in range(0, min(LANES, plan[layer, UNITS] - first), _ROWS_AT_ONCE):
                    own = weights + (plan[layer, WEIGHTS] + (first + lane) * width)
                    sums = zeros(_ROWS_AT_ONCE)
                    for column in range(0, width, LANES):
                        some = load(own + column, 1, _ROWS_AT_ONCE, width)
                        sums = outer_add(load(below + column, 1), some, sums)
                    net = net + keep_lanes(totals(sums), lane, lane + _ROWS_AT_ONCE)
                output = net if online.linear and layer == last else sigmoid(net)
                store(now + (plan[layer, OUTPUTS] + first), output)

        # The rate goes into the output deltas, and from there into all the others.
        for first in range(0, plan[last, UNITS], LANES):
            output = load(now + (plan[last, OUTPUTS] + first), 1)
            miss = load(inputs + (plan[0, INPUTS] + 1 + first), 1) - output
            miss = scale(keep_lanes(miss, 0, plan[last, UNITS] - first), online.rate)
            store(
                now + (plan[last, DELTAS] + first), miss if online.linear else miss * slope(output)
            )
        for layer in range(last, 0, -1):
            source = before if late and layer < last else now
            deltas = source + plan[layer, DELTAS]
            update = _Update(
                weights + plan[layer, WEIGHTS],
                plan[layer, UNITS],
                plan[layer - 1, WIDTH],
                deltas,
                source + plan[layer - 1, OUTPUTS],
                to_change,
                online.momentum,
                remember,
            )
            out, outputs = now + plan[layer - 1, DELTAS], now + plan[layer - 1, OUTPUTS]
            _sum_rows(update, now + plan[layer, DELTAS], False, out, False, True, outputs)
            for first in range(0, plan[layer, UNITS], LANES):
                biases, change = weights + (plan[layer, BIASES] + first), load(deltas + first, 1)
                if remember:
                    change = change + scale(load(biases + to_change, 1), online.momentum)
                    store(biases + to_change, change)
                store(biases, load(biases, 1) + change)
        before, now, earlier = now, before, inputs

    for index in range(half):  # The next call looks for the pending change in the first half.
        online.scratch[index] = before[index]


@inner(inline="always")
def _sum_rows(
    update: _Update,
    scalars: Pointer,
    updated: bool,
    out: Pointer,
    squash: bool,
    back: bool,
    outputs: Pointer,
) -> None:
    """out = Σ scalars[row] * the old or `updated` row; then its sigmoid, or times a slope."""
    rows = _Sum(scalars, updated, out, squash, back, outputs)
    column = np.int64(0)
    while column + 4 * LANES <= update.width:
        _sum_columns(4, update, rows, column)
        column += 4 * LANES
    left = update.width - column
    if left == 3 * LANES:
        _sum_columns(3, update, rows, column)
    elif left == 2 * LANES:
        _sum_columns(2, update, rows, column)
    elif left:
        _sum_columns(1, update, rows, column)


class _Sum(NamedTuple):
    scalars: Pointer
    updated: bool
    out: Pointer
    squash: bool
    back: bool
    outputs: Pointer


@inner(forceinline=True)
def _sum_columns(count: int, update: _Update, wanted: _Sum, column: int) -> None:
    vector = load(update.vector + column, count)
    place = update.weights + column
    sums, other_sums = zeros(count), zeros(count)  # Taking turns halves the chain of additions.
    for row in range(update.rows):
        factor, old = spread(update.factors + row, count), load(place, count)
        new = old
        if update.remember:
            carried = scale(load(place + update.to_change, count), update.momentum)
            store(place + update.to_change, multiply_add(factor, vector, carried))
            new = old + carried
        new = multiply_add(factor, vector, new)
        store(place, new)
        scalar = spread(wanted.scalars + row, count)
        sums, other_sums = other_sums, multiply_add(scalar, new if wanted.updated else old, sums)
        place = place + update.width
    sums = sums + other_sums
    if wanted.squash:
        sums = sigmoid(sums)
    if wanted.back:
        sums = sums * slope(load(wanted.outputs + column, count))
    store(wanted.out + column, sums)
