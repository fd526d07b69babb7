"""Each rule as a way from one state of training to the next. No state is ever changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.marquardt import FIRST_DAMPING, marquardt_step
from vizpar.learn.momentum import momentum_step
from vizpar.learn.online import learn
from vizpar.learn.packing import Online, packing_for
from vizpar.learn.patterns import Patterns
from vizpar.learn.rounds import Descent
from vizpar.learn.rules import Rule
from vizpar.learn.stopping import NO_LIMITS, Limits
from vizpar.learn.threads import WORK_PER_CALL, WORK_WORTH_SHARING, beside
from vizpar.learn.vectors import aligned_zeros, round_up
from vizpar.support.cancellation import check_wanted

# From this size on, a minibatch that is also enough work is summed like a batch.
_WORTH_MEASURING_BESIDE = 3 * WORK_WORTH_SHARING
_LARGE_GROUP = 128
# A new state copies every weight, so a batch run makes one only after several kernel calls.
_CALLS_PER_STATE = 8


@dataclass(frozen=True, eq=False)
class State:
    weights: Floats
    change: Floats
    gradient: Floats | None = None  # At `weights`, if the last sweep happened to find it.
    pending: Floats | None = None  # What `pipelined` has yet to apply, as its kernel holds it.
    damping: float = FIRST_DAMPING


class Sample(NamedTuple):
    fraction: float
    error: float
    weights: Floats


class Advance(NamedTuple):
    """The new state, and Σ (d - o)² after each sweep. No sweep at all means convergence."""

    state: State
    squared_errors: list[float]
    samples: tuple[Sample, ...] = ()


def advance(
    patterns: Patterns, rule: Rule, state: State, sweeps: int, limits: Limits, samples: int = 0
) -> Advance:
    """At least one of `sweeps`, and as many as fit a short while. With `samples`, just one."""
    if rule.name == "lm":
        return _marquardt_sweep(patterns, state)
    group = rule.group_size(len(patterns))
    if group == len(patterns) and rule.name in ("batch", "minibatch"):
        return _batch_sweeps(patterns, rule, state, sweeps, limits)
    large = group >= _LARGE_GROUP and patterns.work(group) >= WORK_WORTH_SHARING
    learner = (_LargeGroups if large else _SmallGroups)(patterns, rule, state)
    taken, start = [], 0
    for stop in _sample_points(len(patterns), group, samples):
        learner.learn(start, stop)
        weights = learner.weights.copy()
        taken.append(Sample(stop / len(patterns), patterns.error(weights), weights))
        start = stop
    squared_errors = learner.finish(start, 1 if samples else sweeps, limits)
    return Advance(learner.state(), squared_errors, tuple(taken))


def _sample_points(patterns: int, group: int, samples: int) -> Iterator[int]:
    """Evenly spaced places between updates, strictly inside the sweep."""
    updates = -(-patterns // group)
    pieces = min(samples + 1, updates)
    return (updates * piece // pieces * group for piece in range(1, pieces))


def _batch_sweeps(
    patterns: Patterns, rule: Rule, state: State, sweeps: int, limits: Limits
) -> Advance:
    count = len(patterns)
    known = patterns.gradient(state.weights).gradient if state.gradient is None else state.gradient
    weights, change = momentum_step(
        state.weights, state.change, known, count, rule.rate, rule.momentum
    )
    gradient = np.empty_like(weights)
    sweeps = min(sweeps, _CALLS_PER_STATE * WORK_PER_CALL // patterns.work(count) + 1)
    descent = Descent(change, rule.rate / count, rule.momentum, limits)
    squared_errors = patterns.run(weights, sweeps, gradient=gradient, descent=descent)
    return Advance(State(weights, change, gradient), squared_errors.tolist())


def _marquardt_sweep(patterns: Patterns, state: State) -> Advance:
    equations = patterns.normal_equations(state.weights)
    step = marquardt_step(state.weights, *equations, state.damping, patterns.squared_error)
    if step.converged:
        return Advance(state, [])
    moved = State(step.weights, step.weights - state.weights, damping=step.damping)
    return Advance(moved, [step.squared_error])


class _LargeGroups:
    def __init__(self, patterns: Patterns, rule: Rule, state: State) -> None:
        self._patterns, self._rule = patterns, rule
        self.weights, self._change = state.weights, state.change

    def learn(self, start: int, stop: int) -> None:
        rule = self._rule
        group = rule.group_size(len(self._patterns))
        for first in range(start, stop, group):
            count = min(group, stop - first)
            gradient = self._patterns.gradient(self.weights, first, first + count).gradient
            self.weights, self._change = momentum_step(
                self.weights, self._change, gradient, count, rule.rate, rule.momentum
            )

    def finish(self, start: int, sweeps: int, limits: Limits) -> list[float]:
        self.learn(start, len(self._patterns))
        return [self._patterns.squared_error(self.weights)]

    def state(self) -> State:
        return State(self.weights, self._change)


class _SmallGroups:
    """Groups that are learnt inside a kernel, down to single patterns."""

    def __init__(self, patterns: Patterns, rule: Rule, state: State) -> None:
        self._patterns = patterns
        self._group = group = rule.group_size(len(patterns))
        packing = packing_for(patterns.layers, group)
        packed = aligned_zeros(2, len(packing.blank))
        packed[0] = packing.blank
        for row, flat in zip(packed, (state.weights, state.change), strict=True):
            row[packing.positions] = flat
        scratch = aligned_zeros(packing.scratch_size)
        pipelined = rule.name == "pipelined"
        if pipelined and state.pending is not None:
            scratch[:] = state.pending
        self._online = Online(
            plan=packing.plan,
            packed=packed,
            positions=packing.positions,
            scratch=scratch,
            rows=patterns.rows,
            patterns=len(patterns),
            rate=np.float32(rule.rate),
            momentum=np.float32(rule.momentum),
            linear=patterns.strips.linear,
            pipelined=pipelined,
        )
        self._patterns_per_call = WORK_PER_CALL // (len(packing.blank) // 4 + 200) + 1
        self.weights = np.empty_like(state.weights)

    def learn(self, start: int, stop: int) -> None:
        piece = round_up(self._patterns_per_call, self._group)
        for first in range(start, stop, piece):
            check_wanted()
            self._call(first, min(first + piece, stop), 0, NO_LIMITS)

    def finish(self, start: int, sweeps: int, limits: Limits) -> list[float]:
        """Short sweeps follow one another inside the kernel. Long ones are measured beside it."""
        count, work = len(self._patterns), self._patterns.work(len(self._patterns))
        if work < _WORTH_MEASURING_BESIDE:
            return self._call(
                start, count, min(sweeps, self._patterns_per_call // count + 1), limits
            )
        self.learn(start, count)
        errors = []
        if self._patterns.threads > 1:
            helpers = self._patterns.on_threads(self._patterns.threads - 1)
            for _ in range(min(sweeps - 1, _CALLS_PER_STATE * self._patterns_per_call // count)):
                changing = self.weights, self._online.packed, self._online.scratch
                before = [array.copy() for array in changing]
                measure = partial(helpers.squared_error, before[0])
                errors.append(beside(partial(self.learn, 0, count), measure))
                if not limits.floor < errors[-1] <= limits.ceiling:  # That sweep was one too many.
                    for array, was in zip(changing, before, strict=True):
                        array[:] = was
                    return errors
        return [*errors, self._patterns.squared_error(self.weights)]

    def _call(self, start: int, stop: int, sweeps: int, limits: Limits) -> list[float]:
        group, errors = self._group if self._group > 1 else None, np.empty(sweeps)
        strips, scratch = self._patterns.strips, self._patterns.layout.scratch()
        done = learn(
            self._online, group, start, stop, self.weights, errors, limits, strips, scratch
        )
        return list(errors[:done].tolist())

    def state(self) -> State:
        online = self._online
        pending = online.scratch if online.pipelined else None
        return State(self.weights, online.packed[1].take(online.positions), pending=pending)
