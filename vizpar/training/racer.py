"""A run's place in a race. One thread trains it, and any other may read its `status`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule, Updates
from vizpar.learn.stopping import Stop
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job
from vizpar.support.cancellation import checkpoint, uninterrupted
from vizpar.support.errors import InputError
from vizpar.training.run import Doubles, Run
from vizpar.training.run_config import Change, RunConfig
from vizpar.training.scores import Baseline
from vizpar.training.setup import Setup

if TYPE_CHECKING:
    from vizpar.learn.patterns import Patterns
    from vizpar.training.recorder import ErrorTrace, Recorder

_WORTH_THREADS = 50_000_000  # connections × patterns; less leaves the other cores to the window
# Runs of one shape on the same rows share one copy of them.
_patterns: "WeakValueDictionary[object, Patterns]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False, kw_only=True)
class RunStatus(Run):
    """A run so far, with its curves, and the scores of its `network`."""

    setup: Setup
    rule: Rule  # as it is now
    changes: tuple[Change, ...]
    patterns: int  # in a sweep
    trace: "ErrorTrace"
    test_trace: "ErrorTrace"
    clock: tuple[Doubles, Doubles]  # sweeps, and the seconds measured up to each
    test_error: float | None
    accuracy: float | None  # on the test patterns, or on the training ones if there are none
    baseline: Baseline

    def seconds_at(self, sweeps: Doubles | int) -> Doubles:
        return np.asarray(np.interp(sweeps, *self.clock))

    def sweeps_to(self, target: float) -> int | None:
        reached = self.errors <= target
        return int(reached.argmax()) if reached.any() else None

    def job_at(self, sweep: int, sweeps: int) -> Job:
        """What is left of `sweeps` after `sweep` of them, for a machine to take over. It is slow.

        The machine goes on with every training row, even if the run held some out.
        """
        from vizpar.learn.trainer import Trainer  # These import numba.
        from vizpar.training.recorder import Recorder
        from vizpar.training.validation import Validator

        whole = self.setup.job()
        seen = whole if self.patterns == len(whole.X) else Validator(self.setup).job
        trainer = Trainer(whole.network, seen.X, seen.D, self.setup.rule())
        Recorder(trainer, changes=self.changes).advance(sweep)
        return replace(
            whole,
            network=trainer.network,
            last_change=trainer.last_change,
            rate=trainer.rule.rate,
            momentum=trainer.rule.momentum,
            first_sweep=trainer.sweeps_done,
            sweeps=max(sweeps - trainer.sweeps_done, 1),
        )

    def can_resume_on(self, machine: MachineChoice) -> bool:
        """Whether `job_at` holds all that this machine needs to go on with the run."""
        spec = self.rule.spec
        plain_batch = spec.is_plain_descent and spec.updates is Updates.SWEEP
        return plain_batch and spec.name in machine.spec.rules

    def score_text(self) -> str:
        """Its main score, beside the baseline's."""
        rows, error, baseline = "test", self.test_error, self.baseline.test
        if error is None:
            rows, error, baseline = "training", self.error, self.baseline.training
        if self.accuracy is None:
            return f"{rows} E {error:.3g} (baseline {baseline.error:.3g})"
        return f"{rows} accuracy {self.accuracy:.1%} (baseline {baseline.accuracy:.1%})"


def outputs_of(network: Network, X: Floats) -> Floats:
    """As `Network.predict`, but on one core: the threads of BLAS would crowd out the window."""
    from vizpar.learn.patterns import Patterns  # It imports numba.

    targets = np.zeros((len(X), network.layers[-1]), np.float32)
    return Patterns(network, X, targets, threads=1).outputs(network.flat())


