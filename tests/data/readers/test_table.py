import gzip
import random

import numpy as np
import pytest

from tests.data.forms import as_text, read, roles, save_workbook, values
from vizpar.data.choice import DataChoice
from vizpar.data.readers import grid
from vizpar.data.reading import understand
from vizpar.support.errors import InputError


def test_a_number_that_reads_two_ways_is_refused_until_settled(tmp_path):
    content = "a;b\n1;7\n2;1,234\n4;9\n"
    with pytest.raises(InputError, match=r"'1,234' on line 3, column 'b'.*--decimal"):
        read(tmp_path, content)
    assert values(read(tmp_path, content, decimal=","), 1) == [7, 1.234, 9]
    assert values(read(tmp_path, content, decimal="."), 1) == [7, 1234, 9]


def test_other_columns_show_the_decimal_mark_and_a_note_says_so(tmp_path):
    content = 'heat,litres\n"27,3",25.461\n"24,82",28.900\n'
    reading = read(tmp_path, content)
    assert values(reading, 1) == [25461, 28900]
    assert "--decimal point" in reading.notes[0]
    overruled = read(tmp_path, content, decimal=".")
    assert (values(overruled, 0), values(overruled, 1)) == ([27.3, 24.82], [25.461, 28.9])


def test_a_stored_number_in_a_workbook_is_never_in_doubt(tmp_path):
    path = save_workbook(tmp_path, {"S": [["a", "b"], ["27,3", 25.461], ["1,5", 28.125]]})
    assert values(understand(DataChoice(str(path))), 1) == [25.461, 28.125]


@pytest.mark.parametrize(
    ("separator", "default", "late", "expected"),
    [
        (";", "2,5", "1.234", 1234),
        (";", "2,5", "1.234,5", 1234.5),
        (",", "2.5", "?", np.nan),
        (",", "2.5", "-inf", np.nan),
        (",", "2.5", "about 3", np.nan),
        ("\t", "2.5", "\t3.5", 3.5),
        (" ", "2.5", "\t  3.5 ", 3.5),
    ],
)
def test_an_odd_cell_far_below_the_first_rows(tmp_path, separator, default, late, expected):
    content = as_text([["a", "b"], *[[7, default]] * 1500, [7, late], [7, default]], separator)
    np.testing.assert_equal(values(read(tmp_path, content), 1)[-3:], [2.5, expected, 2.5])


def test_lines_are_counted_through_breaks_inside_cells(tmp_path):
    reading = read(tmp_path, 'a,b,c\n"x\ny",1.5,0\nz,2.5,1\nz,3.5,0\nz,oops,1\n')
    assert reading.table.lines.tolist() == [2, 4, 5, 6]
    assert "'oops'. They count as gaps: line 6" in reading.notes[0]


def test_a_short_row_is_filled_and_named(tmp_path):
    reading = read(tmp_path, "y,a,b\n0,1,2\n1,3\n0,5,6\n1,7,8\n")
    np.testing.assert_equal(values(reading, 2), [2, np.nan, 6, 8])
    assert "line 3" in reading.notes[0]


def test_words_among_codes_are_categories_and_none_is_a_label(tmp_path):
    reading = read(tmp_path, "doors,pension,ok\n" + "2,none,y\n4,full,n\nmore,NA,n\n" * 4)
    assert reading.table.columns[0].labels == ("2", "4", "more")
    assert reading.table.columns[1].labels == ("full", "none")


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,b\n", None, 3),
        ("?,2,a\n3,4,b\n5,6,b\n", None, 3),
        ("low,big,no\nlow,small,yes\nhigh,big,no\n", None, 3),
        ("price,size,buy\nlow,small,yes\nhigh,big,no\n", ("price", "size", "buy"), 2),
        ("0,1,2\n0.5,1.5,1\n0.7,1.1,0\n", ("0", "1", "2"), 2),
        ("400,402,class\n0.5,1.5,a\n0.7,1.1,b\n", ("400", "402", "class"), 2),
        ("a,a,b\n1,2,3\n4,5,6\n", ("a", "a (2)", "b"), 2),
        ("year,spots\n1700,\n1701,11\n1702,16\n1703,23\n", ("year", "spots"), 4),
        ("1,5\n2,5\n3,25\n", None, 3),
    ],
)
def test_headers(tmp_path, content, names, rows):
    reading = read(tmp_path, content)
    assert (reading.table.names if reading.table.has_header else None) == names
    assert reading.rows == rows


