"""Test accuracy beside scikit-learn's MLP with the same layers, each on its default settings.

The mark is two points under scikit-learn's final accuracy. Both are timed to the first sweep that
reaches it, without the time spent scoring. Each figure is the median over the seeds.
"""

import time
import warnings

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


def ours(setup, rule):
    """Accuracy and seconds after each sweep."""
    problem = setup.problem
    trainer = Trainer(setup.network, problem.X, problem.D, setup.rule(rule))
    accuracies, laps = [], []
    for _ in range(setup.sweeps(rule)):
        start = time.perf_counter()
        trainer.run(1)
        laps.append(time.perf_counter() - start)
        accuracies.append(problem.accuracy(trainer.network.predict(problem.X_test), problem.D_test))
    return np.array(accuracies), np.cumsum(laps)


def theirs(setup):
    """The time comes from one whole `fit`, which costs less a sweep than `partial_fit` does."""
    problem = setup.problem
    labels, answers = class_indices(problem.D), class_indices(problem.D_test)
    settings = {"hidden_layer_sizes": problem.hidden, "random_state": setup.experiment.seed}
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = MLPClassifier(**settings).fit(problem.X, labels)
    seconds = time.perf_counter() - start
    stepped = MLPClassifier(**settings)
    accuracies = [
        stepped.partial_fit(problem.X, labels, classes=fitted.classes_).score(
            problem.X_test, answers
        )
        for _ in range(fitted.n_iter_ - 1)
    ]
    accuracies.append(fitted.score(problem.X_test, answers))
    return np.array(accuracies), np.linspace(0, seconds, len(accuracies) + 1)[1:]


def figures(accuracies, seconds, mark):
    reached = seconds[accuracies >= mark]
    return accuracies[-1], seconds[-1], reached[0] if len(reached) else np.inf


def main():
    warm_up()
    print("| problem | trainer | test accuracy | whole run, s | to the mark, s |")
    print("|---|---|---|---|---|")
    for name in ("digits", "landsat"):
        results = {}
        for seed in SEEDS:
            setup = prepare(Experiment(DataChoice(name), seed=seed))
            curves = {"scikit-learn": theirs(setup)} | {rule: ours(setup, rule) for rule in RULES}
            mark = curves["scikit-learn"][0][-1] - 0.02
            for trainer, curve in curves.items():
                results.setdefault(trainer, []).append(figures(*curve, mark))
        layers = "-".join(map(str, setup.network.layers))
        for trainer, rows in results.items():
            accuracy, whole, to_mark = np.median(rows, axis=0)
            print(
                f"| {name}, {layers} | {trainer} | {accuracy:.1%} | {whole:.3f} | {to_mark:.3f} |"
            )
