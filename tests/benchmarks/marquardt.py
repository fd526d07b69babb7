"""A Levenberg-Marquardt iteration against SciPy's `least_squares`, and the memory that it takes."""

import time
import tracemalloc

import numpy as np
from scipy.optimize import least_squares

from tests.benchmarks import racing
from tests.learn import reference
from vizpar.learn.rules import Rule
from vizpar.learn.trainer import Trainer

SHAPES = [((7, 21, 1), 25_000), ((64, 10, 10), 7800)]
ITERATIONS = 6
# The direct solvers take as long over every iteration, up to half a minute, so they get fewer.
SOLVERS = {
    "lm": {"method": "lm", "max_nfev": 2},
    "trf, exact": {"method": "trf", "tr_solver": "exact", "max_nfev": 3},
    "trf, lsmr": {"method": "trf", "tr_solver": "lsmr", "max_nfev": ITERATIONS},
}


def jacobian(network, flat, X):
    """∂o/∂w, worked out exactly, with a row for each output of each pattern."""
    values = reference.activations(network, flat, X)
    outputs = network.layers[-1]
    slopes = np.eye(outputs) * (values[-1] * (1 - values[-1]))[:, :, None]
    J, end = np.empty((len(X), outputs, len(flat))), len(flat)
    layers = zip(reference.unflatten(network, flat), values, strict=False)
    for (weights, biases), below in reversed(list(layers)):
        middle = end - len(biases)
        J[..., middle:end], end = slopes, middle - weights.size
        own = J[..., end:middle].reshape(len(X), outputs, *weights.shape, copy=False)
        np.multiply(slopes[..., None], below[:, None, None, :], own)
        if end:
            slopes = slopes @ weights * (below * (1 - below))[:, None, :]
    return J.reshape(-1, len(flat))


def scipy_iteration(shape, options):
    """Seconds for each Jacobian that SciPy asks for, even a last one that it never uses."""
    network, X, D = reference.problem(*shape)
    jacobians = 0

    def counted(flat):
        nonlocal jacobians
        jacobians += 1
        return jacobian(network, flat, X)

    def misses(flat):
        return (reference.activations(network, flat, X)[-1] - D).ravel()

    start = time.perf_counter()
    least_squares(misses, network.flat().astype(float), counted, **options)
    return (time.perf_counter() - start) / jacobians


def own_iteration(shape):
    """Seconds for each accepted step, set-up and failed trials included."""
    given = reference.problem(*shape)
    start = time.perf_counter()
    trainer = Trainer(*given, Rule("lm"))
    trainer.run(ITERATIONS)
    return (time.perf_counter() - start) / trainer.sweeps_done


def peak_megabytes(layers, patterns):
    trainer = Trainer(*reference.problem(layers, patterns), Rule("lm"))
    tracemalloc.start()
    trainer.run(1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{peak / 1e6:.1f}"


def main():
    columns = (
        "Network × patterns",
        "vizpar",
        *SOLVERS,
        "Ratio to the best",
        "MB",
        "MB, 10× the rows",
    )
    racing.print_heading("ms an iteration, in one run each", *columns)
    for shape in SHAPES:
        own_iteration(shape)  # It loads the kernels. Then each side gets one timed run.
        own = own_iteration(shape)
        memory = [peak_megabytes(shape[0], shape[1] * times) for times in (1, 10)]
        peers = [scipy_iteration(shape, options) for options in SOLVERS.values()]
        times = [f"{seconds * 1e3:.1f}" for seconds in (own, *peers)]
        racing.print_row(racing.describe(shape), *times, f"{min(peers) / own:.1f}×", *memory)
