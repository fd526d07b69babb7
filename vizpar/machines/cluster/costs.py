"""What each step of a sweep costs on a cluster."""

import math
from operator import mul

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import real_number, whole_number
from vizpar.learn.network import count_connections
from vizpar.learn.rules.parallel import DataParallelRule, Effort, data_parallel_rule
from vizpar.machines.charges import Charge, ComputeCost, SweepTime, price, shard_sizes
from vizpar.machines.choice import Calibration, MachineChoice
from vizpar.machines.collectives.patterns import ALLREDUCES, collect, send_out
from vizpar.machines.collectives.pricing import Exchange, LinkCost
from vizpar.machines.collectives.schedule import Schedule
from vizpar.machines.gantt import Activity
from vizpar.machines.links import link_for
from vizpar.machines.topologies import Ranks
from vizpar.support.errors import InputError

MASTER_WORKER = "master-worker"
COLLECTIVES = (*ALLREDUCES, MASTER_WORKER)
MAX_NODES = 256
MAX_SLOWDOWN = 1000


def has_master(choice: MachineChoice) -> bool:
    return MASTER_WORKER in (choice.kind, choice.collective)


def ranks_for(choice: MachineChoice) -> Ranks:
    if choice.collective not in COLLECTIVES:
        raise InputError(
            f"There is no collective {choice.collective!r}. Choose from {', '.join(COLLECTIVES)}."
        )
    nodes = whole_number(choice.nodes, "The number of nodes", 1, MAX_NODES) + has_master(choice)
    if choice.straggler is not None:
        whole_number(choice.straggler, "The straggler's rank", 0, nodes - 1)
        if not 1 <= real_number(choice.slowdown, "The slowdown") <= MAX_SLOWDOWN:
            raise InputError(f"The slowdown must be from 1 to {MAX_SLOWDOWN:,}.")
    return Ranks(nodes, has_master(choice), choice.straggler)


def shards_for(ranks: Ranks, patterns: int) -> NDArray[np.int64]:
    """How many patterns each rank has."""
    shards = np.zeros(ranks.nodes, np.int64)
    shards[ranks.has_master :] = shard_sizes(patterns, ranks.nodes - ranks.has_master)
    return shards


def summing_schedule(ranks: Ranks, collective: str) -> Schedule:
    return (collect if ranks.has_master else ALLREDUCES[collective].schedule)(ranks.nodes)


def calibrated_effort(
    layers: tuple[int, ...], rule: DataParallelRule, calibration: Calibration
) -> Effort:
    """The arithmetic of a sweep as it was measured on our own kernels."""
    counts, costs = rule.terms(layers), getattr(calibration, rule.calibrated_as)
    pattern = math.fsum(map(mul, counts.pattern, costs))
    sweep = math.fsum(map(mul, counts.sweep, costs[len(counts.pattern) :]))
    trial = min(rule.effort(layers).trial, pattern)  # It was measured as part of the whole.
    return Effort(pattern - trial, trial, sweep)


class ClusterCosts:
    """The charges for one size of job. With a master, only rank 0 updates, and it has no shard."""

    def __init__(
        self, choice: MachineChoice, layers: tuple[int, ...], patterns: int, rule: str
    ) -> None:
        self.ranks, self.link = ranks_for(choice), link_for(choice)
        self.rule = spec = data_parallel_rule(rule)
        self.connections = weights = count_connections(layers)
        nodes, master = self.ranks.nodes, self.ranks.has_master
        self.shards = shards_for(self.ranks, patterns)
        pace = np.full(nodes, 1 / self.link.speed)
        if choice.straggler is not None:
            pace[choice.straggler] *= choice.slowdown
        self.updaters = slice(0, 1 if master else nodes)
        alone = np.zeros(nodes)
        alone[self.updaters] = pace[self.updaters]

        effort, value_bytes = spec.effort(layers), 4
        if self.link.calibration:
            effort = calibrated_effort(layers, spec, self.link.calibration)
            value_bytes = np.dtype(spec.sums.dtype).itemsize
        self.per_pattern, self.per_trial, self.per_sweep = effort
        self.shard = ComputeCost(pace * self.shards * self.per_pattern)
        self.trial = ComputeCost(pace * self.shards * self.per_trial)
        self.update = ComputeCost(alone * self.per_sweep, Activity.SERIAL)

        values, each_value = spec.sums.length(weights), value_bytes / self.link.bandwidth
        self.tariff = LinkCost(self.link.latency, each_value, 1 / self.link.speed)
        summing = summing_schedule(self.ranks, choice.collective)
        self.sums = Exchange(summing, values, self.tariff)
        self.trial_sums = None
        if spec.trial_sums:
            self.trial_sums = Exchange(summing, spec.trial_sums.length(weights), self.tariff)
        self.weights = Exchange(send_out(nodes), weights, self.tariff) if master else None

    def sweep(self) -> SweepTime:
        """For a rule that retries, a sweep whose first trial is accepted."""
        charges: list[Charge] = [self.shard, self.sums, self.update]
        if self.weights:
            charges.append(self.weights)
        if self.trial_sums:
            charges += [self.trial, self.trial_sums]
        return price(self.ranks.nodes, charges)

    def alone(self) -> float:
        """The seconds that one node at full speed would take, with nothing to send."""
        work = int(self.shards.sum()) * (self.per_pattern + self.per_trial) + self.per_sweep
        return work / self.link.speed
