from dataclasses import replace

import numpy as np
import pytest

from tests.data.forms import as_text, save
from vizpar.data.choice import DataChoice
from vizpar.learn.stopping import Stop
from vizpar.learn.trainer import Trainer
from vizpar.training.experiment import Experiment
from vizpar.training.race import Race
from vizpar.training.run import Runner
from vizpar.training.run_config import RunConfig
from vizpar.training.setup import prepare
from vizpar.training.validation import Validator, job_and_validator


def noisy_table(folder, rows, inputs=12, copies=1, **data):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, inputs))
    cells = np.column_stack([X, X[:, 0] + random.normal(size=rows)]).round(3)
    path = save(folder, as_text(cells.tolist() * copies))
    return prepare(Experiment(DataChoice(str(path), **data)))


def runner_for(setup):
    job, validator = job_and_validator(setup)
    return Runner(Trainer(job.network, job.X, job.D, setup.rule()), job.sweeps, validator)


@pytest.mark.parametrize("rows", [80, 1400])
def test_the_best_sweep_is_kept_and_test_rows_play_no_part(tmp_path, rows):
    setup = noisy_table(tmp_path, rows, inputs=40)
    run = runner_for(setup).finish()
    assert run.stopped is Stop.EARLY and 0 < run.best_sweep < run.sweeps
    job = Validator(setup).job
    assert (len(job.X) == len(setup.problem.X)) == (rows == 80)
    plain = Trainer(job.network, job.X, job.D, setup.rule())
    plain.run(run.best_sweep)
    np.testing.assert_array_equal(run.network.flat(), plain.weights)

    spoilt = replace(setup.problem, X_test=setup.problem.X_test * 0, D_test=-setup.problem.D_test)
    again = runner_for(prepare(setup.experiment, spoilt)).finish()
    np.testing.assert_array_equal(again.network.flat(), run.network.flat())


@pytest.mark.parametrize("rows", [60, 600])
def test_copies_of_a_row_cannot_reward_memorising(tmp_path, rows):
    setup = noisy_table(tmp_path, rows, inputs=40, copies=3)
    runner, validator = runner_for(setup), Validator(setup)
    runner.executor.run(600)
    # The noise is half of the target's variance, so no honest E is much below a quarter.
    assert runner.executor.errors[-1] < 0.1 and validator.error(runner.executor) > 0.2


def test_a_large_series_is_judged_on_its_latest_training_rows(tmp_path):
    path = save(tmp_path, as_text([["level"], *([n + 0.5 * np.sin(n)] for n in range(1500))]))
    setup = prepare(Experiment(DataChoice(str(path), window=3)))
    seen = np.sort(Validator(setup).job.D[:, 0])
    assert len(seen) < len(setup.problem.D)
    np.testing.assert_array_equal(seen, np.sort(setup.problem.D[:, 0])[: len(seen)])


def test_bundled_problems_truth_tables_and_given_sweeps_train_plainly(tmp_path):
    table = noisy_table(tmp_path, 80).experiment
    plain = [Experiment(), replace(table, sweeps=9), replace(table, early_stopping=False)]
    assert not any(job_and_validator(prepare(experiment))[1] for experiment in plain)
    assert not noisy_table(tmp_path, 16).stops_early


def test_a_race_stops_as_the_command_does_and_replays_a_change_of_rate(tmp_path):
    setup = noisy_table(tmp_path, 80)
    race, expected = Race(setup), runner_for(setup).finish()
    race.line_up([RunConfig(), RunConfig()])
    for sweep in range(0, race.sweeps, 7):
        race.advance(sweep)
        if sweep == 35:
            race.tune(race.runs[1], rate=0.01)
    steady, tuned = (run.status for run in race.runs)
    assert (steady.sweeps, steady.best_sweep) == (expected.sweeps, expected.best_sweep)
    np.testing.assert_array_equal(steady.network.flat(), expected.network.flat())
    race.restore(race.saved(), setup)
    race.advance(0)
    np.testing.assert_array_equal(race.runs[1].status.network.flat(), tuned.network.flat())


def test_a_pinned_run_still_stops_early_when_the_rest_do_not(tmp_path):
    setup = noisy_table(tmp_path, 80)
    race = Race(setup)
    race.line_up([RunConfig(pinned=True)])
    race.follow(prepare(replace(setup.experiment, early_stopping=False), setup.problem))
    race.advance(50)
    assert [run.status.best_sweep is None for run in race.runs] == [False, True]
