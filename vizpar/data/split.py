"""Divides rows into those that train and those that are held out."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from vizpar.data.column import Doubles, Floats, Rows
from vizpar.support.errors import InputError

DEFAULT_TEST_SHARE = 0.25
MIN_ROWS_TO_SPLIT = 20
_MAX_MEAN_COPIES = 20

Columns = Iterable[Doubles | Floats]  # such as X.T


@dataclass(frozen=True, eq=False)
class Split:
    train: Rows
    test: Rows


def count_test_rows(rows: int, share: float | None) -> int:
    if share is None:
        share = DEFAULT_TEST_SHARE if rows >= MIN_ROWS_TO_SPLIT else 0
    if not 0 <= share < 1:
        raise InputError(f"The test share must be at least 0 and below 1, not {share:g}.")
    return min(round(rows * share), rows - 1)


def split_at(order: Rows, test_rows: int, seed: int) -> Split:
    """The last rows of `order` are held out. The others train, shuffled by the seed."""
    cut = len(order) - test_rows
    return Split(np.random.default_rng(seed).permutation(order[:cut]), order[cut:])


def random_split(
    inputs: Columns, targets: Columns, classes: Rows | None, test_rows: int, seed: int
) -> Split:
    """Holds out about `test_rows` rows.

    Copies of a row stay on one side, or the test would reward memorising them.
    With `classes`, each class is held out in proportion, and keeps at least one training row.
    """
    firsts, groups = _group_copies(inputs, targets)
    sizes = np.bincount(groups)
    order = np.random.default_rng([seed, 1]).permutation(len(firsts))
    # Groups are held out from the highest priority down. Those with priority 0 always train.
    priority = np.arange(len(order), dtype=np.float64)
    if classes is not None:
        shuffled = classes.astype(np.min_scalar_type(classes.max()))[firsts[order]]  # sorts faster
        spread_evenly = [np.arange(count) / count for count in np.bincount(shuffled) if count]
        priority[np.argsort(shuffled, kind="stable")] = np.concatenate(spread_evenly)
    priority[sizes[order] > max(test_rows / 2, 1)] = 0  # One group must not be most of the test.
    order = order[np.argsort(priority, kind="stable")]
    held_out = np.cumsum(sizes[order[::-1]][: np.count_nonzero(priority)])
    rows = order if len(firsts) == len(groups) else np.argsort(order.argsort()[groups], stable=True)
    return split_at(rows, int(held_out[held_out <= test_rows].max(initial=0)), seed)


def random_folds(
    inputs: Columns, targets: Columns, classes: Rows | None, count: int, seed: int
) -> Rows:
    """Each row's fold, counted from 0. Copies share a fold, and classes are spread evenly."""
    firsts, groups = _group_copies(inputs, targets)
    order = np.random.default_rng([seed, 2]).permutation(len(firsts))
    if classes is not None:
        order = order[np.argsort(classes[firsts[order]], kind="stable")]
    return (order.argsort() % count)[groups]


def _group_copies(inputs: Columns, targets: Columns) -> tuple[Rows, Rows]:
    """One row of each group of copies, and the group of each row."""
    inputs = iter(inputs)
    hashes = _hashed(islice(inputs, 3), np.zeros(1, np.uint64))
    rows = np.arange(len(hashes))
    if _all_differ(hashes):  # A few columns of measurements are usually enough to tell.
        return rows, rows
    hashes = _hashed(inputs, hashes)
    if _all_differ(_hashed(targets, hashes)):
        return rows, rows
    # Group by inputs alone. If a case's "yes" rows were held out while its "no" rows trained,
    # the test would be unfair the other way.
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    # With only a few possible inputs, as in a truth table, repeats are separate observations,
    # and holding out all of them would hide a whole case from the network.
    few_cases = len(firsts) < max(MIN_ROWS_TO_SPLIT, len(rows) / _MAX_MEAN_COPIES)
    return (rows, rows) if few_cases else (firsts, groups)


def _all_differ(hashes: NDArray[np.uint64]) -> bool:
    return bool(np.diff(np.sort(hashes)).all())


def _hashed(columns: Columns, hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for values in columns:
        # Adding 0.0 turns -0.0 into 0.0, and fmax gives every gap the same bits.
        bits = np.fmax(values + 0.0, -np.inf, dtype=np.float64).view(np.uint64)
        hashes = (hashes ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes
