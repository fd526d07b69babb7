"""Parquet files, which declare the type of each column."""

import io
import re

import numpy as np
import polars as pl

from vizpar.data.readers.grid import CellGrid, check_extent
from vizpar.support.errors import InputError

PARQUET_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_frame(content: bytes) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(content))
    check_extent(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return scan.collect()


def read_parquet(content: bytes) -> CellGrid:
    try:
        stored = read_frame(content)
    except PARQUET_ERRORS as error:
        raise InputError(f"It is a damaged Parquet file ({error}).") from None
    nested = [c.name for c in stored if c.dtype.is_nested() or c.dtype == pl.Binary]
    columns = [_numbers_or_text(column) for column in stored.drop(nested)]
    cells = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    # pandas gives this name to an index that has none.
    names = [re.sub(r"^__index_level_\d+__$", "index", column.name) for column in columns]
    grid = CellGrid("Parquet", cells, np.arange(1, cells.height + 1), names, typed=True)
    grid.text_columns = frozenset(i for i, c in enumerate(columns) if c.dtype == pl.String)
    if nested:
        grid.notes.append(f"Left out columns of lists, records or bytes: {', '.join(nested)}.")
    return grid


def _numbers_or_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column.cast(pl.Float64 if column.dtype.is_numeric() else pl.String)
