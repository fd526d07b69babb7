"""Applies a schedule to real arrays.

Chunks are never changed in place, so a copy only hands on a reference, and nodes that add the
same two chunks share the result. A sum over n nodes then needs memory for 2n vectors, however
much is forwarded.
"""

import functools
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vizpar.machines.collectives.schedule import Schedule
from vizpar.support.compiling import kernel
from vizpar.timeline.frame import Nodes

Number = TypeVar("Number", bound=np.floating)


class _Trace(NamedTuple):
    """Chunks are numbered: first the nodes' own, then the result of each addition."""

    additions: NDArray[np.int64]  # (additions, 2)
    held: NDArray[np.int32]  # (nodes, chunks + scratch); -1 where empty


def apply(schedule: Schedule, vectors: NDArray[Number], hops: int | None = None) -> NDArray[Number]:
    """Every node's vector, (nodes, length), after the first `hops` rounds, or after all."""
    trace = _whole_trace(schedule) if hops is None else _trace(schedule, hops)
    chunks = _all_chunks(schedule, vectors, trace)[trace.held[:, : schedule.chunks]]
    return np.ascontiguousarray(chunks.reshape(schedule.nodes, -1)[:, : vectors.shape[1]])


def forwarded(schedule: Schedule, vectors: NDArray[Number], hop: int) -> NDArray[Number]:
    """(nodes, chunk length): the chunk that round `hop` put on each node."""
    trace, (_, sent) = _trace(schedule, hop), schedule.hop(hop)
    chunks = _all_chunks(schedule, vectors, trace)
    arrived = np.zeros((schedule.nodes, chunks.shape[1]), vectors.dtype)
    arrived[sent.destination] = chunks[trace.held[sent.destination, sent.put]]
    return arrived


@functools.lru_cache(maxsize=8)
def route(schedule: Schedule) -> tuple[Nodes, Nodes]:
    """Pairs of (a node whose vector goes into a result, a node on which that result is put)."""
    additions, held = _whole_trace(schedule)
    own = schedule.nodes * schedule.chunks
    terms: list[Nodes] = [np.empty(0, np.intp)]
    users = terms.copy()
    for result in np.unique(held[:, 0]).tolist():
        pending, leaves = [result], []
        while pending:
            chunk = pending.pop()
            if chunk < own:
                leaves.append(chunk // schedule.chunks)
            else:
                pending += additions[chunk - own].tolist()
        holders = np.flatnonzero(held[:, 0] == result)
        holders = holders[holders * schedule.chunks != result]
        terms.append(np.tile(sorted(leaves), len(holders)))
        users.append(np.repeat(holders, len(leaves)))
    return np.concatenate(terms), np.concatenate(users)


def _all_chunks(schedule: Schedule, vectors: NDArray[Number], trace: _Trace) -> NDArray[Number]:
    own, length = schedule.nodes * schedule.chunks, vectors.shape[1]
    chunks = np.empty((own + len(trace.additions), schedule.chunk_length(length)), vectors.dtype)
    padded = chunks[:own].reshape(schedule.nodes, -1)
    padded[:, :length], padded[:, length:] = vectors, 0
    _add(chunks, trace.additions)
    return chunks


@kernel()
def _add(chunks: NDArray[np.floating], additions: NDArray[np.int64]) -> None:
    own = len(chunks) - len(additions)
    for number in range(len(additions)):
        left, right = chunks[additions[number, 0]], chunks[additions[number, 1]]
        total = chunks[own + number]
        for i in range(len(total)):
            total[i] = left[i] + right[i]


@functools.lru_cache(maxsize=16)
def _whole_trace(schedule: Schedule) -> _Trace:
    return _trace(schedule, schedule.rounds)


@functools.lru_cache(maxsize=2)
def _trace(schedule: Schedule, hops: int) -> _Trace:
    count = schedule.nodes * schedule.chunks
    held = np.full((schedule.nodes, schedule.chunks + schedule.scratch), -1, np.int32)
    held[:, : schedule.chunks] = np.arange(count).reshape(schedule.nodes, -1)
    additions = [np.empty((0, 2), np.int64)]
    for sent in schedule:
        hops -= sent.travels
        if hops < 0:
            break
        across = np.arange(sent.width)
        arriving = held[sent.source[:, None], sent.taken[:, None] + across]
        cells = sent.destination[:, None], sent.put[:, None] + across
        if sent.adds:
            # a + b and b + a round alike, so they are one addition.
            low, high = np.minimum(arriving, held[cells]), np.maximum(arriving, held[cells])
            pairs, which = np.unique(low.astype(np.int64) << 32 | high, return_inverse=True)
            additions.append(np.stack(np.divmod(pairs, 1 << 32), axis=1))
            arriving = count + which.reshape(arriving.shape)
            count += len(pairs)
        held[cells] = arriving
    return _Trace(np.concatenate(additions), held)
