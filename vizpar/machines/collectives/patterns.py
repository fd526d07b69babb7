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


def _doublings(nodes: int) -> list[int]:
    return [1 << power for power in range((nodes - 1).bit_length())]


@functools.cache
def linear(nodes: int) -> Schedule:
    gather = Stage.of("gather", _others(nodes), 0, adds=True)
    return Schedule(nodes, (gather, *send_out(nodes).stages))


@functools.cache
def nonoverlapping(nodes: int) -> Schedule:
    levels = [(np.arange(gap, nodes, 2 * gap), gap) for gap in _doublings(nodes)]
    up = [Stage.of("reduce", child, child - gap, adds=True) for child, gap in levels]
    down = [Stage.of("broadcast", child - gap, child) for child, gap in reversed(levels)]
    return Schedule(nodes, (*up, *down))


@functools.cache
def recursive_doubling(nodes: int) -> Schedule:
    paired = np.arange(1 << nodes.bit_length() - 1)
    partners = paired ^ np.array(_doublings(len(paired)), int)[:, None]
    stages = [Stage.of("exchange", paired, partners, adds=True)]
    spare = np.arange(len(paired), nodes)
    if len(spare):
        stages.insert(0, Stage.of("fold in", spare, spare - len(paired), adds=True))
        stages.append(Stage.of("hand back", spare - len(paired), spare))
    return Schedule(nodes, tuple(stages))


@functools.cache
def ring(nodes: int, segments: int = 1) -> Schedule:
    ranks = np.arange(nodes)
    following, chunks, laps = (ranks + 1) % nodes, nodes * segments, segments * (nodes - 1)
    partial = _rotation(chunks, laps, segments - 1)[:, ::segments]
    complete = _rotation(chunks, laps, segments)[::segments, ::segments]
    stages = (
        Stage.of("reduce-scatter", ranks, following, partial, adds=True, overlaps=segments > 1),
        Stage.of("allgather", ranks, following, complete, width=segments),
    )
    return Schedule(nodes, stages, chunks)


def segmented_ring(nodes: int) -> Schedule:
    return ring(nodes, SEGMENTS)


@functools.cache
def send_out(nodes: int) -> Schedule:
    """Node 0 sends its vector to each of the others in turn."""
    return Schedule(nodes, (Stage.of("send out", 0, _others(nodes)),))


@functools.cache
def collect(nodes: int) -> Schedule:
    """Node 0, which has nothing of its own to add, sums the others' vectors in turn."""
    rest = Stage.of("gather", _others(nodes, 2), 0, adds=True)
    return Schedule(nodes, (Stage.of("gather", 1, 0), rest))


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
    stages = (
        Stage.of("keep", nodes, nodes, 0, 1 + along, travels=False),
        Stage.of(f"shift along {'xyz'[axis]}", nodes, neighbour, forwarded),
        Stage.of("add", nodes, nodes, 1, 0, travels=False),
        Stage.of("add", nodes, nodes, 1 + _others(size), 0, adds=True, travels=False),
    )
    return Schedule(len(nodes), stages, scratch=size)


class Allreduce(NamedTuple):
    """A way to leave the sum of all the ranks' vectors on every rank."""

    name: str
    title: str
    sentence: str
    schedule: Callable[[int], Schedule]
    # For n ranks, by the textbook: messages, vectors sent and vectors added, one after another.
    formula: Callable[[int], tuple[float, float, float]]


def _tree_depth(nodes: int) -> int:
    return (nodes - 1).bit_length()


def _doubling_formula(nodes: int) -> tuple[float, float, float]:
    """Past a power of two, the extra ranks send first and are answered last."""
    rounds = 2 * _tree_depth(nodes) - (nodes.bit_length() - 1)
    return rounds, rounds, _tree_depth(nodes)


ALLREDUCES = {
    allreduce.name: allreduce
    for allreduce in (
        Allreduce(
            "linear",
            "Linear",
            "Each rank in turn sends to rank 0, which adds them up and sends the sum to each.",
            linear,
            lambda n: (2 * (n - 1), 2 * (n - 1), n - 1),
        ),
        Allreduce(
            "nonoverlapping",
            "Non-overlapping",
            "Sums climb a binary tree to rank 0, and the total comes back down it.",
            nonoverlapping,
            lambda n: (2 * _tree_depth(n), 2 * _tree_depth(n), _tree_depth(n)),
        ),
        Allreduce(
            "recursive-doubling",
            "Recursive doubling",
            "Ranks swap and add in pairs, twice as far apart each round.",
            recursive_doubling,
            _doubling_formula,
        ),
        Allreduce(
            "ring",
            "Ring",
            "Chunks go round the ring once to be summed, and once more to be shared.",
            ring,
            lambda n: (2 * (n - 1), 2 * (n - 1) / n, (n - 1) / n),
        ),
        Allreduce(
            "segmented-ring",
            "Segmented ring",
            "A ring whose chunks are halved, so that one half is added while the other travels.",
            segmented_ring,
            lambda n: ((SEGMENTS + 1) * (n - 1), 2 * (n - 1) / n, 0),
        ),
    )
}
