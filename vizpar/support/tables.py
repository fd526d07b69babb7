"""The one CSV writer. Text that a spreadsheet would run as a formula is kept as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from vizpar.support.files import replacing

_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]")


def write_csv(
    file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]], line_end: str = "\r\n"
) -> None:
    """Writes to a file opened with newline="". None and NaN become empty cells."""
    writer = csv.writer(file, lineterminator=line_end)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def save_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes UTF-8, and replaces `path` only when the whole table is written."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        try:
            write_csv(text, header, rows)
        finally:
            text.detach()


def _cell(value: object) -> object:
    if isinstance(value, str):
        value = value.replace("\r\n", "\n").replace("\r", "\n")  # A bare \r would go unquoted.
        return f"'{value}" if _FORMULA.match(value) and not _HARMLESS.fullmatch(value) else value
    return "" if value != value else value
