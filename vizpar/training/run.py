"""A training run, and the one loop that makes it: on the engine, an emulated machine or MPI."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.checks import Floats
from vizpar.learn.executor import Executor
from vizpar.learn.network import Network
from vizpar.learn.stopping import Stop
from vizpar.support.cancellation import checkpoint, uninterrupted

if TYPE_CHECKING:
    from vizpar.training.validation import Validator

Doubles = NDArray[np.float64]
_CHECKS_TO_A_DOUBLING = 32  # Each of the first 32 sweeps is checked, and then ever fewer.
_PATIENCE_FACTOR = 3  # A run goes on until it is this many times as long as it was at its best.
_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass(frozen=True, eq=False)
class Run:
    """The trained copy of a network, and E before training and after each sweep done."""

    network: Network
    errors: Doubles
    stopped: Stop | None = None  # Why it ended before its last sweep.
    machine_seconds: float | None = None  # Modelled, on an emulated machine.
    notice: str | None = None  # Advice, if it is stuck.
    seconds: float = 0.0  # Measured, for the sweeps alone.
    best_sweep: int | None = None  # With early stopping, the sweep that `network` is from.

    @property
    def sweeps(self) -> int:
        return len(self.errors) - 1

    @property
    def error(self) -> float:
        """The training error of `network`."""
        return float(self.errors[-1 if self.best_sweep is None else self.best_sweep])


class _Best(NamedTuple):
    error: float  # on the held-out rows
    sweep: int
    weights: Floats


class Runner:
    """Makes up to `sweeps` sweeps. The result does not depend on how calls divide them.

    With a `validator`, it keeps the weights of the best sweep, and stops long after that sweep.
    """

    def __init__(
        self, executor: Executor, sweeps: int, validator: "Validator | None" = None
    ) -> None:
        self.executor, self.sweeps, self._validator = executor, sweeps, validator
        self.seconds = 0.0
        self._best: _Best | None = None
        self._stopped: Stop | None = None
        self._next_check = 0
        self._between_sweeps()

    @property
    def stopped(self) -> Stop | None:
        return self._stopped or self.executor.stopped

    def result(self, notice: str | None = None) -> Run:
        """The run so far. A run that has reached its target keeps the weights that did."""
        executor, network = self.executor, self.executor.network
        best = None if self.stopped is Stop.TARGET else self._best
        return Run(
            network.with_flat(best.weights) if best else network,
            executor.errors,
            self.stopped,
            executor.machine_seconds,
            notice,
            self.seconds,
            best.sweep if best else None,
        )

    def advance(self, until: int) -> None:
        """Trains up to that sweep. A long sweep that is cancelled is dropped whole."""
        while not self.stopped and self.executor.sweeps_done < until:
            checkpoint()
            try:
                self._train(min(until, self._next_pause()) - self.executor.sweeps_done)
            finally:
                with uninterrupted():
                    self._between_sweeps()

    def finish(self, report: Callable[["Runner"], object] | None = None) -> Run:
        """Trains to the end, or until Ctrl-C. `report` is called about ten times a second."""
        stride = 1 if report else self.sweeps
        try:
            while not self.stopped and (done := self.executor.sweeps_done) < self.sweeps:
                began = time.perf_counter()
                self.advance(min(done + stride, self.sweeps))
                if time.perf_counter() - began < _SECONDS_BETWEEN_REPORTS / 2:
                    stride *= 2
                if report:
                    report(self)
        except KeyboardInterrupt:
            self._stopped = Stop.INTERRUPTED
            self._between_sweeps()
        return self.result(self.executor.notice)

    def _next_pause(self) -> int:
        return self._next_check if self._validator else sys.maxsize

    def _train(self, sweeps: int) -> None:
        began = time.perf_counter()
        try:
            self.executor.run(sweeps)
        finally:
            self.seconds += time.perf_counter() - began

    def _between_sweeps(self) -> None:
        done = self.executor.sweeps_done
        if done >= self._next_check:
            self._next_check = done + 1 + done // _CHECKS_TO_A_DOUBLING
            self._validate()
        elif self.stopped or done == self.sweeps:
            self._validate()

    def _validate(self) -> None:
        if not self._validator:
            return
        done, best = self.executor.sweeps_done, self._best
        error = self._validator.error(self.executor)
        if best is None or error < best.error:
            self._best = _Best(error, done, self.executor.weights)
        elif done >= max(best.sweep * _PATIENCE_FACTOR, best.sweep + self._validator.patience):
            self._stopped = self.stopped or Stop.EARLY
