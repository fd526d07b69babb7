"""A version 1 experiment holds a file's bytes, with options chosen for how it was read then."""

import pytest

from tests.data.forms import as_text, clean_rows
from vizpar.data.choice import DataChoice
from vizpar.data.problems import load_problem
from vizpar.document.contents import OwnTable
from vizpar.document.own_table import with_rows

ROWS = [[a, b, a + 1, f"0{n % 3}"] for n, (a, b, *_) in enumerate(clean_rows())]


@pytest.mark.parametrize(
    ("header", "options", "target", "noted"),
    [
        ("9400,9450,9500,sugar", {"targets": ("column 2",), "task": "regression"}, "9450", False),
        ("a,b,c,grade", {"task": "regression"}, "grade", True),
        ("a,b,c,grade", {"targets": ("on a hidden sheet",)}, "grade", True),
    ],
)
def test_it_opens_though_the_table_now_reads_differently(header, options, target, noted):
    table = OwnTable("old.csv", f"{header}\n{as_text(ROWS)}".encode())
    problem = load_problem(with_rows(DataChoice("old.csv", **options), table))
    assert (problem.encoding.targets[0].name, len(problem.table.lines)) == (target, len(ROWS))
    assert ("no longer fit" in " ".join(problem.notes)) == noted
