"""The papers' own set-ups, and the times that they published for them."""

from typing import NamedTuple

from vizpar.machines.choice import MachineChoice
from vizpar.papers.measurements import (
    FASTEST_WORKERS,
    FPGA_JOB,
    FPGA_ON_HOLD,
    FPGA_SPEED_UP,
    FPGA_SWEEPS_A_SECOND,
    MP1_JOB,
    MP1_SECONDS,
    MP1_SIDE,
    QUADRICS_MAX_PATTERNS,
    QUADRICS_TIMES,
)
from vizpar.scaling.curves import Point

# Seconds a sweep, by machine, processors, network and patterns.
_TIMED = {
    ("mp1", MP1_SIDE**2, MP1_JOB.layers, MP1_JOB.patterns): MP1_SECONDS,
    ("fpga", sum(FPGA_JOB.layers[1:]), FPGA_JOB.layers, FPGA_JOB.patterns): 1
    / FPGA_SWEEPS_A_SECOND,
}


class PaperJob(NamedTuple):
    title: str
    machine: MachineChoice
    layers: tuple[int, ...]
    patterns: int
    published: str


_OLD_PCS = MachineChoice("master-worker", nodes=4, link="desktop-2005")
_ON_QUADRICS = (
    f"Published: times on Q1, Q4 and QH4, for up to {QUADRICS_MAX_PATTERNS} patterns a node. "
    "Our model is fitted to those of 20-20-10."
)
_FITTED = "Our model is fitted to this."
PAPER_JOBS = (
    PaperJob(
        "MasPar",
        MachineChoice(),
        MP1_JOB.layers,
        MP1_JOB.patterns,
        f"Published: {MP1_SECONDS} s a sweep.",
    ),
    *(
        PaperJob("Quadrics", MachineChoice("quadrics"), layers, 400, _ON_QUADRICS)
        for layers in QUADRICS_TIMES
    ),
    PaperJob(
        "Allreduce",
        MachineChoice("cluster", nodes=32),
        (70, 70, 1),
        10_000,
        "The paper's largest job.",
    ),
    *(
        PaperJob(
            "Workers",
            _OLD_PCS,
            work.layers,
            work.patterns,
            f"Published: momentum descent is fastest with {best} workers. {_FITTED}",
        )
        for work, best in FASTEST_WORKERS.items()
    ),
    PaperJob(
        "FPGA",
        MachineChoice("fpga"),
        FPGA_JOB.layers,
        FPGA_JOB.patterns,
        f"Published: a speed-up of {FPGA_SPEED_UP}, with Pd = {1 - FPGA_ON_HOLD:.0%}. {_FITTED}",
    ),
)


def published(point: Point, layers: tuple[int, ...]) -> dict[str, float]:
    """By field of `Point`: what a paper gives for this very job and machine, if anything."""
    seconds = _TIMED.get((point.machine, point.processors, layers, point.patterns))
    line = QUADRICS_TIMES.get(layers, {}).get(point.processors)
    if point.machine == "quadrics" and line and point.patterns_per_node <= QUADRICS_MAX_PATTERNS:
        seconds = (line[0] * point.patterns_per_node + line[1]) * 1e-6
    if seconds is None:
        return {}
    figures = {"seconds": seconds, "mcups": point.mcups * point.seconds / seconds}
    if point.machine == "fpga":
        figures |= {"speed_up": FPGA_SPEED_UP, "efficiency": FPGA_SPEED_UP / point.processors}
    return figures
