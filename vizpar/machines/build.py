"""Builds the chosen machine."""

from collections.abc import Mapping

from vizpar.learn.network import Network
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job, TrainingMachine, UserProgram
from vizpar.support.errors import InputError


def build_machine(
    choice: MachineChoice,
    job: Job,
    program_name: str | None = None,
    program_source: str | None = None,
    slots: Mapping[str, Network] | None = None,
) -> TrainingMachine:
    """Without a program, the machine runs its own. TAO can load the networks in `slots`."""
    spec, program = choice.spec, None
    spec.check_rule(job.rule)
    if program_source is not None:
        if spec.program_suffix is None:
            raise InputError(f"{spec.title} has a built-in schedule, and runs no programs.")
        program = UserProgram(program_name or "program", program_source, slots or {})
    return spec.build(choice.options, job.checked(), program)
