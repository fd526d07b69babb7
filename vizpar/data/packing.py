"""Stores the columns that a problem was made from, so that it can be made again with no guessing.

A packed table is a Parquet file. It holds each column's numbers or label indices, then each row's
line in the original file. Everything else is JSON in the metadata, under the key "vizpar".
"""

import io

import msgspec
import numpy as np
import polars as pl

from vizpar.data.choice import TASKS
from vizpar.data.column import Column
from vizpar.data.readers.parquet import PARQUET_ERRORS, read_frame
from vizpar.data.table import DataTable
from vizpar.support.errors import InputError

_METADATA_KEY, VERSION = "vizpar", 1


class _PackedColumn(msgspec.Struct):
    name: str
    labels: tuple[str, ...] | None
    kind: str
    unit: str | None
    missing: tuple[float, ...]


class _PackedTable(msgspec.Struct):
    version: int
    form: str
    columns: list[_PackedColumn]
    has_header: bool
    decimal: str | None
    targets: tuple[int, ...]
    task: str | None
    window: int | None


def pack_table(table: DataTable) -> bytes:
    """Pass `problem.table`. Unpacked and given as `DataChoice.table`, it makes the same problem."""
    columns = [_PackedColumn(c.name, c.labels, c.kind, c.unit, c.missing) for c in table.columns]
    roles = table.targets, table.task, table.window
    about = _PackedTable(VERSION, table.form, columns, table.has_header, table.decimal, *roles)
    values = {str(index): column.values for index, column in enumerate(table.columns)}
    file = io.BytesIO()
    pl.DataFrame(values | {"line": table.lines}).write_parquet(
        file, metadata={_METADATA_KEY: msgspec.json.encode(about).decode()}
    )
    return file.getvalue()


def unpack_table(content: bytes) -> DataTable:
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(content)).get(_METADATA_KEY, "")
        if msgspec.json.decode(metadata, type=dict).get("version") != VERSION:
            raise InputError("The table was saved by a newer vizpar. Upgrade to open it.")
        about = msgspec.json.decode(metadata, type=_PackedTable)
        cells = read_frame(content)
    except (msgspec.DecodeError, *PARQUET_ERRORS) as error:
        raise InputError(f"The table is damaged: {error}.") from None
    if cells.dtypes != [pl.Float64] * len(about.columns) + [pl.Int64]:
        raise InputError("The table is damaged: its columns do not match their description.")
    columns = tuple(
        Column(values=cells[:, index].to_numpy(), **msgspec.structs.asdict(column))
        for index, column in enumerate(about.columns)
    )
    if not (
        all(c.labels is None or np.isin(c.distinct, range(len(c.labels))).all() for c in columns)
        and all(0 <= target < len(columns) for target in about.targets)
        and about.task in TASKS
    ):
        raise InputError("The table is damaged: its labels or targets do not match its columns.")
    lines, roles = cells[:, -1].to_numpy(), (about.targets, about.task, about.window)
    return DataTable(about.form, columns, lines, about.has_header, (), about.decimal, *roles, True)
