"""The default check: which programs its cases catch, and which they must leave alone."""

import json
import random

import pytest

from tests.grading import mutants
from tests.grading.mutants import SIMD_BP
from vizpar.cli.main import main
from vizpar.document.examples import example_program
from vizpar.grading import step_limit
from vizpar.grading.cases import SMALL_CASES
from vizpar.machines.maspar.layout import Layout


@pytest.fixture
def check(tmp_path, capfd):
    def run(*pairs, source=SIMD_BP, options=""):
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        (tmp_path / "mine.mpl").write_text(source, encoding="utf-8")
        status = main(["check", str(tmp_path / "mine.mpl"), "--json", *options.split()])
        result = json.loads(capfd.readouterr().out)
        assert status == (not result["ok"])
        return result

    return run


def test_the_cases_reach_every_layout():
    layouts = [Layout.of(c.layers[1:], c.patterns, c.grid) for c in SMALL_CASES]
    assert {1, 2, 3} <= {layout.fold for layout in layouts}
    assert {1, 2, 3, 8} <= {layout.bands for layout in layouts}
    assert {0, 1, 3} <= {layout.horizontal // layout.bands for layout in layouts}
    last_slices = {(x.slices > 1, x.last_slice_networks == x.networks) for x in layouts}
    assert last_slices >= {(True, True), (True, False), (False, False)}


@pytest.mark.parametrize("name", ["simd_bp", "simd_bp_tiles", "delta_rule"])
def test_our_own_programs_pass_every_case(check, name):
    result = check(source=example_program(f"{name}.mpl").source)
    assert result["ok"] and len(result["passed"]) == 1 + len(SMALL_CASES), result["message"]
    assert result["not_tried"] == ["a hidden layer"] * (name == "delta_rule")
    cost = result["cost"]
    assert (cost["seconds"] == cost["simd_bp_seconds"]) == (name != "simd_bp_tiles")
    assert cost["networks"] == {"simd_bp": 156, "simd_bp_tiles": 144, "delta_rule": 1632}[name]


@pytest.mark.parametrize(
    ("old", "new", "variable"),
    [
        ("across += xnetS", "across -= xnetS", "dv"),
        ("delta_o[k] * h[f]", "delta_o[k] * h[0]", "dw"),
        ("rate / PATTERNS", "2.0f / 1188", "v"),
    ],
)
def test_a_mistake_that_the_papers_case_hides_fails_and_can_be_repeated(check, old, new, variable):
    result = check(old, new)
    assert result["passed"] and result["first_difference"]["variable"] == variable
    assert result["options"] in result["message"]
    again = check(old, new, options=result["options"])
    assert (again["passed"], again["first_difference"]) == ([], result["first_difference"])


def test_a_program_is_not_failed_for_what_it_does_not_claim(check):
    result = check(
        *("f < FOLD", "f < 1", " + f * WIDTH", "", "LINEAR_OUTPUT", "0"),
        *("rate, momentum, ", "", "rate /", "2.0f /", " + momentum * last[n]", ""),
    )
    assert result["ok"] and len(result["passed"]) == 8, result["message"]
    for name in ("FOLD", "LINEAR_OUTPUT", "rate", "momentum"):
        assert f"does not use `{name}`" in result["message"]


def test_a_fixed_rate_that_is_too_high_for_a_case_is_no_failure(check):
    result = check("float rate, ", "float ", "rate /", "2.0f /")
    assert result["ok"], result["message"]


def test_a_program_for_the_real_array_is_tried_only_there(check):
    result = check("nxproc", "128", "nyproc", "128")
    assert result["ok"] and len(result["passed"]) == 3 and "array sizes" in result["message"]


def test_a_program_may_decline_any_case_but_the_first(check):
    decline = '{ printf("One band only."); return 0; }'
    result = check("    lay_out();", f"if (BANDS > 1) {decline} lay_out();")
    assert result["ok"] and "three bands" in result["not_tried"][0]
    assert not check("    lay_out();", "if (BANDS > 1) return 0; lay_out();")["ok"]
    assert not check("    lay_out();", f"if (BANDS == 1) {decline} lay_out();")["ok"]


def test_a_pass_says_how_slow_a_program_is(check):
    slow = "for (int t = 0; t < 100; t++) net = 0 * fp_exp(net); for (int i = 0; i <= INPUTS; i++)"
    result = check(
        "for (int i = 0; i <= INPUTS; i++)\n                net",
        f"{slow} net",
        options="--data xor --grid 4",
    )
    ratio = result["cost"]["seconds"] / result["cost"]["simd_bp_seconds"]
    assert ratio > 3 and f"{ratio:.2f} times SIMD-BP's" in result["message"]
    assert result["not_tried"] == ["any other case"]


def test_a_sample_of_mutants_is_caught(monkeypatch):
    monkeypatch.setattr(step_limit, "MAX_STEPS", mutants.STEPS_A_PHASE)
    every, equivalent = list(mutants.mutants()), mutants.equivalents()
    assert set(equivalent) <= {mutant.name for mutant in every}
    sample = random.Random(0).sample([m for m in every if m.name not in equivalent], 25)
    assert [m.name for m in sample if mutants.killer(m.source) == mutants.SURVIVED] == []
