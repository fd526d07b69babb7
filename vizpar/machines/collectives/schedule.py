"""A collective as data: rounds in which nodes copy or add chunks of a vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vizpar.support.caching import cached_property

Table = NDArray[np.int32]


class Round(NamedTuple):
    """Messages that travel at the same time. A node sends at most one, and gets at most one.

    Each carries `width` chunks from chunk `taken` of its source to chunk `put` of its destination.
    All are read before any is written.
    """

    source: Table
    destination: Table
    taken: Table
    put: Table
    adds: bool  # False to overwrite
    width: int
    travels: bool  # False where each node only works on its own chunks


class Stage:
    """Rounds of one kind, from anything that broadcasts to (rounds, messages). See `Round`.

    `source` and `destination` keep a single row if every round uses the same one.
    """

    def __init__(
        self,
        source: ArrayLike,
        destination: ArrayLike,
        taken: ArrayLike = 0,
        put: ArrayLike | None = None,  # the same as `taken` by default
        *,
        adds: bool = False,
        width: int = 1,
        travels: bool = True,
        overlaps: bool = False,  # whether one message is added while the next travels
    ) -> None:
        ends = [np.atleast_2d(np.asarray(end, np.int32)) for end in (source, destination)]
        self.source, self.destination = (np.array(e, order="C") for e in np.broadcast_arrays(*ends))
        chunks = [np.asarray(c, np.int32) for c in (taken, taken if put is None else put)]
        shape = np.broadcast(self.source, *chunks).shape
        self.taken, self.put = (np.broadcast_to(chunk, shape) for chunk in chunks)
        self.rounds: int = shape[0]
        self.adds, self.width, self.travels, self.overlaps = adds, width, travels, overlaps

    def round(self, number: int) -> Round:
        row = number % len(self.source)
        ends = self.source[row], self.destination[row]
        chunks = self.taken[number], self.put[number]
        return Round(*ends, *chunks, self.adds, self.width, self.travels)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Every node's vector is cut into `chunks`; `scratch` more follow them, for forwarding."""

    nodes: int
    stages: tuple[Stage, ...]
    chunks: int = 1
    scratch: int = 0

    @cached_property
    def rounds(self) -> int:
        """Only those in which something travels."""
        return sum(stage.rounds for stage in self.stages if stage.travels)

    @cached_property
    def messages(self) -> int:
        return sum(stage.taken.size for stage in self.stages if stage.travels)

    @cached_property
    def active_share(self) -> float:
        """The share of the nodes that send or receive, in an average round."""
        active = 0.0
        for stage in (stage for stage in self.stages if stage.travels and stage.taken.size):
            ends = np.sort(np.hstack([stage.source, stage.destination]))
            active += stage.rounds * (1 + np.count_nonzero(np.diff(ends)) / len(ends))
        return float(active) / max(self.rounds * self.nodes, 1)

    def chunk_length(self, length: int) -> int:
        """Chunk c is `vector[c * chunk_length:][:chunk_length]`; the last may be short or empty."""
        return -(-length // self.chunks)

    def __iter__(self) -> Iterator[Round]:
        for stage in self.stages:
            yield from map(stage.round, range(stage.rounds))

    def hop(self, hop: int) -> Round:
        """The travelling round of this number, counted from 1."""
        for stage in (stage for stage in self.stages if stage.travels):
            if hop <= stage.rounds:
                return stage.round(hop - 1)
            hop -= stage.rounds
        raise IndexError(hop)
