"""A table of named columns, as it was read from a file."""

import hashlib
from dataclasses import dataclass

import numpy as np

from vizpar.data.column import Column, Rows
from vizpar.support.caching import cached_property


@dataclass(frozen=True, eq=False)
class DataTable:
    """Saved experiments store these fields, and those of `Column`, by name: see packing.py."""

    form: str  # such as "comma-separated text"
    columns: tuple[Column, ...]
    lines: Rows  # each row's line in the file
    has_header: bool
    notes: tuple[str, ...] = ()
    decimal: str | None = None  # the decimal mark used for numbers such as 1.234, if there were any
    # What the file's format declares, if anything.
    targets: tuple[int, ...] = ()  # counted from 0
    task: str | None = None
    window: int | None = None
    final: bool = False  # every other column is an input, and the rows are already in order

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def digest(self) -> str:
        """The same for tables with the same columns, values and roles."""
        about = [(c.name, c.labels, c.unit, c.missing) for c in self.columns]
        digest = hashlib.sha256(ascii((about, self.targets, self.task, self.window)).encode())
        for column in self.columns:
            digest.update(np.fmax(column.values, -np.inf).data)  # NaN has many bit patterns.
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, DataTable) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)
