"""However a table was saved, it gives the same patterns as its clean form."""

import unicodedata

import numpy as np
import pytest

from tests.data.forms import NAMES, as_text, clean_rows, read, save_workbook
from vizpar.data.choice import DataChoice
from vizpar.data.reading import understand

ROWS = clean_rows()
TABLE = [NAMES, *ROWS]
CLEAN, HEAD, BODY = as_text(TABLE), as_text([NAMES]), as_text(ROWS)


def comma(cell):
    return str(cell).replace(".", ",")


def quoted(cell):
    return f'"{cell}"'


def quoted_text(cell):
    return quoted(cell) if isinstance(cell, str) else str(cell)


def numbers(spell):
    return lambda cell: spell(cell) if isinstance(cell, float) else cell


def arff(rows):
    return (
        "% made up\n@RELATION trees\n@attribute length real\n@attribute 'größe' NUMERIC\n"
        "@attribute colour {green, 'pale blue', red}\n@attribute kind {ash,elm,oak}\n@data\n" + rows
    )


FORMS = {
    "semicolons": as_text(TABLE, ";"),
    "tabs": as_text(TABLE, "\t"),
    "bars": as_text(TABLE, "|"),
    "spaces": as_text(TABLE, " ", cell=quoted_text),
    "aligned": as_text(TABLE, " \t", " \r\n", lambda cell: quoted_text(cell).rjust(12)),
    "a doubled tab": as_text(TABLE[:9], "\t")
    + as_text(TABLE[9:10], "\t\t")
    + as_text(TABLE[10:], "\t"),
    "decimal commas": as_text(TABLE, ";", cell=comma),
    "quoted decimal commas": as_text(TABLE, cell=lambda cell: quoted(comma(cell))),
    "thousands commas": as_text(TABLE, cell=numbers(lambda x: quoted(f"{x:,}"))),
    "thousands points": as_text(
        TABLE, ";", cell=numbers(lambda x: comma(f"{x:_}").replace("_", "."))
    ),
    "currency": as_text(TABLE, cell=numbers(lambda x: f"{x} €")),
    "units in cells": as_text(TABLE, cell=numbers(lambda x: f"{x} mm")),
    "exponents": as_text(TABLE, cell=numbers(lambda x: f"{x:E}")),
    "typeset minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("3", "３"),
    "CRLF": as_text(TABLE, end="\r\n"),
    "CR": as_text(TABLE, end="\r"),
    "no last line end": CLEAN.rstrip(),
    "space after separator": as_text(TABLE, ", ", cell=quoted_text),
    "trailing separator": as_text(TABLE, end=",\n"),
    "blank rows": as_text(TABLE, end="\n\n") + "  \n,,,\n",
    "title": "Trees of the north wood\n\n" + CLEAN,
    "padded details": "Exported,2024-01-31,,\nRows,40,,\n,,,\n" + CLEAN,
    "group names": "size,,looks,\n" + CLEAN,
    "units": HEAD + "(m),(g),-,-\n" + BODY,
    "comments": "# trees, measured\n" + HEAD + BODY.replace("\n", "\n# checked\n", 5),
    "commented header": "# " + CLEAN,
    "Excel's sep line": "sep=;\r\n" + as_text(TABLE, ";", "\r\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals and source": CLEAN + "Total,99999,,\nSource: the warden\n",
    "header repeated": as_text(TABLE[:20]) + HEAD + as_text(TABLE[20:]),
    "label in capitals": HEAD + as_text(ROWS[:9]) + as_text(ROWS[9:]).replace("oak", "OAK.", 1),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "UTF-8 mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows Western": CLEAN.encode("cp1252"),
    "row numbers": as_text([["", *NAMES], *([n, *row] for n, row in enumerate(ROWS))]),
    "R's row names": as_text([NAMES, *([n, *row] for n, row in enumerate(ROWS, 1))]),
    "ARFF": arff(as_text(ROWS, end=" % seen\n", cell=repr)),
    "sparse ARFF": arff(
        "".join(
            "{" + ", ".join(f"{n} {v!r}" for n, v in enumerate(row) if v != "ash") + "}\n"
            for row in ROWS
        )
    ),
}


def assert_same(reading, folder):
    found, clean = reading.problem(), read(folder, CLEAN).problem()
    assert (found.input_names, found.classes) == (clean.input_names, clean.classes)
    for part in ("X", "D", "X_test", "D_test"):
        np.testing.assert_array_equal(getattr(found, part), getattr(clean, part))


def test_the_clean_form_has_the_values_that_were_written(tmp_path):
    assert read(tmp_path, CLEAN).preview(99) == [
        [f"{cell:g}" if isinstance(cell, float) else cell for cell in row] for row in ROWS
    ]


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    assert_same(read(tmp_path, FORMS[form]), tmp_path)


def test_a_workbook_is_read_from_its_largest_sheet(tmp_path):
    path = save_workbook(tmp_path, {"Notes": [["About"]], "Trees": [["Title"], [""], *TABLE]})
    reading = understand(DataChoice(str(path)))
    assert_same(reading, tmp_path)
    assert "'Notes'" in " ".join(reading.notes)
    assert reading.table.lines[0] == 4


def test_another_code_page_can_be_named(tmp_path):
    content = CLEAN.replace("größe", "вес").encode("cp1251")
    assert "--encoding" in read(tmp_path, content).notes[0]
    assert read(tmp_path, content, encoding="cp1251").table.names[1] == "вес"


@pytest.mark.parametrize(
    ("form", "lines"),
    [("title", "line 1"), ("units", "line 2"), ("totals and source", "lines 42, 43")],
)
def test_no_row_is_skipped_in_silence(tmp_path, form, lines):
    assert lines in " ".join(read(tmp_path, FORMS[form]).notes)
