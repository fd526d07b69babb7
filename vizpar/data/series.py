"""Puts the rows of a series in order of time."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vizpar.data.column import Column, Rows
from vizpar.data.inference import is_time

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATES_COMPARED = 2000


def default_window(rows: int) -> int:
    return max(1, min(12, rows // 4))


def time_order(columns: Sequence[Column]) -> Rows:
    """The rows, oldest first. If no column holds times, they keep the file's order."""
    rows = np.arange(len(columns[0].values))
    dates = [column for column in columns if column.kind == "date"]
    clock = next(iter(dates), next(filter(is_time, columns), columns[0]))
    if clock.gaps or not is_time(clock) or clock.kind == "text":
        return rows
    if clock.labels is None and clock.kind == "date":
        return np.argsort(clock.values, kind="stable")
    if clock.labels is None:
        return rows[::-1] if (np.diff(clock.values) < 0).all() else rows
    if all(re.match(r"\d{4}[-/.]\d\d(?!\d)([-/.]\d\d|$)", label) for label in clock.labels):
        return np.argsort(clock.values, kind="stable")  # Year-first dates sort as text.
    # Day first or month first: whichever puts the dates in order is the one that was meant.
    parts = [
        _parts(clock.text(value)) for value in clock.values[:: len(rows) // _DATES_COMPARED + 1]
    ]
    readings = [
        [[date[index] for index in order if index < len(date)] for date in parts]
        for order in ((0, 1, 2), (2, 1, 0), (2, 0, 1))
    ]
    rising = any(all(a <= b for a, b in pairwise(dates)) for dates in readings)
    falling = any(all(a >= b for a, b in pairwise(dates)) for dates in readings)
    return rows[::-1] if falling and not rising else rows


def _parts(date: str) -> list[int]:
    found = re.findall(rf"\d+|{'|'.join(_MONTHS)}", date.lower())
    return [_MONTHS.index(part) + 1 if part in _MONTHS else int(part) for part in found]
