"""What the ranks of a cluster compute between messages."""

from itertools import pairwise

import numpy as np

from vizpar.learn.marquardt import Trial, marquardt_trials
from vizpar.learn.patterns import Patterns
from vizpar.learn.stopping import Stop
from vizpar.machines.cluster.costs import ClusterCosts
from vizpar.machines.job import Job
from vizpar.machines.stepped.descent import descended, momentum_words
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.step import Step
from vizpar.machines.topologies import CONTRIBUTIONS
from vizpar.support.wording import between, counted, duration
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import Kind


class Cluster:
    """What the steps of one machine share."""

    def __init__(self, job: Job, costs: ClusterCosts) -> None:
        self.job, self.costs, self.ranks = job, costs, costs.ranks
        edges = np.r_[0, np.cumsum(costs.shards)]
        self.shards = [  # of the ranks that have patterns
            (rank, Patterns(job.network, job.X[start:stop], job.D[start:stop]))
            for rank, (start, stop) in enumerate(pairwise(edges))
            if stop > start
        ]
        self.updating = np.zeros(self.ranks.nodes, bool)
        self.updating[costs.updaters] = True
        self.updater = "The master" if self.ranks.has_master else "Every rank"
        shares = costs.shards[self.ranks.has_master :]
        self.share = between(shares.min(), shares.max(), "pattern")
        self.each = "Each worker" if self.ranks.has_master else "Each rank"

    def error(self, work: FrameBuilder, name: str = "squared_error") -> float:
        return float(work[name][0]) / (2 * len(self.job.X))

    def own_contributions(self) -> np.ndarray:
        counts = np.ones((self.ranks.nodes, self.costs.sums.schedule.chunks), np.int32)
        counts[: self.ranks.has_master] = 0
        return counts


class _OnShards(Step):
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def active(self, work: FrameBuilder) -> Mask:
        return self.cluster.costs.shards > 0

    def written(self, work: FrameBuilder) -> Mask:
        """A rank with no patterns sums to zero."""
        return np.ones(self.cluster.ranks.nodes, bool)

    def _detail(self, seconds: float | np.ndarray) -> str:
        detail = f"{self.cluster.share} each, {duration(float(np.max(seconds)))}"
        ranks = self.cluster.ranks
        if ranks.straggler is None:
            return detail
        return f"{detail}, with {ranks.name(ranks.straggler)} slowed"


class _OnUpdaters(Step):
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def active(self, work: FrameBuilder) -> Mask:
        return self.cluster.updating

    def _detail(self) -> str:
        costs = self.cluster.costs
        took = duration(float(np.max(costs.update.seconds)))
        return f"{counted(costs.connections, 'weight')}, {took}"


class SumGradient(_OnShards):
    text = "BACKPROPAGATE gradient, squared_error"
    phase = "compute"
    reads = ("weights",)
    writes = ("gradient", "squared_error", CONTRIBUTIONS)

    def run(self, work: FrameBuilder) -> None:
        gradient, squares = (np.zeros(work[n].shape, np.float32) for n in self.writes[:2])
        for rank, shard in self.cluster.shards:
            gradient[rank], squares[rank] = shard.gradient(work["weights"][rank])
        work["gradient"], work["squared_error"] = gradient, squares
        work[CONTRIBUTIONS] = self.cluster.own_contributions()
        work.pay(self.cluster.costs.shard)

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        cluster = self.cluster
        return self._detail(cluster.costs.shard.seconds), (
            f"{cluster.each} passes its own {cluster.share} forward and back, and sums the "
            f"gradient of the {cluster.costs.connections:,} weights over them."
        )


class Descend(_OnUpdaters):
    text = "UPDATE weights, change"
    phase = "update"
    reads = ("weights", "change", "gradient")
    writes = ("weights", "change")

    def run(self, work: FrameBuilder) -> None:
        job, ranks = self.cluster.job, self.cluster.costs.updaters
        work["weights"], work["change"] = descended(
            *(work["weights"], work["change"], work["gradient"][ranks]),
            *(job.rate / len(job.X), job.momentum, ranks),
        )
        work.pay(self.cluster.costs.update)

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        cluster, job = self.cluster, self.cluster.job
        return self._detail(), (
            f"The error is {cluster.error(work):.4g}. {cluster.updater} moves its weights by "
            f"{job.rate:g} times the mean gradient of all {counted(len(job.X), 'pattern')}"
            f"{momentum_words(job.momentum)}."
        )


