"""Each principle of reading, with tables that it must change and near-misses that it must not."""

import datetime
import io
import zipfile

import numpy as np
import polars as pl
import pytest

from tests.data.forms import as_text, read, roles, save_workbook, values
from vizpar.data.choice import DataChoice
from vizpar.data.reading import understand
from vizpar.support.errors import InputError

COUNT = 30
RANDOM = np.random.default_rng(0)
A, B, Y = RANDOM.uniform(1, 9, (3, COUNT)).round(2).tolist()
ROWS = [list(row) for row in zip(A, B, Y, strict=True)]
NAMED = [[f"plot {n}", *row] for n, row in enumerate(ROWS)]


def one_column(folder, cells, name="c", **choices):
    """The cells, repeated down the middle column of a table."""
    rows = [[a, cells[n % len(cells)], y] for n, (a, _, y) in enumerate(ROWS)]
    reading = read(folder, as_text([["a", name, "y"], *rows], ";"), **choices)
    return reading.table.columns[1], " ".join(reading.notes)


def statistic(function, rows=ROWS, places=2):
    return function(np.array(rows), axis=0).round(places).tolist()


def edit_workbook(path, part, old, new):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    assert old in parts[part]
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text.replace(old, new) if name == part else text)
    return understand(DataChoice(str(path)))


# What the format declares beats a guess.


def test_arff_declares_its_task_labels_and_rows(tmp_path):
    head = "@relation r\n@attribute zip real\n@attribute b {NA,x}\n@attribute class real\n@data\n"
    content = head + "1.250,NA,1,{5}\n{}\n{0 700,1 x,2 2}, {0.5} % heavy\n% {note}\n9,?,1\n" * 2
    reading = read(tmp_path, content)
    assert (reading.task, reading.rows) == ("regression", 8)
    assert reading.preview(4) == [
        ["1.25", "NA", "1"],
        ["0", "NA", "0"],
        ["700", "x", "2"],
        ["9", "", "1"],
    ]
    assert "weights are not used: lines 6, 8" in reading.notes[0]
    assert read(tmp_path, content, task="classes").classes() == ("0", "1", "2")
    assert read(tmp_path, content, categories=("class",)).task == "classes"


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = save_workbook(tmp_path, {"Lookup": [["p", "q", "r"], *ROWS], "Data": ROWS[:9]})
    hide = 'name="Lookup"', 'name="Lookup" state="hidden"'
    assert edit_workbook(path, "xl/workbook.xml", *hide).rows == 9
    assert understand(DataChoice(str(path), sheet="Lookup")).rows == COUNT


def test_a_merged_cell_fills_its_rows_but_a_merged_title_or_footer_does_not(tmp_path):
    rows = [[a, b, {0: "ash", 10: "elm"}.get(n, "")] for n, (a, b, _) in enumerate(ROWS)]
    path = save_workbook(tmp_path, {"S": [["Trees"], ["a", "b", "kind"], *rows, ["Source: us"]]})
    merges = "".join(
        f'<mergeCell ref="{ref}"/>' for ref in ("A1:C1", "C3:C12", "C13:C31", "A33:C33")
    )
    end = "</sheetData>"
    reading = edit_workbook(
        path, "xl/worksheets/0.xml", end, f"{end}<mergeCells>{merges}</mergeCells>"
    )
    np.testing.assert_equal(values(reading, 2), [0] * 10 + [1] * 19 + [np.nan])


