import numpy as np
import pytest

from tests.machines.maspar.jobs import machine_for
from vizpar.machines.maspar.layout import Layout
from vizpar.support.errors import InputError
from vizpar.timeline import stops
from vizpar.timeline.debugger import Debugger


@pytest.mark.parametrize(
    ("width", "patterns", "expected"),
    [
        (100, 1188, (128, 28, 8, 96, 784)),
        (90, 1188, (128, 38, 8, 26, 1444)),
        (110, 1188, (128, 18, 9, 20, 324)),
        (120, 1188, (128, 8, 9, 100, 64)),
        (20, 500, (768, 48, 1, 500, 64)),
    ],
)
def test_the_papers_layouts(width, patterns, expected):
    it = Layout(width, patterns)
    assert (
        it.vertical,
        it.horizontal,
        it.slices,
        it.last_slice_networks,
        it.unused_pes,
    ) == expected


def test_a_wide_layer_is_folded():
    assert [(Layout(n, 1).fold, Layout(n, 1).width) for n in (128, 129, 300)] == [
        (1, 128),
        (2, 65),
        (3, 100),
    ]


def test_every_network_has_each_neuron_once():
    for side in (4, 7, 16):
        for widest in range(1, 2 * side + 2):
            layout = Layout(widest, 10, side)
            network, neuron = layout.places()
            numbers = (network * layout.width + neuron)[network >= 0]
            assert sorted(numbers) == list(range(layout.networks * layout.width))
            assert (network < 0).sum() == layout.unused_pes


@pytest.mark.parametrize(("hidden", "side"), [(100, 128), (20, 128), (3, 8), (9, 4)])
def test_the_program_lays_itself_out_the_same_way(hidden, side):
    machine = machine_for((2, hidden, 1), 10, side)
    debugger = Debugger(machine)
    debugger.run(until=stops.at_phase(machine, "load"))
    placement, (network, neuron) = machine.placement(debugger.frame), machine.layout.places()
    assert np.array_equal(placement.network, network)
    assert np.array_equal(placement.neuron[network >= 0], neuron[network >= 0])


@pytest.mark.parametrize("sizes", [(0, 5, 128), (5, 0, 128), (5, 5, 3), (5, 5, 129), (5, 2**31, 8)])
def test_impossible_layouts(sizes):
    with pytest.raises(InputError):
        Layout(*sizes)
