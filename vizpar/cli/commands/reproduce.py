"""Set our figures beside the five papers', each computed now."""

import argparse
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vizpar.cli.output import add_json_option, print_json
from vizpar.cli.report import printable

if TYPE_CHECKING:
    from vizpar.papers.table import Checked

_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", action="store_true", help="print the manual's tables")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.papers.table import as_markdown, reproduce

    table = reproduce()
    if arguments.json:
        rows = [
            {"paper": paper.name, **figure._asdict(), "verdict": figure.verdict.name.lower()}
            for paper, figures in table
            for figure in figures
        ]
        beyond = {paper.name: paper.beyond_reach for paper, _ in table}
        print_json({"rows": rows, "not_reproduced": beyond})
    else:
        lines = as_markdown(table).splitlines() if arguments.markdown else _lines(table)
        print(*map(printable, lines), sep="\n")
    return 0


def _lines(table: list["Checked"]) -> Iterator[str]:
    from vizpar.papers.figure import BEYOND_REACH, HEADINGS, KEY
    from vizpar.papers.table import summary

    for paper, figures in table:
        rows = [(HEADINGS, ""), *((figure.cells(), figure.note) for figure in figures)]
        widths = [max(len(cells[column]) for cells, _ in rows) for column in range(len(HEADINGS))]
        yield from (paper.title, "")
        for cells, note in rows:
            aligned = map("{:{}{}}".format, cells, "<>><<", widths)
            yield "  ".join(aligned).rstrip()
            yield from _wrapped(note, "    ")
        yield from ("", f"{BEYOND_REACH}:")
        for what in paper.beyond_reach:
            yield from _wrapped(what, "  - ")
        yield ""
    for line in (*KEY, summary(table)):
        yield from _wrapped(line, "")


def _wrapped(text: str, lead: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))
