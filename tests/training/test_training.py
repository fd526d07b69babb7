import numpy as np
import pytest

import vizpar
from tests.learn import reference
from vizpar.data.choice import DataChoice
from vizpar.data.problems import load_problem
from vizpar.learn.rules import RULES, Rule


def test_train_returns_a_trained_copy_and_every_error():
    net, X, D = reference.problem((3, 5, 2), 20)
    before = net.flat()
    run = vizpar.train(net, X.tolist(), np.asfortranarray(D, float), "minibatch", 0.3, 0.5, 4, 6)
    weights, _, errors = reference.descend(net, X, D, Rule("minibatch", 0.3, 0.5, 6), 4)
    np.testing.assert_allclose(run.network.flat(), weights, atol=1e-5)
    np.testing.assert_allclose(run.errors, errors, rtol=1e-5)
    assert np.array_equal(net.flat(), before)
    assert (run.stopped, run.machine_seconds, run.notice) == (None, None, None)


@pytest.mark.parametrize("seed", range(6))
def test_the_papers_experiment_falls_smoothly_whatever_the_seed(seed):
    digits = load_problem(DataChoice("digits7"), seed)
    layers = [7, 100, 10]
    for net in (vizpar.Network(layers, seed), vizpar.Network.for_targets(layers, digits.D, seed)):
        run = vizpar.train(net, digits.X, digits.D, rate=2.0, sweeps=600)
        assert (np.diff(run.errors) < 0).all()
        guesses = run.network.predict(digits.X_test).argmax(axis=1)
        assert np.mean(guesses == digits.D_test.argmax(axis=1)) >= 0.88


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("output", ["sigmoid", "linear"])
@pytest.mark.parametrize("layers", [(30, 2), (4, 150, 2)], ids=str)
def test_the_default_rate_learns(layers, output, rule):
    run = vizpar.train(
        *reference.problem(layers, 200, output), rule, sweeps=10 if rule == "lm" else 300
    )
    assert run.errors[-1] < 0.6 * run.errors[0]


@pytest.mark.parametrize(("rule", "momentum", "sweeps"), [("batch", 0.9, 600), ("pattern", 0, 30)])
def test_the_default_rate_learns_hundreds_of_classes(rule, momentum, sweeps):
    random, classes = np.random.default_rng(0), np.arange(3000) % 300
    X = random.normal(size=(300, 20))[classes] + random.normal(0, 0.3, (3000, 20))
    problem = vizpar.Network([20, 64, 300]), X, np.eye(300)[classes]
    run = vizpar.train(*problem, rule, momentum=momentum, sweeps=sweeps)
    assert np.mean(run.network.predict(X).argmax(axis=1) == classes) > 0.9
    assert vizpar.train(*problem, rule, rate=1e-6, sweeps=5).notice is None  # Slow is not stuck.


@pytest.mark.parametrize(
    ("rule", "options"),
    [
        ("batch", {"machine": "quadrics", "mesh": [2, 1, 2]}),
        ("batch", {"machine": "cluster", "nodes": 3, "collective": "ring"}),
        ("pipelined", {"machine": "fpga"}),
    ],
)
def test_a_machine_runs_the_same_training(rule, options):
    problem = reference.problem((3, 4, 2), 11)
    here, there = (vizpar.train(*problem, rule, 0.5, 0.3, 3, **more) for more in ({}, options))
    np.testing.assert_allclose(there.network.flat(), here.network.flat(), atol=1e-5)
    np.testing.assert_allclose(there.errors, here.errors, rtol=1e-4)
    assert there.machine_seconds > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"net": [2, 1]}, "must be a vizpar.Network"),
        ({"net": vizpar.Network([2, 1]).with_flat([0, np.nan, 0])}, "weights must all be finite"),
        ({"X": np.zeros((0, 2)), "D": np.zeros((0, 1))}, "no patterns"),
        ({"D": [[np.inf]]}, r"D\[0, 0\] is inf"),
        ({"D": [[1e30]]}, "Scale X and D"),
        ({"sweeps": -1}, "number of sweeps"),
        ({"target_error": -1}, "target error"),
        ({"threads": 0}, "threads"),
        ({"epochs": 5}, "no option 'epochs'"),
        ({"grid": 8}, "give machine="),
        ({"machine": "cray"}, "no machine 'cray'"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    arguments = {"net": vizpar.Network([2, 1]), "X": [[0, 1]], "D": [[1]]}
    with pytest.raises(vizpar.InputError, match=message):
        vizpar.train(**arguments | changes)


@pytest.mark.parametrize("rule", ["batch", "pattern", "minibatch", "pipelined"])
@pytest.mark.parametrize(("rows", "large", "factor"), [(200, 1, 1e4), (300_000, 100_000, 100)])
def test_the_chosen_rate_is_stable_when_the_last_rows_are_large(rule, rows, large, factor):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    X[-large:] *= factor
    run = vizpar.train(
        vizpar.Network([3, 1], output="linear"), X, np.tanh(X[:, :1]), rule, sweeps=9
    )
    assert run.stopped is None and run.errors[-1] < run.errors[0]


def test_unscaled_inputs_get_advice():
    X, D, net = np.eye(3), np.eye(3), vizpar.Network([3, 4, 3])
    assert "Scale each column" in vizpar.train(net, X + 1000, D).notice
    assert vizpar.train(net, X, D).notice is None
