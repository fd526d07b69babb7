"""Reads a column of cells as numbers on one scale."""

import re

import numpy as np
import polars as pl

from vizpar.data.column import Doubles
from vizpar.data.readers import spelling

_SAMPLE = 1000
_SENTINEL = re.compile(r"-99(\.9+|9*(\.9+)?)|999+(\.9+)?")


def sample(cells: pl.Series) -> pl.Series:
    given = cells.drop_nulls()
    return given.gather_every(len(given) // _SAMPLE + 1)


def cast_if_whole(cells: pl.Series) -> pl.Series:
    """Plain whole numbers need no search for decimal marks or signs, which saves much time."""
    if cells.dtype != pl.String or cells.head(_SAMPLE).str.contains("[^0-9-]").any():
        return cells
    whole = cells.cast(pl.Int64, strict=False)
    return whole.cast(pl.Float64) if whole.null_count() == cells.null_count() else cells


def to_numbers(cells: pl.Series, mark: str, accounting: bool = True) -> pl.Series:
    """Null where a cell is not a number. `accounting` reads (4), 4- and "$ -" as -4, -4 and 0."""
    simple = cells
    if mark == ",":  # A point is then a thousands mark, which the fast cast must not accept.
        simple = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = simple.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    text = pl.lit(_without_signs(cells.gather(rest), accounting))
    readings = [
        pl.when(text.str.contains(spelling.number_pattern(each))).then(
            text.str.replace_all(f"[{spelling.other_mark(each)} '’]", "")
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
        )
        for each in (mark, spelling.other_mark(mark))
    ]
    return numbers.scatter(rest, pl.select(pl.coalesce(readings)).to_series())


def marks_shown(cells: pl.Series, parsed_mark: str) -> set[str]:
    """The decimal mark that some of these cells must have, if there is one."""
    if cells.dtype != pl.String:
        values = cells.head(_SAMPLE).to_numpy()
        return {parsed_mark} if (np.modf(values)[0] ** 2 > 0).any() else set()

    def shown_in(part: pl.Series) -> set[str]:
        text = _without_signs(part, accounting=True)
        point, comma = (text.str.contains(spelling.number_pattern(mark)) for mark in ".,")
        counts = {".": (point & ~comma).sum(), ",": (comma & ~point).sum()}
        return {max(counts, key=counts.__getitem__)} if any(counts.values()) else set()

    return shown_in(sample(cells)) or shown_in(cells.filter(cells.str.contains("[.,]")))


def fits_better_scaled(values: Doubles, others: Doubles, factor: float) -> bool:
    """Whether `values` times `factor` are nearer in size to `others` than they are unscaled."""
    sizes = [np.abs(part[np.nan_to_num(part) != 0]) for part in (values, others)]
    if not (len(sizes[0]) and len(sizes[1])):
        return False
    distance = np.log(np.median(sizes[0])) - np.log(np.median(sizes[1]))
    return bool(abs(distance + np.log(factor)) < abs(distance))


def find_sentinels(values: Doubles, lowest: float, highest: float) -> tuple[float, ...]:
    """Numbers such as -999 that stand for "not measured": all nines, and far from the rest."""
    low, high = (_SENTINEL.fullmatch(f"{end:.15g}") for end in (lowest, highest))
    if not low and not (high and np.count_nonzero(values == highest) > 1):
        return ()
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    ends = {*distinct[:3].tolist(), *distinct[-1:].tolist()}
    suspects = sorted(value for value in ends if _SENTINEL.fullmatch(f"{value:.15g}"))
    rest = distinct[~np.isin(distinct, suspects)]
    if len(rest) < 2:
        return ()
    spread = rest[-1] - rest[0]

    def stands_apart(value: float) -> bool:
        repeated = counts[distinct == value][0] > 1
        if value > 0:  # One large price or count is common, so this needs more evidence.
            return bool(repeated and value - rest[-1] > 5 * spread)
        return bool(rest[0] - value > spread or (repeated and rest[0] >= 0))

    return tuple(filter(stands_apart, suspects))


def _without_signs(cells: pl.Series, accounting: bool) -> pl.Series:
    """Drops currency and per cent signs."""
    text = cells.str.normalize("NFKC").str.replace("−", "-", literal=True)
    if accounting:
        text = text.str.replace(spelling.BRACKETED, "-${1}${2}${3}")
        text = text.str.replace(r"^([^+-]*[0-9])-$", "-${1}").str.replace(r"^[$€£] *-$", "0")
    return text.str.replace_all(spelling.SIGN, "")
