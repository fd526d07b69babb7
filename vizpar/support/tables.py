"""The one CSV writer. Text that a spreadsheet would run as a formula is kept as text."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from vizpar.support.files import replacing

_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]")
_CELLS_AT_ONCE, _MIN_ROWS = 1_000_000, 1000


@dataclass(frozen=True, eq=False)
class Repeated:
    """A long column that repeats a few texts."""

    texts: Sequence[str]
    picks: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.picks)

    def __getitem__(self, rows: slice) -> "Repeated":
        return Repeated(self.texts, self.picks[rows])

    def tolist(self) -> list[str]:
        return [self.texts[pick] for pick in self.picks.tolist()]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table to be written. Object arrays hold any cells, but number arrays are much faster."""

    header: Sequence[str]
    columns: Sequence[NDArray[Any] | Repeated]

    @classmethod
    def of_rows(cls, header: Sequence[str], rows: Iterable[Sequence[object]]) -> "Sheet":
        return cls(header, [np.array(cells, object) for cells in zip(*rows, strict=True)])

    @classmethod
    def stacked(
        cls, header: Sequence[str], parts: Sequence[tuple[str, Sequence[NDArray[Any]]]]
    ) -> "Sheet":
        """Stacks named sets of columns. The first column holds each set's name."""
        picks = np.repeat(np.arange(len(parts)), [len(columns[0]) for _, columns in parts])
        joined = map(np.concatenate, zip(*(columns for _, columns in parts), strict=True))
        return cls(header, [Repeated([name for name, _ in parts], picks), *joined])

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, limit: int | None = None) -> Iterator[tuple[Any, ...]]:
        return zip(*(column[:limit].tolist() for column in self.columns), strict=True)


def write_csv(file: BinaryIO, sheet: Sheet, line_end: str = "\r\n") -> None:
    """In UTF-8. None and NaN become empty cells."""
    import polars as pl  # Slow to import.

    def texts(cells: Iterable[object]) -> pl.Series:
        return pl.Series(list(map(_text, cells)), dtype=pl.String)

    def series(column: NDArray[Any] | Repeated) -> pl.Series:
        if isinstance(column, Repeated):
            return texts(column.texts).gather(column.picks)
        return texts(column) if column.dtype == object else pl.Series(column, nan_to_null=True)

    def write(columns: Iterable[pl.Series]) -> None:
        table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        file.write(table.write_csv(include_header=False, line_terminator=line_end).encode())

    write(texts([name]) for name in sheet.header)
    height = max(_CELLS_AT_ONCE // len(sheet.header), _MIN_ROWS)
    for first in range(0, len(sheet), height):
        write(series(column[first : first + height]) for column in sheet.columns)


def save_csv(path: Path, sheet: Sheet) -> None:
    """Replaces `path` only when the whole table is written."""
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel reads the file in Windows' code page.
        write_csv(file, sheet)


def _text(cell: object) -> str | None:
    if not isinstance(cell, str):
        return None if cell is None or cell != cell else str(cell)
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text or None
