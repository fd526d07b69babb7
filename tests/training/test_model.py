import json
from itertools import cycle

import numpy as np
import pytest

from tests.data.forms import NAMES, as_text, clean_rows, save
from vizpar.data.choice import DataChoice
from vizpar.data.matching import read_new_rows
from vizpar.support.errors import InputError
from vizpar.support.resources import resource
from vizpar.training.experiment import Experiment
from vizpar.training.model import Model, load_model, save_model
from vizpar.training.setup import prepare

ROWS = clean_rows()


def saved(folder, source, **choices):
    setup = prepare(Experiment(DataChoice(str(source), **choices)))
    save_model(Model(setup.network, setup.problem.encoding), folder / "model.json")
    return setup, load_model(folder / "model.json")


def predict(model, folder, content):
    return model.predict(DataChoice(str(save(folder, content, "new.csv"))))


@pytest.fixture
def trees(tmp_path):
    return saved(tmp_path, save(tmp_path, as_text([NAMES, *ROWS])))[1]


@pytest.mark.parametrize(
    ("name", "file"),
    [("digits7", "digits"), ("landsat", "landsat_train"), ("concrete",) * 2, ("sunspots",) * 2],
)
def test_a_loaded_model_gives_the_same_answers_from_raw_rows(tmp_path, name, file):
    setup, model = saved(tmp_path, name)
    problem = setup.problem
    np.testing.assert_array_equal(model.network.flat(), setup.network.flat())
    assert model.encoding == problem.encoding
    columns = model.predict(DataChoice(str(resource("datasets", f"{file}.csv")))).columns
    outputs = setup.network.predict(problem.X)
    found = columns[1:-1] if problem.classes else columns[:-1]
    expected = outputs if problem.classes else problem.encoding.in_units(outputs)
    np.testing.assert_allclose(np.transpose(found)[problem.rows], expected, 1e-5, 1e-5)


@pytest.mark.parametrize(
    "content",
    [
        as_text([NAMES[2::-1], ROWS[0][2::-1]], ";"),
        as_text([["extra", "LENGTH", *NAMES[1:]], [1, *ROWS[0][:3], ""]]),
        as_text([ROWS[0]]),
        as_text([ROWS[0][:3]]),
    ],
)
def test_one_row_is_matched_by_name_or_by_position(tmp_path, trees, content):
    expected = next(predict(trees, tmp_path, as_text([NAMES, *ROWS])).rows())
    [row] = predict(trees, tmp_path, content).rows()
    assert row[:-1] == pytest.approx(expected[:-1], abs=1e-5)


def test_gaps_new_labels_and_wild_values_are_answered_with_a_note(tmp_path, trees):
    result = predict(trees, tmp_path, "length,größe,colour\n?,?,?\n1.5,1e9,mauve\n2.5,1000,red\n")
    assert result.columns[-1].tolist() == [2, 3, 4]
    notes = " ".join(result.notes)
    assert "new labels, read as gaps: line 3" in notes and "trained on: line 3" in notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("length,colour\n1,red\n", "lacks columns that the model needs: 'größe'"),
        ("1,2\n3,4\n", "has 2 columns"),
        ("length,größe,colour\nlong,1000,red\n", "Line 2 has 'long' for 'length'"),
    ],
)
def test_rows_that_do_not_fit(tmp_path, trees, content, cause):
    with pytest.raises(InputError, match=cause):
        predict(trees, tmp_path, content)


def test_a_series_is_forecast_one_step_past_its_end(tmp_path):
    model = saved(tmp_path, "sunspots", window=2)[1]
    ahead = predict(model, tmp_path, "sunspots\n5\n11\n").columns
    known = predict(model, tmp_path, "sunspots\n5\n11\n16\n").columns
    assert (ahead[1].tolist(), known[1].tolist()) == (["next"], [4, "next"])
    assert ahead[0][0] == pytest.approx(known[0][0])


