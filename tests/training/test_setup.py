import numpy as np
import pytest

from tests.data.forms import as_text, save
from vizpar.data.choice import DataChoice
from vizpar.data.problems import BUNDLED
from vizpar.learn.network import Network
from vizpar.learn.rules import RULES, Rule
from vizpar.learn.trainer import Trainer
from vizpar.training.experiment import Experiment
from vizpar.training.setup import prepare

# Test accuracy, or for a regression the share of the variance explained.
MIN_SCORE = {"landsat": 0.84, "concrete": 0.75, "sunspots": 0.6, "made-up": 0.65, "xor": 1}


def trained(setup, rule):
    trainer = Trainer(setup.network, setup.problem.X, setup.problem.D, setup.rule(rule))
    trainer.run(setup.sweeps(rule))
    return trainer


def score(setup, trainer):
    problem = setup.problem
    X, D = (problem.X_test, problem.D_test) if len(problem.X_test) else (problem.X, problem.D)
    outputs = trainer.network.predict(X)
    if problem.classes:
        return problem.accuracy(outputs, D)
    return 1 - np.square(outputs - D).mean() / D.var()


def test_the_default_is_the_papers_job():
    setup = prepare(Experiment())
    job = setup.job()
    assert (job.network.layers, len(job.X)) == ((7, 100, 10), 1188)
    assert (job.rule, job.rate, job.momentum, job.sweeps) == ("batch", 2, 0, 600)
    assert setup.rule("pattern") == Rule("pattern", 0.5)


def test_the_experiment_overrules_only_what_it_names():
    setup = prepare(Experiment(hidden=(), rates=(("pattern", 0.01),), sweeps=7, batch_size=5))
    assert setup.network.layers == (7, 10)
    assert (setup.rule("pattern").rate, setup.rule().rate, setup.sweeps("lm")) == (0.01, 2, 7)
    assert setup.rule("minibatch").batch_size == 5


def test_more_momentum_lowers_the_usual_rate():
    assert prepare(Experiment(momentum=0.9)).rule() == Rule("batch", 0.2, 0.9)


@pytest.mark.parametrize("seed", range(4))
def test_digits7_falls_smoothly_to_88_per_cent(seed):
    setup = prepare(Experiment(seed=seed))
    trainer = trained(setup, "batch")
    assert (np.diff(trainer.errors) < 0).all()
    assert score(setup, trainer) >= 0.88


@pytest.mark.parametrize("name", BUNDLED)
def test_every_problem_learns_under_every_rule(name):
    setup = prepare(Experiment(DataChoice(name), seed=1))
    # Levenberg-Marquardt on the larger networks is left to the benchmark, for its cost.
    rules = [rule for rule in RULES if rule != "lm" or setup.network.connections < 400]
    scores = {rule: score(setup, trained(setup, rule)) for rule in rules}
    assert min(scores.values()) >= MIN_SCORE.get(name, 0.88), scores


@pytest.mark.parametrize("rule", RULES)
def test_xor_starts_at_random_and_says_when_it_is_in_a_local_minimum(rule):
    solved = []
    for seed in range(20):
        setup = prepare(Experiment(DataChoice("xor"), seed=seed))
        plain = Network.for_targets((2, 2, 1), setup.problem.D, seed)
        np.testing.assert_array_equal(setup.network.flat(), plain.flat())
        trainer = trained(setup, rule)
        solved.append(trainer.errors[-1] < 0.02)  # The lowest local minimum is at 1/16.
        assert trainer.notice is None if solved[-1] else "local minimum" in trainer.notice
    assert any(solved) and not all(solved)


@pytest.mark.parametrize("hidden", [None, (), (150,), (12, 12)])
@pytest.mark.parametrize("task", ["classes", "regression"])
def test_a_wide_table_of_columns_that_move_together_learns(tmp_path, task, hidden):
    random = np.random.default_rng(0)
    causes = random.normal(size=(300, 3))
    columns = causes @ random.normal(size=(3, 120)) + random.normal(0, 0.3, (300, 120))
    target = causes.argmax(axis=1) if task == "classes" else 1e4 * causes[:, 0]
    path = save(tmp_path, as_text(np.column_stack([columns, target]).round(2).tolist()))
    setup = prepare(Experiment(DataChoice(str(path)), hidden))
    for rule in ("batch", "pattern", "minibatch"):
        assert score(setup, trained(setup, rule)) > 0.8, rule
