"""The machine that an experiment describes."""

from vizpar.machines.catalogue import build_machine
from vizpar.machines.job import Job
from vizpar.machines.maspar.programs import compile_alone
from vizpar.mpl.source import Source
from vizpar.simd.costs import clock_table
from vizpar.simd.grid import Grid
from vizpar.simd.machine import ArrayMachine
from vizpar.timeline.machine import Machine
from vizpar.training.experiment import machine_rule, program_in_use
from vizpar.training.setup import Setup


def machine_for(setup: Setup, job: Job | None = None) -> Machine:
    choice, program = setup.experiment.machine, program_in_use(setup.experiment)
    job = job or setup.job(machine_rule(setup.experiment))
    if program is None:
        return build_machine(choice, job)
    if choice.kind == "mp1":
        source, grid = Source(program.name, program.source), Grid.square(choice.grid)
        if compiled := compile_alone(source, grid):
            return ArrayMachine(compiled, clock_table(choice.clocks))
    return build_machine(choice, job, program.name, program.source)
