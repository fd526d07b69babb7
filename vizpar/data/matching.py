"""Reads new rows for a model: finds its columns, and reads them as they were read in training."""

from dataclasses import dataclass, replace

import numpy as np

from vizpar.data import dates
from vizpar.data.choice import DataChoice
from vizpar.data.column import Column, Floats, Rows, name_key
from vizpar.data.encoding import Categories, Encoding, Scaling
from vizpar.data.labels import BLANK, label_key
from vizpar.data.problem import check_size, past_values
from vizpar.data.readers.grid import CellGrid, listed_lines
from vizpar.data.readers.spelling import is_gap, is_number
from vizpar.data.readers.table import interpret, named_cells, read_grid
from vizpar.data.series import time_order
from vizpar.support.errors import InputError

_FAR_OUT = 50  # standard deviations


@dataclass(frozen=True, eq=False)
class NewRows:
    """`lines` says where each row of X is in the file; 0 marks the forecast past a series' end."""

    X: Floats
    lines: Rows
    notes: tuple[str, ...]


def read_new_rows(choice: DataChoice, encoding: Encoding) -> NewRows:
    """Columns are matched by name, or by position where either table has no header."""
    window = encoding.window or 0
    series = encoding.targets if window else ()
    fields = (*series, *encoding.inputs[window * len(series) :])
    wanted = [field.name for field in fields]
    grid = _read(choice, encoding, wanted)
    places = _find_places(grid, wanted, encoding)
    table = interpret(grid, choice, encoding, dict(zip(places, fields, strict=True)))
    columns, notes = [table.columns[place] for place in places], list(table.notes)
    if not encoding.legacy:
        columns = [_as_trained(*pair, notes) for pair in zip(fields, columns, strict=True)]
    for field, column in zip(fields, columns, strict=True):
        notes.extend(_check_values(field, column, table.lines))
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


def _read(choice: DataChoice, encoding: Encoding, wanted: list[str]) -> CellGrid:
    """A few rows may not show whether the first is a header, but the model's names do."""
    labels = {x for field in encoding.inputs if isinstance(field, Categories) for x in field.labels}
    as_typed = not encoding.legacy and any(map(is_number, labels))
    grid = read_grid(choice, as_typed)
    cells = named_cells(grid)
    names = {series.name for series in cells}
    if choice.header is not None or set(wanted) <= names:
        return grid
    if grid.names is None:
        mistaken = set(wanted) <= {str(series[0]).removesuffix(".0") for series in cells}
    else:
        mistaken = bool(labels & names)
    return read_grid(replace(choice, header=grid.names is None), as_typed) if mistaken else grid


def _find_places(grid: CellGrid, wanted: list[str], encoding: Encoding) -> list[int]:
    """The index in the file of each wanted column."""
    given = [series.name for series in named_cells(grid)]
    known = list(encoding.table_columns) or [*wanted, *(t.name for t in encoding.targets)]
    known = list(dict.fromkeys(known))
    if encoding.legacy and grid.trailing_separator and known[:1] == ["column 1"]:
        given = ["column 1", *given[:-1]]  # Version 1 shifted the names of such a file.
    was_named = any(name != f"column {number}" for number, name in enumerate(known, 1))
    if grid.names is not None and was_named:
        by_name = {name_key(name): place for place, name in enumerate(given)}
        by_name |= {name: place for place, name in enumerate(given)}
        found = {name: by_name.get(name, by_name.get(name_key(name), -1)) for name in wanted}
        if absent := [repr(name) for name, place in found.items() if place < 0]:
            raise InputError(
                f"The file lacks columns that the model needs: {', '.join(absent[:9])}."
            )
        return [found[name] for name in wanted]
    targets = {target.name for target in encoding.targets} | set(encoding.classes or ())
    for names in (known, wanted, [name for name in known if name in wanted or name not in targets]):
        if len(names) == len(given):
            return [names.index(name) for name in wanted]
    raise InputError(
        f"The file has {len(given)} columns. With no names to match, it must have the "
        f"model's {len(wanted)} inputs, or all {len(known)} columns of the training table."
    )


def _as_trained(field: Scaling | Categories, column: Column, notes: list[str]) -> Column:
    """Puts a column in the model's spellings and units."""
    if isinstance(field, Categories):
        key = label_key([*field.labels, *(column.labels or ())])
        spelt = {key(label): label for label in field.labels}
        labels = [x if x in field.labels else spelt.get(key(x), x) for x in column.labels or ()]
        if BLANK not in field.labels:
            return replace(column, labels=tuple(labels) or None)
        values = np.nan_to_num(column.values, nan=len(labels))
        return replace(column, values=values, labels=(*labels, BLANK))
    if column.labels and field.unit in dates.TIME_UNITS:
        return dates.as_numbers(column, field.unit)[0]
    if column.labels or not len(column.distinct):
        return column
    if field.unit in (dates.DAY_FIRST, dates.MONTH_FIRST):
        notes.append(f"{field.name!r} has numbers, read as a spreadsheet's serial dates.")
        return replace(column, values=column.values - dates.SPREADSHEET_1970)
    if (column.unit == "%") == (field.unit == "%"):
        return column
    # Only one of the two files has per cent signs, so the other's 20 may be 20% or 2000%.
    size = abs(field.centre) + field.spread
    if column.unit == "%" and size > 1.5:
        notes.append(f"{field.name!r} was trained without per cent signs, so 20% is read as 20.")
        return replace(column, values=column.values * 100)
    if field.unit == "%" and np.nanmedian(np.abs(column.values)) > 5 * size:
        notes.append(f"{field.name!r} was trained with per cent signs, so 20 is read as 20%.")
        return replace(column, values=column.values / 100)
    return column


def _check_values(field: Scaling | Categories, column: Column, lines: Rows) -> list[str]:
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