class Racer:
    """Starting again makes a new `Racer`, so that work still under way cannot touch it."""

    def __init__(self, config: RunConfig, shared: Setup) -> None:
        self.config, self.shared = config, shared
        self.status: RunStatus | None = None
        self.refusal: str | None = None  # why it cannot be trained
        self.next_settings: tuple[float, float] | None = None  # a new rate and momentum
        self._started: tuple[Setup, Recorder, Baseline] | None = None
        self._notice: str | None = None
        self._next_notice = 0.0

    @property
    def sweeps(self) -> int:
        return self.status.sweeps if self.status else 0

    @property
    def rule(self) -> Rule | None:
        """With the settings that the next sweep will use."""
        if self.status and self.next_settings:
            return Change(0, *self.next_settings).applied_to(self.status.rule)
        return self.status.rule if self.status else None

    def is_over(self, limit: int) -> bool:
        status = self.status
        return bool(self.refusal or (status and (status.stopped or status.sweeps >= limit)))

    def saved(self) -> RunConfig:
        status, rule = self.status, self.rule
        if not status or not rule:
            return self.config
        changes = status.changes
        if rule != status.rule:
            changes += (Change(status.sweeps, rule.rate, rule.momentum),)
        done = max(status.sweeps + (status.stopped is Stop.DIVERGED), self.config.sweeps_done)
        return replace(self.config, changes=changes, sweeps_done=done)

    def advance(self, until: int, limit: int, beside_machine: bool) -> None:
        """Trains up to that sweep of at most `limit`, or as far as it was when it was saved."""
        checkpoint()
        if self.refusal:
            return
        try:
            self._started = setup, recorder, baseline = self._started or self._start(beside_machine)
        except InputError as error:
            self.refusal = str(error)
            return
        rule, settings = recorder.executor.rule, self.next_settings
        if settings and settings != (rule.rate, rule.momentum):
            recorder.change(*settings)
        recorder.sweeps = limit
        try:
            recorder.advance(max(min(until, limit), self.config.sweeps_done))
        finally:
            with uninterrupted():
                self._update_status(setup, recorder, baseline)

    def _start(self, beside_machine: bool) -> tuple[Setup, "Recorder", Baseline]:
        from vizpar.learn.patterns import Patterns  # These import numba.
        from vizpar.learn.trainer import Trainer, warm_up
        from vizpar.training.recorder import Recorder
        from vizpar.training.validation import job_and_validator

        setup = self.config.setup(self.shared)
        problem, network = setup.problem, setup.network
        warm_up([self.config.rule])  # Loading a kernel must not count as training.
        job, validator = (setup.job(), None) if beside_machine else job_and_validator(setup)
        large = network.connections * len(job.X) > _WORTH_THREADS
        threads = None if large and not beside_machine else 1
        trainer = Trainer(network, job.X, job.D, setup.rule(), self.config.stop_at, threads)
        key = problem, network.layers, len(job.X), threads
        trainer.patterns = _patterns.setdefault(key, trainer.patterns)
        test = Patterns(network, problem.X_test, problem.D_test, threads)
        recorder = Recorder(trainer, test, self.config.changes, validator)
        return setup, recorder, Baseline.of(problem)

    def _update_status(self, setup: Setup, recorder: "Recorder", baseline: Baseline) -> None:
        trainer, test, old = recorder.executor, recorder.test, self.status
        done = trainer.sweeps_done
        if old and (old.sweeps, old.rule, old.stopped) == (done, trainer.rule, recorder.stopped):
            return
        if recorder.stopped or done >= min(self._next_notice, recorder.sweeps):  # It is costly.
            self._notice, self._next_notice = trainer.notice, done * 1.2 + 2
        run = recorder.result(self._notice)
        score = (test or trainer.patterns).score(run.network.flat())
        self.status = RunStatus(
            **vars(run),
            setup=setup,
            rule=trainer.rule,
            changes=recorder.changes,
            patterns=len(trainer.patterns),
            trace=recorder.trace(),
            test_trace=recorder.test_trace(),
            clock=recorder.clock.arrays(),
            test_error=score.error if test else None,
            accuracy=score.accuracy if setup.problem.classes else None,
            baseline=baseline,
        )
