"""The papers' collectives, each a pure function from a node count to a schedule."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vizpar.machines.collectives.schedule import Schedule, Stage, Table

SEGMENTS = 2


def _rotation(size: int, rounds: int, first: int = 0) -> Table:
    """(rounds, size): `(i + first - round) % size`, as a view that costs only one row."""
    line = np.arange(first - rounds, first + size, dtype=np.int32) % size
    return sliding_window_view(line, size)[:0:-1]


def _others(nodes: int, first: int = 1) -> Table:
    """One round for each node from `first` on."""
    return np.arange(first, nodes, dtype=np.int32)[:, None]


def _tree_depth(nodes: int) -> int:
    return (nodes - 1).bit_length()


def _doublings(nodes: int) -> list[int]:
    return [1 << power for power in range(_tree_depth(nodes))]


@functools.cache
def linear(nodes: int) -> Schedule:
    gather = Stage(_others(nodes), 0, adds=True)
    return Schedule(nodes, (gather, *send_out(nodes).stages))


@functools.cache
def nonoverlapping(nodes: int) -> Schedule:
    levels = [(np.arange(gap, nodes, 2 * gap), gap) for gap in _doublings(nodes)]
    up = [Stage(child, child - gap, adds=True) for child, gap in levels]
    down = [Stage(child - gap, child) for child, gap in reversed(levels)]
    return Schedule(nodes, (*up, *down))


@functools.cache
def recursive_doubling(nodes: int) -> Schedule:
    paired = np.arange(1 << nodes.bit_length() - 1)
    partners = paired ^ np.array(_doublings(len(paired)), int)[:, None]
    stages = [Stage(paired, partners, adds=True)]
    spare = np.arange(len(paired), nodes)
    if len(spare):  # Past a power of two, the extra ranks send first and are answered last.
        stages.insert(0, Stage(spare, spare - len(paired), adds=True))
        stages.append(Stage(spare - len(paired), spare))
    return Schedule(nodes, tuple(stages))


@functools.cache
def ring(nodes: int, segments: int = 1) -> Schedule:
    ranks = np.arange(nodes)
    following, chunks, laps = (ranks + 1) % nodes, nodes * segments, segments * (nodes - 1)
    partial = _rotation(chunks, laps, segments - 1)[:, ::segments]
    complete = _rotation(chunks, laps, segments)[::segments, ::segments]
    reduce_scatter = Stage(ranks, following, partial, adds=True, overlaps=segments > 1)
    allgather = Stage(ranks, following, complete, width=segments)
    return Schedule(nodes, (reduce_scatter, allgather), chunks)


@functools.cache
def send_out(nodes: int) -> Schedule:
    """Node 0 sends its vector to each of the others in turn."""
    return Schedule(nodes, (Stage(0, _others(nodes)),))


@functools.cache
def collect(nodes: int) -> Schedule:
    """Node 0, which has nothing of its own to add, sums the others' vectors in turn."""
    rest = Stage(_others(nodes, 2), 0, adds=True)
    return Schedule(nodes, (Stage(1, 0), rest))


@functools.lru_cache(maxsize=256)
def axis_sum(mesh: tuple[int, int, int], axis: int) -> Schedule:
    """Sums along one axis of a mesh that wraps round, numbered with x fastest.

    Each node forwards what it last received, keeps one copy for each coordinate, and only then
    adds them from coordinate 0 up. Adding on arrival would round differently on every node.
    """
    size, stride = mesh[axis], int(np.prod(mesh[:axis]))
    nodes = np.arange(int(np.prod(mesh)))
    if size == 1:
        return Schedule(len(nodes), ())
    along = nodes // stride % size
    neighbour = nodes + ((along + 1) % size - along) * stride
    forwarded = 1 + _rotation(size, size - 1)[:, along]
    keep_own = Stage(nodes, nodes, 0, 1 + along, travels=False)
    shift = Stage(nodes, neighbour, forwarded)
    take_first = Stage(nodes, nodes, 1, 0, travels=False)
    add_rest = Stage(nodes, nodes, 1 + _others(size), 0, adds=True, travels=False)
    return Schedule(len(nodes), (keep_own, shift, take_first, add_rest), scratch=size)


class Allreduce(NamedTuple):
    """A way to leave the sum of all the ranks' vectors on every rank."""

    title: str
    sentence: str
    schedule: Callable[[int], Schedule]
    # For n ranks, by the textbook: messages, vectors sent and vectors added, one after another.
    formula: Callable[[int], tuple[float, float, float]]


def _doubling_formula(nodes: int) -> tuple[float, float, float]:
    rounds = 2 * _tree_depth(nodes) - (nodes.bit_length() - 1)
    return rounds, rounds, _tree_depth(nodes)


ALLREDUCES = {
    "linear": Allreduce(
        "Linear",
        "Each rank in turn sends to rank 0, which adds them up and sends the sum to each.",
        linear,
        lambda n: (2 * (n - 1), 2 * (n - 1), n - 1),
    ),
    "nonoverlapping": Allreduce(
        "Non-overlapping",
        "Sums climb a binary tree to rank 0, and the total comes back down it.",
        nonoverlapping,
        lambda n: (2 * _tree_depth(n), 2 * _tree_depth(n), _tree_depth(n)),
    ),
    "recursive-doubling": Allreduce(
        "Recursive doubling",
        "Ranks swap and add in pairs, twice as far apart each round.",
        recursive_doubling,
        _doubling_formula,
    ),
    "ring": Allreduce(
        "Ring",
        "Chunks go round the ring once to be summed, and once more to be shared.",
        ring,
        lambda n: (2 * (n - 1), 2 * (n - 1) / n, (n - 1) / n),
    ),
    "segmented-ring": Allreduce(
        "Segmented ring",
        "A ring whose chunks are halved, so that one half is added while the other travels.",
        lambda n: ring(n, SEGMENTS),
        lambda n: ((SEGMENTS + 1) * (n - 1), 2 * (n - 1) / n, 0),
    ),
}
