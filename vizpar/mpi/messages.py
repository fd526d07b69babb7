"""Runs the simulator's schedules over real point-to-point messages."""

import functools
from time import perf_counter
from typing import NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from vizpar.machines.collectives.schedule import Schedule, Table
from vizpar.machines.gantt import Activity
from vizpar.mpi.logs import Interval, Log, MpiCall

Vector = NDArray[np.floating]
_TAG = 0


class _Exchange(NamedTuple):
    """One rank's part in one round."""

    round: int
    destination: int | None
    sent: slice
    source: int | None
    received: slice
    adds: bool


def run_schedule(world: MPI.Intracomm, schedule: Schedule, vector: Vector, log: Log) -> None:
    """Changes this rank's `vector` as `moving.apply` changes its row, bit for bit."""
    for exchange in _exchanges(schedule, world.rank, len(vector)):
        sent, place = vector[exchange.sent], vector[exchange.received]
        arriving = np.empty_like(place) if exchange.adds else place
        destination = MPI.PROC_NULL if exchange.destination is None else exchange.destination
        source = MPI.PROC_NULL if exchange.source is None else exchange.source
        entered = perf_counter()
        world.Sendrecv(sent, destination, _TAG, arriving, source, _TAG)
        left = perf_counter()
        number = log.rounds + exchange.round
        log.add(MpiCall(number, entered, left, exchange.source, exchange.destination, len(place)))
        if exchange.adds and len(place):
            place += arriving
            log.add(Interval(Activity.COMPUTING, left, perf_counter()))
    log.rounds += schedule.rounds


def allreduce(world: MPI.Intracomm, vector: Vector, log: Log) -> None:
    """Uses whichever algorithm the MPI library chooses."""
    entered = perf_counter()
    world.Allreduce(MPI.IN_PLACE, vector)
    log.add(MpiCall(log.rounds, entered, perf_counter()))
    log.rounds += 1


@functools.lru_cache(maxsize=16)
def _exchanges(schedule: Schedule, rank: int, length: int) -> list[_Exchange]:
    size = schedule.chunk_length(length)

    def part(own: Table, other: Table, chunks: Table, width: int) -> tuple[int | None, slice]:
        for message in np.flatnonzero(own == rank):  # There is at most one.
            first = int(chunks[message]) * size
            return int(other[message]), slice(first, first + width * size)
        return None, slice(0)

    exchanges = (
        _Exchange(
            number,
            *part(sent.source, sent.destination, sent.taken, sent.width),
            *part(sent.destination, sent.source, sent.put, sent.width),
            sent.adds,
        )
        for number, sent in enumerate(schedule)
    )
    return [e for e in exchanges if e.source is not None or e.destination is not None]
