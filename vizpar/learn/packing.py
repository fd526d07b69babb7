"""Weights laid out with a unit in each lane, for the rules that update inside a sweep."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.strips import Integers

# The columns of a plan, which has a row for each layer. WIDTH is its units in whole registers.
# Then come two offsets into the packed weights, and two into the scratch.
INPUTS, UNITS, WIDTH, WEIGHTS, BIASES, OUTPUTS, DELTAS = range(7)
# Minibatches keep biases with the weights, and use that column for a transposed copy of them.
TRANSPOSED = BIASES


class Packing(NamedTuple):
    plan: Integers
    blank: Floats  # The packed weights, with only their padding filled in.
    positions: NDArray[np.uint32]  # Of each weight, in flat order.
    copies: Integers  # Two rows: positions that hold a copy, and the positions that they copy.
    scratch_size: int


class Online(NamedTuple):
    """What kernels need to run such a rule."""

    plan: Integers
    packed: Floats  # Two rows: the weights, and their last changes.
    positions: NDArray[np.uint32]
    scratch: Floats
    rows: Floats
    count: int
    group: int
    rate: np.float32
    momentum: np.float32
    linear: bool
    pipelined: bool


class Packer:
    """Hands out matrices of positions, and notes what goes where."""

    def __init__(self) -> None:
        self.plan: list[tuple[int, ...]] = []
        self._size = 0
        self._positions: list[Integers] = []
        self._fixed: list[tuple[Integers, float]] = []
        self._copies = [np.empty((2, 0), np.int64)]

    def matrix(self, rows: int, width: int) -> Integers:
        self._size += rows * width
        return np.arange(self._size - rows * width, self._size).reshape(rows, width)

    def place(self, weights: Integers, biases: Integers) -> None:
        self._positions += [weights, biases]

    def fix(self, positions: Integers, value: float) -> None:
        self._fixed.append((positions, value))

    def copy(self, copies: Integers, originals: Integers) -> None:
        self._copies.append(np.stack([copies.ravel(), originals.ravel()]))

    def finish(self, scratch_size: int) -> Packing:
        blank = np.zeros(self._size, np.float32)
        for positions, value in self._fixed:
            blank[positions] = value
        flat = np.concatenate(self._positions, axis=None).astype(np.uint32)
        plan = np.array(self.plan, np.int64)
        return Packing(plan, blank, flat, np.hstack(self._copies), scratch_size)
