"""The minibatch rule for small groups, with a unit in each lane and a pattern in each row.

Weights have a row for each input and then one of biases. Layers after the first also keep their
transpose, and update both, so that every step is the same product and none sums across lanes.
"""

from itertools import pairwise

import numpy as np

from vizpar.learn.packing import (
    DELTAS,
    INPUTS,
    OUTPUTS,
    TRANSPOSED,
    UNITS,
    WEIGHTS,
    WIDTH,
    Online,
    Packer,
    Packing,
)
from vizpar.learn.primitives import LANES
from vizpar.learn.products import (
    ADD,
    ADD_WITH_MOMENTUM,
    PLAIN,
    SIGMOID,
    STRIP,
    TILE_ROWS,
    TILE_WIDTH,
    TIMES_SLOPE,
    Product,
    multiply,
)
from vizpar.learn.vectors import (
    SATURATING,
    address,
    keep_lanes,
    load,
    round_up,
    scale,
    slope,
    store,
)
from vizpar.support.compiling import inner


def pack_for_groups(layers: tuple[int, ...], group: int) -> Packing:
    packer = Packer()
    scratch, height, below = 0, round_up(group, TILE_ROWS), 0
    for index, (inputs, units) in enumerate(pairwise(layers)):
        hidden = index < len(layers) - 2
        width = round_up(units + hidden)
        weights = transposed = packer.matrix(round_up(inputs + 1, TILE_ROWS), width)
        packer.place(weights[:inputs, :units].T, weights[inputs, :units])
        if hidden:  # Lanes with no unit put out 1, for the next layer's biases, and never learn.
            packer.fix(weights[inputs, units:], SATURATING)
        if index:
            transposed = packer.matrix(round_up(units, TILE_ROWS), below)
            packer.copy(transposed[:units, :inputs], weights[:inputs, :units].T)
        offsets = (weights[0, 0], transposed[0, 0], scratch, scratch + height * width)
        packer.plan.append((inputs, units, width, *offsets))
        scratch, below = scratch + 2 * height * width, width
    return packer.finish(scratch)


@inner()
def learn_groups(online: Online, start: int, stop: int) -> None:
    plan, last = online.plan, len(online.plan) - 1
    weights, to_change = address(online.packed), online.packed.shape[1]
    scratch, momentum, step = address(online.scratch), online.momentum, online.rows.shape[1]
    for first in range(start, stop, online.group):
        count = min(online.group, stop - first)
        rows = address(online.rows) + first * step
        below, below_step = rows, step
        for layer in range(last + 1):
            out, own = scratch + plan[layer, OUTPUTS], weights + plan[layer, WEIGHTS]
            depth, width = plan[layer, INPUTS] + 1, plan[layer, WIDTH]
            finish = PLAIN if online.linear and layer == last else SIGMOID
            _multiply(
                Product(out, below, below_step, 1, own, depth, width, finish, out, False, momentum),
                count,
            )
            below, below_step = out, width

        # The rate goes into the output deltas, and from there into all the others.
        rate = np.float32(online.rate / count)
        for row in range(count):
            targets = rows + (row * step + plan[0, INPUTS] + 1)
            for unit in range(0, below_step, LANES):
                output = load(below + (row * below_step + unit), 1)
                miss = keep_lanes(load(targets + unit, 1) - output, 0, plan[last, UNITS] - unit)
                delta = scale(miss if online.linear else miss * slope(output), rate)
                store(scratch + (plan[last, DELTAS] + row * below_step + unit), delta)

        add = ADD_WITH_MOMENTUM if momentum != 0 or first + count == stop else ADD
        for layer in range(last, -1, -1):
            deltas, units, width = (
                scratch + plan[layer, DELTAS],
                plan[layer, UNITS],
                plan[layer, WIDTH],
            )
            below, span = rows, step
            if layer:
                below, span = scratch + plan[layer - 1, OUTPUTS], plan[layer - 1, WIDTH]
                out, own = scratch + plan[layer - 1, DELTAS], weights + plan[layer, TRANSPOSED]
                _multiply(
                    Product(
                        out, deltas, width, 1, own, units, span, TIMES_SLOPE, below, False, momentum
                    ),
                    count,
                )
                change = own + to_change
                _multiply(
                    Product(
                        own, deltas, 1, width, below, count, span, add, change, False, momentum
                    ),
                    units,
                )
            own = weights + plan[layer, WEIGHTS]
            change = own + to_change
            _multiply(
                Product(own, below, 1, span, deltas, count, width, add, change, False, momentum),
                plan[layer, INPUTS] + 1,
            )


@inner()
def _multiply(product: Product, rows: int) -> None:
    """Rows are rounded up to whole tiles. Nothing reads what the extra ones make."""
    zero = column = np.int64(0)
    while column + STRIP <= product.width:
        multiply(TILE_ROWS, TILE_WIDTH, product, zero, rows, column)
        column += STRIP
    if column + 2 * LANES <= product.width:
        multiply(TILE_ROWS, 2, product, zero, rows, column)
        column += 2 * LANES
    if column < product.width:
        multiply(TILE_ROWS, 1, product, zero, rows, column)
