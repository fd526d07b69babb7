"""Puts the rows of a series in order of time."""

import re
from collections.abc import Sequence

import numpy as np

from vizpar.data import dates
from vizpar.data.column import Column, Rows
from vizpar.data.inference import is_time

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d(?!\d)([-/.]\d\d|$)")


def time_order(columns: Sequence[Column]) -> Rows:
    """The rows, oldest first. If no column holds times, they keep the file's order."""
    rows = np.arange(len(columns[0].values))
    times = [column for column in columns if column.kind == "date"] or [*filter(is_time, columns)]
    if not times or times[0].gaps or times[0].kind == "text":
        return rows
    time = times[0]
    if time.kind == "date" and all(map(_YEAR_FIRST.match, time.labels or ())):
        return np.argsort(time.values, kind="stable")  # Such labels sort in order of time.
    # Other times are not safe to sort: a date may lack its century, and a month its year.
    steps = np.diff((dates.as_numbers(time)[0] if time.labels else time).values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    wraps = 1 if time.labels else 0  # A two-digit year may start again once.
    return rows[::-1] if rises <= wraps and falls > rises else rows
