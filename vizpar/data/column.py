"""One column of raw data, from a file or a generator."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vizpar.data.labels import normalised
from vizpar.support.caching import cached_property
from vizpar.support.errors import InputError

Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers or, where there are `labels`, indices into them. NaN is a gap."""

    name: str
    values: Doubles
    labels: tuple[str, ...] | None = None
    kind: str = "number"  # number, text, date, duration or empty
    unit: str | None = None  # what the numbers were converted from: see `Scaling.unit`
    missing: tuple[float, ...] = ()  # numbers, such as -999, that were read as gaps

    @cached_property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def distinct(self) -> Doubles:
        """The values that occur, in ascending order."""
        # The first call to np.unique imports modules, which would slow the program's start.
        ordered = np.sort(self.values)[: len(self.values) - self.gaps]
        return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])

    def text(self, value: float) -> str:
        """One of this column's values as a person would write it."""
        if np.isnan(value):
            return ""
        return f"{value + 0.0:.15g}" if self.labels is None else self.labels[int(value)]

    def take(self, rows: Rows | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def positions_in(self, names: Sequence[str]) -> Rows:
        """For each row, the index of its text in `names`, or -1."""
        exact = {name: position for position, name in enumerate(names)}
        alike = {normalised(name): position for name, position in exact.items()}
        texts = map(self.text, self.distinct)
        found = [exact.get(text, alike.get(normalised(text), -1)) for text in texts]
        # NaN sorts last, so gaps get the extra -1.
        return np.array([*found, -1])[np.searchsorted(self.distinct, self.values)]


def words(name: str) -> list[str]:
    """The words and numbers in a column's name, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def find_columns(given: Sequence[str], names: Sequence[str]) -> list[int]:
    """Indices from 0 for names, numbers from 1, ranges such as 1-3, and lists of these."""
    found: list[int] = []
    for item in given:
        alike = [i for i, name in enumerate(names) if name_key(name) == name_key(item)]
        span = re.fullmatch(r"\s*(?:column )?(\d{1,9})(?:-(\d{1,9}))?\s*", item)
        if item in names:
            found.append(names.index(item))
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
            found.extend(range(int(span[1]) - 1, int(span[2] or span[1])))
        elif len(alike) == 1:
            found.extend(alike)
        elif "," in item:
            found.extend(find_columns(item.split(","), names))
        else:
            shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
            raise InputError(
                f"There is no column {item!r}. Give a number from 1 to {len(names)}, "
                f"or a name: {shown}."
            )
    return sorted(set(found))


def name_key(name: str) -> str:
    """The same for sepal_length, Sepal Length and sepalLength."""
    return "".join(words(name)) or name


def number_columns(names: Sequence[str], table: NDArray[np.generic]) -> list[Column]:
    """The columns of `table`, (rows, columns)."""
    planes = np.ascontiguousarray(table.T, np.float64)
    return [Column(name, plane) for name, plane in zip(names, planes, strict=True)]


def text_column(name: str, texts: Sequence[str]) -> Column:
    labels, codes = np.unique(texts, return_inverse=True)
    return Column(name, codes.astype(np.float64), tuple(labels.tolist()), "text")
