import pytest

from tests.simd.running import ended, machine_of
from vizpar.simd.costs import CLOCK_SECONDS, clock_table
from vizpar.support.errors import InputError

DECLARED = "plural int i = 1; plural float f = 1; plural double d = 1; plural char c = 1; int s;"


def clocks_of(statement, mnemonic, side=128, clocks=()):
    machine = machine_of(f"{DECLARED} main() {{ {statement}; }}", side, clocks=clocks)
    frame = machine.start()
    while not machine.listing.instructions[frame.pc].text.startswith(mnemonic):
        frame = machine.advance(frame, 1)
    clocks = round((machine.advance(frame, 1).seconds - frame.seconds) / CLOCK_SECONDS)
    assert f"{clocks:,} clock" in machine.action(frame).detail
    return clocks


@pytest.mark.parametrize(
    ("statement", "mnemonic", "published"),
    [
        ("i + i", "ADD", 30_000e6),
        ("f + f", "ADD", 1_500e6),
        ("f * f", "MUL", 1_500e6),
        ("d * d", "MUL", 650e6),
    ],
)
def test_published_rates(statement, mnemonic, published):
    rate = 16384 / (clocks_of(statement, mnemonic) * CLOCK_SECONDS)
    assert rate == pytest.approx(published, rel=0.03)


def test_xnet_costs_distance_times_bits_and_a_pipeline_distance_plus_bits():
    def cost(form, distance, name):
        return clocks_of(f"if (iyproc == 0) {form}S[{distance}].{name} = {name}", "XNET")

    assert cost("xnet", 1, "f") == pytest.approx(34, abs=1)
    assert cost("xnet", 99, "f") - cost("xnet", 99, "c") == 99 * 24
    for form in ("xnetp", "xnetc"):
        assert cost(form, 99, "f") - cost(form, 99, "c") == 24
        assert cost(form, 99, "f") - cost(form, 9, "f") == 90


def test_the_router_takes_a_round_for_each_user_of_its_busiest_port():
    permutation = clocks_of("router[nproc - 1 - iproc].f", "ROUTER")
    assert permutation == pytest.approx(620, abs=5)
    assert clocks_of("if (iproc == 0) router[77].f", "ROUTER") == permutation / 16
    assert clocks_of("router[0].f", "ROUTER") == permutation * 1024


def test_a_reduction_costs_its_rounds():
    rounds = [clocks_of(f"if (iproc == 0) xnetpS[{2**n}].f = f", "XNET") + 156 for n in range(7)]
    assert clocks_of("reduceAdd(f)", "REDUCE") == 2 * sum(rounds)
    assert clocks_of("fp_matsumtovex(128, 128, &f, 1, 0, 0, &f)", "SUM") == sum(rounds)


def test_the_control_unit_takes_one_clock_and_a_phase_none():
    assert clocks_of("s * s", "MUL") == 1
    assert clocks_of('phase("a")', "PHASE") == 0


def test_overrides():
    assert clocks_of("f + f", "ADD", clocks=[("float_add", 4)]) == 4
    for bad in (("float_ad", 4), ("float_add", -1), ("float_add", float("nan"))):
        with pytest.raises(InputError, match="float_ad"):
            clock_table([bad])


def test_the_profile_accounts_for_all_the_time_by_line_and_by_phase():
    machine = machine_of("""plural float f = 1; main() {
        phase("add"); if (iproc < 4)
        f += f;
        phase("move"); f = xnetN[2].f; }""")
    frame = ended(machine)
    profile = machine.profile(frame)
    for rows in profile:
        assert sum(r.computing + r.communicating for r in rows) == pytest.approx(frame.seconds)
    assert {row.label: row.active_share for row in profile.lines}[3] == 0.25
    assert [(row.label, row.communicating > 0) for row in profile.phases] == [
        ("(no phase)", False),
        ("add", False),
        ("move", True),
    ]
