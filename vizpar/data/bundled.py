"""The public data sets that ship with vizpar. They need only NumPy, so they load at once.

Each has one fixed test set, so that runs from different seeds can be compared.
"""

from dataclasses import replace

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.data.column import Column, Doubles, number_columns, text_column
from vizpar.data.encoding import Scaling
from vizpar.data.problem import Problem, assemble, fit_encoding, fit_problem, windowed
from vizpar.data.split import Split, count_test_rows, split_at
from vizpar.support.resources import resource

_PAPER_PATTERNS = 1188
_DARKEST = 16
_SUNSPOT_CYCLE = 11


def digits(choice: DataChoice, seed: int, components: int | None = None) -> Problem:
    """With `components`, the pixels are reduced to that many principal components."""
    *inputs, digit = _parse(*_read("digits.csv"))
    pixels = np.column_stack([column.values for column in inputs])
    split = fixed_split(len(pixels), choice, seed, len(pixels) - _PAPER_PATTERNS)
    training = pixels[np.sort(split.train)]
    means = training.mean(axis=0)
    # One spread for all pixels: scaled one by one, the nearly blank edges would become outliers.
    spread = float((training - means).std()) or 1.0
    scales = tuple(Scaling(c.name, float(m), spread) for c, m in zip(inputs, means, strict=True))
    encoding = replace(fit_encoding([], [digit], "classes", split.train), inputs=scales)
    if components:
        axes = _standardised_components((training - means) / spread, components)
        encoding = replace(encoding, components=tuple(map(tuple, axes.tolist())))
    return with_pictures(assemble(inputs, [digit], encoding, split), pixels / _DARKEST)


def landsat(choice: DataChoice, seed: int) -> Problem:
    names, training = _read("landsat_train.csv")
    _, testing = _read("landsat_test.csv")
    lines = training + testing
    inputs = _parse(names[:-1], lines)
    targets = [text_column(names[-1], [line.rpartition(",")[2] for line in lines])]
    if choice.test_share is None:
        split = split_at(np.arange(len(lines)), len(testing), seed)
    else:
        split = fixed_split(len(lines), choice, seed)
    return fit_problem(inputs, targets, "classes", split)


def concrete(choice: DataChoice, seed: int) -> Problem:
    *inputs, strength = _parse(*_read("concrete.csv"))
    split = fixed_split(len(strength.values), choice, seed)
    # Some mixtures are listed more than once, and one that was trained on is not a fair test.
    mixtures = np.column_stack([column.values for column in inputs])
    ids = np.unique(mixtures, axis=0, return_inverse=True)[1].ravel()
    split = replace(split, test=split.test[~np.isin(ids[split.test], ids[split.train])])
    return fit_problem(inputs, [strength], "regression", split)


def sunspots(choice: DataChoice, seed: int) -> Problem:
    window = _SUNSPOT_CYCLE if choice.window is None else choice.window
    inputs, targets = windowed([], _parse(*_read("sunspots.csv"))[1:], window)
    rows = len(targets[0].values)
    split = split_at(np.arange(rows), count_test_rows(rows, choice.test_share), seed)
    encoding = replace(fit_encoding(inputs, targets, "regression", split.train), window=window)
    return assemble(inputs, targets, encoding, split)


def fixed_split(rows: int, choice: DataChoice, seed: int, default: int | None = None) -> Split:
    """The same test rows whatever the seed: `default` of them, unless a share was chosen."""
    if default is None or choice.test_share is not None:
        default = count_test_rows(rows, choice.test_share)
    return split_at(np.random.default_rng(0).permutation(rows), default, seed)


def with_pictures(problem: Problem, pixels: Doubles) -> Problem:
    """`pixels` is (rows, 64), from 0 to 1, in the order of the data before shuffling."""
    pictures = pixels.astype(np.float32).reshape(-1, 8, 8)
    return replace(
        problem, pictures=pictures[problem.rows], test_pictures=pictures[problem.test_rows]
    )


def _standardised_components(centred: Doubles, count: int) -> Doubles:
    """The first principal axes, (count, columns), each giving values of spread 1."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, axes = variances[::-1][:count], axes.T[::-1][:count]
    # An axis's sign is arbitrary, and would differ between builds of LAPACK.
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])
    scaled: Doubles = axes * (signs / np.sqrt(np.maximum(variances, 1e-6)))[:, None]
    return scaled


def _read(file: str) -> tuple[list[str], list[str]]:
    header, *lines = resource("datasets", file).read_text("utf-8").splitlines()
    return header.split(","), lines


def _parse(names: list[str], lines: list[str]) -> list[Column]:
    return number_columns(names, np.loadtxt(lines, delimiter=",", usecols=range(len(names))))
