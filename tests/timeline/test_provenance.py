import numpy as np
import pytest

from tests.machines.maspar.jobs import machine_for
from tests.simd.running import machine_of
from vizpar.timeline import provenance, stops
from vizpar.timeline.debugger import Debugger

SOURCE = """plural int a, b, c[2], never; plural float f, rows; int total, one = 1;
void put(plural int into[]) { into[1] = b * 2; }
int main() {
    a = iproc * 10;
    b = xnetE[1].a + one;
    if (iproc == 0) b = 0;
    put(c);
    if (iproc < 2) router[9].a = c[1];
    if (iyproc == 2) total = reduceAdd(b);
    f = iproc * 0.5f;
    fp_matsumtovey(2, 3, &f, 1, 1, 1, &rows);
}"""


@pytest.fixture(scope="module")
def finished():
    debugger = Debugger(machine_of(SOURCE))
    debugger.run()
    return debugger


def value_of(debugger, name, node, *index):
    place = debugger.machine.place(debugger.frame, name, index)
    return next(provenance.sources_at(debugger.history, debugger.frame, place, [node]))


def test_a_value_is_followed_across_the_router_a_call_and_the_xnet(finished):
    source, trail = value_of(finished, "a", 9), []
    while origin := provenance.origin(finished.history, source):
        trail.append((origin.line, [(str(s.place), s.node, s.value) for s in origin.sources]))
        source = origin.sources[0]
    assert trail == [
        (8, [("c[1]", 1, 42)]),
        (2, [("b", 1, 21)]),
        (5, [("a", 2, 20), ("one", 0, 1)]),
        (4, [("iproc", 2, 2)]),
    ]


def test_the_write_is_the_last_one_on_that_pe(finished):
    lines = [provenance.origin(finished.history, value_of(finished, "b", pe)).line for pe in (0, 1)]
    assert lines == [6, 5]


def test_a_value_that_nothing_wrote(finished):
    source = value_of(finished, "never", 3)
    assert source.value is None
    assert provenance.origin(finished.history, source) is None
    assert not provenance.contributors(finished.history, source).any()


@pytest.mark.parametrize(
    ("name", "node", "pes"), [("total", 0, [8, 9, 10, 11]), ("rows", 8, [9, 10, 11])]
)
def test_the_pes_that_fed_a_reduction(finished, name, node, pes):
    fed = provenance.contributors(finished.history, value_of(finished, name, node))
    assert np.flatnonzero(fed).tolist() == pes


def test_a_summed_weight_change_came_from_that_neuron_of_every_network():
    machine = machine_for((2, 5, 2), 70, side=12)
    debugger = Debugger(machine)
    debugger.run(until=stops.at_phase(machine, "update"))
    placement = machine.placement(debugger.frame)
    fed = provenance.contributors(debugger.history, value_of(debugger, "dw", 3 * 12, 0, 1))
    assert (fed == ((placement.network >= 0) & (placement.neuron == 3))).all()


def test_an_output_came_from_its_own_network():
    machine = machine_for((2, 5, 2), 70, side=12)
    debugger = Debugger(machine)
    debugger.run(until=stops.at_phase(machine, "forward"))
    debugger.run_to_line(machine.listing.source.split("\n").index("    sum_into_first(sum);") + 2)
    fed = provenance.contributors(debugger.history, value_of(debugger, "sum", 7, 1))
    assert (fed == (machine.placement(debugger.frame).network == 7)).all()
