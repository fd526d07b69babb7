"""Spreadsheets: xlsx, xls, xlsb and ods."""

import datetime
import io
import re
import zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from vizpar.data.choice import DataChoice
from vizpar.data.readers.grid import MAX_BYTES, CellGrid, check_extent, grid_of_rows
from vizpar.data.readers.heading import SAMPLE_ROWS, find_heading
from vizpar.data.readers.spelling import PADDING, TWO_WAYS
from vizpar.support.errors import InputError


def read_workbook(content: bytes, choice: DataChoice) -> CellGrid:
    """The chosen sheet, or else the largest visible one."""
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
    _fill_merged_cells(sheet, rows, start)
    grid = grid_of_rows(f"sheet {sheet.name!r}", rows[start:], lines[start:], heading.width)
    grid.names, grid.notes, grid.target_labels = heading.names, heading.notes, heading.target_labels
    if others := [repr(other.name) for other in sheets if other is not sheet]:
        grid.notes.append(f"Read the largest sheet. --sheet picks another: {', '.join(others)}.")
    return grid


def _sheets(content: bytes, wanted: str | None) -> list[CalamineSheet]:
    is_ods = False  # calamine cannot read the merged cells of these.
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                is_ods = "content.xml" in archive.namelist()
                if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"Unpacked, it is over the limit of {MAX_BYTES >> 20} MB.")
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            names = workbook.sheet_names
            if wanted is not None and wanted not in names:
                raise InputError(f"There is no sheet {wanted!r}. Choose from {', '.join(names)}.")
            visible = [
                s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            ]
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
                for name in ([wanted] if wanted else visible)
            ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(
            f"It is an archive or a damaged or locked workbook, not a table ({error})."
        ) from None
    return [sheet for sheet in sheets if sheet.height]


def _fill_merged_cells(sheet: CalamineSheet, rows: list[list[str]], first_data_row: int) -> None:
    """A merged cell's value holds for all of it, except in titles and remarks."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    row_offset, column_offset = sheet.start or (0, 0)
    for (top, left), (bottom, right) in ranges:
        top, left = top - row_offset, left - column_offset
        if not (first_data_row <= top < len(rows) and 0 <= left < len(rows[top])):
            continue
        if sum(map(bool, rows[top])) > 1:
            for row in rows[top : bottom - row_offset + 1]:
                span = slice(left, right - column_offset + 1)
                row[span] = [rows[top][left]] * len(row[span])


def _text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if not isinstance(cell, float):
        return str(cell).strip(PADDING)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal stops a stored 1.234 being mistaken for a number with a thousands mark.
    return f"{text}0" if re.match(TWO_WAYS, text) else text
