"""Default training on a folder of tables, beside the baseline and scikit-learn's scaled MLP.

    python -m tests.benchmarks.default_training FOLDER

All three get the same scaled training rows, and are scored on the same test rows: by RMS error
for numbers, and by the share of wrong answers for classes. Each error is the mean over the seeds.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from vizpar.data.choice import DataChoice
from vizpar.data.encoding import class_indices
from vizpar.learn.trainer import Trainer
from vizpar.support.errors import InputError
from vizpar.training.experiment import Experiment
from vizpar.training.run import Runner
from vizpar.training.setup import prepare
from vizpar.training.validation import job_and_validator

SEEDS = range(100, 120)  # The defaults were developed on seeds 0 to 15.
CLASS_FLOOR = 0.005  # Added to each share of wrong answers in a ratio, since some are 0.


def ours(setup):
    job, validator = job_and_validator(setup)
    trainer = Trainer(job.network, job.X, job.D, setup.rule())
    return Runner(trainer, job.sweeps, validator).finish().network.predict(setup.problem.X_test)


def theirs(problem, seed):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if problem.classes:
            model = MLPClassifier(random_state=seed).fit(problem.X, class_indices(problem.D))
            return model.predict(problem.X_test)
        model = MLPRegressor(random_state=seed).fit(problem.X, problem.D.squeeze())
        return model.predict(problem.X_test).reshape(problem.D_test.shape)


def errors(path, seed):
    """Ours, ours for a fixed 600 sweeps, scikit-learn's and the baseline's."""
    setup = prepare(Experiment(DataChoice(str(path)), seed=seed))
    problem = setup.problem
    if not len(problem.X_test):
        raise InputError("It has no test rows.")
    fixed = prepare(Experiment(DataChoice(str(path)), seed=seed, sweeps=600), problem)
    outputs = [ours(setup), ours(fixed), problem.D.mean(axis=0, keepdims=True)]
    if problem.classes:
        outputs = list(map(class_indices, outputs))
    outputs.insert(2, theirs(problem, seed))
    if problem.classes:
        return True, [np.mean(each != class_indices(problem.D_test)) for each in outputs]
    return False, [np.sqrt(np.mean(np.square(each - problem.D_test))) for each in outputs]


def main(folder=None):
    if folder is None:
        print("It needs a folder of tables: python -m tests.benchmarks.default_training FOLDER")
        return
    print(
        "| table | task | default | 600 sweeps | scikit-learn | baseline |",
        "|---" * 6 + "|",
        sep="\n",
    )
    found = {"numbers": [], "classes": []}
    for path in sorted(Path(folder).iterdir()):
        try:
            kinds, rows = zip(*(errors(path, seed) for seed in SEEDS), strict=True)
        except InputError as error:
            print(f"| {path.name} | left out: {error} |")
            continue
        task, means = "classes" if kinds[0] else "numbers", np.mean(rows, axis=0)
        found[task].append(means + CLASS_FLOOR * kinds[0])
        print(f"| {path.name} | {task} |", " | ".join(f"{e:.3f}" for e in means), "|", flush=True)
    found["all"] = found["numbers"] + found["classes"]
    for task, rows in found.items():
        if rows:
            table = np.array(rows)
            mean = np.exp(np.log(table[:, :2] / table[:, 2:3]).mean(axis=0))
            worst = (table[:, :2] / table[:, 3:]).max(axis=0)
            print(
                f"\n{len(rows)} tables ({task}): the geometric mean is {mean[0]:.3f} of "
                f"scikit-learn's ({mean[1]:.3f} for 600 sweeps), and the worst is {worst[0]:.2f} "
                f"of its baseline ({worst[1]:.2f})."
            )


if __name__ == "__main__":
    main(*sys.argv[1:2])
