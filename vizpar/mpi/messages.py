"""Runs the simulator's schedules over real point-to-point messages."""

import functools
from time import perf_counter
from typing import NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from vizpar.machines.collectives.schedule import Schedule, Table
from vizpar.machines.gantt import Activity
from vizpar.mpi.logs import Call, Log, Stretch

Vector = NDArray[np.floating]
_TAG = 0


class _Turn(NamedTuple):
    """One rank's part in one round."""

    round: int
    destination: int | None
    sent: slice
    source: int | None
    received: slice
    adds: bool


def run_schedule(world: MPI.Intracomm, schedule: Schedule, vector: Vector, log: Log) -> None:
    """Changes this rank's `vector` as `moving.apply` changes its row, bit for bit."""
    for turn in _turns(schedule, world.rank, len(vector)):
        sent, place = vector[turn.sent], vector[turn.received]
        arriving = np.empty_like(place) if turn.adds else place
        destination = MPI.PROC_NULL if turn.destination is None else turn.destination
        source = MPI.PROC_NULL if turn.source is None else turn.source
        entered = perf_counter()
        world.Sendrecv(sent, destination, _TAG, arriving, source, _TAG)
        left = perf_counter()
        number = log.rounds + turn.round
        log.add(Call(number, entered, left, turn.source, turn.destination, len(place)))
        if turn.adds and len(place):
            place += arriving
            log.add(Stretch(Activity.COMPUTING, left, perf_counter()))
    log.rounds += schedule.rounds


def allreduce(world: MPI.Intracomm, vector: Vector, log: Log) -> None:
    """By whatever algorithm the MPI library chooses."""
    entered = perf_counter()
    world.Allreduce(MPI.IN_PLACE, vector)
    log.add(Call(log.rounds, entered, perf_counter()))
    log.rounds += 1


@functools.lru_cache(maxsize=16)
def _turns(schedule: Schedule, rank: int, length: int) -> list[_Turn]:
    size = schedule.chunk_length(length)

    def part(own: Table, other: Table, chunks: Table, width: int) -> tuple[int | None, slice]:
        for message in np.flatnonzero(own == rank):  # There is at most one.
            first = int(chunks[message]) * size
            return int(other[message]), slice(first, first + width * size)
        return None, slice(0)

    turns = (
        _Turn(
            number,
            *part(sent.source, sent.destination, sent.taken, sent.width),
            *part(sent.destination, sent.source, sent.put, sent.width),
            sent.adds,
        )
        for number, sent in enumerate(schedule)
    )
    return [turn for turn in turns if turn.source is not None or turn.destination is not None]
