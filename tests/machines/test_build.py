"""Every machine trains as the serial engine does."""

from dataclasses import replace

import numpy as np
import pytest

from vizpar.learn.network import Network
from vizpar.learn.patterns import Patterns
from vizpar.learn.rules import RULES, Rule
from vizpar.learn.stopping import Stop
from vizpar.learn.trainer import Trainer
from vizpar.machines.build import build_machine
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster.options import COLLECTIVES
from vizpar.machines.job import Job
from vizpar.machines.registry import MACHINES
from vizpar.machines.running import emulate
from vizpar.support.errors import InputError
from vizpar.training.run import Runner

CLUSTERS = [
    MachineChoice("cluster", collective=c, nodes=n) for c in COLLECTIVES for n in (1, 5, 40)
]
MESHES = [MachineChoice("quadrics", mesh=m) for m in [(1, 1, 1), (2, 2, 2), (3, 1, 5), (2, 4, 8)]]
FPGA = MachineChoice("fpga")


def label(choice):
    return (
        f"{choice.collective}-{choice.options.nodes}" if choice.collective else str(choice.options)
    )


def job(layers=(4, 6, 3), output="sigmoid", **settings):
    """23 patterns sorted by class, so that shards are uneven and lack classes."""
    X = np.random.default_rng(1).normal(size=(23, layers[0])).astype(np.float32)
    D = np.eye(3, dtype=np.float32)[np.arange(23) // 8][:, : layers[-1]]
    settings = {"rate": 0.5, "momentum": 0.6, "sweeps": 6} | settings
    return Job(Network(layers, 3, output), X, D, **settings)


def train_on(choice, given, target_error=None, report=None):
    return Runner(emulate(build_machine(choice, given), target_error), given.sweeps).finish(report)


def serial(job):
    trainer = Trainer(job.network, job.X, job.D, Rule(job.rule, job.rate, job.momentum))
    trainer.run(job.sweeps)
    return trainer


def replicas(frame, name):
    variable = frame.variables.get(name) or frame.variables[f"net_{name}"]
    return variable.array


@pytest.mark.parametrize("choice", CLUSTERS + MESHES, ids=label)
@pytest.mark.parametrize(("layers", "output"), [((4, 6, 5, 3), "sigmoid"), ((4, 3), "linear")])
def test_replicas_end_identical_and_agree_with_the_serial_rule(choice, layers, output):
    given = job(layers, output)
    machine, expected = build_machine(choice, given), serial(given)
    end = machine.advance(machine.start(), 10**6)
    weights = replicas(end, "weights")
    assert end.finished and (weights == weights[0]).all()
    np.testing.assert_allclose(weights[0], expected.weights, atol=1e-4)
    summed = [(mark.scope.sweep, mark.error) for mark in end.passed if mark.error is not None]
    np.testing.assert_allclose(summed, list(enumerate(expected.errors[:-1])), atol=1e-5)


@pytest.mark.parametrize("choice", CLUSTERS, ids=label)
def test_levenberg_marquardt_sums_the_serial_normal_equations(choice):
    given = job(rule="lm", sweeps=3)
    machine = build_machine(choice, given)
    summed = machine.advance(machine.start(), 2)
    expected = Patterns(given.network, given.X, given.D).normal_equations(given.network.flat())
    for name, value in zip(("curvature", "gradient", "squared_error"), expected, strict=True):
        np.testing.assert_allclose(replicas(summed, name)[0], value, atol=1e-4)
    weights = replicas(machine.advance(summed, 10**6), "weights")
    assert (weights == weights[0]).all()
    np.testing.assert_allclose(train_on(choice, given).errors, serial(given).errors, rtol=0.02)


@pytest.mark.parametrize("layers", [(2, 2, 1), (4, 9, 3), (7, 2, 3)])
@pytest.mark.parametrize(("momentum", "output"), [(0.0, "sigmoid"), (0.5, "linear")])
def test_the_pipeline_agrees_with_the_pipelined_rule(layers, momentum, output):
    given = job(layers, output, rule="pipelined", rate=0.1, momentum=momentum)
    run, expected = train_on(FPGA, given), serial(given)
    np.testing.assert_allclose(run.network.flat(), expected.weights, atol=1e-5)
    np.testing.assert_allclose(run.errors, expected.errors, atol=1e-5)
    assert abs(run.network.flat() - serial(replace(given, rule="pattern")).weights).max() > 1e-4


@pytest.mark.parametrize("name", MACHINES)
def test_a_rule_that_a_machine_cannot_run_is_refused_with_the_reason(name):
    info = MACHINES[name]
    assert info.rules
    for rule in RULES.keys() - set(info.rules):
        with pytest.raises(InputError, match=f"the rule '{rule}': .*(updates|descent|deltas)"):
            build_machine(MachineChoice(name), job(rule=rule))


@pytest.mark.parametrize(
    ("choice", "given", "message"),
    [
        ({"kind": "cray"}, job(), "no machine 'cray'"),
        ({"kind": "cluster", "nodes": 257}, job(), "at most 256"),
        ({"kind": "cluster", "collective": "star"}, job(), "no collective 'star'"),
        ({"kind": "cluster", "link": "wifi"}, job(), "no link 'wifi'"),
        ({"kind": "cluster", "bandwidth": 0}, job(), "bandwidth must be from"),
        ({"kind": "cluster", "straggler": 8}, job(), "straggler's rank"),
        ({"kind": "cluster", "nodes": 256}, job((4, 500, 3), rule="lm"), "limit is 512 MB"),
        ({"kind": "quadrics", "mesh": (8, 8, 64)}, job(), "at most 2,048"),
        ({"kind": "quadrics", "mesh": (8, 8)}, job(), "three sizes"),
        ({"kind": "quadrics", "mesh": (8, 8, 32)}, job((4, 9000, 3)), "limit is 512 MB"),
        ({"kind": "fpga"}, job((4, 5, 5, 3), rule="pipelined"), "exactly one hidden layer"),
    ],
)
def test_what_cannot_be_built_is_refused(choice, given, message):
    with pytest.raises(InputError, match=message):
        build_machine(MachineChoice(**choice), given)


@pytest.mark.parametrize("name", ["quadrics", "cluster", "master-worker", "fpga"])
class TestTrainOn:
    @staticmethod
    def job(name, **settings):
        return job(**{"rule": MACHINES[name].rules[0]} | settings)

    def test_it_gives_the_engines_errors(self, name):
        given, seen = self.job(name), []
        run = train_on(
            MachineChoice(name), given, report=lambda runner: seen.append(runner.result())
        )
        np.testing.assert_allclose(run.errors, serial(given).errors, atol=1e-5)
        assert [so_far.error for so_far in seen] == [run.errors[so_far.sweeps] for so_far in seen]
        assert seen[0].sweeps == 1 and seen[-1].sweeps == given.sweeps
        assert run.stopped is None and run.machine_seconds > 0

    def test_no_sweeps_change_nothing(self, name):
        given = self.job(name, sweeps=0)
        machine = build_machine(MachineChoice(name), given)
        end = machine.advance(machine.start(), 100)
        assert end.finished and (machine.network(end).flat() == given.network.flat()).all()
        assert len(train_on(MachineChoice(name), given).errors) == 1

    def test_it_stops_at_the_target(self, name):
        given = self.job(name, rate=0.02)
        errors = serial(given).errors
        run = train_on(MachineChoice(name), given, target_error=errors[1:3].mean())
        assert (run.stopped, len(run.errors)) == (Stop.TARGET, 3)

    def test_an_interruption_keeps_the_sweeps_so_far(self, name):
        def interrupt(_):
            raise KeyboardInterrupt

        run = train_on(MachineChoice(name), self.job(name), report=interrupt)
        assert (run.stopped, len(run.errors)) == (Stop.INTERRUPTED, 2)
        np.testing.assert_allclose(
            run.network.flat(), serial(self.job(name, sweeps=1)).weights, atol=1e-4
        )

    def test_divergence_keeps_the_last_finite_weights(self, name):
        run = train_on(MachineChoice(name), self.job(name, output="linear", rate=1e4, sweeps=50))
        assert run.stopped is Stop.DIVERGED
        assert np.isfinite(run.network.flat()).all() and np.isfinite(run.errors).all()


@pytest.mark.parametrize("name", ["quadrics", "cluster", "master-worker"])
def test_a_run_can_be_taken_over_part_way(name):
    first = serial(job(sweeps=2))
    rest = replace(
        job(sweeps=4), network=first.network, first_sweep=2, last_change=first.last_change
    )
    machine = build_machine(MachineChoice(name), rest)
    end = machine.advance(machine.start(), 10**6)
    np.testing.assert_allclose(machine.network(end).flat(), serial(job()).weights, atol=1e-5)
    assert [mark.scope.sweep for mark in end.passed if mark.error] == [2, 3, 4, 5]


def test_levenberg_marquardt_stops_once_it_has_converged():
    run = train_on(MachineChoice("master-worker"), job((4, 3), "linear", rule="lm", sweeps=200))
    assert run.stopped is Stop.CONVERGED and (np.diff(run.errors) < 1e-7).all()
