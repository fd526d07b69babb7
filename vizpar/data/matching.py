"""Finds, in a new table of raw rows, the columns that an encoding was fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.data.column import Column, Floats, Rows
from vizpar.data.encoding import Categories, Encoding, Scale
from vizpar.data.problem import check_size, past_values
from vizpar.data.readers.grid import listed_lines
from vizpar.data.readers.spelling import is_gap, is_number
from vizpar.data.readers.table import read_table
from vizpar.data.reading import name_key
from vizpar.data.series import time_order
from vizpar.data.table import DataTable
from vizpar.support.errors import InputError

_FAR_OUT = 50  # standard deviations


@dataclass(frozen=True, eq=False)
class NewRows:
    """`lines` says where each row of X is in the file; 0 is the step after a series ends."""

    X: Floats
    lines: Rows
    notes: tuple[str, ...]


def read_new_rows(choice: DataChoice, encoding: Encoding) -> NewRows:
    """Columns are matched by name, or by position where either table has no header."""
    window = encoding.window or 0
    series = encoding.targets if window else ()
    fields = (*series, *encoding.inputs[window * len(series) :])
    wanted = [field.name for field in fields]
    table = _read(choice, encoding, wanted)
    columns = _matching_columns(table, wanted, encoding)
    notes = list(table.notes)
    for field, column in zip(fields, columns, strict=True):
        notes.extend(_doubts(field, column, table.lines))
    lines = table.lines
    if window:
        if len(lines) < window:
            raise InputError(f"The model forecasts from {window} rows, and there are {len(lines)}.")
        order = time_order(table.columns)
        columns = [column.take(order) for column in columns]
        past, present = past_values(columns[: len(series)], window), columns[len(series) :]
        lines = np.append(lines[order[window:]], 0)
        if present:  # The next step's other inputs are not known.
            past, lines = [column.take(slice(-1)) for column in past], lines[:-1]
        columns = past + [column.take(slice(window, None)) for column in present]
    check_size(len(lines), len(encoding.input_names), len(encoding.output_names))
    return NewRows(encoding.encode_inputs(columns), lines, tuple(notes))


def _read(choice: DataChoice, encoding: Encoding, wanted: list[str]) -> DataTable:
    """A few rows may not show whether the first is a header, but the model's names do."""
    table = read_table(choice, encoding.decimal)
    if choice.header is not None or set(wanted) <= set(table.names):
        return table
    if table.has_header:
        texts = [field for field in encoding.inputs if isinstance(field, Categories)]
        mistaken = any(set(field.labels) & set(table.names) for field in texts)
    else:
        mistaken = set(wanted) <= {column.text(column.values[0]) for column in table.columns}
    if not mistaken:
        return table
    return read_table(replace(choice, header=not table.has_header), encoding.decimal)


def _matching_columns(table: DataTable, wanted: list[str], encoding: Encoding) -> list[Column]:
    known = list(encoding.table_columns) or [*wanted, *(t.name for t in encoding.targets)]
    known = list(dict.fromkeys(known))
    was_named = any(name != f"column {number}" for number, name in enumerate(known, 1))
    if table.has_header and was_named:
        by_name = {name_key(column.name): column for column in table.columns}
        by_name |= {column.name: column for column in table.columns}
        found = {name: by_name.get(name) or by_name.get(name_key(name)) for name in wanted}
        if absent := [repr(name) for name, column in found.items() if column is None]:
            raise InputError(
                f"The file lacks columns that the model needs: {', '.join(absent[:9])}."
            )
        return [column for column in found.values() if column]
    targets = {target.name for target in encoding.targets} | set(encoding.classes or ())
    for names in (known, wanted, [name for name in known if name in wanted or name not in targets]):
        if len(names) == len(table.columns):
            return [table.columns[names.index(name)] for name in wanted]
    raise InputError(
        f"The file has {len(table.columns)} columns. With no names to match, it must have the "
        f"model's {len(wanted)} inputs, or all {len(known)} columns of the training table."
    )


def _doubts(field: Scale | Categories, column: Column, lines: Rows) -> list[str]:
    name, given = repr(field.name), ~np.isnan(column.values)
    if isinstance(field, Categories):
        odd, what = given & (column.positions_in(field.labels) < 0), "new labels, read as gaps"
    elif column.labels is None:
        odd = np.abs(column.values - field.centre) > _FAR_OUT * field.spread
        what = "values far outside those it was trained on"
    else:
        texts = [column.text(value) for value in column.values]
        row = next((i for i, t in enumerate(texts) if not is_number(t) and not is_gap(t)), 0)
        raise InputError(
            f"Line {lines[row]} has {texts[row]!r} for {name}, which must be a number."
        )
    found = ((odd, what), (~given, "gaps, filled from the training rows"))
    return [
        f"{name} has {what}: {listed_lines(lines[rows])}." for rows, what in found if rows.any()
    ]
