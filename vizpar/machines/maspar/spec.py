"""The MasPar MP-1, as the rest of vizpar sees it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from vizpar.learn.checks import whole_number
from vizpar.machines.job import Job, TrainingMachine, UserProgram
from vizpar.machines.maspar.layout import Layout
from vizpar.machines.maspar.options import SIDES, MasParOptions
from vizpar.machines.placement import Placement
from vizpar.machines.spec import MachineSpec
from vizpar.machines.workload import SweepEstimate, Workload
from vizpar.simd.costs import CLOCK_SECONDS, clock_table
from vizpar.simd.grid import Grid
from vizpar.support.errors import InputError
from vizpar.timeline.machine import Machine, Topology

_ADD = _SEND = 4  # clocks, in the paper's formulas
_MULTIPLY = 8


class MasParSpec(MachineSpec[MasParOptions]):
    name, title, node, program_suffix = "mp1", "MasPar MP-1", "PE", ".mpl"
    sentence = "Many copies of the network on one SIMD array, with a neuron on each PE."
    formula = (
        "The paper's equations 17 and 21, with its 4 clocks to add or send and 8 to multiply. "
        "They give an order of growth, and fall far short of its measured time. Their speed-up "
        "is over one processor with the same clocks."
    )
    options = MasParOptions
    uses_emulator = True

    def build(
        self, options: MasParOptions, job: Job, program: UserProgram | None
    ) -> TrainingMachine:
        from vizpar.machines.maspar.machine import MasParMachine

        return MasParMachine(job, options, program)

    def build_alone(self, options: MasParOptions, program: UserProgram) -> Machine | None:
        from vizpar.machines.maspar.programs import compile_alone
        from vizpar.mpl.source import Source
        from vizpar.simd.machine import ArrayMachine

        compiled = compile_alone(Source(program.name, program.source), Grid.square(options.grid))
        return ArrayMachine(compiled, clock_table(options.clocks)) if compiled else None

    def plan(self, options: MasParOptions, job: Job) -> tuple[Topology, Placement]:
        layout = Layout.of(job.network.layers[1:], len(job.X), options.grid)
        return Grid.square(layout.side), Placement(*layout.places(), layout.patterns)

    def estimate(self, options: MasParOptions, job: Workload) -> SweepEstimate:
        from vizpar.machines.maspar.timing import sweep_cost

        time = sweep_cost(job.layers, job.patterns, options, job.output)
        layout = Layout(max(job.layers[1:]), job.patterns, options.grid)
        # The paper has a PE for each neuron. Where neurons share a PE, they take turns.
        each_slice = layout.fold * sum(job.layers[:-1]) * (_ADD + _MULTIPLY) + options.grid * _SEND
        weights = sum(map(math.prod, pairwise(job.layers)))
        return SweepEstimate(
            time,
            job.patterns * sum(self.per_pattern_stages(options, job).values()),
            layout.networks,
            formula=layout.slices * each_slice * CLOCK_SECONDS,
            formula_alone=job.patterns * weights * (_ADD + _MULTIPLY) * CLOCK_SECONDS,
        )

    def per_pattern_stages(self, options: MasParOptions, job: Workload) -> dict[str, float]:
        """On one processor as fast as a PE, counting its arithmetic alone."""
        clocks = clock_table(options.clocks)
        add, multiply, units = clocks["float_add"], clocks["float_multiply"], sum(job.layers[1:])
        # A multiply and an add for each weight. No error is passed back through the first layer.
        first, *later = [(below + 1) * n * (add + multiply) for below, n in pairwise(job.layers)]
        sigmoid = clocks["float_function"] + clocks["float_divide"] + add
        stages = {
            "forward": first + sum(later) + units * sigmoid,
            "backward": sum(later) + units * (add + 3 * multiply),
            "update": first + sum(later),
        }
        return {stage: spent * CLOCK_SECONDS for stage, spent in stages.items()}

    def processors(self, options: MasParOptions, job: Workload) -> int:
        return options.grid**2

    def sizes(self, job: Workload) -> Sequence[int]:
        return [side**2 for side in SIDES[1:]]

    def resized(
        self, options: MasParOptions, job: Workload, processors: int
    ) -> tuple[MasParOptions, Workload]:
        side = math.isqrt(whole_number(processors, "The number of PEs", 1))
        if side**2 != processors:
            raise InputError(f"The MP-1's array is square, so it cannot have {processors:,} PEs.")
        return replace(options, grid=side), job


MP1 = MasParSpec()
