"""Finds rows that hold a total or another statistic of the other rows.

A word such as "Total" or "SD" only makes a row a candidate. Its numbers must also add up.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vizpar.data.column import Column, Doubles

_Statistic = Callable[[Doubles], Any]
_TOTAL = r"(?i)\b(sub)?totals?\b|\bsum(me)?\b|gesamt|итого|合計|合计"
_STATISTICS: dict[str, tuple[_Statistic, ...]] = {
    _TOTAL: (np.sum,),
    r"(?i)^(mean|average|avg|mittelwert|moyenne|m[eé]dia)\b": (np.mean,),
    r"(?i)^(s\.?d|std|st\.? ?dev\w*|stddev|standard dev\w*)\b": (np.std, partial(np.std, ddof=1)),
    r"(?i)^(sem?|standard error)\b": (lambda values: values.std(ddof=1) / len(values) ** 0.5,),
    r"(?i)^var(iance)?\b": (np.var, partial(np.var, ddof=1)),
    r"(?i)^median\b": (np.median,),
    r"(?i)^min(imum)?\b": (np.min,),
    r"(?i)^max(imum)?\b": (np.max,),
    r"(?i)^(n|count)\b": (len,),
}
_LAST_ROWS, _NEIGHBOURS, _MAX_LABELS_SEARCHED = 10, 200, 5000


def summary_rows(columns: Sequence[Column], cells: Sequence[pl.Series]) -> NDArray[np.bool_]:
    """`cells` are the columns as they were written."""
    rows = len(cells[0])
    numbers = [column.values for column in columns if column.labels is None]
    if rows < 4 or not numbers:
        return np.zeros(rows, bool)
    texts = [series for series in cells if series.dtype == pl.String]
    edge_rows = [*range(max(rows - _LAST_ROWS, 3), rows), 0]
    named = {row: each for row in edge_rows if (each := _statistics_named(texts, row))}
    with np.errstate(all="ignore"):
        found = _labelled_totals(columns, numbers)
        neighbours = np.abs([values[-_NEIGHBOURS:] for values in numbers])
        for row in edge_rows:
            # Without a word, only a total can be told from data, or a mean just below a total.
            unnamed: tuple[_Statistic, ...] = (np.sum, np.mean) if row and found[row - 1] else ()
            given = np.array([values[row] for values in numbers])
            others = neighbours[:, : row - rows] if row else neighbours[:, 1:]
            largest = np.fmax.reduce(others, axis=1)
            if ((np.abs(given) > 2 * largest) & (largest > 0)).any():
                unnamed += (np.sum,)
            for statistic in named.get(row, unnamed):
                data = ~found & ((np.arange(rows) < row) if row else (np.arange(rows) > 0))
                data[list(named)] = False
                expected = np.array([_computed(statistic, values[data]) for values in numbers])
                found[row] |= _mostly_agree(given, expected)
    return found


def _statistics_named(texts: list[pl.Series], row: int) -> tuple[_Statistic, ...]:
    """A word that recurs in its column, such as the rating "average", is an ordinary label."""
    for series in texts[:3]:
        for pattern, statistics in _STATISTICS.items():
            if re.search(pattern, series[row] or "") and (series == series[row]).sum() == 1:
                return statistics
    return ()


def _labelled_totals(columns: Sequence[Column], numbers: list[Doubles]) -> NDArray[np.bool_]:
    """Rows marked as totals, anywhere, that add up the group above or below them."""
    marked = np.zeros(len(numbers[0]), bool)
    for column in columns:
        labels = column.labels if len(column.labels or ()) <= _MAX_LABELS_SEARCHED else None
        if codes := [code for code, label in enumerate(labels or ()) if re.search(_TOTAL, label)]:
            marked |= np.isin(column.values, codes)
    if marked.any():
        group = np.cumsum(marked)
        given = np.array([values[marked] for values in numbers])
        sums: Doubles = np.array(
            [np.bincount(group, np.nan_to_num(v) * ~marked) for v in numbers], float
        )
        candidates = sums[:, :-1], sums[:, 1:], sums.sum(axis=1, keepdims=True)
        marked[marked] = np.any([_mostly_agree(given, each) for each in candidates], axis=0)
    return marked


def _computed(statistic: _Statistic, values: Doubles) -> float:
    known = values[~np.isnan(values)]
    return float(statistic(known)) if len(known) > 1 else np.nan


def _mostly_agree(given: Doubles, expected: Doubles) -> Any:
    """Along the first axis, allowing for rounding. Other columns may hold a year or a rate."""
    filled = np.nan_to_num(given) != 0
    decimals = sum(np.round(given, places) != given for places in range(6))
    rounding = 0.51 * 0.1**decimals + 1e-3 * np.abs(given) * (expected != np.round(expected))
    agreeing = (filled & (np.abs(given - expected) <= rounding)).sum(axis=0)
    count = filled.sum(axis=0)
    return (2 * agreeing >= count) & (agreeing >= np.clip(count, 1, 2))
