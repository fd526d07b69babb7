import pickle
import subprocess
import sys

import msgspec
import pytest

from vizpar.machines.calibrated import Calibration
from vizpar.machines.choice import MachineChoice, decode_hook, encode_hook
from vizpar.machines.registry import MACHINES, register
from vizpar.machines.workload import Workload
from vizpar.support.errors import InputError

CALIBRATION = Calibration(1e-6, 1e9, 1e10, (1,) * 6, (1,) * 7)


@pytest.mark.parametrize("kind", MACHINES)
def test_a_choice_survives_a_file_with_the_options_of_other_machines(kind):
    given = {"mesh": [1, 2, 3], "clocks": [["float_add", 9]], "nodes": 5, "link": "calibrated"}
    choice = MachineChoice(kind, calibration=CALIBRATION, **given)
    text = msgspec.json.encode(choice, enc_hook=encode_hook)
    opened = msgspec.json.decode(text, type=MachineChoice, dec_hook=decode_hook)
    assert opened == choice == pickle.loads(pickle.dumps(choice)) and hash(opened) == hash(choice)
    assert opened.with_kind("quadrics").options.mesh == (1, 2, 3)
    assert opened.with_kind("mp1").options.clocks == (("float_add", 9),)
    assert opened.with_kind("master-worker").options.speeds.speed == CALIBRATION.speed
    assert set(choice.spec.options.declared()) <= set(msgspec.json.decode(text))


def test_options_that_stop_making_sense_are_reset():
    choice = MachineChoice("master-worker", nodes=4, straggler=4, latency=1.0)
    assert choice.with_kind("cluster").options.straggler is None
    assert choice.with_options(nodes=3).options.straggler is None
    assert choice.with_options(nodes=5).options.straggler == 4
    assert choice.with_options(link="ccnuma").options.speeds.latency == 2e-6
    with pytest.raises(InputError, match="straggler's rank"):
        choice.with_options(straggler=5)


def test_a_master_can_be_asked_for_as_a_collective():
    assert MachineChoice("cluster", collective="master-worker") == MachineChoice("master-worker")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gird": 8}, "no option 'gird'"),
        ({"grid": 8.5}, "whole number"),
        ({"grid": None}, "whole number"),
        ({"nodes": 0}, "1 or more"),
        ({"link": []}, "no link"),
        ({"clocks": [["magic", 1]]}, "no cost called"),
        ({"clocks": 3}, "clocks cannot be used"),
        ({"kind": "cluster", "link": "calibrated"}, "has not been calibrated"),
    ],
)
def test_a_bad_option_is_refused_even_if_it_is_another_machines(given, message):
    with pytest.raises(InputError, match=message):
        MachineChoice(**given)


def test_a_sweep_is_priced_on_the_chosen_machine_or_refused_with_the_reason():
    layers, patterns, weights = (3, 4, 2), 80, 26
    cluster = MachineChoice("cluster", nodes=4)
    whole = cluster.estimate(Workload(layers, patterns)).time.seconds
    assert cluster.sweep_seconds(layers, patterns, "batch") == whole
    # Three multiply-adds a weight for the passes and two for the update, at 10⁹ a second.
    one_rank = patterns * 5 * weights / 1e9
    assert cluster.sweep_seconds(layers, patterns, "pattern") == pytest.approx(one_rank)
    with pytest.raises(InputError, match="Quadrics cannot run the rule 'lm'"):
        MachineChoice("quadrics").sweep_seconds(layers, patterns, "lm")


def test_a_name_can_be_registered_only_once():
    with pytest.raises(InputError, match="already a machine"):
        register(MACHINES["fpga"])


def test_listing_the_machines_does_not_import_numba():
    script = (
        "import sys; from vizpar.machines.choice import MachineChoice;"
        "from vizpar.machines.registry import MACHINES;"
        "[(MachineChoice(name).as_table(), spec.rules) for name, spec in MACHINES.items()];"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
