"""Test accuracy beside scikit-learn's MLP, given the same layers and the same scaled rows.

Each has its other settings at their defaults. Ours are tested on these two problems, and
scikit-learn's are not. The mark is two points under scikit-learn's final accuracy. The time to it
is that of a fresh run, set-up included, of the fewest sweeps that reach it. Each figure is the
median over the seeds.
"""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from vizpar.data.choice import DataChoice
from vizpar.data.encoding import class_indices
from vizpar.learn.trainer import Trainer, warm_up
from vizpar.training.experiment import Experiment
from vizpar.training.setup import prepare

SEEDS = range(3)
RULES = ("batch", "minibatch", "pattern")


def ours(setup, rule, sweeps=None):
    """One run's test accuracy, seconds and sweeps. Scoring is not timed."""
    problem, settings, sweeps = setup.problem, setup.rule(rule), sweeps or setup.sweeps(rule)
    start = time.perf_counter()
    trainer = Trainer(setup.network, problem.X, problem.D, settings)
    trainer.run(sweeps)
    seconds = time.perf_counter() - start
    accuracy = problem.accuracy(trainer.network.predict(problem.X_test), problem.D_test)
    return accuracy, seconds, trainer.sweeps_done


def theirs(setup, sweeps=None):
    """The same for scikit-learn."""
    problem = setup.problem
    labels, limit = class_indices(problem.D), {"max_iter": sweeps} if sweeps else {}
    model = MLPClassifier(problem.hidden, random_state=setup.experiment.seed, **limit)
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(problem.X, labels)
    seconds = time.perf_counter() - start
    return model.score(problem.X_test, class_indices(problem.D_test)), seconds, model.n_iter_


def figures(run, mark):
    accuracy, seconds, sweeps = run()
    shorter = (run(count) for count in range(1, sweeps + 1))
    return accuracy, seconds, next((took for got, took, _ in shorter if got >= mark), np.inf)


def main():
    warm_up()
    print("| problem | trainer | test accuracy | whole run, s | to the mark, s |")
    print("|---|---|---|---|---|")
    for name in ("digits", "landsat"):
        results = {}
        for seed in SEEDS:
            setup = prepare(Experiment(DataChoice(name), seed=seed))
            runs = {"scikit-learn": partial(theirs, setup)}
            runs |= {rule: partial(ours, setup, rule) for rule in RULES}
            mark = theirs(setup)[0] - 0.02
            for trainer, run in runs.items():
                results.setdefault(trainer, []).append(figures(run, mark))
        layers = "-".join(map(str, setup.network.layers))
        for trainer, rows in results.items():
            accuracy, whole, to_mark = np.median(rows, axis=0)
            print(
                f"| {name}, {layers} | {trainer} | {accuracy:.1%} | {whole:.3f} | {to_mark:.3f} |"
            )
