"""Reading a million rows, beside pandas.read_csv. Ours includes working out each column's role."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from tests.benchmarks.racing import seconds
from vizpar.data.choice import DataChoice
from vizpar.data.reading import understand

ROWS = 1_000_000


def numbers(columns):
    random = np.random.default_rng(0)
    values = {f"x{i}": random.normal(0, 50, ROWS).round(4) for i in range(columns - 1)}
    return pl.DataFrame(values | {"class": random.integers(0, 5, ROWS)})


def mixed():
    random = np.random.default_rng(1)
    towns = pl.Series([f"town {index}" for index in range(30)])
    return numbers(10).select(
        pl.int_range(ROWS).alias("id"),
        towns.gather(random.integers(0, 30, ROWS)).alias("town"),
        pl.Series("age", random.integers(18, 90, ROWS)).set(
            pl.Series(random.random(ROWS) < 0.05), None
        ),
        pl.all(),
    )


# Each: the table, how polars writes it, and what pandas must be told to read it.
CASES = {
    "10 columns of numbers": (lambda: numbers(10), {}, {}),
    "50 columns of numbers": (lambda: numbers(50), {}, {}),
    "13 columns: ID, text, NA, CRLF": (mixed, {"null_value": "NA", "line_terminator": "\r\n"}, {}),
    "10 columns: semicolons, decimal commas": (
        lambda: numbers(10),
        {"separator": ";", "decimal_comma": True},
        {"sep": ";", "decimal": ","},
    ),
    "10 columns: spaces": (lambda: numbers(10), {"separator": " "}, {"sep": r"\s+"}),
}


def main():
    print(f"| {ROWS:,} rows | vizpar, s | pandas, s | ratio (best of 5 each; target: at most 2) |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (make, writing, reading) in CASES.items():
            make().write_csv(path, **writing)
            choice = DataChoice(str(path))
            assert understand(choice).rows == ROWS
            laps = [
                (seconds(understand, choice), seconds(pd.read_csv, path, **reading))
                for _ in range(5)
            ]
            ours, theirs = np.min(laps, axis=0)
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)
