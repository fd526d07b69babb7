"""Tables and programs of awkward sizes, for the window's actions."""

import numpy as np
import polars as pl

from tests.benchmarks.tables import ROWS, mixed


def _measurements(rows, columns, classes=None):
    X = np.random.default_rng(columns).normal(size=(rows, columns)).round(4)
    y = np.sin(X[:, 0]) + X[:, 1] / 2
    table = pl.DataFrame(X)
    if classes is None:
        return table.with_columns(y=y.round(4))
    ranks = y.argsort().argsort() * classes // rows
    return table.with_columns(label="kind " + pl.lit(pl.Series(ranks)).cast(pl.String))


TABLES = {
    "small": lambda: _measurements(300, 4, 3),
    "long": mixed,
    "wide": lambda: _measurements(2000, 3000, 4),
    "many classes": lambda: _measurements(50_000, 20, 400),
    "two inputs": lambda: _measurements(ROWS, 2, 3),
    "regression": lambda: _measurements(ROWS, 6),
    "series": lambda: pl.DataFrame({"level": np.sin(np.arange(ROWS // 2) / 9).round(4)}),
}


def _statements(count):
    body = "".join(f"    a = a + xnetE[{n % 7}].b;\n" for n in range(count))
    return f"plural int a, b;\nint main() {{\n    a = b = iproc;\n{body}}}\n"


PROGRAMS = {
    "short program": _statements(10),
    "long program": _statements(2800),
    "many variables": "".join(f"plural int v{n} = {n};\n" for n in range(1500))
    + "int table[200000];\n"
    + "int main() { for (int i = 0; i < 200000; i++) table[i] = i; }\n",
    "deep and talkative": """
int down(int n) {
    for (int i = 0; i < 20; i++) printf("depth %d, line %d\\n", n, i);
    if (n) if (iproc >= n) down(n - 1);
    return n;
}
int main() { down(900); }
""",
}


def tables(folder, chosen=()):
    for name, make in TABLES.items():
        if name in (chosen or TABLES):
            make().write_csv(folder / f"{name}.csv")
            yield name, folder / f"{name}.csv"


def programs(folder):
    for name, source in PROGRAMS.items():
        (folder / f"{name}.mpl").write_text(source)
        yield name, folder / f"{name}.mpl"
