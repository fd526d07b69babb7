"""The minibatch rule for small groups, with a pattern in each row of the scratch."""

import numpy as np

from vizpar.learn.packing import (
    DELTAS,
    INPUTS,
    OUTPUTS,
    UNITS,
    WEIGHTS,
    WIDTH,
    Online,
    move_biases,
    pass_later_layer,
    set_output_deltas,
)
from vizpar.learn.primitives import LANES
from vizpar.learn.processor import keep_compact, variable
from vizpar.learn.products import (
    ADD,
    ADD_WITH_MOMENTUM,
    PLAIN,
    SIGMOID,
    TILE_ROWS,
    TILE_WIDTH,
    TIMES_SLOPE,
    Product,
    multiply,
)
from vizpar.learn.vectors import address
from vizpar.support.compiling import inner


@inner()
def learn_groups(online: Online, group: int, start: int, stop: int) -> None:
    keep_compact()
    plan, last = online.plan, len(online.plan) - 1
    weights, to_change = address(online.packed), online.packed.shape[1]
    scratch, momentum, step = address(online.scratch), online.momentum, online.rows.shape[1]
    finish = SIGMOID if last > 0 or not online.linear else PLAIN
    for first in range(start, stop, group):
        count = min(group, stop - first)
        rows = address(online.rows) + first * step
        out, inputs, width = scratch + plan[0, OUTPUTS], plan[0, INPUTS] + 1, plan[0, WIDTH]
        forward = Product(out, rows, step, 1, weights, inputs, width, finish, out, False, momentum)
        _multiply(forward, count)
        for layer in range(1, last + 1):
            for row in range(0, count, TILE_ROWS):
                pass_later_layer(TILE_ROWS, online, layer, scratch, row)
        rate = np.float32(online.rate / count)
        for row in range(count):
            set_output_deltas(online, scratch + row * plan[last, WIDTH], rows + row * step, rate)

        remember = momentum != 0 or first + count == stop
        add = ADD_WITH_MOMENTUM if remember else ADD
        for layer in range(last, 0, -1):
            units, pitch, span = plan[layer, UNITS], plan[layer, WIDTH], plan[layer - 1, WIDTH]
            deltas, own = scratch + plan[layer, DELTAS], weights + plan[layer, WEIGHTS]
            out, below = scratch + plan[layer - 1, DELTAS], scratch + plan[layer - 1, OUTPUTS]
            back = Product(
                out, deltas, pitch, 1, own, units, span, TIMES_SLOPE, below, False, momentum
            )
            _multiply(back, count)
            change = own + to_change
            update = Product(
                own, deltas, 1, pitch, below, count, span, add, change, False, momentum
            )
            _multiply(update, units)
            move_biases(online, layer, deltas, count, remember)
        deltas, change = scratch + plan[0, DELTAS], weights + to_change
        update = Product(weights, rows, 1, step, deltas, count, width, add, change, False, momentum)
        _multiply(update, inputs)


@inner(forceinline=True)
def _multiply(product: Product, rows: int) -> None:
    """Rows are rounded up to whole tiles. Nothing comes of what the extra ones make."""
    keep_compact()
    zero = column = variable(0)
    while column < product.width:
        left = (product.width - column) // LANES
        if TILE_WIDTH == 4 and (left == 4 or left > 6):
            column = multiply(TILE_ROWS, TILE_WIDTH, product, zero, rows, column)
        elif left >= 3:
            column = multiply(TILE_ROWS, 3, product, zero, rows, column)
        elif left == 2:
            column = multiply(TILE_ROWS, 2, product, zero, rows, column)
        else:
            column = multiply(TILE_ROWS, 1, product, zero, rows, column)
