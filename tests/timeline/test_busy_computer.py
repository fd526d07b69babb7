"""Where a run opens, and how far its timeline reaches, do not depend on the computer's load."""

import itertools
import time

import pytest

from tests.simd.running import machine_of
from vizpar.timeline import pacing
from vizpar.timeline.debugger import Debugger
from vizpar.timeline.snapshot import Observer

PROGRAM = """plural float a = 0; int sweep, i;
int main() {
    SET_UP
    phase("load");
    for (sweep = 0; sweep < 50; sweep++) { phase("work"); for (i = 0; i < 20; i++) a += 1; }
}"""


def opened(set_up):
    debugger = Debugger(machine_of(PROGRAM.replace("SET_UP", set_up)))
    pacing.skip_set_up(debugger)
    return debugger


@pytest.fixture(params=[1e-6, 5.0], ids=["idle", "busy"])
def clock(request, monkeypatch):
    """Each look at the wall clock finds it this many seconds later."""
    monkeypatch.setattr(time, "perf_counter", itertools.count(0, request.param).__next__)


def test_a_run_opens_at_its_load_phase(clock):
    assert opened("for (i = 0; i < 20; i++) a += 1;").frame.scope.phase == "load"


@pytest.mark.parametrize("loop", ["for (;;) i++;", "for (;;) a = fp_exp(a);"])
def test_a_run_whose_set_up_never_ends_opens_at_its_start(loop):
    assert opened(loop).frame.step == 0


def test_the_timeline_reaches_exactly_to_the_next_sweep(clock):
    observer = Observer(opened(""))
    while observer.look_ahead():
        pass
    snapshot = observer.snapshot()
    assert (snapshot.furthest.scope.sweep, snapshot.furthest.step) == (1, snapshot.sweep_starts[-1])
