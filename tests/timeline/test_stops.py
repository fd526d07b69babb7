"""Every kind of stop is found forwards, and at the same steps backwards."""

import numpy as np
import pytest

from tests.simd.running import machine_of
from vizpar.mpl.watch_expression import WatchExpression
from vizpar.timeline import stops
from vizpar.timeline.debugger import Debugger
from vizpar.timeline.machine import Kind

SOURCE = """plural float h[2] = {0}, ratio; int turn;
void bump(plural float cell[]) { cell[1] += 1; }
int main() {
    for (turn = 0; turn < 4; turn++) {
        phase("work");
        if (ixproc == turn)
            // A breakpoint here moves to the next line.
            bump(h);
        h[0] = xnetW[1].h[1];
        ratio = 1 / (iproc + 2.0f - turn);
    }
}"""


def condition(machine, text):
    return WatchExpression(text, machine.topology)


CASES = {
    "line": (lambda m: stops.at_line(m, 7), [0, 1, 2, 3], "Stopped at line 8."),
    "line, if": (
        lambda m: stops.at_line(m, 8, condition(m, "iproc == 6 || iproc == 3")),
        [2, 3],
        "Line 8: iproc == 6 || iproc == 3 holds on PE 6 (x 2, y 1).",
    ),
    "kind": (lambda m: stops.at_kind(m, Kind.XNET), [0, 1, 2, 3], "of kind “xnet”"),
    "phase": (lambda m: stops.at_phase(m, "work"), [0, 1, 2, 3], "start of phase “work”"),
    "condition": (
        lambda m: stops.when_true(m, condition(m, "iproc == 6 && h[0] > 0.9")),
        [1],
        "Line 9 made iproc == 6 && h[0] > 0.9 true on PE 6",
    ),
    "watch one PE": (
        lambda m: stops.on_change(m, "h", (1,), lambda _: np.arange(16) == 6),
        [0, 2],
        "Line 2 changed h[1] on PE 6 (x 2, y 1), from 0 to 1.",
    ),
    "watch a column": (
        lambda m: stops.on_change(m, "h", (0,), lambda _: np.arange(16) % 4 == 0),
        [0, 3],
        "Line 9 changed h[0] on PE 0 (x 0, y 0) and 3 more",
    ),
    "watch a singular": (
        lambda m: stops.on_change(m, "turn", None, lambda _: None),
        [1, 2, 3, 4],
        "Line 4 changed turn, from 0 to 1.",
    ),
    "not finite": (
        stops.on_non_finite,
        [2, 3],
        "Line 10 stored a NaN or infinity in ratio on PE 0",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_both_ways(case):
    make, turns, words = CASES[case]
    debugger = Debugger(machine_of(SOURCE))
    debugger.breakpoints = [make(debugger.machine)]

    def hits(forwards):
        while debugger.run(forwards) or debugger.message:
            frame = debugger.frame
            yield frame.step, frame.variables["turn"].plane().values[0], debugger.message

    forwards = list(hits(True))
    assert [turn for _, turn, _ in forwards] == turns
    assert any(words in message for *_, message in forwards)
    assert debugger.frame.finished
    assert list(hits(False)) == forwards[::-1]
    assert debugger.frame.step == 0
