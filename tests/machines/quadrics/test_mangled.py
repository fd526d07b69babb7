"""Damaged TAO gets a diagnostic, or runs and can be inspected. Nothing else."""

import random
import re

import numpy as np
import pytest

from tests.damage import tally
from tests.machines.quadrics.test_tao import PAPER_STYLE, XOR, run
from vizpar.support.diagnostics import SourceError

EVERYTHING = """network backprop n 2, 3, 1 endnetwork
real p[2,2], t[2,1], x, a[3]
integer k[2], m
initialize n
m = max(7 / 2, -1) * mod(5, 3) + abs(nodes - 9)
do i = 1, 0, -1
  k[i] = min(i, m)
  a[k[i]] = sqrt(node + 1) / exp(node_x) - log(2.5) * sin(x) + cos(1e1)
  forward pass n from p[i,0]
  backward pass n against t[i,0]
enddo
n.rate = 0.5
n[1].weights[2] = n[2].bias[0] + n[1].state[1]
update n
write n to "kept"
read n from "kept"
print "a", a[1], m, n[out][0], n.momentum
end
"""
SOURCES = [EVERYTHING] * 4 + [XOR, PAPER_STYLE]
_NUMBERS = ["0", "1", "2", "3", "-1", "2147483647", "9" * 12, "9" * 5000, "1e39", "1e999", "node"]
_WORDS = ["", "\0", "é", "ſ", "İ", "\n", "do", "end", "real", "integer", "out", *'()[],.="!/']


def mangled(seed):
    rng = random.Random(seed)
    tokens = re.findall(r"\w+|\W", re.sub("!.*", "", rng.choice(SOURCES)))
    for _ in range(rng.randint(1, 3)):
        if seed % 4 == 0:
            tokens[rng.randrange(len(tokens))] = rng.choice(rng.choice([_WORDS, tokens]))
        elif seed % 4 == 1:
            lines = "".join(tokens).splitlines(keepends=True)
            lines[rng.randrange(len(lines))] = rng.choice(["", *lines])
            tokens = lines
        else:  # These mostly still parse.
            kind = str.isdigit if seed % 4 == 2 else str.isidentifier
            found = [i for i, token in enumerate(tokens) if kind(token) and len(token) < 4]
            others = _NUMBERS if kind is str.isdigit else [tokens[i] for i in found]
            tokens[rng.choice(found)] = rng.choice(others)
    return "".join(tokens)


def outcome(source):
    try:
        machine, frame = run(source, steps=60)
    except SourceError as error:
        assert 1 <= error.line <= source.count("\n") + 2 and error.column >= 1
        return "refused"
    assert machine.action(frame).sentence and machine.network(frame).connections
    for variable in frame.variables.values():
        assert np.shape(variable.on_node(0).values) == variable.shape
    return "failed" if frame.fault else "ran"


def test_the_undamaged_program_runs():
    assert outcome(EVERYTHING) == "ran"


def test_damaged_programs():
    found = tally(lambda seed: outcome(mangled(seed)), 400)
    assert min(found[what] for what in ("refused", "failed", "ran")) > 10


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (" " * 200_001, "at most 200,000 characters"),
        ("real x\nx = " + "-" * 5000 + "1", "at most 100 operations"),
        ("real x\nx = 1" + "+1" * 5000, "at most 100 operations"),
        ("real a[" + "1," * 8 + "1]", "8"),
        ("real a[2000000000,2000000000]", "512 MB"),
        ("network backprop n 7000 7000 endnetwork", "512 MB"),
    ],
    ids=range(6),
)
def test_absurd_programs_are_refused(source, complaint):
    with pytest.raises(SourceError, match=complaint):
        run(source)
