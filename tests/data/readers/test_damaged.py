"""A damaged table gives finite patterns or a message. Nothing else."""

import io
import random
import zipfile

import numpy as np
import pytest

from tests.damage import tally, with_odd_bytes
from tests.data.forms import NAMES, as_text, read, save_workbook
from tests.data.readers.test_saved_forms import FORMS, ROWS, TABLE
from vizpar.support.errors import InputError

FANN = "4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n1 1\n0\n"
SERIES = as_text([["month", "count"], *([f"{1990 + n}-01", n % 7] for n in range(30))])
TEXTS = [*FORMS.values(), FANN, FANN, SERIES, SERIES]
ODD_CELLS = [
    *("", "?", "nan", "inf", "-inf", "1e308", "-1e308", "1e999", "1e-320", "9" * 400, "0x10"),
    *("1,234", "1.234", "5%", "(3)", "2024-02-30", "12:00", "true", "=1+1", "\0", '"', "é" * 300),
]
CHOICES = [
    *({}, {}, {}, {"header": False}, {"header": True}, {"decimal": ","}, {"separator": " "}),
    *({"window": 2}, {"targets": ("1",)}, {"targets": ("1-2",)}, {"kept": ("1",)}),
    *({"task": "classes"}, {"task": "regression"}, {"test_share": 0.99}),
]


def outcome(folder, content, seed):
    try:
        reading = read(folder, content, **random.Random(seed).choice(CHOICES))
        assert reading.preview(3)
        problem = reading.problem()
    except InputError:
        return "refused"
    for part in (problem.X, problem.D, problem.X_test, problem.D_test):
        assert np.isfinite(part).all()
    assert problem.X.size and problem.D.size
    return "read"


def damaged_text(_, seed):
    rng = random.Random(seed)
    form = rng.choice(TEXTS)
    content = form.encode() if isinstance(form, str) else form
    return with_odd_bytes(content[: rng.choice([30, 90, 300, 9999])], seed)


def odd_cells(_, seed):
    rng = random.Random(seed)
    rows = [list(row) for row in [NAMES, *ROWS[: rng.choice([1, 2, 5, 25])]]]
    for _ in range(rng.randint(1, 3)):
        column, cells = rng.randrange(len(NAMES)), rng.sample(ODD_CELLS, rng.randint(1, 2))
        for row in rng.sample(rows, rng.choice([1, len(rows) // 2, len(rows) - 1])):
            row[column] = rng.choice(cells)
    return as_text(rows, rng.choice(",;\t"))


def damaged_workbook(folder, seed):
    """Mostly inside the archive, since a checksum would catch the rest."""
    path, content = save_workbook(folder, {"trees": TABLE[:9]}), io.BytesIO()
    if seed % 2:
        return with_odd_bytes(path.read_bytes(), seed)
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(content, "w") as book:
        unlucky = random.Random(seed).choice(whole.namelist())
        for name in whole.namelist():
            part = whole.read(name)
            book.writestr(name, with_odd_bytes(part, seed) if name == unlucky else part)
    return content.getvalue()


@pytest.mark.parametrize("damage", [damaged_text, odd_cells, damaged_workbook])
def test_damaged_tables(tmp_path, damage):
    found = tally(lambda seed: outcome(tmp_path, damage(tmp_path, seed), seed), 120)
    assert min(found["read"], found["refused"]) > 5