def test_thousands_marks_are_read_as_they_were_in_training(tmp_path):
    content = "litres;heat\n25.461;27,3\n28.900;24,8\n30.814;22,1\n"
    model = saved(tmp_path, save(tmp_path, content))[1]
    marked, plain = (predict(model, tmp_path, f"litres\n{n}\n") for n in ("26.000", "26000"))
    assert list(marked.rows()) == list(plain.rows())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "version 3"),
        ({"format": "other"}, "not a vizpar model"),
        ({"weights": [1.0]}, "damaged"),
        ({"weights": "none"}, "damaged"),
        ({"layers": [5, 10**9, 3]}, "damaged"),
        ({"encoding": {"inputs": [], "targets": []}}, "do not fit"),
    ],
)
def test_a_changed_file_is_refused(tmp_path, trees, change, cause):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=cause):
        load_model(path)


def test_a_failed_save_leaves_the_old_model(tmp_path, trees):
    trees.network.weights[0][0, 0] = np.nan
    with pytest.raises(InputError, match="finite"):
        save_model(trees, tmp_path / "model.json")
    assert np.isfinite(load_model(tmp_path / "model.json").network.flat()).all()


def inputs_for(folder, model, cells):
    content = as_text([["a", "c"], *([1.5, cell] for cell in cells)], ";")
    return read_new_rows(DataChoice(str(save(folder, content, "new.csv"))), model.encoding).X[:, 1:]


def trained_on(folder, cells, **choices):
    rows = [[row[0], cell, row[1]] for row, cell in zip(ROWS, cycle(cells))]
    return saved(folder, save(folder, as_text([["a", "c", "y"], *rows], ";")), **choices)[1]


@pytest.mark.parametrize(
    ("training", "choices", "typed", "same_as"),
    [
        (("0.2", "0.7"), {}, "20%", "0.2"),
        (("20", "70"), {}, "20%", "20"),
        (("20%", "70%"), {}, "20", "20%"),
        (("20%", "70%"), {}, "0.2", "20%"),
        (("1.5", "2.5", "-999"), {}, "-999", "?"),
        (("0:30:00", "1:10:00", "0:45:00"), {}, "45:00", "2700"),
        (("01/25/2021", "03/02/2021"), {"kept": ("c",)}, "02/01/2021", "2021-02-01"),
        (("2021-01-25", "2021-03-02"), {"kept": ("c",)}, "44228", "2021-02-01"),
        (("02134", "90210"), {}, "2134", "02134"),
        (("yes", "no"), {}, "Y", "yes"),
    ],
)
def test_a_value_means_what_it_meant_in_training(tmp_path, training, choices, typed, same_as):
    model = trained_on(tmp_path, training, **choices)
    found, expected = (inputs_for(tmp_path, model, [cell]) for cell in (typed, same_as))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert np.abs(found).max() < 2 and found.any() == (same_as != "?")


@pytest.mark.parametrize(
    ("cells", "choices"),
    [(("EU", "NA", "AS"), {}), (("x", ""), {}), (("1.1", "1.10"), {"categories": ("c",)})],
)
def test_each_label_is_known_even_in_a_file_of_one_row(tmp_path, cells, choices):
    model = trained_on(tmp_path, cells, **choices)
    rows = [tuple(inputs_for(tmp_path, model, [cell])[0]) for cell in cells]
    assert len(set(rows)) == len(cells) and all(map(any, rows))


def test_a_version_1_model_reads_cells_as_it_always_did(tmp_path):
    trained_on(tmp_path, ("0.2", "0.7"))
    path = tmp_path / "model.json"
    old = json.loads(path.read_bytes()) | {"version": 1}
    old["encoding"]["inputs"][1] = {"type": "numbers", "name": "c", "centre": 0, "spread": 1}
    del old["encoding"]["legacy"]
    path.write_text(json.dumps(old))
    for _ in range(2):  # Saving it again, as version 2, changes nothing.
        model = load_model(path)
        found = inputs_for(tmp_path, model, ["20%", "007", "-999", "-999", "(5)"])
        assert found[:, 0].tolist() == [20, 7, -999, -999, 0]
        save_model(model, path)
