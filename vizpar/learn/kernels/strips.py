"""Backpropagation with a pattern in each lane, which wastes no lanes on narrow layers.

Patterns travel in strips. A strip is a stack of rows, each of STRIP floats: one value for every
pattern. A strip of data has the inputs, a row of ones and the targets. A strip of scratch has
each layer's outputs followed by a row of ones, and then every layer's deltas.
"""

import functools
import threading
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.kernels.formulas import HIDDEN, Formulas, add_loss, loss_gradient, times_slope
from vizpar.learn.kernels.primitives import Pointer
from vizpar.learn.kernels.processor import keep_compact, variable
from vizpar.learn.kernels.products import (
    DOT_COLUMNS,
    NO_SETTINGS,
    STRIP,
    TILE_ROWS,
    TILE_WIDTH,
    TIMES_SLOPE,
    Dots,
    Product,
    add_dots,
    dot_position,
    multiply,
)
from vizpar.learn.kernels.vectors import (
    address,
    aligned_zeros,
    keep_lanes,
    load,
    round_up,
    store,
    total,
    zeros,
)
from vizpar.learn.network import count_connections
from vizpar.support.compiling import inner

Integers = NDArray[np.int64]

# The columns of a plan, which has a row for each layer. All but the first three are offsets: into
# the flat weights, a strip of scratch (twice), and the tiled gradient.
INPUTS, UNITS, COLUMNS, WEIGHTS, OUTPUTS, DELTAS, GRADIENT = range(7)

# The gradient's sums across lanes are shared by a chunk of strips, which should stay in cache.
_MAX_STRIPS = 384 // STRIP
_CACHED_FLOATS = 80_000


class Strips(NamedTuple):
    """What kernels need to know of a network's shape and its patterns."""

    plan: Integers
    data: Floats
    data_step: int
    scratch_step: int
    chunk: int
    output: int  # The place of the output layer's activation in the formulas.


