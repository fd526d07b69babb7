"""Sums over all the patterns, of which each rank holds a shard."""

import math
from enum import IntEnum
from time import perf_counter

import numpy as np
from mpi4py import MPI

from vizpar.learn.checks import Floats
from vizpar.learn.patterns import Doubles, Patterns, Sums
from vizpar.machines.cluster.costs import MASTER_WORKER, packed_length, summing_schedule
from vizpar.machines.collectives.patterns import send_out
from vizpar.machines.gantt import Activity
from vizpar.machines.topologies import Ranks
from vizpar.mpi import messages
from vizpar.mpi.logs import Log, Stretch
from vizpar.mpi.messages import Vector

# In place of a rank's squared error, this tells every rank to stop, with no message of its own.
_STOP = -math.inf


class _Wanted(IntEnum):
    NOTHING_MORE = 0
    GRADIENT = 1
    NORMAL_EQUATIONS = 2
    SQUARED_ERROR = 3


class SharedPatterns:
    """Every rank makes the same calls; with a master, only it does, while the workers `serve`.

    A `collective` of None means the MPI library's own Allreduce.
    """

    def __init__(
        self, world: MPI.Intracomm, shard: Patterns, collective: str | None, log: Log
    ) -> None:
        self._world, self._shard, self.log = world, shard, log
        self._ranks = Ranks(world.size, collective == MASTER_WORKER)
        self._schedule = summing_schedule(self._ranks, collective) if collective else None
        self._weights = shard.layout.connections
        self.is_worker = self._ranks.has_master and world.rank > 0
        self._is_master = self._ranks.has_master and not self.is_worker
        self._summed_at: float | None = None
        self.interrupted = False  # Set it on any rank, and the next sum raises KeyboardInterrupt.

    def gradient(self, weights: Floats) -> Sums:
        packed = self._sum(_Wanted.GRADIENT, weights)
        return Sums(np.asarray(packed[:-1], np.float32), float(packed[-1]))

    def normal_equations(self, weights: Floats) -> tuple[Doubles, Doubles, float]:
        size = self._weights
        packed = np.asarray(self._sum(_Wanted.NORMAL_EQUATIONS, weights), np.float64)
        return packed[: size**2].reshape(size, size), packed[size**2 : -1], float(packed[-1])

    def squared_error(self, weights: Floats) -> float:
        return float(self._sum(_Wanted.SQUARED_ERROR, weights)[0])

    def give_up_trials(self) -> None:
        """Unlike processors round differently, so another rank may still have a trial to sum."""
        if not self._ranks.has_master:
            self._combine(np.array([_STOP]))

    def serve(self) -> None:
        order = np.empty(self._weights + 1, np.float32)
        while True:
            self._send_out(order)
            if order[-1] == _Wanted.NOTHING_MORE:
                return
            self.log.next_sum()
            self._combine(self._own_share(_Wanted(int(order[-1])), order[:-1]))

    def finish(self) -> None:
        if self._is_master:
            self._send_out(np.full(self._weights + 1, _Wanted.NOTHING_MORE, np.float32))

    def _sum(self, wanted: _Wanted, weights: Floats) -> Vector:
        if self._summed_at is not None:
            self.log.add(Stretch(Activity.SERIAL, self._summed_at, perf_counter()))
        if self._is_master:
            self._send_out(np.append(weights, np.float32(wanted)))
        self.log.next_sum()
        packed = self._own_share(wanted, weights)
        self._combine(packed)
        self._summed_at = perf_counter()
        if packed[-1] == _STOP or (self._is_master and self.interrupted):
            raise KeyboardInterrupt
        return packed

    def _own_share(self, wanted: _Wanted, weights: Floats) -> Vector:
        started, size = perf_counter(), self._weights
        packed: Vector
        if wanted == _Wanted.GRADIENT:
            packed = np.empty(packed_length(size, "batch"), np.float32)
        else:
            packed = np.empty(1 if wanted == _Wanted.SQUARED_ERROR else packed_length(size, "lm"))
        if self._is_master:  # The first worker's sums will take its place.
            return packed
        if wanted == _Wanted.GRADIENT:
            packed[:-1], packed[-1] = self._shard.gradient(weights)
        elif wanted == _Wanted.NORMAL_EQUATIONS:
            curvature, packed[size**2 : -1], packed[-1] = self._shard.normal_equations(weights)
            packed[: size**2] = curvature.ravel()
        else:
            packed[-1] = self._shard.squared_error(weights)
        if self.interrupted:
            packed[-1] = _STOP
        self.log.add(Stretch(Activity.COMPUTING, started, perf_counter()))
        return packed

    def _combine(self, packed: Vector) -> None:
        if self._schedule is None:
            messages.allreduce(self._world, packed, self.log)
        else:
            messages.run_schedule(self._world, self._schedule, packed, self.log)

    def _send_out(self, order: Floats) -> None:
        messages.run_schedule(self._world, send_out(self._ranks.nodes), order, self.log)
