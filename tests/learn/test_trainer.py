import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.learn import reference
from vizpar.learn import patterns
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule, descent_sweeps
from vizpar.learn.stopping import Stop
from vizpar.learn.trainer import Trainer
from vizpar.support.errors import InputError

DESCENTS = [
    Rule(name, 0.02, batch_size=7) for name in ("batch", "pattern", "pipelined", "minibatch")
]
LARGE_GROUPS = Rule("minibatch", 0.02, 0.5, 1000)
EVERY_RULE = [
    *DESCENTS,
    *(replace(rule, momentum=0.6) for rule in DESCENTS),
    LARGE_GROUPS,
    Rule("lm"),
]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]


def label(rule):
    return f"{rule.name}-{rule.momentum}"


def trained(problem, rule, *chunks, **options):
    trainer = Trainer(*problem, rule, **options)
    for count in chunks:
        trainer.run(count)
    return trainer


def outcome(trainer):
    return trainer.weights.tolist(), trainer.last_change.tolist(), trainer.errors.tolist()


def assert_agrees_with_float64(problem, rule):
    trainer = trained(problem, rule, 3)
    weights, change, errors = reference.descend(*problem, rule, 3)
    np.testing.assert_allclose(trainer.network.flat(), weights, atol=2e-5)
    np.testing.assert_allclose(trainer.last_change, change, atol=1e-6)
    np.testing.assert_allclose(trainer.errors, errors, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("rule", DESCENTS, ids=label)
@pytest.mark.parametrize("output", ["sigmoid", "linear"])
@pytest.mark.parametrize("momentum", [0, 0.5])
def test_descent_agrees_with_float64_on_any_shape(rule, output, momentum):
    draw = random.Random(f"{rule.name} {output} {momentum}")
    widths = [*range(1, 10), 15, 16, 17, 32, 33, 48, 64, 70, 100, 129]
    for depth in (2, 3, 4, 5) * 3:
        problem = reference.problem(draw.choices(widths, k=depth), draw.randint(1, 80), output)
        assert_agrees_with_float64(problem, replace(rule, rate=0.01, momentum=momentum))


@pytest.mark.parametrize("rule", [DESCENTS[0], DESCENTS[3], LARGE_GROUPS], ids=label)
def test_large_problems_agree_with_float64(rule):
    assert_agrees_with_float64(reference.problem((30, 70, 5), 4321), rule)


def test_narrow_registers_agree_with_float64():
    """Kernels take their shape from the processor, so build them for the plainest one too."""
    program = (
        "from tests.learn.test_trainer import *\n"
        "for rule in DESCENTS:\n"
        "    assert_agrees_with_float64(reference.problem((9, 21, 7, 5), 50), rule)"
    )
    environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0


@pytest.mark.parametrize("output", ["sigmoid", "linear"])
@pytest.mark.parametrize("shape", [((3, 5, 2), 60), ((4, 3), 30), ((3, 4, 3, 2), 100)], ids=str)
def test_marquardt_agrees_with_float64(shape, output):
    problem = reference.problem(*shape, output)
    trainer = trained(problem, Rule("lm"), 2)
    weights, errors = reference.marquardt(*problem, trainer.sweeps_done)
    np.testing.assert_allclose(trainer.errors, errors, rtol=5e-3)
    np.testing.assert_allclose(trainer.weights, weights, atol=5e-3)
    assert trainer.sweeps_done == 2 or len(shape[0]) == 2  # A line is fitted in one step.


def test_marquardt_converges_on_the_least_squares_line():
    network, X, D = reference.problem((3, 1), 50, "linear")
    trainer = trained((network, X, D), Rule("lm"), 100)
    line = np.linalg.lstsq(np.c_[X, np.ones(50)], D)[0].ravel()
    np.testing.assert_allclose(trainer.weights, line, atol=1e-5)
    assert trainer.stopped is Stop.CONVERGED
    assert (np.diff(trainer.errors) < 0).all()


def test_marquardt_says_what_too_many_weights_would_need():
    with pytest.raises(InputError, match=r"79,510 weights would need 252\.9 GB"):
        Trainer(Network([784, 100, 10]), np.zeros((1, 784)), np.zeros((1, 10)), Rule("lm"))


@pytest.mark.parametrize("rule", EVERY_RULE, ids=label)
@pytest.mark.parametrize("shape", [((5, 9, 4, 3), 50), ((12, 30, 4), 20_000)], ids=str)
def test_chunks_threads_and_samples_change_nothing(shape, rule, monkeypatch):
    problem = reference.problem(*shape)
    expected = outcome(trained(problem, rule, 4, threads=1))
    assert outcome(trained(problem, rule, 4, threads=5)) == expected
    for module in (patterns, descent_sweeps):  # Kernel calls now end in mid-sweep.
        monkeypatch.setattr(module, "WORK_PER_CALL", 3000)
    trainer = trained(problem, rule, 1, 0, threads=2)
    trainer.run_sampled(5)
    trainer.run(2)
    assert outcome(trainer) == expected


@pytest.mark.parametrize("name", ["pattern", "pipelined", "minibatch"])
def test_a_sweep_begun_while_the_last_is_measured_is_undone_at_the_target(name):
    problem, rule = reference.problem((12, 30, 4), 20_000), Rule(name, 0.002, 0.5, 7)
    alone = trained(problem, rule, 3, threads=1)
    target = alone.errors[-1]
    assert alone.errors[:-1].min() > target
    helped = Trainer(*problem, rule, target, threads=2)
    helped.run(50)
    assert (helped.stopped, helped.sweeps_done) == (Stop.TARGET, 3)
    helped.stopped = None  # One more sweep shows whether all that it carries over was put back.
    for trainer in (alone, helped):
        trainer.run(1)
    np.testing.assert_array_equal(helped.weights, alone.weights)


def test_runs_on_several_threads_at_once_do_not_disturb_each_other():
    problem = reference.problem((7, 100, 10), 1188)
    rules = DESCENTS * 2
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda rule: outcome(trained(problem, rule, 40, threads=3)), rules))
    assert found == [outcome(trained(problem, rule, 40, threads=1)) for rule in rules]


