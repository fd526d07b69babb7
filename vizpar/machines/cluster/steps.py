"""What the ranks of a cluster compute between messages."""

from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from vizpar.learn.patterns import Patterns
from vizpar.learn.rules.stages import LocalStage, RetryStage, StageView, SumStage, SweepStage
from vizpar.learn.stopping import Stop
from vizpar.machines.charges import ComputeCost
from vizpar.machines.cluster.costs import ClusterCosts
from vizpar.machines.job import Job
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.step import Step
from vizpar.machines.topologies import CONTRIBUTIONS
from vizpar.support.wording import between, counted, duration
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import Kind

RuleStage = TypeVar("RuleStage", bound=SweepStage)
_MAX_PREVIEWED_WORK = 5e9  # multiply-adds in a sweep; more would hold up the picture


class Cluster:
    """What the steps of one machine share."""

    def __init__(self, job: Job, costs: ClusterCosts) -> None:
        self.job, self.costs, self.ranks = job, costs, costs.ranks
        self._edges = edges = np.r_[0, np.cumsum(costs.shards)]
        self.shards = [  # of the ranks that have patterns
            (rank, Patterns(job.network, job.X[start:stop], job.D[start:stop]))
            for rank, (start, stop) in enumerate(pairwise(edges))
            if stop > start
        ]
        shares = costs.shards[self.ranks.has_master :]
        self.share = between(shares.min(), shares.max(), "pattern")

    def patterns_of(self, rank: int) -> range:
        return range(*self._edges[rank : rank + 2])

    def view(self, builder: FrameBuilder) -> StageView:
        master = self.ranks.has_master
        names = ("Each worker", "The master") if master else ("Each rank", "Every rank")
        values = {name: builder[name][0] for name in builder.variables}
        size = len(self.job.X), self.costs.connections
        return StageView(values, *size, self.share, *names, master)

    def own_contributions(self) -> np.ndarray:
        counts = np.ones((self.ranks.nodes, self.costs.sums.schedule.chunks), np.int32)
        counts[: self.ranks.has_master] = 0
        return counts


class _StageStep(Step, Generic[RuleStage]):
    """Runs one of the stages that the rule lists."""

    def __init__(self, cluster: Cluster, stage: RuleStage) -> None:
        self.cluster, self.stage = cluster, stage
        self.text, self.phase = stage.instruction, stage.phase
        self.reads, self.writes = stage.reads, stage.writes
        work = cluster.costs.rule.kernel_effort(cluster.costs.connections) * len(cluster.job.X)
        self.is_previewed = work <= _MAX_PREVIEWED_WORK

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        return self.detail(), self.stage.sentence(self.cluster.view(builder))

    def detail(self) -> str:
        return ""


class SumStep(_StageStep[SumStage]):
    def __init__(self, cluster: Cluster, stage: SumStage, cost: ComputeCost) -> None:
        super().__init__(cluster, stage)
        self._cost, self.writes = cost, (*stage.writes, CONTRIBUTIONS)

    def run(self, builder: FrameBuilder) -> None:
        names, weights = self.stage.writes, builder[self.reads[0]]
        sums = [np.zeros(builder[name].shape, builder[name].dtype) for name in names]
        for rank, shard in self.cluster.shards:
            own = self.stage.summation.compute(shard, weights[rank])
            for summed, value in zip(sums, own, strict=True):
                summed[rank] = value
        for name, summed in zip(names, sums, strict=True):
            builder[name] = summed
        builder[CONTRIBUTIONS] = self.cluster.own_contributions()
        builder.pay(self._cost)

    def active(self, builder: FrameBuilder) -> Mask:
        return self.cluster.costs.shards > 0

    def written(self, builder: FrameBuilder) -> Mask:
        """A rank with no patterns sums to zero."""
        return np.ones(self.cluster.ranks.nodes, bool)

    def detail(self) -> str:
        detail = f"{self.cluster.share} each, {duration(float(np.max(self._cost.seconds)))}"
        ranks = self.cluster.ranks
        if ranks.straggler is None:
            return detail
        return f"{detail}, with {ranks.name(ranks.straggler)} slowed"


class LocalStep(_StageStep[LocalStage]):
    kind = Kind.STORE

    def run(self, builder: FrameBuilder) -> None:
        self.apply(builder, self.cluster.ranks.nodes)

    def apply(self, builder: FrameBuilder, ranks: int) -> bool:
        """On the first `ranks`. Returns False, and changes nothing, if rank 0 has converged."""
        given = [builder[name] for name in self.reads]
        first = self.stage.apply(*(held[0] for held in given))
        if first is None:
            return False
        results = [np.empty_like(builder[name], order="C") for name in self.writes]
        for name, result, value in zip(self.writes, results, first, strict=True):
            result[:ranks], result[ranks:] = value, builder[name][ranks:]
        # Ranks that hold the same numbers as rank 0 would only find the same answer.
        differs = [(held[1:ranks] != held[0]).any(tuple(range(1, held.ndim))) for held in given]
        for rank in 1 + np.flatnonzero(np.any(differs, axis=0)):
            own = self.stage.apply(*(held[rank] for held in given))
            for index, name in enumerate(self.writes):
                results[index][rank] = own[index] if own else builder[name][rank]
        for name, result in zip(self.writes, results, strict=True):
            builder[name] = result
        return True


class UpdateStep(LocalStep):
    kind = Kind.COMPUTE
    halt: Step  # where it goes once the rule has converged

    def run(self, builder: FrameBuilder) -> None:
        if self.apply(builder, int(self.cluster.costs.updating.sum())):
            builder.pay(self.cluster.costs.update)
        else:
            builder.pc, builder.output = self.halt.number, f"{builder.output}{Stop.CONVERGED}\n"

    def active(self, builder: FrameBuilder) -> Mask:
        return self.cluster.costs.updating

    def detail(self) -> str:
        costs = self.cluster.costs
        took = duration(float(np.max(costs.update.seconds)))
        return f"{counted(costs.connections, 'weight')}, {took}"


class RetryStep(LocalStep):
    kind = Kind.CONTROL

    def __init__(self, cluster: Cluster, stage: RetryStage, update: Step) -> None:
        super().__init__(cluster, stage)
        self._failed, self._update = stage.failed, update

    def run(self, builder: FrameBuilder) -> None:
        if self._failed(self.cluster.view(builder)):
            super().run(builder)
            builder.pc = self._update.number
