"""A run in a race. One thread trains it, and any other may read its `standing`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.network import Network
from vizpar.learn.rules import Rule
from vizpar.learn.stopping import Stop
from vizpar.support.cancellation import checkpoint, uninterrupted
from vizpar.support.errors import InputError
from vizpar.training.run_config import Change, RunConfig
from vizpar.training.setup import Setup

if TYPE_CHECKING:
    from vizpar.learn.patterns import Patterns
    from vizpar.training.runner import Runner, Trace

Doubles = NDArray[np.float64]
_WORTH_THREADS = 50_000_000  # connections × patterns; less leaves the other cores to the window
_MARQUARDT_SWEEPS, _MARQUARDT_SHARE = 30, 20
# Runs of one shape on the same rows share one copy of them.
_patterns: "WeakValueDictionary[object, Patterns]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class RunStatus:
    """A run at the end of a sweep."""

    setup: Setup
    rule: Rule  # as it is now
    changes: tuple[Change, ...]
    network: Network
    errors: Doubles  # before training and after each sweep
    trace: "Trace"
    test_trace: "Trace"
    clock: tuple[Doubles, Doubles]
    test_error: float | None
    accuracy: float | None  # on the test patterns, or with none of those, the training ones
    stopped: Stop | None
    notice: str | None

    @property
    def sweeps(self) -> int:
        return len(self.errors) - 1

    def seconds_at(self, sweeps: Doubles | int) -> Doubles:
        return np.asarray(np.interp(sweeps, *self.clock))

    def sweeps_to(self, target: float) -> int | None:
        reached = self.errors <= target
        return int(reached.argmax()) if reached.any() else None


def outputs_of(network: Network, X: NDArray[np.float32]) -> NDArray[np.float32]:
    """As `Network.predict`, but on one core: the threads of BLAS would crowd out the window."""
    from vizpar.learn.patterns import Patterns  # It imports numba.

    targets = np.zeros((len(X), network.layers[-1]), np.float32)
    return Patterns(network, X, targets, threads=1).outputs(network.flat())


class Run:
    """Starting again makes a new `Run`, so that work still under way cannot touch it."""

    def __init__(self, entry: RunConfig, shared: Setup) -> None:
        self.entry, self.shared = entry, shared
        self.standing: RunStatus | None = None
        self.refusal: str | None = None  # why it cannot be trained
        self.wanted: tuple[float, float] | None = None  # a new rate and momentum
        self._live: tuple[Setup, Runner, Patterns] | None = None
        self._notice: str | None = None
        self._next_check = 0.0

    @property
    def sweeps(self) -> int:
        return self.standing.sweeps if self.standing else 0

    @property
    def rule(self) -> Rule | None:
        """With the settings that the next sweep will use."""
        if self.standing and self.wanted:
            return Change(0, *self.wanted).applied_to(self.standing.rule)
        return self.standing.rule if self.standing else None

    def limit(self, sweeps: int) -> int:
        """Its share of a race of `sweeps`. Levenberg-Marquardt's are costly, and few are needed."""
        if self.entry.rule == "lm":
            return min(sweeps, max(_MARQUARDT_SWEEPS, sweeps // _MARQUARDT_SHARE))
        return sweeps

    def is_over(self, sweeps: int) -> bool:
        standing = self.standing
        ended = standing and (standing.stopped or standing.sweeps >= self.limit(sweeps))
        return bool(self.refusal or ended)

    def saved(self) -> RunConfig:
        standing, rule = self.standing, self.rule
        if not standing or not rule:
            return self.entry
        changes = standing.changes
        if rule != standing.rule:
            changes += (Change(standing.sweeps, rule.rate, rule.momentum),)
        done = max(standing.sweeps + (standing.stopped is Stop.DIVERGED), self.entry.sweeps_done)
        return replace(self.entry, changes=changes, sweeps_done=done)

    def advance(self, until: int, sweeps: int) -> None:
        """Trains up to that sweep of a race of `sweeps`, or as far as it was when saved."""
        checkpoint()
        if self.refusal:
            return
        try:
            self._live = setup, runner, test = self._live or self._start()
        except InputError as error:
            self.refusal = str(error)
            return
        trainer, settings = runner.trainer, self.wanted
        if settings and settings != (trainer.rule.rate, trainer.rule.momentum):
            runner.change(*settings)
        goal = max(min(until, self.limit(sweeps)), self.entry.sweeps_done)
        try:
            runner.run(goal - trainer.sweeps_done)
        finally:
            with uninterrupted():
                self._update_status(setup, runner, test, sweeps)

    def _update_status(self, setup: Setup, runner: "Runner", test: "Patterns", sweeps: int) -> None:
        trainer = runner.trainer
        old, new = self.standing, (trainer.sweeps_done, trainer.rule, trainer.stopped)
        if old and (old.sweeps, old.rule, old.stopped) == new:
            return
        if trainer.stopped or trainer.sweeps_done >= min(self._next_check, self.limit(sweeps)):
            self._notice, self._next_check = trainer.notice, trainer.sweeps_done * 1.2 + 2  # costly
        score = (test or trainer.patterns).score(trainer.weights)
        self.standing = RunStatus(
            setup, trainer.rule, runner.changes, trainer.network, trainer.errors,
            runner.trace(), runner.test_trace(), runner.clock(), score.error if test else None,
            score.accuracy if setup.problem.classes else None, trainer.stopped, self._notice,
        )  # fmt: skip

    def _start(self) -> tuple[Setup, "Runner", "Patterns"]:
        from vizpar.learn.patterns import Patterns  # These import numba.
        from vizpar.learn.trainer import Trainer, warm_up
        from vizpar.training.runner import Runner

        setup = self.entry.setup(self.shared)
        problem, network = setup.problem, setup.network
        warm_up([self.entry.rule])  # Loading a kernel must not count as training.
        threads = None if network.connections * len(problem.X) > _WORTH_THREADS else 1
        trainer = Trainer(network, problem.X, problem.D, setup.rule(), self.entry.stop_at, threads)
        trainer.patterns = _patterns.setdefault((problem, network.layers), trainer.patterns)
        test = Patterns(network, problem.X_test, problem.D_test, threads)
        runner = Runner(trainer, test, self.entry.changes, fewest_looks=0)
        runner.time_short_sweeps()
        return setup, runner, test