def test_the_header_can_be_stated(tmp_path):
    assert read(tmp_path, "7,8\n1,2\n3,4\n", header=True).table.names == ("7", "8")
    assert read(tmp_path, "p,q\nr,s\nt,u\n", header=False).rows == 3


def test_one_column_with_decimal_commas(tmp_path):
    assert values(read(tmp_path, "level\n1,5\n2,25\n3\n4,5\n"), 0) == [1.5, 2.25, 3, 4.5]


def test_a_first_line_of_counts_and_class_names(tmp_path):
    reading = read(tmp_path, "3,2,ash,elm\n1.5,2.5,1\n2.5,1.5,0\n3.5,0.5,1\n")
    assert (reading.rows, reading.classes()) == (3, ("ash", "elm"))
    assert reading.preview(1) == [["1.5", "2.5", "elm"]]


def test_fann(tmp_path):
    reading = read(tmp_path, "3 2 2\r\n0 0.5\r\n1 -1\r\n1 2.5\r\n-1 1\r\n2 4\r\n1 -1\r\n")
    assert (roles(reading), values(reading, 1)) == ("iiTT", [0.5, 2.5, 4])
    assert reading.classes() == ("output 1", "output 2")
    assert read(tmp_path, "4 2 1\n5 6 7\n8 9 1\n").table.form == "space-separated text"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("\n \n,,\n", "no rows"),
        ("a,b,c\n", "one row only"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "Line 3 has 2 cells"),
        ('a,b\n1,2\n3,4\n5,"6\n7,8\n9,1\n', "Line 4 opens a quotation mark"),
        ("4 2 1\n0 0\n0\n0 1\n1\n", "promises 4 patterns"),
        ("2 2 1\n0 0\n0\n0 x\n1\n", "Line 4 has 'x'"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2\n3\n", "Line 6 has 1"),
        ('[{"a": 1}, {"a": 2}]', "JSON"),
        (gzip.compress(b"a,b\n1,2\n"), "compressed"),
        (b"PK\x03\x04 cut short", "damaged"),
        (random.Random(0).randbytes(4001), "binary"),
        ("a,kind\n1,oak\n2,oak\n3,oak\n", "one class only, 'oak'"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_unusable_files_name_their_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content).problem()


def test_a_table_over_the_limit_is_refused(tmp_path, monkeypatch):
    assert grid.MAX_CELLS >= 1_000_000 * 50
    monkeypatch.setattr(grid, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="11 rows, and the limit is 10"):
        read(tmp_path, "a,b\n" + "1,2\n" * 11)


@pytest.mark.parametrize(
    "cells", [("2.5 kg", "3.5 lb", "4.5 kg"), ("3 stars", "4 stars", "3 stars")]
)
def test_mixed_units_and_counted_labels_stay_text(tmp_path, cells):
    reading = read(tmp_path, "a,b\n" + "".join(f"{cell},{n}.5\n" for n, cell in enumerate(cells)))
    assert set(reading.table.columns[0].labels) == set(cells)


def test_a_file_cut_off_at_an_opening_quotation_mark(tmp_path, capfd):
    reading = read(tmp_path, 'a,b\n1.5,2.5\n3.5,4.5\n5.5,"')
    np.testing.assert_equal(values(reading, 1), [2.5, 4.5, np.nan])
    assert not capfd.readouterr().err
