"""Turns dates into days since 1970, and durations or times of day into seconds."""

from dataclasses import replace

import numpy as np
import polars as pl

from vizpar.data.column import Column, Doubles
from vizpar.data.readers.spelling import TIME

SECONDS, DAY_FIRST, MONTH_FIRST = "seconds", "days", "days, month first"
TIME_UNITS = (SECONDS, DAY_FIRST, MONTH_FIRST)
SPREADSHEET_1970 = 25_569  # Excel's serial number for 1 January 1970

# Every separator is made a hyphen before these are tried.
_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%b-%d-%y")
_MONTH_FORMATS = ("%Y-%m", "%m-%Y", "%b-%Y", "%Y-%b", "%b-%y")
_DOUBTFUL_FORMATS = {DAY_FIRST: ("%d-%m-%Y", "%d-%m-%y"), MONTH_FIRST: ("%m-%d-%Y", "%m-%d-%y")}
_QUARTERS = {"q1": "01", "q2": "04", "q3": "07", "q4": "10"}


def as_numbers(column: Column, unit: str | None = None) -> tuple[Column, bool]:
    """The column as numbers, and whether 01/02 could also have been read the other way round.

    `unit` is that of the column that a model was trained on. If no label can be read, the column
    is returned unchanged.
    """
    text = pl.Series(column.labels, dtype=pl.String).str.to_lowercase()
    day = text.str.replace(rf"[t ]?{TIME}$", "")
    if (day == "").sum() * 2 > len(day):
        readings = {SECONDS: _seconds(text, short_is_minutes=True)}
    else:
        fraction = np.nan_to_num(_seconds(text, short_is_minutes=False)) / 86_400
        readings = {order: _days(day, order) + fraction for order in _DOUBTFUL_FORMATS}
    rows = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    readings = {name: np.append(values, np.nan)[rows] for name, values in readings.items()}

    def evidence(name: str) -> tuple[int, bool, bool]:
        known = readings[name][~np.isnan(readings[name])]
        steps = np.diff(known)
        return len(known), name == unit, bool((steps >= 0).all() or (steps <= 0).all())

    best = max(readings, key=evidence)
    if not evidence(best)[0]:
        return column, False
    doubtful = not text.str.contains(r"^\d+\.\d+\.").all() and any(
        evidence(name) == evidence(best) and not np.array_equal(values, readings[best], True)
        for name, values in readings.items()
    )
    kind = "duration" if best == SECONDS else "date"
    return replace(column, values=readings[best], labels=None, kind=kind, unit=best), doubtful


def _seconds(text: pl.Series, short_is_minutes: bool) -> Doubles:
    found = text.str.replace(r"(:\d\d),", "${1}.").str.extract_groups(
        r"(\d+):(\d\d(?:\.\d+)?)(?::(\d\d(?:\.\d+)?))?\s?([ap]m)?"
    )
    *parts, half_day = found.struct.unnest()
    first, second, third = (part.cast(pl.Float64, strict=False).to_numpy() for part in parts)
    twelve_hour, afternoon = half_day.is_not_null().to_numpy(), half_day.eq_missing("pm").to_numpy()
    hours = np.where(twelve_hour, first % 12 + 12 * afternoon, first)
    is_minutes = np.isnan(third) & ~twelve_hour & short_is_minutes
    whole = 3600 * hours + 60 * second + np.nan_to_num(third)
    seconds: Doubles = np.where(is_minutes, 60 * first + second, whole)
    return seconds


def _days(text: pl.Series, order: str) -> Doubles:
    text = text.str.replace(r"^(\d{4})[- ]?m?(q?\d+)$", "${1}-${2}").str.replace_many(_QUARTERS)
    text = text.str.replace(r"([a-z]{3})[a-z]*", "${1}").str.replace_all(r"[-/., ]+", "-")
    days = np.full(len(text), np.nan)
    for form in (*_DOUBTFUL_FORMATS[order], *_FORMATS, *_MONTH_FORMATS):
        unread = np.flatnonzero(np.isnan(days))
        dates = text.gather(unread).str.to_date(form, strict=False)
        plausible = (dates.dt.year() >= 1000).fill_null(False)  # %Y would accept the year 21.
        days[unread] = np.where(plausible, dates.cast(pl.Float64), np.nan)
    return days
