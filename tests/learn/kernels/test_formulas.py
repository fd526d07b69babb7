"""A new activation or optimiser needs only its definition, in every kernel."""

import numpy as np
import pytest

from vizpar.learn.activations import ACTIVATIONS, Activation
from vizpar.learn.kernels.formulas import formulas_for
from vizpar.learn.kernels.updates import update_all
from vizpar.learn.maths import logistic
from vizpar.learn.network import Network, split_layers
from vizpar.learn.optimisers import MOMENTUM, Momentum, Optimiser, OptimiserSettings
from vizpar.learn.patterns import Patterns
from vizpar.learn.rules import RULES, Rule
from vizpar.learn.trainer import Trainer

LAYERS = (3, 5, 3, 2)  # No layer fills a register.
SIGMOID = ACTIVATIONS["sigmoid"]


class Lifted(Activation):
    """It is never 0, and its slope at 0 is not 0, so spare lanes would learn if they could."""

    def apply(self, net):
        return 0.25 + logistic(2 * net)

    def slope(self, output):
        return 2 * (output - 0.25) * (1.25 - output)


class Normalised(Optimiser):
    """It has a second memory, and reads the rate and the weight."""

    memories = 2

    def update(self, weight, step, memory, settings):
        squares = 0.9 * memory[1] + step * step
        change = settings.momentum * memory[0] + settings.rate * step / np.sqrt(squares + 0.01)
        return weight * (1 - settings.rate / 100) + change, [change, squares]


NORMALISED = Normalised()


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "lifted", Lifted())
    monkeypatch.setattr(Network, "activation", "lifted")
    random = np.random.default_rng(0)
    return [random.random((11, size), np.float32) for size in (LAYERS[0], LAYERS[-1])]


def outputs(flat, X, output):
    """In float64, and without the definitions under test."""
    for index, (weights, biases) in enumerate(split_layers(LAYERS, flat), 2):
        X = X @ weights.T + biases
        if index < len(LAYERS) or output == "lifted":
            X = 0.75 + np.tanh(X) / 2
    return X


def jacobian(flat, X, output):
    """By central differences: (patterns × outputs, weights)."""
    nudges = np.eye(len(flat)) * 1e-6
    columns = [outputs(flat + n, X, output) - outputs(flat - n, X, output) for n in nudges]
    return np.reshape(columns, (len(flat), -1)).T / 2e-6


def gradient(flat, X, D, output):
    return jacobian(flat, X, output).T @ (outputs(flat, X, output) - D).ravel()


@pytest.mark.parametrize("output", ["lifted", "linear"])
def test_a_new_activations_sums_agree_with_finite_differences(problem, output):
    X, D = problem
    network = Network(LAYERS, output=output)
    flat = network.flat().astype(float)
    curvature, summed, squared_error = Patterns(network, X, D).normal_equations(network.flat())
    J, expected = jacobian(flat, X, output), outputs(flat, X, output)
    np.testing.assert_allclose(network.predict(X), expected, atol=1e-5)
    assert squared_error == pytest.approx(((expected - D) ** 2).sum(), rel=1e-5)
    np.testing.assert_allclose(summed, gradient(flat, X, D, output), atol=1e-4)
    np.testing.assert_allclose(curvature, J.T @ J, atol=1e-4)


@pytest.mark.parametrize("output", ["lifted", "linear"])
@pytest.mark.parametrize(("name", "group"), [("batch", 11), ("minibatch", 4), ("pattern", 1)])
def test_a_new_activation_and_optimiser_train_under_each_rule(
    problem, monkeypatch, name, group, output
):
    X, D = problem
    monkeypatch.setattr(RULES[name], "optimiser", NORMALISED)
    network = Network(LAYERS, output=output)
    trainer = Trainer(network, X, D, Rule(name, 0.1, 0.5, group))
    trainer.run(2)
    trainer.run(1)  # The optimiser's memories must last from one call to the next.

    flat = network.flat().astype(float)
    change, squares = np.zeros((2, len(flat)))
    for start in [*range(0, len(X), group)] * 3:
        x, d = X[start : start + group], D[start : start + group]
        step = -0.1 * gradient(flat, x, d, output) / len(x)
        squares = 0.9 * squares + step**2
        change = 0.5 * change + 0.1 * step / np.sqrt(squares + 0.01)
        flat = flat * 0.999 + change
    assert abs(flat - network.flat()).max() > 0.02
    np.testing.assert_allclose(trainer.weights, flat, atol=2e-5)


def test_compiled_functions_agree_with_numpys():
    class Everything(Optimiser):
        def update(self, weight, step, memory, settings):
            return np.maximum(np.log(weight), step) + (step > 0) * np.exp(-step), [0.5]

    formulas, _ = formulas_for(SIGMOID, SIGMOID, Everything())
    weights, steps = np.linspace(0.1, 3, 19, dtype="f"), np.linspace(2, -2, 19, dtype="f")
    expected, memory = Everything().update(weights, steps, [], None)[0], np.zeros(19, "f")
    update_all(formulas, OptimiserSettings(0.0, 0.0), weights, memory, -steps, 1.0)
    np.testing.assert_allclose(weights, expected, atol=1e-6)
    assert (memory == 0.5).all()


def test_kernels_are_cached_by_what_the_definitions_compute():
    class Same(Momentum):
        pass

    class Heavier(Momentum):
        def update(self, weight, step, memory, settings):
            return super().update(weight, step * 1.0001, memory, settings)

    def key(hidden=SIGMOID, output=SIGMOID, optimiser=MOMENTUM):
        return formulas_for(hidden, output, optimiser)[0].type

    assert key() == key(output=ACTIVATIONS["linear"]) == key(optimiser=Same())
    assert len({key(), key(hidden=Lifted()), key(output=Lifted()), key(optimiser=Heavier())}) == 4


def test_a_definition_that_branches_is_refused():
    class Branching(Lifted):
        def apply(self, net):
            return net if net > 0 else 0

    with pytest.raises(TypeError, match="cannot branch"):
        formulas_for(Branching(), SIGMOID, MOMENTUM)
