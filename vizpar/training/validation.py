"""The error on held-out training rows, by which a run on a user's table is stopped early.

A large table can spare some rows, so those are left out of the run, and its own weights are judged
on them. A small table cannot, and a few rows would be a noisy judge. So its run learns from every
row, while copies of the run, each without one fold of the rows, keep pace with it. Their error on
the folds that they have not seen tells which sweep is best. Test rows take no part in either.
"""

import time
from dataclasses import replace

import numpy as np

from vizpar.data.encoding import class_indices
from vizpar.data.split import Split, random_folds, random_split, split_at
from vizpar.learn.executor import Executor
from vizpar.learn.patterns import Patterns
from vizpar.learn.trainer import Trainer
from vizpar.machines.job import Job
from vizpar.training.defaults import FOLDS, is_small
from vizpar.training.setup import Setup


class Validator:
    """`job` is the setup's job, without any rows that the run itself must not see."""

    def __init__(self, setup: Setup) -> None:
        job, small = setup.job(), is_small(setup.problem)
        splits = [split for split in _splits(setup, small) if len(split.test)]
        network, X, D = job.network, job.X, job.D
        self._held_out = [Patterns(network, X[s.test], D[s.test], threads=1) for s in splits]
        self.rows = sum(map(len, self._held_out))
        self.patience = job.sweeps / 3  # The error often rests or swings before it falls again.
        self._copies: list[Trainer] = []
        if small:
            rule = setup.rule()
            self._copies = [
                Trainer(network, X[s.train], D[s.train], rule, threads=1) for s in splits
            ]
        elif splits:
            job = replace(job, X=X[splits[0].train], D=D[splits[0].train])
        self.job, self._seconds = job, 0.0

    def summary(self) -> dict[str, float]:
        """`seconds` is the measured time of the checks, which the run's own time leaves out."""
        return {"rows": self.rows, "folds": len(self._held_out), "seconds": self._seconds}

    def error(self, run: Executor) -> float:
        began = time.perf_counter()
        for copy in self._copies:
            copy.rule = run.rule
            copy.run(run.sweeps_done - copy.sweeps_done)
        weights = [copy.weights for copy in self._copies] or [run.weights]
        squared_error = sum(map(Patterns.squared_error, self._held_out, weights))
        self._seconds += time.perf_counter() - began
        return squared_error / (2 * self.rows)


def job_and_validator(setup: Setup) -> tuple[Job, Validator | None]:
    """What to train on, and the validator that stops it early, if the setup calls for one."""
    if setup.stops_early and (validator := Validator(setup)).rows:
        return validator.job, validator
    return setup.job(), None


def _splits(setup: Setup, small: bool) -> list[Split]:
    problem, seed = setup.problem, setup.experiment.seed
    X, D = problem.X, problem.D
    count = min(len(X) // FOLDS, 200 + len(X) // 20)
    if problem.encoding.window is not None:  # A forecast is judged on the latest rows.
        return [split_at(np.argsort(problem.rows), count, seed)]
    classes = class_indices(D) if problem.classes else None
    if not small:
        return [random_split(X.T, D.T, classes, count, seed)]
    folds = random_folds(X.T, D.T, classes, FOLDS, seed)
    return [Split(np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(FOLDS)]
