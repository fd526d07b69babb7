"""All the papers' figures, computed each time they are asked for."""

from collections import Counter
from typing import NamedTuple

from vizpar.papers import clusters, fpga, maspar, quadrics
from vizpar.papers.figure import HEADINGS, KEY, NOT_REPRODUCED, Agreement, Figure, FigureKind, Paper
from vizpar.support.cancellation import checkpoint

PAPERS = (maspar.PAPER, quadrics.PAPER, fpga.PAPER, clusters.ALLREDUCE, clusters.MASTER_WORKER)
# What the headline calls each kind, strongest evidence first.
_GROUPS = {
    FigureKind.PREDICTED: "Predictions",
    FigureKind.FITTED: "Fits",
    FigureKind.RECOMPUTED: "Sums redone",
    FigureKind.CORRECTED: "Corrections",
}


class Checked(NamedTuple):
    paper: Paper
    figures: list[Figure]


def reproduce() -> list[Checked]:
    table = [Checked(paper, []) for paper in PAPERS]
    for paper, figures in table:
        for figure in paper.figures():
            checkpoint()
            figures.append(figure)
    return table


def counts(table: list[Checked]) -> dict[FigureKind, dict[str, int]]:
    """For each kind, how many figures have each verdict."""
    found = Counter((each.kind, each.verdict) for _, figures in table for each in figures)
    return {kind: {v.name.lower(): found[kind, v] for v in Agreement} for kind in _GROUPS}


def summary(table: list[Checked]) -> list[str]:
    """A line for each kind. There is no total, since a fit proves less than a prediction."""
    lines = []
    for kind, count in counts(table).items():
        right = count["agrees"] + count["slip"]
        verb = "are confirmed" if kind == FigureKind.CORRECTED else "agree"
        line = f"{_GROUPS[kind]}: {right} of {right + count['miss']} {verb}."
        if count["miss"]:
            line += f" We miss {count['miss']}."
        if count["unchecked"]:
            line += f" Another {count['unchecked']} are unchecked."
        lines.append(line)
    return lines


def as_markdown(table: list[Checked]) -> str:
    lines = [*(f"- {line}" for line in summary(table)), "", "## How figures are judged", ""]
    lines += (f"- {line}" for line in KEY)
    for paper, figures in table:
        rows = [(*HEADINGS, "Note"), ("---", "---:", "---:", "---", "---", "---")]
        rows += [(*figure.cells(), figure.note) for figure in figures]
        lines += ["", f"## {paper.title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
        lines += ["", f"{NOT_REPRODUCED}:", "", *(f"- {what}" for what in paper.not_reproduced)]
    return "\n".join(lines)
