import datetime

import numpy as np
import pytest

from tests.data.forms import NAMES, as_text, clean_rows, read, roles
from vizpar.data.encoding import class_indices
from vizpar.support.errors import InputError

COUNT = 60
ROW = np.arange(COUNT)
RANDOM = np.random.default_rng(0)
A, B, C = RANDOM.normal(size=(3, COUNT)).round(2)
GROUP, CODE = ROW // 20 + 1, RANDOM.integers(1, 4, COUNT)
WHOLE = RANDOM.integers(200, 2000, COUNT)
LABEL = np.array(["ash", "elm", "oak"])[GROUP - 1]
NAME = [f"tree {row}" for row in ROW]
DATE = [str(day) for day in np.datetime64("2024-01-01") + ROW]
HOT = [(each == GROUP) * 1 for each in (1, 2, 3)]


def table(names, *columns):
    return as_text([*([names.split(",")] if names else []), *zip(*columns, strict=True)])


@pytest.mark.parametrize(
    ("names", "columns", "expected", "task"),
    [
        ("", (A, B, LABEL), "iiT", "classes"),
        ("", (LABEL, A, CODE), "Tii", "classes"),
        ("", (GROUP, A, WHOLE), "Tii", "classes"),
        ("", (ROW + 1, A, B, GROUP), "-iiT", "classes"),
        ("", (*HOT, A, WHOLE), "TTTii", "classes"),
        ("a,b,p,q,r", (A, B, *HOT), "iiTTT", "classes"),
        ("region,a,sales", (LABEL, A, WHOLE), "iiT", "regression"),
        ("a,Label,b", (A, CODE, B), "iTi", "classes"),
        ("treeId,a,b", (WHOLE, A, B), "-iT", "regression"),
        ("day,width,b", (DATE, A, B), "-iT", "regression"),
        ("code,a,b,kind", (GROUP, A, B, LABEL), "-iiT", "classes"),
        ("mpg,a,origin,car", (A, B, CODE, NAME), "Tii-", "regression"),
        ("a,b,remarks", (A, B, ["fine"] * COUNT), "iT-", "regression"),
        ("x1,x2,Y1,Y2", (A, B, C, WHOLE), "iiTT", "regression"),
        ("x,y", (ROW, A), "iT", "regression"),
        ("year,level", (ROW + 1900, A), "-T", "regression"),
        ("a,b,c,d", (CODE, GROUP, WHOLE, [row % 10 or "" for row in ROW]), "iiT-", "regression"),
    ],
)
def test_guessed_roles(tmp_path, names, columns, expected, task):
    reading = read(tmp_path, table(names, *columns))
    assert (roles(reading), reading.task) == (expected, task)
    notes = " ".join(reading.problem().notes)
    assert all(use.reason in notes for use in reading.columns if use.role != "input")


def test_every_guess_can_be_overruled(tmp_path):
    content = table("id,Tree Height,b,c,code", ROW, A, B, C, CODE)
    assert roles(read(tmp_path, content, targets=("tree_height",))) == "-Tiii"
    assert roles(read(tmp_path, content, targets=("2-3",), ignored=("c,5",))) == "-TT--"
    assert roles(read(tmp_path, content, kept=("id",))) == "iiiiT"
    assert read(tmp_path, content, task="regression").problem().output == "linear"
    assert len(read(tmp_path, content, test_share=0.5).problem().X_test) == 30


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"targets": ("height",)}, "no column 'height'.*'length'"),
        ({"targets": ("1",), "ignored": ("1",)}, "two different roles"),
        ({"task": "regression"}, "holds text"),
        ({"targets": ("1-2",), "task": "classes"}, "just one of them"),
        ({"ignored": ("1-3",)}, "No column is left"),
        ({"test_share": 1.0}, "below 1"),
        ({"targets": ("1",), "window": 50}, "from 1 to 38"),
    ],
)
def test_impossible_choices(tmp_path, choices, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, as_text([NAMES, *clean_rows()]), **choices).problem()


