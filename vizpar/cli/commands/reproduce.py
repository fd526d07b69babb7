"""Compute our figures, and compare them with those of the five papers."""

import argparse
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vizpar.cli.output import add_json_option, print_json, print_lines, table_lines

if TYPE_CHECKING:
    from vizpar.papers.table import Checked

_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", action="store_true", help="print the manual's tables")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.papers.table import as_markdown, counts, reproduce

    table = reproduce()
    if arguments.json:
        rows = [
            {"paper": paper.name, **figure._asdict(), "verdict": figure.verdict.name.lower()}
            for paper, figures in table
            for figure in figures
        ]
        beyond = {paper.name: paper.not_reproduced for paper, _ in table}
        print_json({"counts": counts(table), "rows": rows, "not_reproduced": beyond})
    else:
        lines = as_markdown(table).splitlines() if arguments.markdown else _lines(table)
        print_lines(*lines)
    return 0


def _lines(table: list["Checked"]) -> Iterator[str]:
    from vizpar.papers.figure import HEADINGS, KEY, NOT_REPRODUCED
    from vizpar.papers.table import summary

    for paper, figures in table:
        heading, *rows = table_lines([HEADINGS, *(figure.cells() for figure in figures)], "<>>")
        yield from (paper.title, "", heading)
        for row, figure in zip(rows, figures, strict=True):
            yield from (row, *_wrapped(figure.note, "    "))
        yield from ("", f"{NOT_REPRODUCED}:")
        for what in paper.not_reproduced:
            yield from _wrapped(what, "  - ")
        yield ""
    for line in KEY:
        yield from _wrapped(line, "")
    yield from ("", *summary(table))


def _wrapped(text: str, lead: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))
