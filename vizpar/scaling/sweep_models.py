"""One sweep on each machine: priced from its steps without data, and by a closed formula."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vizpar.learn.checks import whole_number
from vizpar.learn.network import checked_layers, count_connections
from vizpar.machines.catalogue import check_rule, machine_info
from vizpar.machines.charges import SweepTime
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster import costs as cluster
from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.machines.fpga import costs as fpga
from vizpar.machines.tao import costs as quadrics
from vizpar.support.errors import InputError

MAX_PATTERNS = 10**12


@dataclass(frozen=True)
class Workload:
    """All that the time of a sweep depends on."""

    layers: tuple[int, ...]
    patterns: int
    rule: str = "batch"

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", checked_layers(self.layers))
        whole_number(self.patterns, "The number of patterns", 1, MAX_PATTERNS)

    def with_hidden(self, units: int) -> "Workload":
        """Every hidden layer gets this size; a network with none gets one."""
        inputs, *hidden, outputs = self.layers
        return replace(self, layers=(inputs, *[units] * max(len(hidden), 1), outputs))


class Timing(NamedTuple):
    processors: int  # A master is not counted.
    replicas: int  # the copies of the network that share out the patterns
    time: SweepTime
    alone: float  # seconds on one such processor
    formula: float  # seconds
    parallelism: float | None = None  # the FPGA's Pd


class SweepModel(ABC):
    formula: str
    default_counts: Sequence[int]

    @abstractmethod
    def timing(self, choice: MachineChoice, work: Workload) -> Timing: ...

    @abstractmethod
    def resized(
        self, choice: MachineChoice, work: Workload, processors: int
    ) -> tuple[MachineChoice, Workload]:
        """The same job on this many processors."""

    def counts(self, work: Workload) -> Sequence[int]:
        return self.default_counts


class _Cluster(SweepModel):
    formula = (
        "An even share of the patterns, plus the textbook latency-bandwidth cost of the "
        "collective. Turchenko gives no formula."
    )
    default_counts = range(1, cluster.MAX_NODES + 1)

    def timing(self, choice: MachineChoice, work: Workload) -> Timing:
        costs = cluster.ClusterCosts(choice, work.layers, work.patterns, work.rule)
        alone, serial = costs.alone(), costs.per_sweep / costs.link.speed
        lengths = [sums.length for sums in (costs.sums, costs.trial_sums) if sums]
        formula = (alone - serial) / choice.nodes + serial + self._sending(choice, costs, lengths)
        return Timing(choice.nodes, choice.nodes, costs.sweep(), alone, formula)

    def resized(
        self, choice: MachineChoice, work: Workload, processors: int
    ) -> tuple[MachineChoice, Workload]:
        ranks = processors + cluster.has_master(choice)
        yet_to_join = ranks <= (choice.straggler or 0) <= cluster.MAX_NODES
        straggler = None if yet_to_join else choice.straggler
        return replace(choice, nodes=processors, straggler=straggler), work

    def _sending(
        self, choice: MachineChoice, costs: cluster.ClusterCosts, lengths: list[int]
    ) -> float:
        latency, value, addition = costs.tariff
        messages, sent, added = ALLREDUCES[choice.collective].formula(choice.nodes)
        return sum(
            messages * latency + size * (sent * value + added * addition) for size in lengths
        )


class _MasterWorker(_Cluster):
    formula = (
        "Lotrič and Dobnikar's counts: 1/P of the patterns, then for each of the P workers N "
        "weights out and N values back, or N² + N for Levenberg-Marquardt."
    )

    def _sending(
        self, choice: MachineChoice, costs: cluster.ClusterCosts, lengths: list[int]
    ) -> float:
        latency, value, _ = costs.tariff
        return choice.nodes * sum(latency + size * value for size in (*lengths, costs.connections))


class _Quadrics(SweepModel):
    formula = "The paper's equations 9 and 10: τ = τfb + (Nx + Ny + Nz − 3) k + τ0."
    default_counts = tuple(2**power for power in range(quadrics.MAX_NODES.bit_length()))

    def timing(self, choice: MachineChoice, work: Workload) -> Timing:
        costs = quadrics.QuadricsCosts.of(choice.mesh, work.layers)
        nodes, one = costs.mesh.nodes, quadrics.QuadricsCosts.of((1, 1, 1), work.layers)
        passes = quadrics.PASSES * work.patterns / nodes
        formula = costs.connections * (
            passes + costs.mesh.shifts * quadrics.SHIFT + quadrics.UPDATE
        )
        time, alone = costs.sweep(work.patterns), one.sweep(work.patterns).seconds
        return Timing(nodes, nodes, time, alone, formula)

    def resized(
        self, choice: MachineChoice, work: Workload, processors: int
    ) -> tuple[MachineChoice, Workload]:
        """The paper's own mesh of that size, or else the one with the fewest shifts."""
        whole_number(processors, "The number of nodes", 1, quadrics.MAX_NODES)
        sides = [side for side in range(1, math.isqrt(processors) + 1) if processors % side == 0]
        meshes = [mesh for mesh in quadrics.MODELS.values() if math.prod(mesh) == processors] or [
            (x, y, processors // (x * y)) for x in sides for y in sides if processors % (x * y) == 0
        ]
        return replace(choice, mesh=min(meshes, key=sum)), work


class _Fpga(SweepModel):
    formula = "The paper's equations 3 and 4, with a pattern as long as the slower layer takes."
    default_counts = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # of hidden neurons

    def timing(self, choice: MachineChoice, work: Workload) -> Timing:
        costs = fpga.PipelineCosts(work.layers)
        pipeline, steady = costs.pipeline, costs.steady()
        hidden = costs.forward_seconds + costs.learning_seconds
        slower = max(
            hidden + 2 * pipeline.outputs * fpga.MAILBOX,
            costs.output_seconds + 2 * pipeline.hidden * fpga.MAILBOX,
        )
        time = SweepTime(*(work.patterns * part for part in steady.pattern))
        alone, formula = work.patterns * steady.sequential, work.patterns * slower
        return Timing(pipeline.nodes, 1, time, alone, formula, steady.parallelism)

    def resized(
        self, choice: MachineChoice, work: Workload, processors: int
    ) -> tuple[MachineChoice, Workload]:
        """More processors can only be more hidden neurons."""
        whole_number(processors, "The number of processors", work.layers[-1] + 1)
        return choice, work.with_hidden(processors - work.layers[-1])

    def counts(self, work: Workload) -> Sequence[int]:
        return [hidden + work.layers[-1] for hidden in self.default_counts]


class _MasPar(SweepModel):
    formula = (
        "The paper's equations 17 and 21, with its 4 clocks to add or send and 8 to multiply. "
        "They give an order of growth, and fall far short of its measured time."
    )
    default_counts = tuple(side**2 for side in (8, 16, 32, 64, 128))

    def timing(self, choice: MachineChoice, work: Workload) -> Timing:
        from vizpar.machines.maspar import timing  # It loads the compiler and the array.
        from vizpar.machines.maspar.layout import Layout
        from vizpar.simd.costs import CLOCK_SECONDS

        layout = Layout(max(work.layers[1:]), work.patterns, choice.grid)
        time = SweepTime(*timing.sweep_cost(work.layers, work.patterns, choice), serial=0.0)
        alone = timing.serial_sweep_seconds(work.layers, work.patterns, choice)
        clocks = (sum(work.layers[:-1]) * (4 + 8) + choice.grid * 4) * layout.slices
        return Timing(choice.grid**2, layout.networks, time, alone, clocks * CLOCK_SECONDS)

    def resized(
        self, choice: MachineChoice, work: Workload, processors: int
    ) -> tuple[MachineChoice, Workload]:
        side = math.isqrt(whole_number(processors, "The number of PEs", 1))
        if side**2 != processors:
            raise InputError(f"The MP-1's array is square, so it cannot have {processors:,} PEs.")
        return replace(choice, grid=side), work


_MODELS = {
    "mp1": _MasPar(),
    "quadrics": _Quadrics(),
    "cluster": _Cluster(),
    "master-worker": _MasterWorker(),
    "fpga": _Fpga(),
}


def model_for(choice: MachineChoice, work: Workload) -> SweepModel:
    check_rule(choice, work.rule)
    return _MODELS[machine_info(choice).name]


def connection_updates(work: Workload) -> int:
    """In one sweep, as MCUPS counts them."""
    return count_connections(work.layers) * work.patterns
