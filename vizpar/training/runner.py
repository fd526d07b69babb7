"""One training run, advanced a little at a time, that keeps its error curves."""

import copy
import time
from array import array
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.patterns import Patterns
from vizpar.learn.trainer import Trainer
from vizpar.machines.job import Job
from vizpar.support.cancellation import checkpoint, uninterrupted
from vizpar.support.thinning import extremes
from vizpar.training.run_config import Change
from vizpar.training.setup import Setup

# Early sweeps are looked into most, since that is where the error moves fastest.
_LOOKS_IN_FIRST_SWEEP = 96
_LAST_SWEEP_LOOKED_INTO = 2000
WHOLE_TRACE = 2048  # sweeps. Each doubling after them is cut into half as many stretches.
_MAX_LOOKING = 400_000_000  # connections × patterns, in one sweep
_LOOKS_TO_A_TEST = 4
_TESTS_TO_A_DOUBLING = 32
_TIMED_WORK, _LONG_SWEEP = 4_000_000, 40_000_000  # clocks
_MAX_TIMED = 1000  # sweeps


class Trace(NamedTuple):
    """E against sweeps, which are fractional at the looks inside a sweep."""

    sweeps: NDArray[np.float64]
    errors: NDArray[np.float64]


class _Record:
    def __init__(self) -> None:
        self.sweeps, self.values = array("d"), array("d")

    def add(self, sweeps: Iterable[float], values: Iterable[float]) -> None:
        self.sweeps.extend(sweeps)
        self.values.extend(values)

    def arrays(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return np.array(self.sweeps), np.array(self.values)


class Runner:
    """How the sweeps are split between calls changes no curve."""

    def __init__(
        self,
        trainer: Trainer,
        test: Patterns | None = None,
        changes: Iterable[Change] = (),
        fewest_looks: int = 3,
    ) -> None:
        self.trainer, self._test, self._fewest_looks = trainer, test, fewest_looks
        self.changes = tuple(changes)
        self._training, self._testing, self._clock = _Record(), _Record(), _Record()
        self._training.add([0], trainer.errors[:1])
        self._clock.add([0], [0])
        self._next_test = self._traced = 0
        self._sweep_seconds: float | None = None
        self._settle()

    def trace(self) -> Trace:
        """Far into a run, only each stretch's lowest and highest E, so that it stays small."""
        (sweeps, errors), first = self._training.arrays(), self._traced + 1
        rest = self.trainer.errors_from(first)
        return Trace(np.r_[sweeps, first + np.arange(len(rest))], np.r_[errors, rest])

    def test_trace(self) -> Trace:
        """At every sweep at first, and then less and less often."""
        return Trace(*self._testing.arrays())

    def clock(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Sweeps, and the seconds measured up to each. Looks, tests and pauses are left out."""
        return self._clock.arrays()

    def time_short_sweeps(self) -> None:
        """Times them flat out, on a copy: taken a few at a time, the calls would cost the most."""

        def timed(sweeps: int) -> tuple[float, int]:
            rehearsal, began = copy.copy(self.trainer), time.perf_counter()
            rehearsal.run(sweeps)
            return time.perf_counter() - began, rehearsal.sweeps_done - self.trainer.sweeps_done

        work = self.trainer.patterns.work(len(self.trainer.patterns))
        if self.trainer.rule.name != "lm" and work < _LONG_SWEEP:
            sweeps = min(_TIMED_WORK // work + 1, _MAX_TIMED)
            seconds, done = min(timed(sweeps) for _ in range(3))
            self._sweep_seconds = seconds / done if done else None

    def change(self, rate: float, momentum: float) -> None:
        """From the next sweep on."""
        done = self.trainer.sweeps_done
        earlier = (change for change in self.changes if change.sweep < done)
        self.changes = (*earlier, Change(done, rate, momentum))
        self._settle()

    def run(self, sweeps: int) -> None:
        """A long sweep that is cancelled is dropped, as if it had never begun."""
        trainer = self.trainer
        goal = trainer.sweeps_done + sweeps
        while (done := trainer.sweeps_done) < goal and not trainer.stopped:
            checkpoint()
            stops = [goal, self._next_test, *(change.sweep for change in self.changes)]
            with uninterrupted():
                looked, began = self._look_inside(), time.perf_counter()
                if looked:  # Its looks are on the curve already. Such sweeps are short.
                    trainer.run(1)
            try:
                if not looked:
                    trainer.run(min(s for s in stops if s > done) - done)
            finally:
                seconds = time.perf_counter() - began
                if made := trainer.sweeps_done - done:
                    seconds = made * self._sweep_seconds if self._sweep_seconds else seconds
                    self._clock.add([trainer.sweeps_done], [self._clock.values[-1] + seconds])
                with uninterrupted():
                    self._trace_whole_stretches()
                    self._settle()

    def _trace_whole_stretches(self) -> None:
        sweeps = np.arange(self._traced + 1, self.trainer.sweeps_done + 2)
        lengths = 1 << np.frexp(sweeps // WHOLE_TRACE)[1]
        edges = np.flatnonzero(sweeps % lengths == 0)
        if len(edges) > 1:
            errors = self.trainer.errors_from(self._traced + 1)[: edges[-1]]
            kept = extremes(errors, edges[:-1])
            self._training.add(sweeps[kept], errors[kept])
            self._traced += int(edges[-1])

    def _look_inside(self) -> bool:
        """Rehearses the next sweep on a copy, so that the real one can be timed undisturbed."""
        trainer, done = self.trainer, self.trainer.sweeps_done
        affordable = _MAX_LOOKING // (len(trainer.patterns) * trainer.patterns.layout.connections)
        looks = min(max(_LOOKS_IN_FIRST_SWEEP // (done + 1), self._fewest_looks), affordable)
        if not looks or trainer.updates_per_sweep == 1 or done >= _LAST_SWEEP_LOOKED_INTO:
            return False
        for number, sample in enumerate(copy.copy(trainer).run_sampled(looks), 1):
            self._training.add([done + sample.fraction], [sample.error])
            if self._test and number % _LOOKS_TO_A_TEST == 0:
                self._testing.add([done + sample.fraction], [self._test.error(sample.weights)])
        return True

    def _settle(self) -> None:
        """Does what is due between two sweeps."""
        trainer, done = self.trainer, self.trainer.sweeps_done
        for change in self.changes:
            if change.sweep == done:
                trainer.rule = change.applied_to(trainer.rule)
        if self._test and done >= self._next_test:
            self._testing.add([done], [self._test.error(trainer.weights)])
            self._next_test = done + 1 + done // _TESTS_TO_A_DOUBLING


def job_at(
    setup: Setup, sweep: int, changes: Iterable[Change] = (), sweeps: int | None = None
) -> Job:
    """What is left of a batch run of `sweeps` after `sweep` of them, for a machine to take over."""
    whole = setup.job("batch")
    trainer = Trainer(whole.network, whole.X, whole.D, setup.rule("batch"))
    Runner(trainer, changes=changes).run(sweep)
    return replace(
        whole,
        network=trainer.network,
        last_change=trainer.last_change,
        rate=trainer.rule.rate,
        momentum=trainer.rule.momentum,
        first_sweep=trainer.sweeps_done,
        sweeps=max((sweeps or whole.sweeps) - trainer.sweeps_done, 1),
    )
