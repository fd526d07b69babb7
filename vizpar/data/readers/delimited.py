"""Text tables: commas, semicolons, tabs, bars or runs of spaces between the cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from vizpar.data.choice import DataChoice
from vizpar.data.column import Rows
from vizpar.data.readers.grid import CellGrid, check_extent, listed_lines, text_schema
from vizpar.data.readers.heading import SAMPLE_ROWS, commonest_width, find_heading, is_comment
from vizpar.data.readers.spelling import AMBIGUOUS, PADDING, has_unit, is_date, is_gap, is_number
from vizpar.support.errors import InputError

# On equal evidence the earlier wins: a comma or a space is the likeliest to be part of a cell.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SAMPLE_BYTES = 1 << 20
_SNIFFED_ROWS, _SNIFFED_CELLS = 60, 30
_ALL_SPACES = bytes.maketrans(b"\t\r", b"  ")

Schema = dict[str, type[pl.DataType]]


def read_delimited(text: bytes, choice: DataChoice, as_typed: bool) -> CellGrid:
    """`text` is UTF-8, with \n or \r\n for its line ends."""
    separator = choice.separator
    # Excel's way to name the separator.
    if stated := re.match(r'"?sep=(.)"?[,;\t\r]*\n', head_of(text)):
        separator, text = separator or stated[1], text[text.index(b"\n") :]
    separator = separator or _likeliest_separator(head_of(text))
    if len(separator) != 1 or not separator.isascii() or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, not {separator!r}.")
    if separator == " " and _single_spaced(head := head_of(text).encode()) != head:
        text = _single_spaced(text)
    sample = list(islice(_rows(head_of(text), separator, 1), SAMPLE_ROWS))
    lines, rows = [line for line, _ in sample], [row for _, row in sample]
    check_extent(0, commonest_width(rows))
    heading = find_heading(rows, lines, choice.header)
    if heading.start == len(rows):
        raise InputError("There are no rows of data.")
    first_line = lines[heading.start]
    breaks = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) - (first_line - 1)
    check_extent(breaks, heading.width)

    mark, numbers = _plain_columns(rows[heading.start :], heading.width)
    quick = numbers and not as_typed and mark != separator and choice.decimal in (None, mark)
    schema = text_schema(heading.width)
    cells = _parse(text, first_line, separator, schema | numbers, mark) if quick else None
    if cells is None or _may_have_lost_zeros(cells, rows[heading.start :]):
        text = _single_spaced(text) if separator == " " else text
        cells = _parse(text, first_line, separator, schema, ".")
    if cells is None:
        body = text[_offset(text, first_line) :].decode()
        body = _repaired(body, separator, first_line, heading.width, heading.notes)
        cells = pl.read_csv(body.encode(), has_header=False, separator=separator, schema=schema)
    return CellGrid(
        f"{SEPARATORS.get(separator, repr(separator))}-separated text",
        cells,
        first_line + _line_offsets(cells, breaks),
        heading.names,
        heading.notes,
        mark,
        heading.trailing_separator,
        target_labels=heading.target_labels,
    )


def head_of(text: bytes) -> str:
    """The start of the text, cut at the end of a line if possible."""
    end = text.rfind(b"\n", 0, _SAMPLE_BYTES) + 1 if len(text) > _SAMPLE_BYTES else 0
    return text[: end or _SAMPLE_BYTES].decode(errors="ignore")


def _rows(text: str, separator: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and trimmed cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ")
    line = first_line
    try:
        for row in reader:
            yield line, [cell.strip(PADDING) for cell in row]
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {line} has a cell of over {csv.field_size_limit():,} characters. "
            "Is a closing quotation mark missing?"
        ) from None


def _single_spaced(text: bytes) -> bytes:
    """One space between cells, and none at the ends of lines."""
    letters = np.frombuffer(text.translate(_ALL_SPACES), np.uint8)
    for side in (1, -1):  # Drop each space that follows a blank, then each that precedes one.
        kept = letters != ord(" ")
        kept[::side][1:] |= letters[::side][:-1] > ord(" ")
        letters = letters[kept]
    return letters.tobytes()


def _likeliest_separator(head: str) -> str:
    """The one that gives the most rows of equal length, and the most cells that are numbers."""
    head = "\n".join(islice(re.split(r"\n+", head, maxsplit=_SNIFFED_ROWS), _SNIFFED_ROWS))

    def evidence(separator: str) -> float:
        try:
            text = _single_spaced(head.encode()).decode() if separator == " " else head
            split = _rows(text, separator, 1)
            rows = [row for _, row in split if any(row) and not is_comment(row)]
        except InputError:
            return 0
        width = commonest_width(rows)
        if not rows or (width < 2 and separator != ";"):
            return 0
        even = [row for row in rows if len(row) == width]
        cells = [cell for row in even[len(even) // 2 :] for cell in row[:_SNIFFED_CELLS]]
        values = sum(
            is_number(cell) or is_gap(cell) or is_date(cell) or has_unit(cell) for cell in cells
        )
        if width == 1:  # One column, unless it is all text or a header has the same commas.
            return len(even) / len(rows) * (values / len(cells) * 2 - 0.001) or 0.001
        return len(even) / len(rows) + values / len(cells)

    best = max(SEPARATORS, key=evidence)
    return best if evidence(best) else ","


def _plain_columns(rows: list[list[str]], width: int) -> tuple[str, Schema]:
    """The decimal mark, and the columns worth parsing straight into numbers, which is faster."""
    columns = list(zip(*(row for row in rows if len(row) == width and any(row)), strict=True))
    commas = any("," in cell and is_number(cell) for cells in columns for cell in cells)
    mark = "," if commas else "."
    plain = re.compile(rf"(?!0\d+$)([+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?)?", re.ASCII)

    def is_unambiguous(cells: tuple[str, ...]) -> bool:
        marked = [cell for cell in cells if mark in cell]
        if not marked:  # Whole numbers so far, but a 1,234 further down would be misread.
            return mark == "."
        return not all(re.match(AMBIGUOUS, cell) for cell in marked)

    return mark, {
        str(index): pl.Float64
        for index, cells in enumerate(columns)
        if all(map(plain.fullmatch, cells)) and is_unambiguous(cells)
    }


def _may_have_lost_zeros(cells: pl.DataFrame, rows: list[list[str]]) -> bool:
    """Whether a column starts with codes of one length, such as 90210, then has shorter ones."""
    first_cells = zip(*(row for row in rows if len(row) == cells.width), strict=True)
    for column, first in zip(cells, first_cells, strict=False):
        digits = len(first[0])
        alike = 3 < digits < 20 and all(len(cell) == digits and cell.isdigit() for cell in first)
        if alike and column.dtype == pl.Float64 and (column < 10.0 ** (digits - 1)).any():
            return True
    return False


def _offset(text: bytes, line: int) -> int:
    offset = 0
    for _ in range(line - 1):
        offset = text.index(b"\n", offset) + 1
    return offset


def _parse(
    text: bytes, first_line: int, separator: str, schema: Schema, mark: str
) -> pl.DataFrame | None:
    """None if the rows are uneven, or a cell does not suit its column."""
    if separator != " " and b'"' in text and f'{separator} "'.encode() in text:
        return None  # polars would keep the quotation marks.
    if b'"' in text and text.count(b'"', _offset(text, first_line)) % 2:
        return None  # polars panics on a file that ends just after an opening quotation mark.
    try:
        cells = pl.read_csv(
            text,
            skip_lines=first_line - 1,  # Cutting them off would copy the whole text.
            has_header=False,
            separator=separator,
            schema=schema,
            decimal_comma=mark == ",",
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None

    def count_outside_text(letter: str) -> int:
        texts = [column for column in cells if column.dtype == pl.String]
        inside = sum(column.str.count_matches(letter, literal=True).sum() for column in texts)
        return text.count(letter.encode(), _offset(text, first_line)) - int(inside)

    if mark == "," and b"." in text and count_outside_text("."):
        return None  # polars takes these for decimal points, but they may mark thousands.
    if cells[:, -1].has_nulls():  # polars also pads short rows without saying so.
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
        if count_outside_text(separator) < filled * (cells.width - 1):
            return None
    return cells


def _repaired(body: str, separator: str, first_line: int, width: int, notes: list[str]) -> str:
    """The same rows, each of `width` cells, with regular quoting."""
    repaired = io.StringIO()
    writer = csv.writer(repaired, delimiter=separator, lineterminator="\n")
    short, doubled = [], []
    rows = list(_rows(body, separator, first_line))
    last_full = max((line for line, row in rows if len(row) >= width), default=0)
    for line, row in rows:
        footer = line > last_full > 0 and not any(map(is_number, row[:1] + row[-1:]))
        if is_comment(row) or (footer and separator == " "):
            row = [" ".join(row)]
        elif any(cell.count("\n") > 1 and cell.count(separator) >= 2 * width - 2 for cell in row):
            raise InputError(f"Line {line} opens a quotation mark that swallows the next rows.")
        elif separator == "\t" and len(row) > width == sum(map(bool, row)):
            row = [cell for cell in row if cell]
            doubled.append(line)
        elif any(row[width:]) or (separator == " " and 0 < len(row) < width):
            raise InputError(
                f"Line {line} has {len(row)} cells where the other rows have {width}: "
                f"{separator.join(row)[:60]!r}. Correct the line, or name another --separator."
            )
        elif len(row) < width and any(row) and not footer:
            short.append(line)
        writer.writerow(row[:width] + [""] * (width - len(row)))
    if doubled:
        notes.append(f"Doubled tabs were read as one: {listed_lines(doubled)}.")
    if short:
        notes.append(f"Rows that end early have gaps for their last cells: {listed_lines(short)}.")
    return repaired.getvalue()


def _line_offsets(cells: pl.DataFrame, breaks: int) -> Rows:
    offsets = np.arange(cells.height)
    if breaks > cells.height and pl.String in cells.dtypes:  # Some cells hold line breaks.
        inside = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        offsets[1:] += cells.select(inside.cum_sum()).to_series().to_numpy()[:-1]
    return offsets