def save_ods(sheets):
    """The least that makes an ods file, from {sheet name: its rows' XML}."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table")
    )
    tables = "".join(f'<table:table table:name="{k}">{v}</table:table>' for k, v in sheets.items())
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:body {spaces}>{tables}</office:body>")
    return file.getvalue()


def ods_row(*cells):
    return f"<table:table-row>{''.join(cells)}</table:table-row>"


def ods_cell(value, rows=1):
    span = f' table:number-rows-spanned="{rows}"' * (rows > 1)
    return f'<table:table-cell office:value-type="float" office:value="{value}"{span}/>'


def test_an_ods_workbook(tmp_path):
    rows = "".join(ods_row(*map(ods_cell, row)) for row in ROWS)
    assert values(read(tmp_path, save_ods({"S": rows})), 2) == Y


def test_merged_cells_in_an_ods_workbook(tmp_path):
    indent = '<table:table-cell table:number-columns-repeated="2"/>'
    groups = {0: ods_cell(5, rows=10), 10: ods_cell(6, rows=19), 29: "<table:table-cell/>"}
    rows = f'<table:table-row table:number-rows-repeated="3">{indent}</table:table-row>' + "".join(
        ods_row(indent, groups.get(n, "<table:covered-table-cell/>"), ods_cell(a), ods_cell(y))
        for n, (a, _, y) in enumerate(ROWS)
    )
    other = ods_row(indent) * 5 + ods_row(indent, ods_cell(1), ods_cell(2, rows=9))
    reading = read(tmp_path, save_ods({"Other": other, "S": rows}))
    np.testing.assert_equal(values(reading, 0), [5] * 10 + [6] * 19 + [np.nan])
    assert values(reading, 1) == A


def test_parquet_keeps_its_types(tmp_path):
    file, row = io.BytesIO(), np.arange(COUNT)
    columns = {
        "__index_level_0__": row,
        "size": pl.Series(row % 3).cast(pl.String),
        "when": [datetime.date(2020, 1, 1 + n) for n in row],
        "took": [datetime.timedelta(minutes=a) for a in A],
        "tags": [[1]] * COUNT,
        "b": pl.Series([None, *B[1:]]).cast(pl.Decimal(5, 2)),
        "ok": row % 2 == 0,
    }
    pl.DataFrame(columns).write_parquet(file)
    reading = read(tmp_path, file.getvalue())
    assert (roles(reading), reading.classes()) == ("-i-iiT", ("false", "true"))
    assert reading.table.columns[1].labels == ("0", "1", "2")
    np.testing.assert_allclose(values(reading, 3), np.multiply(A, 60))
    np.testing.assert_allclose(values(reading, 4), [np.nan, *B[1:]])
    assert "tags" in reading.notes[0]
    with pytest.raises(InputError, match="damaged Parquet"):
        read(tmp_path, file.getvalue()[:-40])


# Labels are text, as typed.


@pytest.mark.parametrize(
    ("cells", "name", "choices", "labels"),
    [
        (("01", "02", "007", "7"), "c", {}, ("007", "01", "02", "7")),
        (("90210", "60601"), "Zip Code", {}, ("60601", "90210")),
        (("90210", "60601"), "zip", {"numbers": ("zip",)}, None),
        (("90210", "60601", "25000"), "price", {}, None),
        (("1.5", "2.5"), "post_test", {}, None),
        ([f"{n * 11:03}" for n in range(COUNT)], "bearing", {}, None),
        (("1.10", "1.1", "2"), "c", {"categories": ("2",)}, ("1.1", "1.10", "2")),
        (("EU", "NA", "AS"), "c", {}, ("AS", "EU", "NA")),
        (("EU", "NA", "AS"), "c", {"missing": ("NA",)}, ("AS", "EU")),
        (("EMEA", "NA", "APAC"), "c", {"categories": ("c",)}, ("APAC", "EMEA", "NA")),
        (("1", "NA", "2"), "c", {"categories": ("c",)}, ("1", "2")),
        (("M", "NA", "F"), "c", {}, ("F", "M")),
        (("red", "unknown", "blue"), "c", {"missing": ("unknown",)}, ("blue", "red")),
        (("Y", "Y", "yes", "No", "N", "TRUE", "yes"), "c", {}, ("No", "yes")),
        (("M", "male", "F", "f", "Female"), "c", {}, ("Female", "male")),
        (("y", "Y", "n", "n", "y"), "c", {}, ("n", "y")),
        (("N", "T", "Y"), "c", {}, ("N", "T", "Y")),
        (("yes", "no", "N", "S"), "c", {}, ("N", "S", "no", "yes")),
        (("x", "", ""), "c", {}, ("(blank)", "x")),
        (("1", "", ""), "c", {}, ("(blank)", "1")),
        (("oak", "oak", "NA"), "c", {}, ("oak",)),
        (("2.5", "2.5", ""), "c", {}, None),
    ],
)
def test_labels(tmp_path, cells, name, choices, labels):
    assert one_column(tmp_path, cells, name, **choices)[0].labels == labels


@pytest.mark.parametrize(
    ("cells", "choices", "classes"),
    [
        (("1.1", "1.10", "1.2"), {}, ("1.1", "1.10", "1.2")),
        (("1.1", "1.10"), {}, ("1.1", "1.10")),
        (("1.10", "1.2", "-"), {}, ("1.10", "1.2")),
        (("1.1", "1.2", "1.3", "1.10"), {"task": "classes"}, ("1.1", "1.10", "1.2", "1.3")),
        (("1.1", "1.10", "1.2"), {"numbers": ("y",)}, ("1.1", "1.2")),
        (("10.5", "2.5"), {}, ("2.5", "10.5")),
        (("1", "1.0", "0", "0.0"), {}, ("0", "1")),
    ],
)
def test_decimal_classes_are_text(tmp_path, cells, choices, classes):
    rows = [[a, b, cells[n % len(cells)]] for n, (a, b, _) in enumerate(ROWS)]
    reading = read(tmp_path, as_text([["a", "b", "y"], *rows]), **choices)
    assert reading.classes() == reading.problem().classes == classes


@pytest.mark.parametrize(("name", "count"), [("class", 4), ("y", 0)])
def test_a_few_decimals_are_classes_if_the_name_says_so(tmp_path, name, count):
    rows = zip(A, ["1.1", "1.2", "1.10", "2.1"] * COUNT, strict=False)
    assert len(read(tmp_path, as_text([["a", name], *rows])).classes() or ()) == count


def test_a_column_that_is_given_a_type_is_used(tmp_path):
    assert roles(read(tmp_path, as_text([["a", "b", "y"], *ROWS]), categories=("a",))) == "iiT"
    with pytest.raises(InputError, match="'c' has no numbers"):
        one_column(tmp_path, ("ash", "elm"), numbers=("c",))


def test_a_doubtful_na_is_named(tmp_path):
    assert "NA was read as a gap" in one_column(tmp_path, ("EMEA", "NA", "APAC"))[1]


def test_a_leading_zero_far_down_the_file(tmp_path):
    content = "area,y\n" + "90210,1.5\n60601,2.5\n" * 200 + "02134,3.5\n"
    assert read(tmp_path, content).table.columns[0].labels == ("02134", "60601", "90210")


# One quantity has one scale.


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("20%", "150 %"), (0.2, 1.5)),
        (("0.51", "86%"), (0.51, 0.86)),
        (("51", "86%"), (0.51, 0.86)),
        (("0.4", "0.6%"), (0.004, 0.006)),
        (("$1,200.50", "($456.00)", "$(7.25)", "(3)", "-$2.00"), (1200.5, -456, -7.25, -3, -2)),
        (("$ 4.50", "$ -", "2.25-", "7.00"), (4.5, 0, -2.25, 7)),
        (("12,5 €", "(3,5 €)"), (12.5, -3.5)),
        (("(2.5%)", "4.5%"), (-0.025, 0.045)),
        (("0:43:56", "1:07:20", "59:30"), (2636, 4040, 3570)),
        (("31:05", "28:59.5", "44:00"), (1865, 1739.5, 2640)),
        (("-999", "4.5", "7", "-9999"), (np.nan, 4.5, 7, np.nan)),
        (("-99.9", "-4.5", "17"), (np.nan, -4.5, 17)),
        (("0", "2800", "-999"), (0, 2800, np.nan)),
        (("34", "999", "61"), (34, np.nan, 61)),
        (("-999", "-400", "850"), (-999, -400, 850)),
        (("-999", "-1500", "20"), (-999, -1500, 20)),
        (("199", "999", "549"), (199, 999, 549)),
        (("1.5", "99", "2.5"), (1.5, 99, 2.5)),
    ],
)
def test_quantities(tmp_path, cells, expected):
    column = one_column(tmp_path, cells)[0]
    assert column.labels is None
    np.testing.assert_allclose(column.values[: len(cells)], expected)


def test_a_sentinel_is_named_and_can_be_overruled(tmp_path):
    cells = ("-999", "4.5", "-1")
    assert "-999 was read as a gap: lines 2, 5, 8" in one_column(tmp_path, cells)[1]
    assert one_column(tmp_path, cells, numbers=("c",))[0].values[0] == -999
    stated = one_column(tmp_path, cells, missing=("-1",))[0]
    np.testing.assert_equal(stated.values[:3], [np.nan, 4.5, np.nan])


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (("700", "1.274", "395"), [700, 1274, 395], "as 1274"),
        (("€700", "€1.274", "€395"), [700, 1274, 395], "as 1274"),
        (("700", "1,274", "395"), [700, 1274, 395], "as 1274"),
        (("2", "1.274", "3.125"), [2, 1.274, 3.125], "could mark thousands"),
    ],
)
def test_thousands_marks_among_whole_numbers(tmp_path, cells, expected, note):
    reading = read(
        tmp_path, as_text([["rooms", "price"], *zip((2, 5, 3), cells, strict=True)], ";")
    )
    assert values(reading, 1) == expected and note in reading.notes[0]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT18:00:00Z"],
)
def test_a_kept_date_is_one_number(tmp_path, spelling):
    days = [18_700, 18_642, 19_000]
    cells = [(datetime.date(1970, 1, 1) + datetime.timedelta(n)).strftime(spelling) for n in days]
    assert one_column(tmp_path, cells)[0].kind == "date"
    column, notes = one_column(tmp_path, cells, kept=("c",))
    assert (column.values[:3] - 0.75 * ("T" in spelling)).tolist() == days and not notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1970-01", "1970-03"), [0, 59]),
        (("1970Q2", "1971 Q1"), [90, 365]),
        (("2:30 pm", "12:15 am"), [52_200, 900]),
        (("14:30:00", "09:00:05"), [52_200, 32_405]),
    ],
)
def test_months_and_times_of_day_are_set_aside_unless_kept(tmp_path, cells, expected):
    assert one_column(tmp_path, cells)[0].kind == "date"
    assert one_column(tmp_path, cells, kept=("c",))[0].values[:2].tolist() == expected


def test_dates_that_read_two_ways_are_named(tmp_path):
    notes = one_column(tmp_path, ("01/02/2024", "05/03/2024"), kept=("c",))[1]
    assert "day or the month first" in notes


# A row that sums the others is no pattern.

TOTAL, MEAN = statistic(np.sum), statistic(np.mean)
SD = np.std(ROWS, axis=0, ddof=1).round(1).tolist()
HALVES = [statistic(np.sum, part) for part in (ROWS[:15], ROWS[15:])]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ([*ROWS, TOTAL], COUNT),
        ([TOTAL, *ROWS], COUNT),
        ([*ROWS, TOTAL, MEAN], COUNT),
        ([*ROWS, ["", "", TOTAL[2]]], COUNT),
        ([*ROWS, [MEAN[0], *TOTAL[1:]]], COUNT),
        ([*ROWS, ["Mean", *MEAN[1:]], ["SD", *SD[1:]]], COUNT),
        ([*NAMED, ["Yhteensä", *TOTAL]], COUNT),
        ([*NAMED, ["Min", *statistic(np.min)], ["Std. dev.", *SD], ["n", *[COUNT] * 3]], COUNT),
        (
            [
                *NAMED[:15],
                ["North total", *HALVES[0]],
                *NAMED[15:],
                ["South total", *HALVES[1]],
                ["Total", *TOTAL],
            ],
            COUNT,
        ),
        ([*ROWS, [140.5, 171.25, 166]], COUNT + 1),
        ([*ROWS, MEAN], COUNT + 1),
        ([*ROWS, [TOTAL[0], 2.5, 3.5]], COUNT + 1),
        ([*NAMED, ["SD", 4.5, 7.5, 1.5], ["Max", 2.5, 3.5, 4.5]], COUNT + 2),
        ([*NAMED[:9], ["Total Energies", 2.5, 3.5, 4.5], *NAMED[9:]], COUNT + 1),
        ([[2**n, 2**n, 2**n] for n in range(COUNT)], COUNT),
        ([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]], 4),
    ],
)
def test_summary_rows(tmp_path, rows, kept):
    reading = read(tmp_path, as_text([["site", "a", "b", "y"][-len(rows[0]) :], *rows]))
    assert reading.rows == kept
    assert ("Skipped totals" in " ".join(reading.notes)) == (kept < len(rows))
    assert not reading.table.columns[-2].gaps


# Headers and roles.


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        ("400,450,500,sugar", True),
        ("2019,2020,2021,2022", True),
        ("1100.5,1102.9,1190.1,fat", True),
        ("400,450,fat,sugar", True),
        ("2,4,6,oops", False),
        ("400,120,500,80", False),
        ("40,50,90,95", False),
    ],
)
def test_numbers_as_column_names(tmp_path, first, is_header):
    reading = read(tmp_path, f"{first}\n" + as_text([[*row, row[0] + 1] for row in ROWS]))
    assert (reading.table.has_header, reading.rows) == (is_header, COUNT + (not is_header))
    assert ("--no-header" in " ".join(reading.notes)) == first.endswith("2022")


def test_a_separator_at_the_end_of_the_rows_alone(tmp_path):
    reading = read(tmp_path, "a,b,y\n" + as_text(ROWS, end=",\n"))
    assert (reading.table.names, values(reading, 0)) == (("a", "b", "y"), A)


@pytest.mark.parametrize(
    ("name", "start", "role"),
    [
        ("temperature", 20, "i"),
        ("offset", -10, "i"),
        ("plot", 1, "-"),
        ("patient", 1001, "-"),
        ("row no", 7, "-"),
    ],
)
def test_a_column_that_counts_up(tmp_path, name, start, role):
    content = as_text([[name, "b", "y"], *([start + n, *row[1:]] for n, row in enumerate(ROWS))])
    assert roles(read(tmp_path, content))[0] == role


@pytest.mark.parametrize(
    ("last", "target"), [(0, 0), (None, 0), (Y, 8)], ids=["blank", "pixel", "y"]
)
def test_a_label_before_pixels(tmp_path, last, target):
    table = np.random.default_rng(1).integers(0, 17, (COUNT, 9)).astype(float)
    table[:, 0], table[0, 1:] = table[:, 0] % 4, 16
    table[:, -1] = table[:, -1] if last is None else last
    assert roles(read(tmp_path, as_text(table.tolist()))).index("T") == target
