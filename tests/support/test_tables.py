import csv

import numpy as np
import pytest

from vizpar.support.tables import save_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", " @SUM(A1)", "-2+3", "-1", -2.5, np.float32(0.5), None, np.nan, 'é,"\n']
    save_csv(tmp_path / "out.csv", ["+name"], [row])
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'+name"],
            ["'=1+1", "' @SUM(A1)", "'-2+3", "-1", "-2.5", "0.5", "", "", 'é,"\n'],
        ]


def test_a_failure_part_way_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        save_csv(path, ["a"], ([1 / n] for n in (1, 0)))
    assert path.read_text() == "old"
