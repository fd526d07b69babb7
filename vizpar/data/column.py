"""One column of raw data, whichever file or generator it came from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vizpar.support.caching import cached_property

Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers or, where there are `labels`, indices into them. NaN is a gap."""

    name: str
    values: Doubles
    labels: tuple[str, ...] | None = None
    kind: str = "number"  # number, text, date or empty
    unit: str | None = None  # what the numbers were converted from: see `Scale.unit`
    missing: tuple[float, ...] = ()  # numbers, such as -999, that were read as gaps

    @cached_property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def distinct(self) -> Doubles:
        """The values that occur, in ascending order."""
        # Not np.unique, whose first call imports more than loading a bundled problem takes.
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
        alike = {folded(name): position for name, position in exact.items()}
        found = [exact.get(t, alike.get(folded(t), -1)) for t in map(self.text, self.distinct)]
        # Gaps sort last, and so meet the extra entry.
        return np.array([*found, -1])[np.searchsorted(self.distinct, self.values)]


def folded(label: str) -> str:
    """What is left of a label whichever way it was typed. In codes such as Aa, case matters."""
    text = " ".join(unicodedata.normalize("NFKC", label).split())
    if text.isascii() and text.isdigit():
        return text.lstrip("0") or "0"
    return text.casefold().removesuffix(".") if len(text) > 2 else text


def number_columns(names: Sequence[str], table: NDArray[np.generic]) -> list[Column]:
    """The columns of `table`, (rows, columns)."""
    planes = np.ascontiguousarray(table.T, np.float64)
    return [Column(name, plane) for name, plane in zip(names, planes, strict=True)]


def text_column(name: str, texts: Sequence[str] | NDArray[np.str_]) -> Column:
    labels, codes = np.unique(texts, return_inverse=True)
    return Column(name, codes.astype(np.float64), tuple(labels.tolist()), "text")
