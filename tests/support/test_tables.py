import csv
import errno
import io
from types import SimpleNamespace

import numpy as np
import pytest

from vizpar.support.errors import InputError
from vizpar.support.tables import Repeated, Sheet, save_csv, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", " @SUM(A1)", "-2+3", "-1", -2.5, np.float32(0.5), None, np.nan, 'é,"\n']
    save_csv(tmp_path / "out.csv", Sheet.of_rows(["+name"], [row]))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'+name"],
            ["'=1+1", "' @SUM(A1)", "'-2+3", "-1", "-2.5", "0.5", "", "", 'é,"\n'],
        ]


def test_a_long_sheet_reads_back_as_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("vizpar.support.tables._CELLS_AT_ONCE", 1)
    random = np.random.default_rng(0)
    reals, picks = random.normal(size=2500) ** 21, random.integers(0, 3, 2500)
    reals[7] = np.nan
    labels = Repeated(["=A1", "a\rb", ""], picks)
    save_csv(tmp_path / "out.csv", Sheet(["x", "x", ""], [labels, reals, np.arange(2500)]))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    texts, numbers, counts = zip(*rows, strict=True)
    assert header == ["x", "x", ""]
    assert list(texts) == [["'=A1", "a\nb", ""][pick] for pick in picks]
    assert numbers[7] == ""
    np.testing.assert_array_equal([float(number or "nan") for number in numbers], reals)
    assert list(counts) == list(map(str, range(2500)))


def test_a_sheet_without_rows_is_its_header(tmp_path):
    for sheet in (Sheet.of_rows(["a", "b"], []), Sheet.stacked(["a", "b"], [])):
        save_csv(tmp_path / "out.csv", sheet)
        assert (tmp_path / "out.csv").read_bytes() == b"\xef\xbb\xbfa,b\r\n"


def test_only_a_file_starts_with_a_byte_order_mark(tmp_path):
    sheet, stream = Sheet.of_rows(["town"], [["Köln"]]), io.BytesIO()
    save_csv(tmp_path / "out.csv", sheet)
    write_csv(stream, sheet)
    assert (tmp_path / "out.csv").read_bytes() == "town\r\nKöln\r\n".encode("utf-8-sig")
    assert stream.getvalue() == "town\r\nKöln\r\n".encode()


def test_a_file_that_windows_has_locked_is_kept_and_explained(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access denied")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("vizpar.support.files.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("pathlib.Path.replace", refuse)
    with pytest.raises(InputError, match="Another program may have it open"):
        save_csv(path, Sheet.of_rows(["a"], [[1]]))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failure_part_way_keeps_the_old_file(tmp_path):
    class Unwritable:
        def __str__(self):
            raise ZeroDivisionError

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        save_csv(path, Sheet.of_rows(["a"], [[1], [Unwritable()]]))
    assert path.read_text() == "old"
