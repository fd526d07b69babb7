"""Stores the columns that a problem was made from, so that it can be made again with no guessing.

A packed table is a Parquet file with one column for each of the table's arrays. Its metadata holds
the `DataTable` as JSON, under the key "vizpar", with the name of a column in place of each array.
"""

import io

import msgspec
import numpy as np
import polars as pl

from vizpar.data.choice import TASKS
from vizpar.data.column import Doubles
from vizpar.data.readers.parquet import PARQUET_ERRORS, read_frame
from vizpar.data.table import DataTable
from vizpar.support.errors import InputError

VERSION = 1
_METADATA_KEY = "vizpar"


def pack_table(table: DataTable) -> bytes:
    """Pass `problem.table`. Unpacked and given as `DataChoice.table`, it makes the same problem."""
    arrays: dict[str, Doubles] = {}

    def store(array: Doubles) -> str:
        name = str(len(arrays))
        arrays[name] = array
        return name

    about = msgspec.json.encode({"version": VERSION, "table": table}, enc_hook=store)
    file = io.BytesIO()
    pl.DataFrame(arrays).write_parquet(file, metadata={_METADATA_KEY: about.decode()})
    return file.getvalue()


def unpack_table(content: bytes) -> DataTable:
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(content)).get(_METADATA_KEY, "")
        about = msgspec.json.decode(metadata, type=dict)
        if about.get("version") != VERSION:
            raise InputError("The table was saved by a newer vizpar. Upgrade to open it.")
        arrays = read_frame(content)
        table = msgspec.convert(
            about.get("table"), DataTable, dec_hook=lambda _, name: arrays[str(name)].to_numpy()
        )
    except (msgspec.DecodeError, *PARQUET_ERRORS) as error:
        raise InputError(f"The table is damaged: {error}.") from None
    labelled = [(c.distinct, len(c.labels)) for c in table.columns if c.labels is not None]
    if not (
        table.lines.dtype == np.int64
        and all(column.values.dtype == np.float64 for column in table.columns)
        and all(np.isin(codes, range(count)).all() for codes, count in labelled)
        and all(0 <= target < len(table.columns) for target in table.targets)
        and table.task in TASKS
    ):
        raise InputError("The table is damaged: its columns do not match their description.")
    return table
