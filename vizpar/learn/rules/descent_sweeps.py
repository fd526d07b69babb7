"""Sweeps of gradient descent, run on the kernels."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.kernels.online import learn
from vizpar.learn.kernels.packing import Online, packing_for
from vizpar.learn.kernels.rounds import RoundUpdate
from vizpar.learn.kernels.updates import update_all
from vizpar.learn.kernels.vectors import aligned_zeros, round_up
from vizpar.learn.optimisers import Optimiser, OptimiserSettings
from vizpar.learn.patterns import Patterns
from vizpar.learn.rules.spec import Rule
from vizpar.learn.state import NO_LIMITS, Advance, ErrorLimits, Sample, TrainingState
from vizpar.learn.threads import WORK_PER_CALL, WORK_WORTH_SHARING, beside
from vizpar.support.cancellation import checkpoint

_WORTH_MEASURING_BESIDE = 3 * WORK_WORTH_SHARING
# From this size on, a minibatch that is also enough work is summed like a batch.
_LARGE_GROUP = 128
# A new state copies every weight, so a batch run makes one only after several kernel calls.
_CALLS_PER_STATE = 8


def group_sweeps(
    patterns: Patterns,
    rule: Rule,
    optimiser: Optimiser,
    state: TrainingState,
    sweeps: int,
    limits: ErrorLimits,
    samples: int,
    pipelined: bool,
) -> Advance:
    """Sweeps that update after each group of patterns. See `RuleSpec.advance`."""
    group = rule.group_size(len(patterns))
    learner: _LargeGroups | _SmallGroups
    if group >= _LARGE_GROUP and patterns.work(group) >= WORK_WORTH_SHARING:
        learner = _LargeGroups(patterns, rule, optimiser, state)
    else:
        learner = _SmallGroups(patterns, rule, optimiser, state, pipelined)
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
    patterns: Patterns,
    rule: Rule,
    optimiser: Optimiser,
    state: TrainingState,
    sweeps: int,
    limits: ErrorLimits,
) -> Advance:
    count, settings = len(patterns), OptimiserSettings(rule.rate, rule.momentum)
    formulas, step = patterns.formulas(optimiser), rule.rate / count
    known = patterns.gradient(state.weights).gradient if state.gradient is None else state.gradient
    weights, memory = state.weights.copy(), _memory(state, optimiser)
    update_all(formulas, settings, weights, memory, known, step)
    gradient = np.empty_like(weights)
    sweeps = min(sweeps, _CALLS_PER_STATE * WORK_PER_CALL // patterns.work(count) + 1)
    descent = RoundUpdate(settings, memory, step, limits)
    errors = patterns.run(weights, sweeps, gradient=gradient, descent=descent, formulas=formulas)
    return Advance(_state(weights, memory, gradient), errors.tolist())


def _memory(state: TrainingState, optimiser: Optimiser) -> Floats:
    """A copy of the optimiser's memories, one after another. It may be new to this run."""
    size = optimiser.memories * len(state.change)
    kept = state.memory.get("optimiser", state.change)
    if len(kept) == size:
        return np.array(kept)
    return np.pad(state.change, (0, size - len(state.change)))


def _state(
    weights: Floats, memory: Floats, gradient: Floats | None = None, **kept: Floats
) -> TrainingState:
    return TrainingState(weights, memory[: len(weights)], gradient, {"optimiser": memory, **kept})


class _LargeGroups:
    """Groups that are worth sharing among threads. Each is summed like a batch."""

    def __init__(
        self, patterns: Patterns, rule: Rule, optimiser: Optimiser, state: TrainingState
    ) -> None:
        self._patterns, self._formulas = patterns, patterns.formulas(optimiser)
        self._group = rule.group_size(len(patterns))
        self._settings = OptimiserSettings(rule.rate, rule.momentum)
        self.weights, self._memory = state.weights.copy(), _memory(state, optimiser)

    def learn(self, start: int, stop: int) -> None:
        for first in range(start, stop, self._group):
            count = min(self._group, stop - first)
            gradient = self._patterns.gradient(self.weights, first, first + count).gradient
            step = self._settings.rate / count
            update_all(self._formulas, self._settings, self.weights, self._memory, gradient, step)

    def finish(self, start: int, sweeps: int, limits: ErrorLimits) -> list[float]:
        self.learn(start, len(self._patterns))
        return [self._patterns.squared_error(self.weights)]

    def state(self) -> TrainingState:
        return _state(self.weights, self._memory)


class _SmallGroups:
    """Groups that are learnt inside a kernel, down to single patterns."""

    def __init__(
        self,
        patterns: Patterns,
        rule: Rule,
        optimiser: Optimiser,
        state: TrainingState,
        pipelined: bool,
    ) -> None:
        self._patterns, self._formulas = patterns, patterns.formulas(optimiser)
        settings = OptimiserSettings(rule.rate, rule.momentum)
        self._group = group = rule.group_size(len(patterns))
        packing = packing_for(patterns.layers, group)
        packed = aligned_zeros(1 + optimiser.memories, packing.size)
        packed[0][packing.positions] = state.weights
        memory = _memory(state, optimiser).reshape(optimiser.memories, -1)
        for row in range(len(memory)):
            packed[1 + row][packing.positions] = memory[row]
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
            settings=OptimiserSettings._make(map(np.float32, settings)),
            needs_memory=optimiser.needs_memory(settings),
            output=patterns.strips.output,
            pipelined=pipelined,
        )
        self._patterns_per_call = WORK_PER_CALL // (packing.size // 4 + 200) + 1
        self.weights = np.empty_like(state.weights)

    def learn(self, start: int, stop: int) -> None:
        piece = round_up(self._patterns_per_call, self._group)
        for first in range(start, stop, piece):
            checkpoint()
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
            self._formulas,
            self._online,
            group,
            start,
            stop,
            self.weights,
            errors,
            limits,
            strips,
            scratch,
        )
        return list(errors[:done].tolist())

    def state(self) -> TrainingState:
        online = self._online
        kept = {"pending": online.scratch} if online.pipelined else {}
        return _state(
            self.weights, online.packed[1:].take(online.positions, axis=1).ravel(), **kept
        )
