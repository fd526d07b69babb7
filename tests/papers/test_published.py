import json
from collections import Counter
from itertools import islice

import pytest

from vizpar.cli.main import main
from vizpar.machines.fpga import costs as fpga
from vizpar.machines.maspar.layout import Layout
from vizpar.papers import fpga as fpga_paper
from vizpar.papers import maspar
from vizpar.papers.figure import Agreement, Figure, FigureKind, corrected
from vizpar.papers.table import as_markdown, counts, reproduce, summary
from vizpar.support.resources import manual_folder


@pytest.fixture(scope="module")
def table():
    return reproduce()


def test_the_manual_holds_what_the_command_computes(table):
    page = (manual_folder() / "papers.md").read_text(encoding="utf-8")
    assert page.endswith(f"\n\n{as_markdown(table)}\n"), "Run vizpar reproduce --markdown."


@pytest.mark.parametrize(
    ("name", "ours", "kind", "verdict"),
    [
        ("Networks with 8 patterns", 96, "corrected", Agreement.SLIP),
        ("Equation 17: SIMD-BP's clocks", 856 * 12 + 1024 * 4, "corrected", Agreement.SLIP),
        ("Equation 18: estimated speed-up", 1686.7, "corrected", Agreement.SLIP),
        ("Equation 22: delta rule, speed-up", 1188 * 840 / 596, "recomputed", Agreement.UNCHECKED),
        ("Mean clocks to add or multiply", 156, "corrected", Agreement.SLIP),
        ("Speed-up over a Sun 3/60, from its times", 3214, "recomputed", Agreement.AGREES),
        ("20-20-20-10: τ0, µs an update", 1627, "corrected", Agreement.SLIP),
        ("20-20-10: MCUPS, QH4 × 50, simulated", 499.09, "fitted", Agreement.AGREES),
        ("20-20-20-10: Q1 slope, µs a pattern", 1050 * 0.740, "predicted", Agreement.AGREES),
        ("Speed-up over one processor", 2.03, "fitted", Agreement.AGREES),
        ("7-21-1: best workers, momentum", 5, "fitted", Agreement.AGREES),
    ],
)
def test_figures_have_their_honest_kinds(table, name, ours, kind, verdict):
    (figure,) = (each for _, figures in table for each in figures if each.name == name)
    assert (figure.ours, figure.kind, figure.verdict) == (pytest.approx(ours, 2e-3), kind, verdict)


def test_ours_follows_the_model_and_a_miss_shows(monkeypatch):
    monkeypatch.setattr(fpga, "SIGMOID", 2 * fpga.SIGMOID)
    rate = next(iter(fpga_paper.figures()))
    assert rate.ours < 170 and rate.cells()[-1].startswith("MISS (-")


def test_a_correction_misses_when_our_code_is_wrong(monkeypatch):
    monkeypatch.setattr(Layout, "last_slice_networks", 95)
    figures = {figure.name: figure for figure in islice(maspar.figures(), 5)}
    assert figures["Networks with 8 patterns"].cells()[1:] == (
        "94, should be 96", "95", "corrected", "MISS (-1.0%)",
    )  # fmt: skip
    assert (
        corrected("", 94, 96, 94).verdict == Agreement.MISS
    )  # Repeating the slip is no agreement.


def test_the_headline_keeps_fits_apart_from_predictions(table):
    figures = [each for _, some in table for each in some]
    assert all((each.should_be is not None) == (each.kind == "corrected") for each in figures)
    found = Counter(each.verdict for each in figures if each.kind == "predicted")
    agree, miss = found[Agreement.AGREES], found[Agreement.MISS]
    assert summary(table)[0].startswith(f"Predictions: {agree} of {agree + miss} agree. We miss")
    assert sum(sum(count.values()) for count in counts(table).values()) == len(figures)


def test_counts_must_be_exact_and_other_figures_near():
    assert Figure("", 1000, 1001, FigureKind.RECOMPUTED).verdict == Agreement.MISS
    assert Figure("", 1000, 1001.0, FigureKind.RECOMPUTED).verdict == Agreement.AGREES
    assert Figure("", 1000, 1030.0, FigureKind.FITTED).verdict == Agreement.MISS
    assert Figure("", 1000, 1030.0, FigureKind.PREDICTED).verdict == Agreement.AGREES
    assert Figure("", 1000, 1060.0, FigureKind.PREDICTED).verdict == Agreement.MISS


def test_the_command_gives_json_and_text(capsys):
    assert main(["reproduce", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {row["paper"] for row in result["rows"]} == set(result["not_reproduced"])
    assert len(result["not_reproduced"]) == 5 and all(result["not_reproduced"].values())
    misses = [row for row in result["rows"] if row["verdict"] == "miss"]
    assert result["counts"]["predicted"]["miss"] == len(misses) > 0
    (sweep,) = (row for row in result["rows"] if row["published"] == 0.14)
    assert (sweep["kind"], sweep["verdict"]) == ("predicted", "miss") and sweep["ours"] > 0
    assert main(["reproduce"]) == 0
    text = capsys.readouterr().out
    assert all(row["name"] in text for row in result["rows"]) and "Colorado" in text
