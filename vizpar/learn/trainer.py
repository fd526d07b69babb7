"""A training run that can be advanced a few sweeps at a time."""

import math
from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from vizpar.learn.checks import Floats, real_number, whole_number
from vizpar.learn.network import Network
from vizpar.learn.patterns import Doubles, Patterns
from vizpar.learn.rules import Rule
from vizpar.learn.state import Advance, ErrorLimits, Sample
from vizpar.learn.stopping import Stop, error_ceiling, saturation_notice
from vizpar.support.errors import InputError


class Trainer:
    """Trains a copy of `network`. How the sweeps are split between calls changes no result.

    After an interruption such as Ctrl-C, it stands at the end of a whole sweep and can go on.
    """

    def __init__(
        self,
        network: Network,
        X: ArrayLike,
        D: ArrayLike,
        rule: Rule,
        target_error: float | None = None,
        threads: int | None = None,
    ) -> None:
        self._shape = network.copy()
        self.stopped: Stop | None = None
        self._rule = rule
        self.rule = rule
        target = -1.0 if target_error is None else checked_target(target_error)
        weights = network.flat()
        if not np.isfinite(weights).all():
            raise InputError("The network's weights must all be finite numbers.")
        self.patterns = Patterns(network, X, D, threads)
        if not len(self.patterns):
            raise InputError("There are no patterns to train on.")
        state, squared_error = rule.spec.start(self.patterns, weights)
        if not math.isfinite(squared_error):
            raise InputError("The error overflows before any training. Scale X and D to about 1.")
        self._errors = array("d", [self.patterns.as_error(squared_error)])
        # The state and its sweep change in one assignment, so that no interruption parts them.
        self._progress = state, 0
        scale = 2 * len(self.patterns)
        floor = math.nextafter(target * scale, math.inf)  # So that an equal E counts.
        self._limits = ErrorLimits(floor, error_ceiling(self._errors[0]) * scale)
        if squared_error <= self._limits.floor:
            self.stopped = Stop.TARGET

    @property
    def rule(self) -> Rule:
        """Set it to go on with other settings. That also revives a diverged or converged run."""
        return self._rule

    @rule.setter
    def rule(self, rule: Rule) -> None:
        rule.spec.check_size(self._shape.connections)
        if self.stopped in (Stop.DIVERGED, Stop.CONVERGED) and rule != self._rule:
            self.stopped = None
        self._rule = rule

    @property
    def network(self) -> Network:
        return self._shape.with_flat(self._progress[0].weights)

    @property
    def weights(self) -> Floats:
        """A copy, in the order of `Network.flat`."""
        return self._progress[0].weights.copy()

    @property
    def last_change(self) -> Floats:
        return self._progress[0].change.copy()

    @property
    def sweeps_done(self) -> int:
        return self._progress[1]

    @property
    def errors(self) -> Doubles:
        """E before training and after each sweep."""
        return self.errors_from(0)

    def errors_from(self, sweep: int) -> Doubles:
        """`errors[sweep:]`, without copying the rest."""
        return np.array(self._errors[sweep : self.sweeps_done + 1])

    @property
    def updates_per_sweep(self) -> int:
        return self.rule.updates_per_sweep(len(self.patterns))

    @property
    def notice(self) -> str | None:
        """Advice if the run is stuck on saturated outputs. Asking may cost a forward pass."""
        if self._shape.output == "linear":
            return None
        state, done = self._progress
        recent = self.errors_from(max(done - 10, 0))
        return saturation_notice(self.patterns, state.weights, recent, self.rule)

    def run(self, sweeps: int) -> None:
        """Train for `sweeps` more, or until the run stops."""
        goal = self.sweeps_done + whole_number(sweeps, "The number of sweeps", 0)
        most = goal
        while not self.stopped and self.sweeps_done < goal:
            count = min(goal - self.sweeps_done, most)
            result = self._advance(count)
            if not self._accept(result):
                most = len(result.squared_errors) // 2  # Replay, to find the last sound sweep.

    def run_sampled(self, samples: int) -> list[Sample]:
        """One sweep, and up to `samples` looks inside it: none for a rule that updates once."""
        samples = whole_number(samples, "The number of samples", 0)
        if self.stopped:
            return []
        result = self._advance(1, samples)
        return list(result.samples) if self._accept(result) else []

    def _advance(self, sweeps: int, samples: int = 0) -> Advance:
        rule, state = self.rule, self._progress[0]
        return rule.spec.advance(self.patterns, rule, state, sweeps, self._limits, samples)

    def _accept(self, result: Advance) -> bool:
        state, squared_errors, _ = result
        if not squared_errors:
            self.stopped = Stop.CONVERGED
            return False
        if not (squared_errors[-1] <= self._limits.ceiling and np.isfinite(state.weights).all()):
            if len(squared_errors) == 1:
                self.stopped = Stop.DIVERGED
            return False
        done = self.sweeps_done
        errors = np.divide(squared_errors, 2 * len(self.patterns))
        self._errors[done + 1 :] = array("d", errors.tobytes())
        self._progress = state, done + len(errors)
        if squared_errors[-1] <= self._limits.floor:
            self.stopped = Stop.TARGET
        return True


def checked_target(target_error: float) -> float:
    target = real_number(target_error, "The target error")
    if target < 0:
        raise InputError(f"The target error cannot be negative, as {target:g} is.")
    return target


def warm_up(rules: Iterable[str] = ("batch", "pattern", "minibatch")) -> None:
    """Compile these rules' kernels, or load them from the cache. `pipelined` uses `pattern`'s."""
    for name in rules:
        Trainer(Network([1, 1]), np.eye(3, 1), np.eye(3, 1), Rule(name, batch_size=2)).run(1)
