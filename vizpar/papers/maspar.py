"""Valafar and Ersoy's SIMD-BP on the MasPar MP-1."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vizpar.learn.network import Network
from vizpar.learn.patterns import Patterns
from vizpar.machines.catalogue import build_machine
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job
from vizpar.machines.maspar.layout import Layout
from vizpar.machines.maspar.timing import sweep_cost
from vizpar.machines.running import run_to_end
from vizpar.papers.figure import Figure, Kind, Paper
from vizpar.papers.measurements import MP1_JOB, MP1_SECONDS, MP1_SIDE
from vizpar.simd.costs import CLOCK_SECONDS
from vizpar.support.resources import resource

(_INPUTS, _HIDDEN, _OUTPUTS), _PATTERNS = MP1_JOB.layers, MP1_JOB.patterns
_OTHER_HIDDEN = (90, 110, 120)
_ADD, _MULTIPLY, _SEND = 4, 8, 4  # the clocks that the paper assumes
_PEAK_FLOPS = 1500e6
_SUN_SECONDS = 450  # a sweep


def figures() -> Iterator[Figure]:
    yield from _layouts()
    yield from _derivatives()
    yield from _complexity()
    yield from _times()


def _layouts() -> Iterator[Figure]:
    layout = Layout(_HIDDEN, _PATTERNS, MP1_SIDE)
    yield Figure("7-100-10: vertical networks", 128, layout.vertical, Kind.RECOMPUTED)
    yield Figure("7-100-10: horizontal networks", 28, layout.horizontal, Kind.RECOMPUTED)
    yield Figure("7-100-10: slices for 1,188 patterns", 8, layout.slices, Kind.RECOMPUTED)
    full, slip = layout.last_slice_networks, "Its 94 and 62 would hold 1,186 patterns, not 1,188."
    yield Figure("Networks with 8 patterns", 94, full, Kind.CORRECTED, slip)
    yield Figure("Networks with 7 patterns", 62, layout.networks - full, Kind.CORRECTED)
    yield Figure("7-100-10: PEs never used", None, layout.unused_pes, Kind.RECOMPUTED)
    small = Layout(20, 500, MP1_SIDE)
    note = "The paper calls one slice a virtualization of degree zero, and eight degree 8."
    yield Figure("20 hidden, 500 patterns: slices", 1, small.slices, Kind.RECOMPUTED, note)
    for other in (small, *(Layout(width, _PATTERNS, MP1_SIDE) for width in _OTHER_HIDDEN)):
        note = (
            f"Slices: {other.slices}, with {other.last_slice_networks} networks in the last. "
            f"PEs never used: {other.unused_pes:,}."
        )
        name = f"{other.widest} hidden: vertical + horizontal"
        yield Figure(name, None, f"{other.vertical} + {other.horizontal}", Kind.PREDICTED, note)
    number = int(np.ravel_multi_index((3, 4), (MP1_SIDE, MP1_SIDE)))
    note = "Its footnote counts from 1, and swaps x and y. MPL counts from 0."
    yield Figure("The number of proc[3][4]", 389, number, Kind.CORRECTED, note)


def _derivatives() -> Iterator[Figure]:
    """Read from the training engine, on one output neuron and one pattern."""
    network = Network((1, 1)).with_flat(np.zeros(2, np.float32))  # Its output is a half.
    near, far = (
        float(Patterns(network, [[1.0]], [[0.5 + miss]]).gradient(network.flat()).gradient[0])
        for miss in (0.25, 0.5)
    )
    power = round(math.log2(far / near))
    yield Figure("Equation 3: the power of (d − o)", 2, power, Kind.CORRECTED)
    sign, note = "plus" if near < 0 else "minus", "As printed, they would raise the error."
    yield Figure("Equations 7 and 19: the sign of Δw", "minus", sign, Kind.CORRECTED, note)


def _complexity() -> Iterator[Figure]:
    def clocks(layers: tuple[int, ...]) -> tuple[int, int]:
        connections = int(np.dot(layers[:-1], layers[1:]))
        slices = Layout(max(layers[1:]), _PATTERNS, MP1_SIDE).slices
        in_a_slice = sum(layers[:-1]) * (_ADD + _MULTIPLY) + MP1_SIDE * _SEND
        return _PATTERNS * connections * (_ADD + _MULTIPLY), in_a_slice * slices

    serial, parallel = clocks((_INPUTS, _HIDDEN, _OUTPUTS))
    yield Figure("Equation 16: serial clocks", 24_235_200, serial, Kind.RECOMPUTED)
    note = "Its own terms, 856 × 12 + 1,024 × 4, do not add up to its total."
    yield Figure("Equation 17: SIMD-BP's clocks", 11_300, parallel, Kind.CORRECTED, note)
    yield Figure("Equation 18: estimated speed-up", 2144.7, serial / parallel, Kind.CORRECTED)
    serial, parallel = clocks((_INPUTS, _OUTPUTS))
    note = "The paper puts no numbers into equations 20 to 22. These are for 7-10 × 1,188."
    yield Figure("Equation 20: delta rule, serial clocks", None, serial, Kind.RECOMPUTED, note)
    yield Figure("Equation 21: delta rule, SIMD clocks", None, parallel, Kind.RECOMPUTED)
    yield Figure("Equation 22: delta rule, speed-up", None, serial / parallel, Kind.RECOMPUTED)
    implied = MP1_SIDE**2 / _PEAK_FLOPS / CLOCK_SECONDS
    note = "It assumes 4 and 8. Ours follows from its own 1,500 MFLOPS and 70 ns clock."
    mean = (_ADD + _MULTIPLY) / 2
    yield Figure("Mean clocks to add or multiply", mean, implied, Kind.CORRECTED, note)


def _times() -> Iterator[Figure]:
    def seconds(hidden: int) -> float:
        return sweep_cost((_INPUTS, hidden, _OUTPUTS), _PATTERNS, MachineChoice()).seconds

    ours = seconds(_HIDDEN)
    note = (
        "Nothing is fitted. The paper's program is not printed, so ours is another, and many "
        "instruction costs are our estimates."
    )
    yield Figure("Seconds a sweep, 100 hidden", MP1_SECONDS, ours, Kind.PREDICTED, note)
    name = "Speed-up over a Sun 3/60"
    yield Figure(f"{name}, from its times", 3214, _SUN_SECONDS / MP1_SECONDS, Kind.RECOMPUTED)
    note = "The Sun's 450 s is the paper's. This is the same miss as the sweep's."
    yield Figure(f"{name}, from our sweep", 3214, _SUN_SECONDS / ours, Kind.PREDICTED, note)
    for hidden in _OTHER_HIDDEN:
        yield Figure(f"Seconds a sweep, {hidden} hidden", None, seconds(hidden), Kind.PREDICTED)
    note = "Below 1 is a loss. The paper expects a slight gain, and does not measure it."
    yield Figure("Speed-up from 10 × 10 tiles", None, _gain_from_tiles(), Kind.PREDICTED, note)


def _gain_from_tiles() -> float:
    X, D = (np.zeros((_PATTERNS, size), np.float32) for size in (_INPUTS, _OUTPUTS))
    job = Job(Network((_INPUTS, _HIDDEN, _OUTPUTS)), X, D)

    def second_sweep(name: str) -> float:
        source = resource("programs", name).read_text("utf-8")
        one, two = (
            run_to_end(build_machine(MachineChoice(), replace(job, sweeps=n), name, source)).seconds
            for n in (1, 2)
        )
        return two - one

    return second_sweep("simd_bp.mpl") / second_sweep("simd_bp_tiles.mpl")


PAPER = Paper(
    "maspar",
    "MasPar MP-1 (Valafar and Ersoy, 1993)",
    figures,
    (
        "Figure 11's error curves, and their order by hidden size: the Colorado data is not "
        "public. Our digits7 only has its shape.",
        "Figure 12's run times against hidden size: our scan lacks the plot, so only the time for "
        "100 hidden units, which the text gives, can be checked.",
        "The layout in figure 9: the scan lacks it, so the bands for narrow networks are our "
        "reading of the text.",
        "The Sun 3/60's 450 s a sweep: we have no model of that computer.",
    ),
)