@pytest.mark.parametrize("rule", DESCENTS[1:], ids=label)
def test_samples_are_the_weights_part_way_through(rule):
    network, X, D = reference.problem((4, 6, 2), 56)
    samples = Trainer(network, X, D, rule).run_sampled(3)
    assert [sample.fraction for sample in samples] == [0.25, 0.5, 0.75]
    _, error, weights = samples[1]
    np.testing.assert_allclose(
        weights, reference.descend(network, X[:28], D[:28], rule, 1)[0], atol=1e-6
    )
    assert error == pytest.approx(reference.error(network, weights, X, D), rel=1e-5)


@pytest.mark.parametrize("rule", [DESCENTS[0], DESCENTS[1], DESCENTS[3]], ids=label)
def test_a_new_rate_takes_effect_at_once(rule):
    network, X, D = reference.problem((4, 6, 2), 30)
    trainer = trained((network, X, D), rule, 2)
    midway, trainer.rule = trainer.network, replace(rule, rate=0.5)
    trainer.run(2)
    np.testing.assert_allclose(
        trainer.weights, reference.descend(midway, X, D, trainer.rule, 2)[0], atol=1e-5
    )


@pytest.mark.parametrize("rule", [*DESCENTS, Rule("lm")], ids=label)
def test_a_run_stops_at_the_first_sweep_that_reaches_the_target(rule):
    problem = reference.problem((4, 6, 2), 30)
    short = trained(problem, rule, 5)
    trainer = trained(problem, rule, 50, 50, target_error=short.errors[-1])
    assert trainer.stopped is Stop.TARGET
    assert outcome(trainer) == outcome(short)
    assert trained(problem, rule, 5, target_error=10).sweeps_done == 0


@pytest.mark.parametrize("rule", DESCENTS, ids=label)
@pytest.mark.parametrize("rate", [3, 1e30])
def test_divergence_keeps_the_last_finite_weights(rule, rate):
    network, X, D = reference.problem((4, 2), 10, "linear")
    problem, rule = (network, X * 2, D), replace(rule, rate=rate)
    trainer = trained(problem, rule, 1000)
    assert "lower the rate" in trainer.stopped
    assert np.isfinite([*trainer.weights, *trainer.errors]).all()
    assert outcome(trainer) == outcome(trained(problem, rule, *[1] * 1000))
    assert trainer.errors[-1] == pytest.approx(
        reference.error(network, trainer.weights, X * 2, D), rel=1e-4
    )

    trainer.rule = replace(rule, rate=0.05)
    assert trainer.stopped is None


def test_infinite_weights_behind_a_finite_error_count_as_divergence():
    network = Network([1, 1]).with_flat([0, 0])
    trainer = trained((network, [[1e20]], [[1]]), Rule("batch", 1e30), 5)
    assert (trainer.stopped, trainer.weights.tolist()) == (Stop.DIVERGED, [0, 0])


def test_saturated_outputs_are_noticed_and_a_solved_problem_is_not():
    assert "lower the rate" in trained((Network([2, 4, 1]), *XOR), Rule("batch", 5000), 50).notice
    solved = trained((Network([2, 4, 1]), *XOR), Rule("batch", 5), 20_000)
    assert solved.errors[-1] < 1e-3
    assert solved.notice is None
    unreachable = Network([2, 4, 1]), XOR[0], np.add(XOR[1], 20)
    assert "use linear outputs" in trained(unreachable, Rule("batch"), 200).notice


def test_an_interrupted_run_can_go_on(monkeypatch):
    problem, rule = reference.problem((4, 6, 2), 60), Rule("pipelined", 0.1, 0.5)
    trainer = trained(problem, rule, 1)
    kernel = descent_sweeps.learn

    def interrupted(*arguments):
        kernel(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(descent_sweeps, "learn", interrupted)
        trainer.run(5)
    trainer.run(2)
    assert outcome(trainer) == outcome(trained(problem, rule, 3))


@pytest.mark.parametrize(
    ("name", "updates"), [("batch", 1), ("pattern", 30), ("minibatch", 5), ("lm", 1)]
)
def test_updates_per_sweep(name, updates):
    assert Rule(name, batch_size=7).updates_per_sweep(30) == updates
