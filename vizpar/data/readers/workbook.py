"""Spreadsheets: xlsx, xls, xlsb and ods."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from vizpar.data.choice import DataChoice
from vizpar.data.readers.grid import MAX_BYTES, CellGrid, check_extent, grid_of_rows
from vizpar.data.readers.heading import SAMPLE_ROWS, find_heading
from vizpar.data.readers.spelling import AMBIGUOUS, PADDING
from vizpar.support.errors import InputError

_CellRange = tuple[tuple[int, int], tuple[int, int]]  # (top, left), (bottom, right), from 0
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


def read_workbook(content: bytes, choice: DataChoice) -> CellGrid:
    """The chosen sheet, or else the largest visible one."""
    try:
        ods_xml = _ods_xml(content)
        sheets = _sheets(content, choice.sheet, is_ods=bool(ods_xml))
        if not sheets:
            raise InputError("There are no rows of data.")
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        merged = [*_merged_in_ods(ods_xml, sheet.name)] if ods_xml else sheet.merged_cell_ranges
    except (CalamineError, ElementTree.ParseError, *_ARCHIVE_ERRORS) as error:
        raise InputError(
            f"It is an archive or a damaged or locked workbook, not a table ({error})."
        ) from None
    check_extent(sheet.height, sheet.width)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python()]
    first_line = sheet.start[0] + 1 if sheet.start else 1
    lines = list(range(first_line, first_line + len(rows)))
    heading = find_heading(rows[:SAMPLE_ROWS], lines, choice.header)
    start = heading.start
    _fill_merged_cells(rows, merged, sheet.start or (0, 0), start)
    grid = grid_of_rows(f"sheet {sheet.name!r}", rows[start:], lines[start:], heading.width)
    grid.names, grid.notes, grid.target_labels = heading.names, heading.notes, heading.target_labels
    if others := [repr(other.name) for other in sheets if other is not sheet]:
        grid.notes.append(f"Read the largest sheet. --sheet picks another: {', '.join(others)}.")
    return grid


def _ods_xml(content: bytes) -> bytes | None:
    """The cells of an ods file, or None for other kinds. Refuses an archive that is too large."""
    if not content.startswith(b"PK"):
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"Unpacked, it is over the limit of {MAX_BYTES >> 20} MB.")
        return archive.read("content.xml") if "content.xml" in archive.namelist() else None


def _sheets(content: bytes, wanted: str | None, is_ods: bool) -> list[CalamineSheet]:
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = book.sheet_names
        if wanted is not None and wanted not in names:
            raise InputError(f"There is no sheet {wanted!r}. Choose from {', '.join(names)}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen = [wanted] if wanted else visible
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in chosen]
    return [sheet for sheet in sheets if sheet.height]


def _merged_in_ods(xml: bytes, sheet_name: str) -> Iterator[_CellRange]:
    """calamine reads the merged cells of every format but this one."""

    def count(element: ElementTree.Element, what: str) -> int:
        number = element.get(f"{_ODS}number-{what}", "")
        return int(number) if number.isdecimal() else 1

    if b"-spanned" not in xml:
        return
    top, sheet = 0, None
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            top, sheet = 0, element.get(f"{_ODS}name")
        elif event == "end" and element.tag == f"{_ODS}table-row":
            left = 0
            for cell in element if sheet == sheet_name else ():
                height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                if height * width > 1:
                    yield (top, left), (top + height - 1, left + width - 1)
                left += count(cell, "columns-repeated")
            top += count(element, "rows-repeated")
            element.clear()


def _fill_merged_cells(
    rows: list[list[str]], ranges: list[_CellRange], offset: tuple[int, int], first_data_row: int
) -> None:
    """A merged cell's value holds for all of it, except in titles and remarks."""
    row_offset, column_offset = offset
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
    return f"{text}0" if re.match(AMBIGUOUS, text) else text
