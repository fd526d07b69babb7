"""What the serial engine says that a training program's variables should hold."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.momentum import momentum_step
from vizpar.learn.patterns import Doubles, Patterns
from vizpar.machines.job import Job
from vizpar.machines.maspar import convention
from vizpar.machines.maspar.convention import Held, Placement
from vizpar.machines.maspar.layout import Layout
from vizpar.support.errors import InputError

# What a float32 sum may lose in any order, as a share of its terms' sizes: 16 roundings.
_ROUNDING = 16 * 2.0**-23
_SMALLEST = 1e-30  # The engine flushes tinier numbers to zero.
_STEEPEST = 0.25  # a sigmoid's slope


class Bounded(NamedTuple):
    """Values, and how far from each rounding alone can take a right program."""

    value: Doubles
    slack: Doubles


def agrees(found: ArrayLike, expected: ArrayLike, slack: ArrayLike) -> NDArray[np.bool_]:
    """NaN never does."""
    return np.asarray(np.abs(np.subtract(found, expected)) <= np.add(slack, _SMALLEST))


class Expectation(NamedTuple):
    """Row n of `numbers` belongs to network n; a single row belongs to every network."""

    holdings: list[Held]
    numbers: Bounded
    pes: NDArray[np.bool_]


class SerialSweep:
    """One sweep from given weights. Each sweep starts from the machine's, so no drift builds up."""

    def __init__(
        self,
        job: Job,
        layout: Layout,
        placement: Placement,
        patterns: Patterns,
        weights: Floats,
    ) -> None:
        self._job, self._layout, self._placement = job, layout, placement
        self._patterns, self._weights = patterns, weights
        self._network = job.network.with_flat(weights)
        self._deep = len(job.network.layers) > 2
        self._latest: tuple[int, list[Bounded], list[Bounded]] | None = None
        self._sums = patterns.gradient(weights)
        self._wanted = Bounded(*np.zeros((2, placement.networks, len(weights))))
        self._slices_learnt: set[int] = set()
        self._error_slack = 0.0
        if not np.isfinite(self._sums.gradient).all() or not np.isfinite(self._sums.squared_error):
            raise InputError(
                f"Serial training itself overflows at a rate of {job.rate:g}, so there is nothing "
                "to compare with. Lower the rate."
            )

    def after_broadcast(self, slice_: int) -> Iterator[Expectation]:
        activations, _ = self._passage(slice_)
        targets = self._job.D[self._rows(slice_)].astype(np.float64)
        yield self._of_slice(slice_, self._on_first_layer("x", activations[0]), activations[0])
        outputs = np.arange(targets.shape[1])
        held = convention.on_first_pe if self._deep else convention.on_own_pe
        yield self._of_slice(
            slice_, held("d", outputs, self._layout), Bounded(targets, 0 * targets)
        )

    def after_forward(self, slice_: int) -> Iterator[Expectation]:
        activations, _ = self._passage(slice_)
        if self._deep:
            yield self._of_slice(slice_, self._by_unit("h", activations[1]), activations[1])
        outputs = np.arange(self._network.layers[-1])
        held = convention.on_first_pe if self._deep else convention.by_unit
        yield self._of_slice(slice_, held("o", outputs, self._layout), activations[-1])

    def after_backward(self, slice_: int) -> Iterator[Expectation]:
        _, deltas = self._passage(slice_)
        if self._deep:
            yield self._of_slice(slice_, self._on_first_layer("delta_o", deltas[1]), deltas[1])
        name = "delta_h" if self._deep else "delta_o"
        yield self._of_slice(slice_, self._by_unit(name, deltas[0]), deltas[0])

    def wanted_so_far(self, slice_: int) -> Expectation:
        """Each network's own sums. One that sat this slice out must have kept those it had."""
        self._learn(slice_)
        return Expectation(self._holdings("d"), self._wanted, self._placement.network >= 0)

    def wanted_by_all(self) -> Expectation:
        total = Bounded(-self._sums.gradient[None].astype(np.float64), self._gradient_slack()[None])
        return Expectation(self._holdings("d"), total, self._placement.network == 0)

    def error(self) -> tuple[float, float]:
        self._learn_the_rest()
        error = self._patterns.as_error(self._sums.squared_error)
        return error, self._patterns.as_error(self._error_slack) + self._summing() * error

    def after_update(self, last_change: Bounded) -> tuple[Expectation, Bounded]:
        """Every replica's weights, and the change that the next sweep's momentum acts on."""
        job, count = self._job, len(self._patterns)
        last = last_change.value.astype(np.float32)
        moved, change = momentum_step(
            self._weights, last, self._sums.gradient, count, job.rate, job.momentum
        )
        slack = job.rate / count * self._gradient_slack() + _ROUNDING * np.abs(change)
        slack += job.momentum * (last_change.slack + _ROUNDING * np.abs(last))
        weights = Bounded(
            moved[None].astype(np.float64), (slack + 2 * np.spacing(np.abs(moved)))[None]
        )
        return (
            Expectation(self._holdings(""), weights, self._placement.network >= 0),
            Bounded(change.astype(np.float64), slack),
        )

    def _holdings(self, prefix: str) -> list[Held]:
        return convention.weight_holdings(self._network, self._layout, prefix)

    def _by_unit(self, name: str, numbers: Bounded) -> Iterable[Held]:
        return convention.by_unit(name, np.arange(numbers.value.shape[1]), self._layout)

    def _on_first_layer(self, name: str, numbers: Bounded) -> Iterable[Held]:
        entries = np.arange(numbers.value.shape[1])
        return convention.on_every_pe(name, entries, self._layout, self._network.layers[1])

    def _of_slice(self, slice_: int, holdings: Iterable[Held], numbers: Bounded) -> Expectation:
        return Expectation(list(holdings), numbers, self._placement.pattern(slice_) >= 0)

    def _rows(self, slice_: int) -> range:
        first = slice_ * self._placement.networks
        return range(first, first + self._placement.working(slice_))

    def _passage(self, slice_: int) -> tuple[list[Bounded], list[Bounded]]:
        """Each layer's activations and deltas, a row for each of the slice's patterns."""
        if self._latest is None or self._latest[0] != slice_:
            traces = [self._patterns.trace(self._weights, row) for row in self._rows(slice_)]
            values, deltas = (
                [np.array(layer, np.float64) for layer in zip(*part, strict=True)]
                for part in zip(*traces, strict=True)
            )
            activations = self._bound_forwards(values)
            targets = self._job.D[self._rows(slice_)]
            self._latest = slice_, activations, self._bound_backwards(activations, deltas, targets)
        return self._latest[1:]

    def _bound_forwards(self, values: list[Doubles]) -> list[Bounded]:
        bounded = [Bounded(values[0], 0 * values[0])]
        layers = zip(values[1:], self._network.weights, self._network.biases, strict=True)
        for value, weights, biases in layers:
            below = bounded[-1]
            slack = (below.slack + _ROUNDING * np.abs(below.value)) @ np.abs(weights).T
            slack += _ROUNDING * np.abs(biases)
            is_linear = value is values[-1] and self._network.output == "linear"
            bounded.append(Bounded(value, slack if is_linear else _STEEPEST * slack + _ROUNDING))
        return bounded

    def _bound_backwards(
        self, activations: list[Bounded], deltas: list[Doubles], targets: Floats
    ) -> list[Bounded]:
        outputs = activations[-1]
        gain = 1 if self._network.output == "linear" else _STEEPEST + abs(targets - outputs.value)
        last = Bounded(deltas[-1], gain * outputs.slack + _ROUNDING * np.abs(deltas[-1]))
        if not self._deep:
            return [last]
        weights = np.abs(self._network.weights[1])
        blame = np.abs(last.value) @ weights
        slack = _STEEPEST * (last.slack @ weights + _ROUNDING * blame)
        return [Bounded(deltas[0], slack + blame * activations[1].slack), last]

    def _learn(self, slice_: int) -> None:
        """Adds one slice's delta × activation to each network's sums."""
        if slice_ in self._slices_learnt:
            return
        self._slices_learnt.add(slice_)
        activations, deltas = self._passage(slice_)
        rows = len(deltas[0].value)
        terms, slack = [], []
        for below, delta in zip(activations, deltas, strict=False):
            terms += [_outer(delta.value, below.value), delta.value]
            spread = _outer(delta.slack, abs(below.value)) + _outer(abs(delta.value), below.slack)
            slack += [spread, delta.slack]
        wanted = np.hstack(terms)
        self._wanted.value[:rows] += wanted
        self._wanted.slack[:rows] += np.hstack(slack) + self._summing() * abs(wanted)
        outputs = activations[-1]
        miss = abs(self._job.D[self._rows(slice_)] - outputs.value)
        self._error_slack += float(((2 * miss + outputs.slack) * outputs.slack).sum())

    def _summing(self) -> float:
        """A running sum's rounding grows with the number of its terms."""
        return float(_ROUNDING * (1 + np.sqrt(len(self._patterns)) / 16))

    def _learn_the_rest(self) -> None:
        for slice_ in range(self._placement.slices):
            self._learn(slice_)

    def _gradient_slack(self) -> Doubles:
        self._learn_the_rest()
        return np.asarray(self._wanted.slack.sum(axis=0))


def _outer(deltas: Doubles, activations: Doubles) -> Doubles:
    """A row for each pattern, in the order of a layer's flat weights."""
    return (deltas[:, :, None] * activations[:, None, :]).reshape(len(deltas), -1)