def test_scales_and_fills_come_from_the_training_rows_alone(tmp_path):
    gappy = ["?" if row % 7 == 0 else value for row, value in enumerate(WHOLE)]
    problem = read(tmp_path, table("a,same,kind", gappy, [5] * COUNT, LABEL)).problem()
    seen = WHOLE[problem.rows[problem.rows % 7 != 0]]
    expected = np.where(ROW % 7 == 0, 0, (WHOLE - seen.mean()) / seen.std())
    np.testing.assert_allclose(problem.X[:, 0], expected[problem.rows], atol=1e-6)
    np.testing.assert_allclose(problem.X_test[:, 0], expected[problem.test_rows], atol=1e-6)
    assert not problem.X[:, 1].any()


def test_large_values_with_a_tiny_spread_keep_it(tmp_path):
    problem = read(tmp_path, table("a,b", 1e9 + A, B * 1e200)).problem()
    np.testing.assert_allclose([problem.X.std(), problem.D.std()], 1, rtol=1e-4)


def test_the_seed_shuffles_and_every_class_trains(tmp_path):
    reading = read(tmp_path, table("a,b,kind", A, B, [*LABEL[:-1], "yew"]), test_share=0.8)
    for seed in range(10):
        problem = reading.problem(seed)
        assert sorted([*problem.rows, *problem.test_rows]) == ROW.tolist()
        assert set(class_indices(problem.D)) == {0, 1, 2, 3}
    assert reading.problem(1).rows.tolist() == reading.problem(1).rows.tolist()
    assert reading.problem(1).rows.tolist() != reading.problem(2).rows.tolist()


def test_rows_with_no_target_are_named(tmp_path):
    problem = read(tmp_path, "a,kind\n1.5,x\n2.5,\n3.5,y\n4.5,x\n").problem()
    assert sorted(problem.rows) == [0, 2, 3]
    assert "no target are left out: line 3" in " ".join(problem.notes)


def test_eleven_values_and_a_window_of_three_give_eight_patterns(tmp_path):
    series = [3.5, 1, 4, 1, 5, 9, 2, 6, 5, 3, 8]
    problem = read(tmp_path, table("level", series), window=3).problem()
    order = np.argsort(problem.rows)
    scales = problem.encoding.inputs
    raw = problem.X[order] * [s.spread for s in scales] + [s.centre for s in scales]
    np.testing.assert_allclose(raw, [series[n : n + 3] for n in range(8)], atol=1e-5)
    np.testing.assert_allclose(problem.encoding.in_units(problem.D[order])[:, 0], series[3:], 1e-5)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_a_series_saved_newest_first_is_still_forecast_forwards(tmp_path, spelling):
    dates = [np.datetime64(day).item().strftime(spelling) for day in DATE]
    forwards = read(tmp_path, table("day,level", dates, A)).problem()
    backwards = read(tmp_path, table("day,level", dates[::-1], A[::-1])).problem()
    np.testing.assert_array_equal(backwards.X, forwards.X)
    np.testing.assert_allclose(
        forwards.encoding.in_units(forwards.D_test)[:, 0], A[-12:], atol=1e-5
    )


@pytest.mark.parametrize("first_year", [1940, 1980])
@pytest.mark.parametrize("spelling", ["%b-%y", "%d/%m/%y", "%Y-W01"])
def test_a_series_may_cross_a_century_with_two_digit_years(tmp_path, spelling, first_year):
    dates = [datetime.date(first_year + row, 1, 20).strftime(spelling) for row in ROW]
    for order in (slice(None), slice(None, None, -1)):
        table_in_use = read(tmp_path, table("day,level", dates[order], A[order])).problem().table
        np.testing.assert_array_equal(table_in_use.columns[0].values, A)


def test_a_series_by_year_and_month_is_turned_oldest_first(tmp_path):
    content = table("year,month,level", 2020 - ROW // 12, 12 - ROW % 12, A)
    table_in_use = read(tmp_path, content, window=2).problem().table
    np.testing.assert_array_equal(table_in_use.columns[-1].values, A[::-1])
