"""Running a user's program from start to finish, with nobody watching."""

from dataclasses import replace
from pathlib import Path

from vizpar.document.saved import program_in
from vizpar.grading.step_limit import Patience
from vizpar.machines.job import TrainingMachine
from vizpar.machines.maspar.machine import MasParMachine
from vizpar.timeline.frame import Frame
from vizpar.timeline.history import History
from vizpar.timeline.machine import Machine
from vizpar.training.experiment import MACHINE_FOR_SUFFIX, Experiment
from vizpar.training.machine_setup import machine_for
from vizpar.training.setup import prepare

_SOME_MOMENTUM = 0.5


def machine_for_file(path: Path, experiment: Experiment) -> Machine:
    """Whatever the experiment leaves open is chosen to suit the program."""
    program = program_in(path)
    choice = replace(experiment.machine, kind=MACHINE_FOR_SUFFIX[program.suffix])
    experiment = replace(experiment, program=program, machine=choice)
    setup = prepare(experiment)
    machine = machine_for(setup)
    if not isinstance(machine, MasParMachine):
        return machine
    declared, suited = machine.program.globals, experiment
    if experiment.hidden is None and "v" in declared and "w" not in declared:
        suited = replace(suited, hidden=())
    if experiment.momentum is None and "momentum" not in declared:
        suited = replace(suited, momentum=0.0)
    return machine if suited == experiment else machine_for(prepare(suited, setup.problem))


def exercising_momentum(machine: MasParMachine) -> MasParMachine:
    """With a momentum of 0, a check would pass any mistake in it."""
    if machine.job.momentum or "momentum" not in machine.program.globals:
        return machine
    return machine.with_job(replace(machine.job, momentum=_SOME_MOMENTUM))


def last_frame(machine: Machine, most_steps: int | None = None) -> Frame:
    """It has not halted if it ran out of steps or, with no limit given, of patience."""
    history, patience, sweep = History(machine, budget=0), Patience(), -1
    frame = history.first
    while not frame.halted:
        if patience.exhausted(frame) if most_steps is None else frame.step >= most_steps:
            break
        frame = history.advance(frame, most_steps and most_steps - frame.step)
        if frame.scope.sweep is not None and sweep < frame.scope.sweep < _most_sweeps(machine):
            sweep = frame.scope.sweep
            patience.renew()
    return frame


def _most_sweeps(machine: Machine) -> float:
    """An MPL program counts its own sweeps, and might never stop; TAO's loops all have an end."""
    if isinstance(machine, MasParMachine):
        return machine.job.sweeps
    return float("inf") if isinstance(machine, TrainingMachine) else 0
