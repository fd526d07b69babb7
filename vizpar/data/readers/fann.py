"""FANN's training files: three counts, then each pattern's inputs and outputs."""

import re

import numpy as np
import polars as pl

from vizpar.data.readers.grid import CellGrid, check_extent
from vizpar.data.readers.spelling import is_number
from vizpar.support.errors import InputError

_OPENING = re.compile(rb"\s*([1-9]\d{0,9})[ \t]+([1-9]\d{0,9})[ \t]+([1-9]\d{0,9})[ \t\r]*\n\s*")


def is_fann(text: bytes) -> bool:
    """The next lines must match the counts. Otherwise it is a table of three columns."""
    counts = _OPENING.match(text)
    if not counts:
        return False
    patterns, inputs, outputs = map(int, counts.groups())
    lines = re.split(rb"\s*\n\s*", text[counts.end() : counts.end() + 2**20], maxsplit=2)
    widths = [len(line.split()) for line in lines[:2]]
    if widths == [3, 3] or widths == [3]:
        return len(text.split()) == 3 + patterns * (inputs + outputs)
    return widths == [inputs, outputs] or widths[0] == inputs + outputs


def read_fann(text: str) -> CellGrid:
    patterns, inputs, outputs = map(int, text.split(maxsplit=3)[:3])
    width = inputs + outputs
    check_extent(patterns, width)
    words = pl.Series(text.split("\n")).str.extract_all(r"\S+")
    lines = np.repeat(np.arange(1, len(words) + 1), words.list.len().to_numpy())[3:]
    cells = words.filter(words.list.len() > 0).explode()[3:]
    if len(cells) != patterns * width:
        raise InputError(
            f"The first line promises {patterns:,} patterns of {inputs} inputs and {outputs} "
            f"outputs, which is {patterns * width:,} numbers, but {len(cells):,} follow."
        )
    for index in cells.cast(pl.Float64, strict=False).is_null().arg_true():
        if not is_number(cells[index]):
            raise InputError(f"Line {lines[index]} has {cells[index]!r} in place of a number.")
    table = pl.DataFrame({str(i): cells.gather_every(width, i) for i in range(width)})
    names = [f"input {i + 1}" for i in range(inputs)] + [f"output {i + 1}" for i in range(outputs)]
    targets = tuple(range(inputs, width))
    return CellGrid("FANN", table, lines[::width], names, typed=True, targets=targets)
