"""Reports and saves a finished training run, wherever it ran."""

import argparse
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizpar.cli.main import INTERRUPTED
from vizpar.cli.output import print_json
from vizpar.cli.report import printable
from vizpar.learn.network import Network
from vizpar.learn.stopping import Stop
from vizpar.support.errors import VizparError
from vizpar.training.model import Model, save_model
from vizpar.training.setup import Setup


@dataclass(frozen=True, eq=False)
class Outcome:
    network: Network
    errors: NDArray[np.float64]  # before training and after each sweep
    seconds: float  # measured
    stopped: Stop | None = None
    notice: str | None = None
    machine_seconds: float | None = None  # modelled


def conclude(setup: Setup, outcome: Outcome, arguments: argparse.Namespace, **more: object) -> int:
    """Saves to `--save`, prints the result with `more` in its JSON, and returns the exit status."""
    diverged = outcome.stopped == Stop.DIVERGED
    path: Path | None = arguments.save
    if path and outcome.stopped == Stop.INTERRUPTED:
        path = _unused_name(path)  # A part-trained model must not replace a finished one.
    spared = path if path and diverged and path.exists() else None
    if path and not spared:
        save_model(Model(outcome.network, setup.problem.encoding), path)
    summary = summarise(setup, outcome) | {"saved": str(path) if path and not spared else None}
    if arguments.json:
        print_json(summary | more)
    else:
        print(*map(printable, _lines(summary)), sep="\n")
    if diverged:
        raise VizparError(Stop.DIVERGED + (f" {spared} was left as it was." if spared else ""))
    return INTERRUPTED if outcome.stopped == Stop.INTERRUPTED else 0


def _unused_name(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem}-interrupted-{number}") for number in count(1))
    return next(name for name in chain([path], others) if not name.exists())


def summarise(setup: Setup, outcome: Outcome) -> dict[str, Any]:
    problem, rule = setup.problem, setup.rule()
    summary: dict[str, Any] = {
        "data": problem.title,
        "layers": outcome.network.layers,
        "rule": rule.name,
        "rate": rule.setting("rate"),
        "momentum": rule.setting("momentum"),
        "seed": setup.experiment.seed,
        "sweeps": len(outcome.errors) - 1,
        "errors": outcome.errors,
        "classes": problem.classes,
        "targets": [target.name for target in problem.encoding.targets],
        "seconds": outcome.seconds,
        "machine_seconds": outcome.machine_seconds,
        "stopped": outcome.stopped,
        "notice": outcome.notice,
        "notes": problem.notes,
    }
    for part, X, D in (("train", problem.X, problem.D), ("test", problem.X_test, problem.D_test)):
        outputs = outcome.network.predict(X)
        squares = np.square(outputs - D, dtype=np.float64).mean(axis=0) if len(X) else None
        spreads = [target.spread for target in problem.encoding.targets]
        summary |= {
            f"{part}_rows": len(X),
            f"{part}_error": None if squares is None else float(squares.sum()) / 2,
            f"{part}_accuracy": problem.accuracy(outputs, D),
            f"{part}_rmse": None if squares is None or problem.classes else squares**0.5 * spreads,
        }
    return summary


def _lines(summary: dict[str, Any]) -> list[str]:
    settings = ", ".join(
        f"{name} {summary[name]}"
        for name in ("rule", "rate", "momentum", "seed")
        if summary[name] is not None
    )
    lines = [
        f"{summary['data']}: network {'-'.join(map(str, summary['layers']))}, {settings}",
        f"{summary['sweeps']:,} sweeps took the error from {summary['errors'][0]:.4g} to "
        f"{summary['errors'][-1]:.4g} in {summary['seconds']:.2f} s (measured)",
    ]
    if summary["machine_seconds"] is not None:
        lines.append(f"On the machine: {summary['machine_seconds']:.4g} s (modelled)")
    for part, title in (("train", "Training"), ("test", "Test")):
        if rows := summary[f"{part}_rows"]:
            if summary["classes"]:
                score = f"accuracy {summary[f'{part}_accuracy']:.1%}"
            else:
                pairs = zip(summary["targets"], summary[f"{part}_rmse"], strict=True)
                score = "RMS error " + ", ".join(f"{miss:.4g} in {name}" for name, miss in pairs)
            lines.append(f"{title}, {rows:,} rows: {score}")
    if summary["stopped"] and summary["stopped"] != Stop.DIVERGED:
        lines.append(summary["stopped"])
    if summary["notice"]:
        lines.append(summary["notice"])
    if summary["saved"]:
        lines.append(f"Saved the model as {summary['saved']}")
    return lines
