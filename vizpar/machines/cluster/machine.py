"""A replica on each rank, kept in step by Allreduce or by a master."""

from collections.abc import Sequence

import numpy as np

from vizpar.learn.marquardt import FIRST_DAMPING, check_marquardt_fits
from vizpar.learn.network import Network
from vizpar.learn.patterns import Patterns
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster import steps
from vizpar.machines.cluster.costs import ClusterCosts
from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.machines.collectives.pricing import Exchange
from vizpar.machines.job import Job
from vizpar.machines.stepped.descent import last_change
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.machine import SteppedMachine, check_fits
from vizpar.machines.stepped.sending import Collective
from vizpar.machines.stepped.step import Step, pseudo_code
from vizpar.machines.topologies import CONTRIBUTIONS
from vizpar.support.wording import counted
from vizpar.timeline.frame import Frame

Row = tuple[str, Step]
_WORTH_A_CALL = 5000  # patterns; smaller shards are measured sooner as one set


class ClusterMachine(SteppedMachine):
    def __init__(self, job: Job, choice: MachineChoice) -> None:
        costs = ClusterCosts(choice, job.network.layers, len(job.X), job.rule)
        ranks, size = costs.ranks, costs.connections
        if job.rule == "lm":
            check_marquardt_fits(size)
            check_fits(f"A {size:,} × {size:,} block of JᵀJ", ranks.nodes, 8 * size**2)
        check_fits(f"A replica of {size:,} weights", ranks.nodes, 12 * size)
        self._cluster, self._collective = steps.Cluster(job, costs), choice.collective
        self._on = "on the master: " if ranks.has_master else ""
        body = self._marquardt() if job.rule == "lm" else self._descent()
        who = "worker" if ranks.has_master else "rank"
        source, program = pseudo_code(
            [
                f"# {counted(choice.nodes, who)} on {costs.link.title}.",
                f"# Each has the {size:,} weights, and {self._cluster.share} of its own.",
                f"repeat {counted(job.sweeps, 'time')}",
                *((f"    {line}", step) for line, step in body),
                ("end repeat", steps.NextSweep(job, body[0][1])),
            ]
        )
        for step in program:
            if isinstance(step, steps.Solve):
                step.converged = program[-1]
        name = "master and workers" if ranks.has_master else "allreduce"
        super().__init__(job, ranks, name, source, program)

    def network(self, frame: Frame) -> Network:
        return self.job.network.with_flat(frame.variables["weights"].on_node(0).values)

    def pattern_sets(self) -> Sequence[Patterns]:
        shards = [patterns for _, patterns in self._cluster.shards]
        return shards if len(shards[0]) >= _WORTH_A_CALL else super().pattern_sets()

    def load(self, work: FrameBuilder) -> None:
        nodes, size = self.topology.nodes, self.job.network.connections
        work.replicate("weights", self.job.network.flat())
        precision = np.float64 if self.job.rule == "lm" else np.float32
        work["gradient"] = np.zeros((nodes, size), precision)
        work["squared_error"] = np.zeros(nodes, precision)
        if self.job.rule == "lm":
            work["curvature"] = np.zeros((nodes, size, size))
            work["damping"] = np.full(nodes, FIRST_DAMPING)
            work["trial"], work["trial_error"] = work["weights"], np.zeros(nodes)
        else:
            work.replicate("change", last_change(self.job))
        work[CONTRIBUTIONS] = np.zeros_like(self._cluster.own_contributions())
        if not self.job.sweeps:
            work.pc = len(self.listing.instructions) - 1

    def _descent(self) -> list[Row]:
        cluster, job = self._cluster, self._cluster.job
        change = f"-{job.rate:g} * gradient / {len(job.X)}"
        if job.momentum:
            change += f" + {job.momentum:g} * change"
        return [
            ("gradient, squared_error = backpropagate(weights)", steps.SumGradient(cluster)),
            self._sum(("gradient", "squared_error"), cluster.costs.sums),
            (f"{self._on}change = {change}; weights += change", steps.Descend(cluster)),
            *self._send_out("weights"),
        ]

    def _marquardt(self) -> list[Row]:
        cluster = self._cluster
        solve = steps.Solve(cluster)
        return [
            ("curvature, gradient, squared_error = JᵀJ, Jᵀε, εᵀε", steps.SumCurvature(cluster)),
            self._sum(("curvature", "gradient", "squared_error"), cluster.costs.sums),
            (f"{self._on}trial = weights - solve(curvature + damping * I, gradient)", solve),
            *self._send_out("trial"),
            ("trial_error = εᵀε with the trial weights", steps.MeasureTrial(cluster)),
            self._sum(("trial_error",), cluster.costs.trial_sums),
            (
                "if trial_error >= squared_error: damping *= 10, and solve again",
                steps.JudgeTrial(cluster, solve),
            ),
            ("weights = trial; damping /= 10", steps.AcceptTrial()),
        ]

    def _sum(self, names: tuple[str, ...], exchange: Exchange) -> Row:
        values, listed = counted(exchange.length, "value"), ", ".join(names)
        then = self._report_error if "squared_error" in names else None
        if self._cluster.ranks.has_master:
            line, text = f"the master gathers and adds {listed}", "GATHER"
            sentence = f"One worker after another sends {values} to the master, which adds them up."
        else:
            allreduce = ALLREDUCES[self._collective]
            line, text = f"allreduce({listed})  # {allreduce.title.lower()}", "ALLREDUCE"
            sentence = f"The ranks sum one packed message of {values}. {allreduce.sentence}"
            if not exchange.schedule.rounds:
                sentence = "A single rank already holds the whole sum, and sends nothing."
        return line, Collective(text, names, exchange, sentence, "reduce", then=then)

    def _send_out(self, name: str) -> list[Row]:
        exchange = self._cluster.costs.weights
        if exchange is None:
            return []
        sentence = f"The master sends the {exchange.length:,} new weights to each worker in turn."
        step = Collective("SEND", (name,), exchange, sentence, "broadcast", adds=False)
        return [(f"the master sends {name} to each worker", step)]

    def _report_error(self, work: FrameBuilder) -> None:
        work.error = self._cluster.error(work)
