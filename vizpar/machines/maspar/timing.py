"""Modelled times for a sweep, without the data."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vizpar.learn.network import Network
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job
from vizpar.machines.maspar import convention
from vizpar.machines.maspar.convention import BACKWARD, BROADCAST, FORWARD, REDUCE, UPDATE
from vizpar.machines.maspar.programs import compile_for, own_program
from vizpar.simd.costs import CLOCK_SECONDS, clock_table


class SweepCost(NamedTuple):
    computing: float
    communicating: float

    @property
    def seconds(self) -> float:
        return self.computing + self.communicating


def sweep_cost(
    layers: Sequence[int], patterns: int, choice: MachineChoice, output: str = "sigmoid"
) -> SweepCost:
    """SIMD-BP's cost does not depend on its numbers, and full slices all cost the same.

    So the real program is run on zeros, for one full slice and for the last one.
    """
    job = _blank_job(tuple(layers), patterns, output)
    layout = convention.layout_for(job, choice.grid)
    compile_for(job, layout, own_program(job), is_own=True)  # It refuses what does not fit.
    choice = MachineChoice(grid=choice.grid, clocks=choice.clocks)
    last_slice, once = _one_slice(tuple(layers), layout.last_slice_networks, output, choice)
    total = last_slice + once
    if layout.slices > 1:
        total += (layout.slices - 1) * _one_slice(tuple(layers), layout.networks, output, choice)[0]
    return SweepCost(*total.tolist())


def serial_sweep_seconds(layers: Sequence[int], patterns: int, choice: MachineChoice) -> float:
    """Per-pattern training on one processor as fast as a PE, counting its arithmetic alone."""
    clocks = clock_table(choice.clocks)
    add, multiply = clocks["float_add"], clocks["float_multiply"]
    connections = [(inputs + 1) * units for inputs, units in pairwise(layers)]
    # A multiply and an add for each weight forwards, again to update it, and again to pass
    # the error back through all layers but the first.
    weights = (2 * sum(connections) + sum(connections[1:])) * (add + multiply)
    unit = clocks["float_function"] + clocks["float_divide"] + 2 * add + 3 * multiply
    return patterns * (weights + unit * sum(layers[1:])) * CLOCK_SECONDS


def _blank_job(layers: tuple[int, ...], patterns: int, output: str) -> Job:
    X, D = (np.broadcast_to(np.float32(0), (patterns, size)) for size in (layers[0], layers[-1]))
    return Job(Network(layers, output=output), X, D, sweeps=1)


@functools.lru_cache(maxsize=1024)
def _one_slice(
    layers: tuple[int, ...], patterns: int, output: str, choice: MachineChoice
) -> tuple[np.ndarray, np.ndarray]:
    """(computing, communicating) seconds: of the slice, and of what a sweep does once."""
    from vizpar.machines.maspar.machine import MasParMachine  # numba, only when it is needed

    machine = MasParMachine(replace(_blank_job(layers, patterns, output), rate=0.0), choice)
    end = machine.advance(machine.start(), 2**62)
    spent = {row.label: np.array(row[1:3]) for row in machine.profile(end).phases}
    return spent[BROADCAST] + spent[FORWARD] + spent[BACKWARD], spent[REDUCE] + spent[UPDATE]
