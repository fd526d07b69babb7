"""A table of named columns, as it was read from a file."""

from dataclasses import dataclass

from vizpar.data.column import Column, Rows


@dataclass(frozen=True, eq=False)
class DataTable:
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
