"""The same gradient descent in JAX and NumPy, in each form that is fastest on some shape.

Each function returns contenders by name. A contender does so many sweeps, and returns the layers.
"""

import functools
import os

import numpy as np
from threadpoolctl import ThreadpoolController

from tests.benchmarks.racing import RATE
from tests.learn.reference import problem

# Fast maths, and whole loops compiled as one function: several times the speed of stock JAX.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_cpu_enable_fast_math=true "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000",
)

import jax
from jax import numpy as jnp

SIGMOIDS = {"logistic": jax.nn.sigmoid, "tanh": lambda net: jnp.tanh(net * 0.5) * 0.5 + 0.5}


def jax_batch(shape):
    return {
        f"JAX, {'units' if by_unit else 'patterns'} first, {name}": _jax(shape, None, name, by_unit)
        for by_unit in (False, True)
        for name in SIGMOIDS
    }


def jax_online(shape, group):
    return {
        f"JAX, {name}, unrolled {unroll}": _jax(shape, group, name, unroll=unroll)
        for name, unroll in (("logistic", 1), ("logistic", 4), ("tanh", 1))
    }


def _jax(shape, group, sigmoid, by_unit=False, unroll=1):
    """Every sweep of a call runs inside one compiled function, which measures no error."""
    network, X, D = problem(*shape)
    layers = [
        (jnp.array(w.T), jnp.array(b)) for w, b in zip(network.weights, network.biases, strict=True)
    ]
    step = RATE / (group or len(X))
    if by_unit:
        X, D = X.T, D.T
    elif group and group > 1:  # Rows that do not fill a last group are left out, in JAX's favour.
        X, D = (
            rows[: len(X) - len(X) % group].reshape(-1, group, rows.shape[1]) for rows in (X, D)
        )
    data = jnp.array(X), jnp.array(D)

    def half_squared_error(layers, values, targets):
        for weights, biases in layers:
            net = weights.T @ values + biases[:, None] if by_unit else values @ weights + biases
            values = SIGMOIDS[sigmoid](net)
        return jnp.sum((values - targets) ** 2) * 0.5

    def descend(layers, some):
        slopes = jax.grad(half_squared_error)(layers, *some)
        return jax.tree.map(lambda value, slope: value - step * slope, layers, slopes), None

    @jax.jit
    def train(layers, data, sweeps):
        sweep = functools.partial(jax.lax.scan, descend, unroll=unroll) if group else descend
        return jax.lax.fori_loop(0, sweeps, lambda _, layers: sweep(layers, data)[0], layers)

    def run(sweeps):
        layers[:] = jax.block_until_ready(train(layers, data, sweeps))
        return layers

    return run


def numpy_batch(shape, cores):
    return {f"NumPy, {count} thread(s)": _numpy(shape, count) for count in range(1, cores + 1)}


def _numpy(shape, threads):
    """Units first, biases inside the products, and nothing allocated in the loop."""
    network, X, D = problem(*shape)
    layers = [np.column_stack(pair) for pair in zip(network.weights, network.biases, strict=True)]
    changes = [np.empty_like(layer) for layer in layers]
    values = [np.ones((size + 1, len(X)), np.float32) for size in network.layers]
    deltas, slopes = ([np.empty_like(value[:-1]) for value in values[1:]] for _ in range(2))
    values[0][:-1], targets = X.T, D.T.copy()
    one, step = np.array(1, np.float32), np.array(RATE / len(X), np.float32)
    blas = ThreadpoolController()

    def sweep():
        for layer, below, above in zip(layers, values, values[1:], strict=False):
            out = np.dot(layer, below, above[:-1])
            np.exp(np.negative(out, out), out)
            np.divide(one, np.add(out, one, out), out)
        np.subtract(out, targets, deltas[-1])
        deltas[-1] *= step
        for n in reversed(range(len(layers))):
            out = values[n + 1][:-1]
            deltas[n] *= np.multiply(np.subtract(one, out, slopes[n]), out, slopes[n])
            if n:
                back = np.multiply if len(out) == 1 else np.matmul
                back(layers[n][:, :-1].T, deltas[n], deltas[n - 1])
            layers[n] -= np.dot(deltas[n], values[n].T, changes[n])

    def run(sweeps):
        with blas.limit(limits=threads, user_api="blas"):
            for _ in range(sweeps):
                sweep()
        return layers

    return run
