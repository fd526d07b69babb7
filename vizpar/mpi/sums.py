"""Sums over all the patterns, of which each rank holds a shard."""

import math
from time import perf_counter
from typing import Any

import numpy as np
from mpi4py import MPI

from vizpar.learn.checks import Floats
from vizpar.learn.patterns import Patterns
from vizpar.learn.rules.parallel import DataParallelRule
from vizpar.learn.rules.stages import Summation
from vizpar.machines.cluster.costs import summing_schedule
from vizpar.machines.cluster.options import MASTER_WORKER
from vizpar.machines.collectives.patterns import send_out
from vizpar.machines.gantt import Activity
from vizpar.machines.topologies import Ranks
from vizpar.mpi import messages
from vizpar.mpi.logs import Interval, Log
from vizpar.mpi.messages import Vector

# In place of a rank's squared error, this tells every rank to stop, with no message of its own.
_STOP = -math.inf
# A master's order is the weights, and then the index of the sum that it wants, or this.
_NOTHING_MORE = -1


class SharedPatterns:
    """Every rank makes the same calls; with a master, only it does, while the workers `serve`.

    A `collective` of None means the MPI library's own Allreduce.
    """

    def __init__(
        self,
        world: MPI.Intracomm,
        shard: Patterns,
        rule: DataParallelRule,
        collective: str | None,
        log: Log,
    ) -> None:
        self._world, self._shard, self.log = world, shard, log
        self._summations = [rule.sums, *filter(None, [rule.trial_sums])]
        self._ranks = Ranks(world.size, collective == MASTER_WORKER)
        self._schedule = summing_schedule(self._ranks, collective) if collective else None
        self._weights = shard.layout.connections
        self.is_worker = self._ranks.has_master and world.rank > 0
        self._is_master = self._ranks.has_master and not self.is_worker
        self._summed_at: float | None = None
        self.interrupted = False  # Set it on any rank, and the next sum raises KeyboardInterrupt.

    def total(self, summation: Summation, weights: Floats) -> tuple[Any, ...]:
        if self._summed_at is not None:
            self.log.add(Interval(Activity.SERIAL, self._summed_at, perf_counter()))
        if self._is_master:
            self._send_out(np.append(weights, np.float32(self._summations.index(summation))))
        self.log.next_sum()
        packed = self._own_share(summation, weights)
        self._combine(packed)
        self._summed_at = perf_counter()
        if packed[-1] == _STOP or (self._is_master and self.interrupted):
            raise KeyboardInterrupt
        return *self._parts(summation, packed)[:-1], float(packed[-1])

    def give_up_trials(self) -> None:
        """Unlike processors round differently, so another rank may still have a trial to sum."""
        if not self._ranks.has_master:
            self._combine(np.array([_STOP]))

    def serve(self) -> None:
        order = np.empty(self._weights + 1, np.float32)
        while True:
            self._send_out(order)
            if order[-1] == _NOTHING_MORE:
                return
            self.log.next_sum()
            self._combine(self._own_share(self._summations[int(order[-1])], order[:-1]))

    def finish(self) -> None:
        if self._is_master:
            self._send_out(np.full(self._weights + 1, _NOTHING_MORE, np.float32))

    def _parts(self, summation: Summation, packed: Vector) -> list[Vector]:
        """Each of the sums, as a view of the message."""
        parts, start = [], 0
        for shape in summation.shapes(self._weights):
            parts.append(packed[start : start + math.prod(shape)].reshape(shape))
            start += parts[-1].size
        return parts

    def _own_share(self, summation: Summation, weights: Floats) -> Vector:
        started = perf_counter()
        packed: Vector = np.empty(summation.length(self._weights), summation.dtype)
        if self._is_master:  # The first worker's sums will take its place.
            return packed
        sums = summation.compute(self._shard, weights)
        for part, value in zip(self._parts(summation, packed), sums, strict=True):
            part[...] = value
        if self.interrupted:
            packed[-1] = _STOP
        self.log.add(Interval(Activity.COMPUTING, started, perf_counter()))
        return packed

    def _combine(self, packed: Vector) -> None:
        if self._schedule is None:
            messages.allreduce(self._world, packed, self.log)
        else:
            messages.run_schedule(self._world, self._schedule, packed, self.log)

    def _send_out(self, order: Floats) -> None:
        messages.run_schedule(self._world, send_out(self._ranks.nodes), order, self.log)
