"""Spreadsheets: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from vizpar.data.choice import DataChoice
from vizpar.data.readers.grid import MAX_BYTES, Grid, check_extent, grid_of_rows
from vizpar.data.readers.heading import SAMPLE_ROWS, find_heading
from vizpar.data.readers.spelling import PADDING, TWO_WAYS
from vizpar.support.errors import InputError


def read_workbook(content: bytes, choice: DataChoice) -> Grid:
    """The chosen sheet, or else the largest."""
    sheets = _sheets(content, choice.sheet)
    if not sheets:
        raise InputError("There are no rows of data.")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_extent(sheet.height, sheet.width)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python()]
    first_line = sheet.start[0] + 1 if sheet.start else 1
    lines = list(range(first_line, first_line + len(rows)))
    heading = find_heading(rows[:SAMPLE_ROWS], lines, choice.header)
    start = heading.start
    grid = grid_of_rows(f"sheet {sheet.name!r}", rows[start:], lines[start:], heading.width)
    grid.names, grid.notes, grid.target_labels = heading.names, heading.notes, heading.target_labels
    if others := [repr(other.name) for other in sheets if other is not sheet]:
        grid.notes.append(f"Read the largest sheet. --sheet picks another: {', '.join(others)}.")
    return grid


def _sheets(content: bytes, wanted: str | None) -> list[CalamineSheet]:
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"Unpacked, it is over the limit of {MAX_BYTES >> 20} MB.")
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            names = workbook.sheet_names
            if wanted is not None and wanted not in names:
                raise InputError(f"There is no sheet {wanted!r}. Choose from {', '.join(names)}.")
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in names
                if wanted in (None, name)
            ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(
            f"It is an archive or a damaged or locked workbook, not a table ({error})."
        ) from None
    return [sheet for sheet in sheets if sheet.height]


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).strip(PADDING)
    text = repr(cell).removesuffix(".0")
    # A stored number is never in doubt, so its point must not pass for a thousands mark.
    return f"{text}0" if re.match(TWO_WAYS, text) else text
