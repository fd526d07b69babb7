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
from vizpar.data.readers.grid import Grid, check_extent, listed_lines, text_schema
from vizpar.data.readers.heading import SAMPLE_ROWS, find_heading, is_comment, usual_width
from vizpar.data.readers.spelling import PADDING, TWO_WAYS, is_date, is_gap, is_number
from vizpar.support.errors import InputError

# On equal evidence the earlier wins: a comma or a space is the likeliest to be part of a cell.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SAMPLE_CHARACTERS = 1 << 20
_SNIFFED_ROWS, _SNIFFED_CELLS = 60, 30
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def read_delimited(text: str, choice: DataChoice) -> Grid:
    """`text` has \\n for its line ends."""
    separator = choice.separator
    if stated := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # Excel's way to name the separator.
        separator, text = separator or stated[1], text[stated.end() - 1 :]
    separator = separator or _likeliest_separator(_head(text))
    if len(separator) != 1 or not separator.isascii() or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, not {separator!r}.")
    if separator == " ":
        text = _single_spaced(text)
    sample = list(islice(_rows(_head(text), separator, 1), SAMPLE_ROWS))
    lines, rows = [line for line, _ in sample], [row for _, row in sample]
    check_extent(0, usual_width(rows))
    heading = find_heading(rows, lines, choice.header)
    if heading.start == len(rows):
        raise InputError("There are no rows of data.")
    first_line = lines[heading.start]
    body = text.split("\n", first_line - 1)[-1]
    breaks = body.count("\n")
    check_extent(breaks, heading.width)

    grid = Grid(
        f"{SEPARATORS.get(separator, repr(separator))}-separated text",
        pl.DataFrame(),
        np.arange(0),
        heading.names,
        heading.notes,
        target_labels=heading.target_labels,
    )
    schema = text_schema(heading.width)
    numbers = _plain_columns(rows[heading.start :], heading.width) if choice.decimal != "," else {}
    cells = _parse(body, separator, schema | numbers) if numbers else None
    if cells is None:
        cells = _parse(body, separator, schema)
    if cells is None or _has_short_rows(cells, body, separator):
        body = _mended(body, separator, first_line, heading.width, grid.notes)
        cells = pl.read_csv(body.encode(), has_header=False, separator=separator, schema=schema)
    grid.cells, grid.lines = cells, first_line + _line_offsets(cells, breaks)
    return grid


def _head(text: str) -> str:
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    return text[: text.rfind("\n", 0, _SAMPLE_CHARACTERS) + 1 or _SAMPLE_CHARACTERS]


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


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _likeliest_separator(head: str) -> str:
    """The one that gives the most rows of equal length, and the most cells that are numbers."""
    head = "\n".join(islice(re.split(r"\n+", head, maxsplit=_SNIFFED_ROWS), _SNIFFED_ROWS))

    def evidence(separator: str) -> float:
        try:
            split = _rows(_single_spaced(head) if separator == " " else head, separator, 1)
            rows = [row for _, row in split if any(row) and not is_comment(row)]
        except InputError:
            return 0
        width = usual_width(rows)
        if not rows or (width < 2 and separator != ";"):
            return 0
        even = [row for row in rows if len(row) == width]
        cells = [cell for row in even[len(even) // 2 :] for cell in row[:_SNIFFED_CELLS]]
        values = sum(is_number(cell) or is_gap(cell) or is_date(cell) for cell in cells)
        if width == 1:  # One column, unless it is all text or a header has the same commas.
            return len(even) / len(rows) * (values / len(cells) * 2 - 0.001) or 0.001
        return len(even) / len(rows) + values / len(cells)

    best = max(SEPARATORS, key=evidence)
    return best if evidence(best) else ","


def _plain_columns(rows: list[list[str]], width: int) -> dict[str, type[pl.DataType]]:
    """The columns that are worth parsing straight into numbers, which saves a third of the time."""
    columns = list(zip(*(row for row in rows if len(row) == width and any(row)), strict=True))
    if any("," in cell and is_number(cell) for cells in columns for cell in cells):
        return {}
    return {
        str(index): pl.Float64
        for index, cells in enumerate(columns)
        if all(_PLAIN_NUMBER.fullmatch(cell) for cell in cells if cell)
        and not all(re.match(TWO_WAYS, cell) for cell in [c for c in cells if "." in c] or [""])
    }


def _parse(body: str, separator: str, schema: dict[str, type[pl.DataType]]) -> pl.DataFrame | None:
    """None if the rows are uneven, or a cell does not suit its column."""
    if separator != " " and '"' in body and f'{separator} "' in body:
        return None  # polars would keep the quotation marks.
    try:
        return pl.read_csv(body.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _has_short_rows(cells: pl.DataFrame, body: str, separator: str) -> bool:
    if not cells[:, -1].has_nulls():
        return False
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    quoted = cells.select(pl.col(pl.String).str.count_matches(separator, literal=True).sum())
    inside = sum(quoted.row(0)) if quoted.width else 0
    return bool(body.count(separator) - inside < filled * (cells.width - 1))


def _mended(body: str, separator: str, first_line: int, width: int, notes: list[str]) -> str:
    """The same rows, each of `width` cells, with regular quoting."""
    mended = io.StringIO()
    writer = csv.writer(mended, delimiter=separator, lineterminator="\n")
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
                f"{separator.join(row)[:60]!r}. Mend the line, or name another --separator."
            )
        elif len(row) < width and any(row) and not footer:
            short.append(line)
        writer.writerow(row[:width] + [""] * (width - len(row)))
    if doubled:
        notes.append(f"Doubled tabs were read as one: {listed_lines(doubled)}.")
    if short:
        notes.append(f"Rows that end early have gaps for their last cells: {listed_lines(short)}.")
    return mended.getvalue()


def _line_offsets(cells: pl.DataFrame, breaks: int) -> Rows:
    offsets = np.arange(cells.height)
    if breaks > cells.height and pl.String in cells.dtypes:  # Some cells hold line breaks.
        inside = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        offsets[1:] += cells.select(inside.cum_sum()).to_series().to_numpy()[:-1]
    return offsets
