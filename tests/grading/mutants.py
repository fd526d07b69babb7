"""Changes SIMD-BP in one place at a time, and sees whether `vizpar check` notices.

    python -m tests.grading.mutants

runs them all, and fails unless the survivors are exactly those in `equivalent_mutants.toml`.
"""

import re
import sys
import tomllib
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vizpar.document.examples import example_program
from vizpar.grading import step_limit
from vizpar.grading.cases import PAPER_CASE, SMALL_CASES, CaseFitter
from vizpar.grading.report import try_case
from vizpar.support.diagnostics import SourceError
from vizpar.training.experiment import Experiment, Program
from vizpar.training.machine_setup import machine_for
from vizpar.training.setup import prepare

SIMD_BP = example_program("simd_bp.mpl").source
NOT_COMPILED, SURVIVED = "does not compile", "survives"
STEPS_A_PHASE = 200_000  # Far more than any case needs, and an endless mutant is soon stopped.

_TOKEN = re.compile(r'//.*|"[^"]*"|\d+(?:\.\d+f)?|\w+|[-+*<=]=|&&|\+\+|\S')
# Each token, followed by what replaces it.
_SWAP_TABLE = """+ - *, - +, * / +, / * %, % /, & |, && ||, ++ --, += -= =, *= += =, = +=, < <= >,
    <= <, == !=, ixproc iyproc, iyproc ixproc, upright !upright, LINEAR_OUTPUT 0 1, rate 2.0f,
    momentum 0.5f, xnetS xnetN, xnetcS xnetcN, xnetcE xnetcW, xnetpN xnetpS, xnetpW xnetpE"""
_SWAPS = {old: new for old, *new in map(str.split, _SWAP_TABLE.split(","))}
# Each is made one more, one less, and its value in the paper's case.
_SIZES = {"INPUTS": 7, "HIDDEN": 100, "OUTPUTS": 10, "PATTERNS": 1188, "SWEEPS": 3, "WIDTH": 100}
_SIZES |= {"FOLD": 1, "SLICES": 8, "BANDS": 1, "BAND_ROWS": 100, "NETWORKS": 156}
_SIZES |= {"nxproc": 128, "nyproc": 128}
_COUNTERS = {"i", "k", "f", "n", "s", "slice", "hops"}  # As a subscript or distance, made 0.


class Mutant(NamedTuple):
    name: str  # its function and the changed line, numbered if the function has several such
    source: str


def mutants():
    function, lines, seen = "", SIMD_BP.split("\n"), Counter()
    for number, line in enumerate(lines):
        if heading := re.match(r"\w[\w ]* (\w+)\(.*\{$", line):
            function = heading[1]
        tokens = list(_TOKEN.finditer(line))
        for at, token in enumerate(tokens):
            before = tokens[at - 1][0] if at else ""
            for new in _replacements(before, token[0]):
                changed = line[: token.start()] + new + line[token.end() :]
                name = f"{function or 'top'}: {changed.split('//')[0].strip()}"
                seen[name] += 1
                name += f" #{seen[name]}" * (seen[name] > 1)
                yield Mutant(name, "\n".join([*lines[:number], changed, *lines[number + 1 :]]))


def _replacements(before, token):
    if token in _SIZES and before != "define":
        return [f"({token} + 1)", f"({token} - 1)", str(_SIZES[token])]
    if token[0].isdigit():
        return ["1.0f", "3.0f"] if "." in token else [str(int(token) + 1), f"({int(token) - 1})"]
    if token in _COUNTERS and before == "[":
        return ["0"]
    return _SWAPS.get(token, [])


def killer(source):
    """The default check's cases, fitted as it fits them, but with the paper's slow one last."""
    first = replace(_first(), experiment=replace(_first().experiment, program=Program("m", source)))
    try:
        fitter = CaseFitter(first, machine_for(first))
    except SourceError:
        return NOT_COMPILED
    for case in (*SMALL_CASES, PAPER_CASE):
        if (setup := fitter.fit(case)) and try_case(case, setup, [], {}):
            return case.title
    return SURVIVED


@cache
def _first():
    return prepare(Experiment(sweeps=PAPER_CASE.sweeps))


def equivalents():
    """The name of each mutant that is a right program, and why it is."""
    text = Path(__file__).with_name("equivalent_mutants.toml").read_text("utf-8")
    return {name: g["reason"] for g in tomllib.loads(text)["group"] for name in g["mutants"]}


def main():
    step_limit.MAX_STEPS = STEPS_A_PHASE
    counts, survivors = Counter(), set()
    for mutant in mutants():
        counts[outcome := killer(mutant.source)] += 1
        print(f"{outcome}\t{mutant.name}", flush=True)
        if outcome == SURVIVED:
            survivors.add(mutant.name)
    print(counts.total(), "mutants:", *(f"{n:5} {o}" for o, n in counts.most_common()), sep="\n")
    unexplained = survivors ^ set(equivalents())
    print(*sorted(unexplained) or ["Every survivor is accounted for."], sep="\n")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
