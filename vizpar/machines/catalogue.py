"""Builds the chosen machine, and trains on it."""

from collections.abc import Callable, Mapping

from vizpar.learn.network import Network
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job, TrainingMachine, UserProgram
from vizpar.machines.running import MachineRun, run_to_end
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


def train_on(
    choice: MachineChoice,
    job: Job,
    target_error: float | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> MachineRun:
    """Runs the machine's own program. `progress` gets the sweeps done and E, after each sweep."""
    return run_to_end(build_machine(choice, job), target_error, progress)
