"""What the lessons' captions say in words, held against the runs that they show."""

from dataclasses import replace

import pytest

from vizpar.document.examples import example_program
from vizpar.learn.trainer import Trainer
from vizpar.machines.choice import MachineChoice
from vizpar.machines.maspar.machine import MasParMachine
from vizpar.timeline.debugger import Debugger
from vizpar.training.experiment import Experiment
from vizpar.training.setup import prepare


@pytest.fixture(scope="module")
def setup():
    return prepare(Experiment())


def trainer(setup, rule, sweeps=0):
    made = Trainer(setup.network, setup.problem.X, setup.problem.D, setup.rule(rule))
    made.run(sweeps)
    return made


def sweep_seconds(choice, rule="batch", hidden=100):
    return choice.sweep_seconds((7, hidden, 10), 1188, rule, "sigmoid")


def test_per_pattern_is_far_ahead_after_ten_sweeps(setup):
    assert trainer(setup, "pattern", 10).errors[-1] < trainer(setup, "batch", 10).errors[-1] / 4


def test_batch_is_ahead_after_a_minute_on_the_machine(setup):
    batch, pattern = (60 / sweep_seconds(MachineChoice(), rule) for rule in ("batch", "pattern"))
    looks = trainer(setup, "pattern").run_sampled(50)
    assert pattern < 1
    lowest = min(error for fraction, error, _ in looks if fraction <= pattern)
    assert trainer(setup, "batch", int(batch)).errors[-1] < lowest


def test_a_ring_loses_to_pairs_on_this_gradient_and_wins_on_a_large_one():
    linear, pairs, ring = (
        MachineChoice("cluster", nodes=8, collective=name)
        for name in ("linear", "recursive-doubling", "ring")
    )
    assert sweep_seconds(pairs) < sweep_seconds(ring) < sweep_seconds(linear)
    assert sweep_seconds(ring, hidden=1000) < sweep_seconds(pairs, hidden=1000)


def test_the_first_planted_bug_hardly_shows_on_the_error_curve(setup):
    job, program = replace(setup.job(), sweeps=30), example_program("lab_bug_1.mpl")
    debugger = Debugger(MasParMachine(job, MachineChoice().options, program))
    debugger.run()
    errors = [debugger.history.errors[sweep] for sweep in range(30)]
    assert errors == pytest.approx(trainer(setup, "batch", 29).errors, rel=0.03)
