"""All the papers' figures, computed afresh."""

from collections import Counter
from typing import NamedTuple

from vizpar.papers import clusters, fpga, maspar, quadrics
from vizpar.papers.figure import (
    BEYOND_REACH,
    HEADINGS,
    KEY,
    Figure,
    Paper,
    Verdict,
)
from vizpar.support.cancellation import checkpoint

PAPERS = (maspar.PAPER, quadrics.PAPER, fpga.PAPER, clusters.ALLREDUCE, clusters.MASTER_WORKER)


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


def summary(table: list[Checked]) -> str:
    found = Counter(figure.verdict for _, figures in table for figure in figures)
    return (
        f"Of {found.total()} figures, {found[Verdict.AGREES]} agree, {found[Verdict.MISS]} are our "
        f"misses, {found[Verdict.SLIP]} are the papers' slips and {found[Verdict.UNCHECKED]} are "
        "unchecked."
    )


def as_markdown(table: list[Checked]) -> str:
    lines = [summary(table), "", *(f"- {line}" for line in KEY)]
    for paper, figures in table:
        rows = [(*HEADINGS, "Note"), ("---", "---:", "---:", "---", "---", "---")]
        rows += [(*figure.cells(), figure.note) for figure in figures]
        lines += ["", f"## {paper.title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
        lines += ["", f"{BEYOND_REACH}:", "", *(f"- {what}" for what in paper.beyond_reach)]
    return "\n".join(lines)