class SumCurvature(_OnShards):
    text = "NORMAL_EQUATIONS curvature, gradient, squared_error"
    phase = "compute"
    reads = ("weights",)
    writes = ("curvature", "gradient", "squared_error", CONTRIBUTIONS)

    def run(self, work: FrameBuilder) -> None:
        curvature, gradient, squares = (np.zeros(work[name].shape) for name in self.writes[:3])
        for rank, shard in self.cluster.shards:
            weights = work["weights"][rank]
            curvature[rank], gradient[rank], squares[rank] = shard.normal_equations(weights)
        work["curvature"], work["gradient"], work["squared_error"] = curvature, gradient, squares
        work[CONTRIBUTIONS] = self.cluster.own_contributions()
        work.pay(self.cluster.costs.shard)

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        cluster, size = self.cluster, self.cluster.costs.connections
        return self._detail(cluster.costs.shard.seconds), (
            f"{cluster.each} sums a {size:,} × {size:,} block JᵀJ, and Jᵀε, over its own "
            f"{cluster.share}. J itself is never stored."
        )


class Solve(_OnUpdaters):
    """If no damping is left to try, the run has converged."""

    text = "SOLVE trial"
    phase = "solve"
    reads = ("weights", "curvature", "gradient", "damping")
    writes = ("trial", "damping")
    converged: Step

    def run(self, work: FrameBuilder) -> None:
        trial, damping = work["trial"].copy(), work["damping"].copy()
        given = [work[name] for name in self.reads]
        first = self._solve(given, 0)
        if first is None:
            work.pc, work.output = self.converged.number, f"{work.output}{Stop.CONVERGED}\n"
            return
        for rank in np.flatnonzero(self.cluster.updating).tolist():
            # Ranks that hold the same numbers would only find the same answer.
            same = not rank or all(np.array_equal(held[rank], held[0]) for held in given)
            own = first if same else self._solve(given, rank)
            trial[rank], damping[rank] = own or (given[0][rank], damping[rank])
        work["trial"], work["damping"] = trial, damping
        work.pay(self.cluster.costs.update)

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        others = "the workers wait" if self.cluster.ranks.has_master else "more ranks do not help"
        return self._detail(), (
            f"{self.cluster.updater} solves {counted(self.cluster.costs.connections, 'equation')} "
            f"with μ = {work['damping'][0]:.3g} for the weights to try. This is serial: {others}."
        )

    @staticmethod
    def _solve(given: list[np.ndarray], rank: int) -> Trial | None:
        weights, curvature, gradient, damping = (held[rank] for held in given)
        # Only a hand edit can bring μ to zero, from where no factor would raise it.
        damping = max(float(damping), np.finfo(np.float32).tiny.item())
        return next(marquardt_trials(weights, curvature, gradient, damping), None)


class MeasureTrial(_OnShards):
    text = "MEASURE trial_error"
    phase = "trial"
    reads = ("trial",)
    writes = ("trial_error", CONTRIBUTIONS)

    def run(self, work: FrameBuilder) -> None:
        squares = np.zeros(self.cluster.ranks.nodes)
        for rank, shard in self.cluster.shards:
            squares[rank] = shard.squared_error(work["trial"][rank])
        work["trial_error"] = squares
        work[CONTRIBUTIONS] = self.cluster.own_contributions()
        work.pay(self.cluster.costs.trial)

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        cluster = self.cluster
        return self._detail(cluster.costs.trial.seconds), (
            f"{cluster.each} measures the error of the trial weights on its own {cluster.share}."
        )


class JudgeTrial(Step):
    text = "JUDGE trial_error, squared_error"
    kind = Kind.CONTROL
    reads = ("trial_error", "squared_error", "damping")
    writes = ("damping",)

    def __init__(self, cluster: Cluster, retry: Step) -> None:
        self._cluster, self._retry = cluster, retry

    def run(self, work: FrameBuilder) -> None:
        if not self._lower(work):
            work["damping"] = work["damping"] * 10
            work.pc = self._retry.number

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        before, after = self._cluster.error(work), self._cluster.error(work, "trial_error")
        verdict = "it is accepted" if self._lower(work) else "μ grows tenfold for another try"
        return "", f"The trial takes the error from {before:.4g} to {after:.4g}, so {verdict}."

    @staticmethod
    def _lower(work: FrameBuilder) -> bool:
        return bool(work["trial_error"][0] < work["squared_error"][0])


class AcceptTrial(Step):
    text = "ACCEPT weights, damping"
    kind = Kind.STORE
    phase = "update"
    reads = ("trial", "damping")
    writes = ("weights", "damping")

    def run(self, work: FrameBuilder) -> None:
        work["weights"] = work["trial"]
        trials = map(Trial, work["trial"], work["damping"])
        work["damping"] = np.array([trial.next_damping for trial in trials])

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        return "", "The trial becomes the weights everywhere, and μ shrinks tenfold."


class NextSweep(Step):
    text = "REPEAT"
    kind = Kind.CONTROL

    def __init__(self, job: Job, first: Step) -> None:
        self._end, self._first = job.first_sweep + job.sweeps, first

    def run(self, work: FrameBuilder) -> None:
        work.sweep += 1
        work.clocks = np.full(len(work.clocks), work.seconds)
        if work.sweep < self._end:
            work.pc = self._first.number

    def words(self, work: FrameBuilder) -> tuple[str, str]:
        left = self._end - work.sweep - 1
        return "", f"This sweep is over, with {counted(left, 'sweep')} to go."
