"""A file's cells before they are read as numbers or labels, and the limits on their number."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vizpar.data.column import Rows
from vizpar.support.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000


@dataclass
class CellGrid:
    """Each column of `cells` is text, or numbers where they can be read in one way only."""

    form: str  # such as "comma-separated text"
    cells: pl.DataFrame
    lines: Rows  # each row's line in the file, from 1
    names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    mark: str = "."  # the decimal mark of the columns that are already numbers
    trailing_separator: bool = False  # the rows end with one, and the header does not
    # What the format declares, with columns counted from 0.
    typed: bool = False  # whether it says which columns are numbers
    task: str | None = None
    targets: tuple[int, ...] = ()
    text_columns: frozenset[int] = frozenset()
    target_labels: tuple[str, ...] = ()  # the names of classes 0, 1, 2...

    def skip(self, unwanted: pl.Series, what: str) -> None:
        """Leaves rows out, and adds a note."""
        if unwanted.any():
            self.notes.append(f"Skipped {what}: {listed_lines(self.lines[unwanted.to_numpy()])}.")
            self.cells = self.cells.filter(~unwanted)
            self.lines = self.lines[~unwanted.to_numpy()]


def listed_lines(lines: Rows | list[int]) -> str:
    """Such as "lines 2, 5, 8 and 40 more"."""
    if len(lines) == 1:
        return f"line {lines[0]}"
    shown = ", ".join(str(line) for line in lines[:3])
    return f"lines {shown}" + (f" and {len(lines) - 3:,} more" if len(lines) > 3 else "")


def check_extent(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The table has {count:,} {what}, and the limit is {limit:,}.")


def text_schema(width: int) -> dict[str, type[pl.DataType]]:
    return {str(index): pl.String for index in range(width)}


def grid_of_rows(form: str, rows: list[list[str]], lines: list[int], width: int) -> CellGrid:
    """Every row must have `width` cells."""
    check_extent(len(rows), width)
    cells = pl.DataFrame(rows, schema=text_schema(width), orient="row")
    return CellGrid(form, cells, np.array(lines, np.intp))
