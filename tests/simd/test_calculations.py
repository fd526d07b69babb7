"""The expression that is rebuilt for an instruction, against sums worked out by hand."""

import pytest

from tests.simd.running import machine_of
from vizpar.timeline.calculation import value_on

START = """
plural int a, b, t[4]; int k;
plural int twice(plural int n) { return 2 * n; }
int main() { a = iproc; b = 100; k = 1; t[1] = 10; t[2] = 20; t[3] = 30;
"""


@pytest.mark.parametrize(
    ("statement", "names", "numbers", "result"),
    [
        ("b += t[k] * a;", "b + t[1] × a", "100 + 10 × 5", 150),
        ("b = b - (a - 7);", "b − (a − 7)", "100 − (5 − 7)", 102),
        ("b = (b + a) / (a + 10);", "(b + a) ÷ (a + 10)", "(100 + 5) ÷ (5 + 10)", 7),
        ("b = 1 ? twice(a + 1) : a;", "twice(a + 1)", "twice(5 + 1)", 12),
        ("b = xnetN[1].a + xnetE[1].a;", "north a + east a", "1 + 6", 7),
        # The first store has overwritten an operand, so only the result is known.
        ("b = a = a + 1;", "a + 1", "6", 6),
    ],
)
def test_the_last_store_of_a_statement(statement, names, numbers, result):
    machine = machine_of(START + statement + "\nreturn 0; }", 4)
    frame, found = machine.start(), []
    while not frame.halted:
        if (following := machine.preview(frame)) and machine.line(frame) == 5:
            found.append(machine.calculation(frame, following))
        frame = machine.advance(frame, 1)
    last = found[-1]
    assert (last.target.label, last.value.written()) == ("b", names)
    assert last.value.written(lambda term: str(value_on(term.plane, 5))) == numbers
    assert value_on(last.result, 5) == result
