import numpy as np
import pytest

from tests.data.forms import as_text, read
from vizpar.data.split import random_folds, random_split

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(40, 3)).round(2)


@pytest.mark.parametrize("labels", ["pq", (1.5, 2.5, 3.25)])
def test_copies_of_a_row_stay_on_one_side(tmp_path, labels):
    rows = [[*point, labels[n % len(labels)]] for n, point in enumerate(POINTS)]
    rows[0][0] = "?"
    rows = [[f"r{n}", *row] for n, row in enumerate(rows * 3)]  # IDs do not tell copies apart.
    reading = read(tmp_path, as_text([["id", "a", "b", "c", "y"], *rows]))
    for seed in range(5):
        problem = reading.problem(seed)
        assert not set(problem.rows % 40) & set(problem.test_rows % 40)
        assert (len(problem.rows), len(problem.test_rows)) == (90, 30)


def test_a_repeated_truth_table_trains_on_every_case():
    X = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    classes = np.tile([0, 1, 1, 0], 25)
    split = random_split(X.T, [classes], classes, 25, 0)
    assert len(split.test) == 25 and set(split.train % 4) == {0, 1, 2, 3}


def test_one_very_common_row_trains_and_the_test_keeps_its_size():
    X = np.vstack([POINTS, np.zeros((20, 3)), -np.zeros((20, 3))]).astype(np.float32)
    for seed in range(10):
        test = random_split(X.T[:2], X.T[2:], None, 20, seed).test
        assert len(test) == 20 and test.max() < 40


def test_folds_keep_copies_together_and_share_out_each_class():
    X, classes = np.tile(POINTS, (2, 1)), np.arange(80) % 2
    folds = random_folds(X.T, [classes], classes, 5, 0)
    assert (folds[:40] == folds[40:]).all()
    assert np.bincount(2 * folds + classes).tolist() == [8] * 10