class StripLayout:
    """Where everything lies, for one shape of network. Get one from `layout_for`."""

    def __init__(self, layers: tuple[int, ...]) -> None:
        self.layers = layers
        self.connections = count_connections(layers)
        plan, positions = [], []
        weights = outputs = gradient = 0
        deltas = sum(units + 1 for units in layers[1:])
        for inputs, units in pairwise(layers):
            columns = round_up(inputs + 1, DOT_COLUMNS)
            plan.append(
                (inputs, units, columns, weights, outputs * STRIP, deltas * STRIP, gradient)
            )
            tiled = dot_position(np.arange(units)[:, None], np.arange(inputs + 1), units, columns)
            positions += [gradient + tiled[:, :-1], gradient + tiled[:, -1]]
            weights += (inputs + 1) * units
            outputs += units + 1
            deltas += units
            gradient += units * columns
        self.plan = np.array(plan, np.int64)
        # For each weight in flat order, its place in the tiled gradient.
        self.positions = np.concatenate(positions, axis=None).astype(np.uint32)
        self.tiled_size = round_up(gradient)
        # An odd number of rows, so that strips fall in different cache sets.
        self.scratch_step = (deltas | 1) * STRIP
        self.chunk = int(np.clip(_CACHED_FLOATS // self.scratch_step, 256 // STRIP, _MAX_STRIPS))
        self._local = threading.local()

    def scratch(self) -> Floats:
        """This thread's own working space."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = self.new_scratch(self.chunk)
        scratch: Floats = self._local.scratch
        return scratch

    def new_scratch(self, strips: int) -> Floats:
        scratch = aligned_zeros(strips * self.scratch_step + DOT_COLUMNS * STRIP)
        rows = scratch[: strips * self.scratch_step].reshape(strips, -1, STRIP)
        rows[:, self.plan[:, OUTPUTS] // STRIP + self.plan[:, UNITS]] = 1
        return scratch

    def pack(self, X: Floats, D: Floats, output: int) -> Strips:
        inputs, height = X.shape[1], X.shape[1] + 1 + D.shape[1]
        count, (whole, rest) = -(-len(X) // STRIP), divmod(len(X), STRIP)
        data = aligned_zeros((count * height + DOT_COLUMNS) * STRIP)
        strips = data[: count * height * STRIP].reshape(count, height, STRIP).transpose(0, 2, 1)
        strips[..., inputs] = 1
        for columns, values in ((strips[..., :inputs], X), (strips[..., inputs + 1 :], D)):
            columns[:whole] = values[: whole * STRIP].reshape(columns[:whole].shape)
            columns[whole:, :rest] = values[whole * STRIP :]
        return Strips(self.plan, data, height * STRIP, self.scratch_step, self.chunk, output)


layout_for = functools.lru_cache(maxsize=16)(StripLayout)


@inner()
def sum_patterns(
    formulas: Formulas,
    strips: Strips,
    weights: Pointer,
    scratch: Pointer,
    start: int,
    stop: int,
    gradient: Floats,
    outputs: Floats,
) -> float:
    """The loss, such as Σ (d - o)², over a range of patterns.

    Their gradient is added to the tiled `gradient`, and their outputs go to `outputs`, strip by
    strip. Either may be empty, to save that work.
    """
    keep_compact()
    plan, last = strips.plan, len(strips.plan) - 1
    squared_error, backward = 0.0, len(gradient) > 0
    first, end = start // STRIP, (stop + STRIP - 1) // STRIP
    while first < end:
        chunks_left = (end - first + strips.chunk - 1) // strips.chunk
        count = (end - first) // chunks_left
        data = address(strips.data) + first * strips.data_step
        for strip in range(count):
            inputs = data + strip * strips.data_step
            work = scratch + (strip * strips.scratch_step if backward else 0)
            pass_forward(formulas, plan, strips.output, weights, inputs, work)
            pattern = (first + strip) * STRIP
            partial = pattern < start or pattern + STRIP > stop
            squares = zeros(TILE_WIDTH)
            for unit in range(plan[last, UNITS]):
                output = load(work + (plan[last, OUTPUTS] + unit * STRIP), TILE_WIDTH)
                target = load(inputs + (plan[0, INPUTS] + 1 + unit) * STRIP, TILE_WIDTH)
                squares = add_loss(formulas, squares, output, target)
                if backward:
                    miss = loss_gradient(formulas, output, target)
                    if partial:
                        miss = keep_lanes(miss, start - pattern, stop - pattern)
                    delta = times_slope(formulas, strips.output, output, miss)
                    store(work + (plan[last, DELTAS] + unit * STRIP), delta)
                if len(outputs):
                    store(address(outputs) + (pattern * plan[last, UNITS] + unit * STRIP), output)
            if partial:
                squares = keep_lanes(squares, start - pattern, stop - pattern)
            squared_error += total(squares)
            if backward:
                pass_backward(formulas, plan, weights, work)
        if backward:
            below, step = data, strips.data_step
            for layer in range(last + 1):
                deltas, units = scratch + plan[layer, DELTAS], plan[layer, UNITS]
                out, columns = address(gradient) + plan[layer, GRADIENT], plan[layer, COLUMNS]
                gap = strips.scratch_step
                add_dots(Dots(deltas, units, gap, below, columns, step, count, out, columns, 0))
                below, step = scratch + plan[layer, OUTPUTS], strips.scratch_step
        first += count
    return squared_error


@inner(inline="always")
def pass_forward(
    formulas: Formulas, plan: Integers, output: int, weights: Pointer, below: Pointer, work: Pointer
) -> None:
    for layer in range(len(plan)):
        inputs, units = plan[layer, INPUTS], plan[layer, UNITS]
        out, own = work + plan[layer, OUTPUTS], weights + plan[layer, WEIGHTS]
        finish, biases = output if layer == len(plan) - 1 else HIDDEN, own + units * inputs
        product = Product(
            out, own, inputs, 1, below, inputs, STRIP, finish, biases, True, NO_SETTINGS
        )
        _multiply_strip(formulas, product, units)
        below = out


@inner(inline="always")
def pass_backward(formulas: Formulas, plan: Integers, weights: Pointer, work: Pointer) -> None:
    """From the output layer's deltas to all the others."""
    for layer in range(len(plan) - 1, 0, -1):
        inputs, units = plan[layer, INPUTS], plan[layer, UNITS]
        out, above = work + plan[layer - 1, DELTAS], work + plan[layer, DELTAS]
        own, outputs = weights + plan[layer, WEIGHTS], work + plan[layer - 1, OUTPUTS]
        product = Product(
            out, own, 1, inputs, above, units, STRIP, TIMES_SLOPE, outputs, False, NO_SETTINGS
        )
        _multiply_strip(formulas, product, inputs)


@inner(inline="always")
def _multiply_strip(formulas: Formulas, product: Product, rows: int) -> None:
    whole, zero = rows - rows % TILE_ROWS, variable(0)
    if whole:
        multiply(formulas, TILE_ROWS, TILE_WIDTH, product, zero, whole, zero)
    if whole < rows:
        multiply(formulas, 1, TILE_WIDTH, product, whole, rows, zero)
