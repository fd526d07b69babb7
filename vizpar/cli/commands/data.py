"""Show how a table is read, or list the bundled problems."""

import argparse
from dataclasses import asdict
from typing import Any

from vizpar.cli.data_options import DATA_HELP, add_data_options, data_choice_from
from vizpar.cli.output import add_json_option, print_json, print_lines, printable, table_lines
from vizpar.data.choice import DataChoice
from vizpar.data.problems import BUNDLED, check_source, load_problem

_PREVIEW_ROWS = 3
_MAX_COLUMNS_SHOWN = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="FILE", help=DATA_HELP)
    add_json_option(parser)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.source is None:
        _list_bundled(arguments.json)
        return 0
    choice = data_choice_from(arguments)
    check_source(choice.source)
    summary = _bundled_summary(choice) if choice.source in BUNDLED else _table_summary(choice)
    if arguments.json:
        print_json(summary)
    else:
        _show(summary)
    return 0


def _list_bundled(as_json: bool) -> None:
    descriptions = {name: problem.description for name, problem in BUNDLED.items()}
    if as_json:
        print_json({"bundled": descriptions})
    else:
        print_lines(*table_lines(list(descriptions.items())))


def _bundled_summary(choice: DataChoice) -> dict[str, Any]:
    problem = load_problem(choice)
    return {
        "form": problem.title,
        "rows": len(problem.X) + len(problem.X_test),
        "inputs": problem.input_names,
        "targets": [target.name for target in problem.encoding.targets],
        "ignored": [],
        "classes": problem.classes,
        "missing": 0,
        "columns": [],
        "preview": [],
        "notes": [
            f"{len(problem.X):,} rows train, and {len(problem.X_test):,} test.",
            f"{problem.credit}.",
        ],
    }


def _table_summary(choice: DataChoice) -> dict[str, Any]:
    from vizpar.data.reading import understand  # The readers are slow to import.

    reading = understand(choice)
    return {
        "form": reading.table.form,
        "rows": reading.rows,
        "inputs": [column.name for column in reading.having("input")],
        "targets": [column.name for column in reading.having("target")],
        "ignored": [column.name for column in reading.having("ignored")],
        "classes": reading.classes(),
        "missing": sum(column.gaps for column in reading.having("input")),
        "columns": [asdict(column) for column in reading.columns],
        "preview": reading.preview(_PREVIEW_ROWS),
        "notes": reading.notes,
    }


def _show(summary: dict[str, Any]) -> None:
    classes = summary["classes"]
    task = f"{len(classes)} classes ({_shortened(', '.join(classes), 70)})" if classes else None
    print_lines(
        f"{summary['rows']:,} rows of {summary['form']}",
        f"Inputs: {len(summary['inputs'])}, with {summary['missing']:,} gaps",
        f"To predict: {task or 'numbers'}",
    )
    rows = [("", "column", "kind", "gaps", "first values", "role")]
    for index, column in enumerate(summary["columns"]):
        if index < _MAX_COLUMNS_SHOWN or column["role"] != "input":
            first = _shortened(", ".join(row[index] or "?" for row in summary["preview"]), 26)
            name, role = _shortened(column["name"], 30), f"{column['role']}: {column['reason']}"
            rows.append((str(index + 1), name, column["kind"], str(column["gaps"]), first, role))
    if len(rows) > 1:
        print("", *table_lines(rows), sep="\n")
    if hidden := len(summary["columns"]) + 1 - len(rows):
        print(f"and {hidden:,} more inputs")
    if summary["notes"]:
        print_lines("", *summary["notes"])


def _shortened(text: str, limit: int) -> str:
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
