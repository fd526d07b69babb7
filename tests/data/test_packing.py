import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.data.forms import NAMES, as_text, clean_rows, read, save
from vizpar.data import inference
from vizpar.data.packing import pack_table, unpack_table
from vizpar.data.problems import load_problem
from vizpar.support.errors import InputError

ROWS = [[f"secret {n}", *row] for n, row in enumerate(clean_rows())]
ROWS[3][1], ROWS[5][4] = "?", ""
TREES = as_text([["owner", *NAMES], *ROWS])
SERIES = as_text([["month", "count"], *([f"{2020 - n}-01", n * n % 47] for n in range(40))])


@pytest.mark.parametrize(
    ("content", "choices"),
    [
        (TREES, {}),
        (TREES, {"targets": ("2-3",), "ignored": ("colour",), "test_share": 0.4}),
        (SERIES, {}),
        (SERIES, {"window": 3}),
    ],
    ids=["classes", "chosen", "series", "window"],
)
def test_a_packed_table_gives_the_same_problem_with_no_guessing(
    tmp_path, monkeypatch, content, choices
):
    reading = read(tmp_path, content, **choices)
    first = reading.problem(3)
    path = save(tmp_path, pack_table(first.table))  # It replaces the original.
    for guess in ("unusable_columns", "guess_targets", "copies_labels"):
        monkeypatch.delattr(inference, guess)
    again = load_problem(replace(reading.choice, table=unpack_table(path.read_bytes())), 3)
    assert again.table == first.table != reading.table
    for part in ("X", "D", "X_test", "D_test", "rows", "input_names", "output_names", "hidden"):
        np.testing.assert_array_equal(getattr(again, part), getattr(first, part))
    assert again.encoding.inputs == first.encoding.inputs
    stored = pl.read_parquet_metadata(path)["vizpar"]
    assert not any(word in stored for word in ("secret", "owner", "month"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version":1', b'"version":2', "newer vizpar"),
        (b"PAR1", b"", "damaged"),
        (b'"targets":[3]', b'"targets":[9]', "damaged"),
        (b'"lines":"4"', b'"lines":"0"', "damaged"),
        (b'"lines":"4"', b'"lines":"9"', "damaged"),
        (b'"elm","oak"', b'"elm,  oak"', "damaged"),
    ],
)
def test_a_changed_packed_table_is_refused(tmp_path, old, new, cause):
    packed = pack_table(read(tmp_path, TREES).problem().table)
    with pytest.raises(InputError, match=cause):
        unpack_table(packed.replace(old, new))


def test_the_stored_keys_change_only_with_the_version(tmp_path):
    table = read(tmp_path, TREES).problem().table
    assert table.digest and not table.columns[1].gaps  # Cached values must not be stored.
    about = json.loads(pl.read_parquet_metadata(save(tmp_path, pack_table(table)))["vizpar"])
    keys = " ".join(about["table"]), " ".join(about["table"]["columns"][1])
    assert (about["version"], *keys) == (
        1,
        "form columns lines has_header notes decimal targets task window final",
        "name values labels kind unit missing",
    )
