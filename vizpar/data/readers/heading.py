"""Finds where the data starts among a file's first rows, and which row names the columns."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from vizpar.data.readers.grid import listed_lines
from vizpar.data.readers.spelling import COMMENT, GAPS, is_date, is_gap, is_number

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_UNIT = re.compile(r"[(\[].*[)\]]|\D{0,3}|\S+/\S+")
_TARGET_WORDS = ("class", "label", "target", "y")


@dataclass
class Heading:
    start: int  # the first row of data
    width: int
    names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    target_labels: tuple[str, ...] = ()
    trailing_separator: bool = False


def is_comment(row: list[str]) -> bool:
    return bool(row and re.match(COMMENT, row[0]))


def commonest_width(rows: list[list[str]]) -> int:
    """The commonest number of cells in the later rows, where titles have ended."""
    filled = [row for row in rows if any(row) and not is_comment(row)]
    counts = Counter(len(row) for row in filled[len(filled) // 3 :])
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_heading(rows: list[list[str]], lines: list[int], header: bool | None) -> Heading:
    """`rows` are the first rows of the file, blank ones included, with their cells trimmed."""
    width = commonest_width(rows)
    body = [row for row in rows if len(row) == width and any(row) and not is_comment(row)]
    if not body:
        return Heading(len(rows), width)
    later = body[min(len(body) // 2, _MAX_TITLE_ROWS) :]
    numeric = [index for index in range(width) if _holds_values([row[index] for row in later])]
    if len(numeric) == max(map(_filled, later)):
        for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            if labels := _class_names(row, len(numeric)):
                note = f"The data starts below line {lines[index]}, which names the classes."
                return Heading(index + 1, width, None, [note], labels)
            if _has_value(row, numeric[:1]):
                break
    # A row of data fills at least half as many cells as the emptiest of the later rows.
    fewest = max(min(width, 2), min(map(_filled, later)) // 2) if _filled(later[0]) > 1 else 1
    start = _first_data_row(rows, numeric, fewest)
    named = _header_above(rows, start, fewest)  # the row that names the columns
    if header is False:
        start, named = (start if named is None else named), None
    elif named is None and start < len(rows) and (header or _names_columns(rows[start], body[1:])):
        start, named = start + 1, start
    elif named is not None:  # Rows of data with many gaps may come straight after the header.
        valued = (i for i in range(named + 1, start) if _has_value(rows[i], numeric))
        start = next(valued, start)
    heading = Heading(start, width)
    if named is not None:
        _take_names(heading, rows[named], later)
        if header is None and all(map(is_number, rows[named])):
            note = f"Read the numbers on line {lines[named]} as column names."
            heading.notes.append(f"{note} If they are data, use --no-header.")
    skipped = [lines[index] for index in range(start) if index != named and any(rows[index])]
    if skipped:
        heading.notes.append(f"Skipped text above the data: {listed_lines(skipped)}.")
    return heading


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _holds_values(cells: list[str] | tuple[str, ...]) -> bool:
    given = [cell for cell in cells[:40] if not is_gap(cell)]
    return sum(map(_is_value, given)) * 2 > len(given)


def _has_value(row: list[str], numeric: list[int]) -> bool:
    return any(_is_value(row[index]) for index in numeric if index < len(row))


def _is_units(row: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in row)


def _is_wordy(row: list[str], numeric: list[int]) -> bool:
    """Whether the row has words or units in the columns that hold numbers or dates."""
    if _is_units(row) and not _has_value(row, numeric):
        return any(row[index] not in GAPS for index in numeric if index < len(row))
    cells = [row[index] for index in numeric if index < len(row) and not is_gap(row[index])]
    return bool(cells) and sum(map(_is_value, cells)) * 2 <= len(cells)


def _first_data_row(rows: list[list[str]], numeric: list[int], fewest: int) -> int:
    def is_data(row: list[str]) -> bool:
        return _filled(row) >= fewest and not is_comment(row) and not _is_wordy(row, numeric)

    start = next((index for index, row in enumerate(rows) if is_data(row)), len(rows))
    # Details such as "Rows, 344" look like data, so check for a real header below them.
    for index in range(start + 1, min(len(rows) - 1, _MAX_TITLE_ROWS)):
        row, before = rows[index], rows[:index]
        stands_out = _filled(row) > max(map(_filled, before)) or not any(before[-1])
        if stands_out and row not in before and _is_wordy(row, numeric) and _filled(row) >= fewest:
            return next((i for i in range(index, len(rows)) if is_data(rows[i])), len(rows))
    return start


def _header_above(rows: list[list[str]], start: int, fewest: int) -> int | None:
    """Of group names, column names and units, the column names have the most different cells."""
    block: list[int] = []
    for index in reversed(range(start)):
        if block and not any(rows[index]):
            break
        remark = is_comment(rows[index]) and (start == len(rows) or index < start - 1)
        if any(rows[index]) and not remark:
            block.insert(0, index)
    needed = min(fewest, len(rows[start]) - 1) if start < len(rows) else 1
    block = [index for index in block if _filled(rows[index]) >= needed]
    if start < len(rows) and len(rows[start]) > 1:
        block = [index for index in block if len(rows[index]) >= max(2, len(rows[start]) - 1)]

    def score(index: int) -> tuple[int, int]:
        row = rows[index]
        is_lower_header = not _is_units(row) and not any(map(_is_value, row))
        return len(set(row) - {""}), index if is_lower_header else -index

    return max(block, key=score, default=None)


def _names_columns(first: list[str], below: list[list[str]]) -> bool:
    """Whether a first row that could be data is really a header."""
    if not below or len(set(first)) < len(first):
        return False
    columns = list(zip(first, zip(*below, strict=True), strict=False))
    numeric = [(cell, cells) for cell, cells in columns if _holds_values(cells)]
    words = [(cell, cells) for cell, cells in columns if cell and not _is_value(cell)]
    if any(cell in cells for cell, cells in words):
        return False
    if not numeric or any(cell.lower() in _TARGET_WORDS for cell, _ in words):
        return bool(words)
    if _is_axis(numeric):
        return True
    # Numbers for names, such as years, with a word or nothing over the column of row numbers.
    if not _is_value(first[0]) and _holds_values([row[0] for row in below]):
        return not is_gap(first[0]) or (not first[0] and below[0][0] in ("0", "1"))
    # pandas numbers its columns 0, 1, 2...
    counting = len(first) > 2 and first == [str(index) for index in range(len(first))]
    return counting and not all(cell.isdigit() for _, cells in numeric for cell in cells)


def _is_axis(columns: list[tuple[str, tuple[str, ...]]]) -> bool:
    """Whether the first cells are wavelengths, years or the like: in order, and unlike the data."""
    plain = re.compile(r"-?\d+([.,]\d+)?", re.ASCII)
    numbers = [
        [float(cell.replace(",", ".")) for cell in (first, *rest[:40]) if plain.fullmatch(cell)]
        for first, rest in columns
        if plain.fullmatch(first)
    ]
    has_word = any(first and not _is_value(first) and not is_gap(first) for first, _ in columns)
    if len(numbers) < 3 - has_word or min(map(len, numbers)) < 4:
        return False
    steps, steps_below = ([b[row] - a[row] for a, b in pairwise(numbers)] for row in (0, 1))
    if not (min(steps) > 0 or max(steps) < 0):
        return False
    far = sum(
        not 2 * min(rest) - max(rest) <= first <= 2 * max(rest) - min(rest)
        for first, *rest in numbers
    )
    # A first row of data may be unusual too, so even steps or a word must support the guess.
    even = max(steps) - min(steps) < 0.05 * abs(steps[0]) and steps != steps_below
    stands_apart = far * 2 > len(numbers)
    if even and len(numbers) > 2 and abs(numbers[0][0]) >= 100 and not stands_apart:
        return has_word or (len(numbers) > 4 and len(set(steps_below)) > 2)
    return stands_apart and (even or has_word or len(numbers) > 9)


def _class_names(row: list[str], width: int) -> tuple[str, ...]:
    """From a first line such as "120,4,setosa,versicolor,virginica", as TensorFlow writes."""
    labels = tuple(filter(None, row[2:]))
    counts = len(labels) > 1 and row[0].isdigit() and row[1] == str(width - 1)
    return labels if counts and not any(is_number(cell) or is_gap(cell) for cell in labels) else ()


def _take_names(heading: Heading, row: list[str], data: list[list[str]]) -> None:
    width = heading.width
    names = [row[0].removeprefix("#").strip(), *row[1:]] if is_comment(row) else list(row)
    if len(names) > width and not names[0] and is_comment(row):
        del names[0]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1:
        # Either the rows end with a separator, or they start with R's nameless row names.
        heading.trailing_separator = not any(cells[-1] for cells in data)
        names.insert(len(names) if heading.trailing_separator else 0, "")
    heading.names = names
    heading.width = max(width, len(names))
