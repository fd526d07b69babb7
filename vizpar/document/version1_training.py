"""Keeps the runs in version 1 files as they were, although two defaults have changed since."""

from typing import Any

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.data.problems import BUNDLED, load_problem
from vizpar.learn.network import Network

_XOR_DRAWS = 300


def keep_version1_runs(content: dict[str, Any]) -> None:
    """Changes an experiment's or a scene's content. Damaged parts are left to be refused."""
    experiment = content.get("experiment")
    if not isinstance(experiment, dict) or "early_stopping" in experiment:
        return
    source = part_of(experiment, "data").get("source")
    if source not in (None, *BUNDLED):
        experiment["early_stopping"] = False
    if source != "xor":
        return
    hidden, seed = experiment.get("hidden"), experiment.get("seed", 0)
    experiment["seed"] = _plain_seed(hidden, seed)
    runs = part_of(part_of(content, "train"), "race").get("runs")
    for run in runs if isinstance(runs, list) else ():
        if isinstance(run, dict) and (run.get("hidden"), run.get("seed")) != (None, None):
            own_hidden = hidden if run.get("hidden") is None else run["hidden"]
            run["seed"] = _plain_seed(own_hidden, seed if run.get("seed") is None else run["seed"])


def part_of(content: dict[str, Any], name: str) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    part = content.get(name)
    return part if isinstance(part, dict) else {}


def _plain_seed(hidden: Any, seed: Any) -> Any:
    """On two or three hidden units, a seed stood for the most promising of 300 plain seeds."""
    if hidden not in (None, [2], [3]) or type(seed) is not int or seed < 0:
        return seed
    xor = load_problem(DataChoice("xor"))
    wanted = xor.D - xor.D.mean()

    def distance_from_solution(plain: int) -> float:
        network = Network.for_targets((2, 3 if hidden == [3] else 2, 1), xor.D, plain)
        units = np.tanh((xor.X @ network.weights[0].T + network.biases[0]) / 2)
        units -= units.mean(axis=0)
        weights = np.linalg.solve(units.T @ units + 0.1 * np.eye(units.shape[1]), units.T @ wanted)
        wrong_sign = (weights.T * network.weights[1] < 0).any()
        return float(np.square(units @ weights - wanted).sum() + wrong_sign)

    return min(range(seed * _XOR_DRAWS, (seed + 1) * _XOR_DRAWS), key=distance_from_solution)
