"""Sweeps of gradient descent, run on the kernels."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from vizpar.learn.momentum import momentum_step
from vizpar.learn.online import learn
from vizpar.learn.packing import Online, packing_for
from vizpar.learn.patterns import Patterns
from vizpar.learn.rounds import Descent
from vizpar.learn.rules.spec import Rule
from vizpar.learn.state import NO_LIMITS, Advance, ErrorLimits, Sample, TrainingState
from vizpar.learn.threads import WORK_PER_CALL, WORK_WORTH_SHARING, beside
from vizpar.learn.vectors import aligned_zeros, round_up
from vizpar.support.cancellation import check_wanted

# From this size on, a minibatch that is also enough work is summed like a batch.
_WORTH_MEASURING_BESIDE = 3 * WORK_WORTH_SHARING
_LARGE_GROUP = 128
# A new state copies every weight, so a batch run makes one only after several kernel calls.
_CALLS_PER_STATE = 8


def group_sweeps(
    patterns: Patterns,
    rule: Rule,
    state: TrainingState,
    sweeps: int,
    limits: ErrorLimits,
    samples: int,
    pipelined: bool,
) -> Advance:
    """Sweeps that update after each group of patterns. See `RuleSpec.advance`."""
    group = rule.group_size(len(patterns))
    large = group >= _LARGE_GROUP and patterns.work(group) >= WORK_WORTH_SHARING
    learner = (
        _LargeGroups(patterns, rule, state)
        if large
        else _SmallGroups(patterns, rule, state, pipelined)
    )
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


def batch_sweeps(
    patterns: Patterns, rule: Rule, state: TrainingState, sweeps: int, limits: ErrorLimits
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
    return Advance(TrainingState(weights, change, gradient), squared_errors.tolist())


class _LargeGroups:
    def __init__(self, patterns: Patterns, rule: Rule, state: TrainingState) -> None:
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

    def finish(self, start: int, sweeps: int, limits: ErrorLimits) -> list[float]:
        self.learn(start, len(self._patterns))
        return [self._patterns.squared_error(self.weights)]

    def state(self) -> TrainingState:
        return TrainingState(self.weights, self._change)


class _SmallGroups:
    """Groups that are learnt inside a kernel, down to single patterns."""

    def __init__(
        self, patterns: Patterns, rule: Rule, state: TrainingState, pipelined: bool
    ) -> None:
        self._patterns = patterns
        self._group = group = rule.group_size(len(patterns))
        packing = packing_for(patterns.layers, group)
        packed = aligned_zeros(2, len(packing.blank))
        packed[0] = packing.blank
        for row, flat in zip(packed, (state.weights, state.change), strict=True):
            row[packing.positions] = flat
        scratch = aligned_zeros(packing.scratch_size)
        if pipelined and "pending" in state.memory:
            scratch[:] = state.memory["pending"]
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

    def finish(self, start: int, sweeps: int, limits: ErrorLimits) -> list[float]:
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

    def _call(self, start: int, stop: int, sweeps: int, limits: ErrorLimits) -> list[float]:
        group, errors = self._group if self._group > 1 else None, np.empty(sweeps)
        strips, scratch = self._patterns.strips, self._patterns.layout.scratch()
        done = learn(
            self._online, group, start, stop, self.weights, errors, limits, strips, scratch
        )
        return list(errors[:done].tolist())

    def state(self) -> TrainingState:
        online = self._online
        memory = {"pending": online.scratch} if online.pipelined else {}
        return TrainingState(self.weights, online.packed[1].take(online.positions), memory=memory)
