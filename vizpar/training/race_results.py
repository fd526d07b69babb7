"""A race in figures: its table, its curves, and what a sweep would take on the MP-1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vizpar.support.errors import InputError
from vizpar.support.tables import Sheet
from vizpar.training.race import Race, hidden_text
from vizpar.training.run import Doubles, Run, RunStatus
from vizpar.training.setup import Setup

_CURVE_HEADER = ("run", "sweep", "training_error", "test_error", "measured_seconds")


class Result(NamedTuple):
    """A line of the table. None is a figure that does not apply, or is not known yet."""

    run: str
    rule: str
    note: str
    hidden: str | None = None
    seed: int | None = None
    rate: float | None = None
    momentum: float | None = None
    sweeps: int | None = None
    training_error: float | None = None
    test_error: float | None = None
    accuracy: float | None = None
    target_error: float | None = None
    sweeps_to_target: int | None = None
    measured_seconds_to_target: float | None = None


def results(race: Race) -> dict[Run, Result]:
    return {run: _result(run, name, race.target) for run, name in race.names().items()}


def _result(run: Run, name: str, target: float | None) -> Result:
    standing, rule = run.standing, run.rule
    if not standing or not rule:
        return Result(name, run.entry.rule, run.refusal or "")
    reached = None if target is None else standing.sweeps_to(target)
    changes = " ".join(
        f"From sweep {change.sweep + 1:,}: rate {change.rate:g}, momentum {change.momentum:g}."
        for change in standing.changes
    )
    return Result(
        name,
        rule.name,
        str(standing.notice or standing.stopped or changes),
        hidden_text(standing.setup),
        standing.setup.experiment.seed,
        rule.setting("rate"),
        rule.setting("momentum"),
        standing.sweeps,
        float(standing.errors[-1]),
        standing.test_error,
        standing.accuracy,
        target,
        reached,
        None if reached is None else float(standing.seconds_at(reached)),
    )


def named_standings(race: Race) -> list[tuple[str, RunStatus]]:
    return [(name, run.standing) for run, name in race.names().items() if run.standing]


def curves(standings: Sequence[tuple[str, RunStatus]]) -> Sheet:
    return Sheet.stacked(_CURVE_HEADER, [(name, _curve(standing)) for name, standing in standings])


def _curve(standing: RunStatus) -> list[Doubles]:
    from vizpar.training.runner import WHOLE_TRACE  # It imports numba.

    # The trace has the looks inside early sweeps, but not all of the later ones.
    sweeps, errors = standing.trace
    early, later = sweeps < WHOLE_TRACE, np.arange(WHOLE_TRACE, standing.sweeps + 1)
    sweeps, errors = np.r_[sweeps[early], later], np.r_[errors[early], standing.errors[later]]
    tested, test_errors = standing.test_trace
    tests = np.full(len(sweeps), np.nan)
    _, here, there = np.intersect1d(sweeps, tested, return_indices=True)
    tests[here], tests[-1] = test_errors[there], standing.test_error
    return [sweeps.round(8), errors, tests, standing.seconds_at(sweeps)]


def machine_sweep_seconds(setup: Setup) -> float | None:
    """Modelled on the chosen machine, or None if it cannot run this rule on this network."""
    network, experiment = setup.network, setup.experiment
    try:
        return experiment.machine.sweep_seconds(
            network.layers, len(setup.problem.X), experiment.rule, network.output
        )
    except InputError:
        return None
