"""The Quadrics, as the rest of vizpar sees it."""

import math
from collections.abc import Sequence

from vizpar.learn.checks import whole_number
from vizpar.machines.job import Job, TrainingMachine, UserProgram
from vizpar.machines.quadrics.options import MAX_NODES, MODELS, QuadricsOptions
from vizpar.machines.spec import MachineSpec
from vizpar.machines.workload import SweepEstimate, Workload


class QuadricsSpec(MachineSpec[QuadricsOptions]):
    name, title, program_suffix = "quadrics", "Quadrics", ".tao"
    sentence = "A whole copy on each node of a 3-D mesh, with sums along x, then y, then z."
    formula = "The paper's equations 9 and 10: τ = τfb + (Nx + Ny + Nz − 3) k + τ0."
    options = QuadricsOptions

    def build(
        self, options: QuadricsOptions, job: Job, program: UserProgram | None
    ) -> TrainingMachine:
        from vizpar.machines.quadrics.machine import QuadricsMachine

        return QuadricsMachine(job, options, program)

    def estimate(self, options: QuadricsOptions, job: Workload) -> SweepEstimate:
        from vizpar.machines.quadrics.costs import QuadricsCosts

        return QuadricsCosts.of(options.mesh, job.layers).estimate(job.patterns)

    def processors(self, options: QuadricsOptions, job: Workload) -> int:
        return math.prod(options.mesh)

    def sizes(self, job: Workload) -> Sequence[int]:
        return [2**power for power in range(MAX_NODES.bit_length())]

    def resized(
        self, options: QuadricsOptions, job: Workload, processors: int
    ) -> tuple[QuadricsOptions, Workload]:
        """The paper's own mesh of that size, or else the one with the fewest shifts."""
        whole_number(processors, "The number of nodes", 1, MAX_NODES)
        sides = [side for side in range(1, math.isqrt(processors) + 1) if processors % side == 0]
        meshes = [mesh for mesh in MODELS.values() if math.prod(mesh) == processors] or [
            (x, y, processors // (x * y)) for x in sides for y in sides if processors % (x * y) == 0
        ]
        return QuadricsOptions(min(meshes, key=sum)), job


QUADRICS = QuadricsSpec()
