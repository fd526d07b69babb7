"""The papers' own set-ups, and the times that they published for them."""

from typing import NamedTuple

from vizpar.machines.choice import MachineChoice
from vizpar.study.scaling import Point

# Microseconds an iteration, by network and nodes: (for each pattern on a node, and besides).
_QUADRICS = {
    (20, 20, 10): {8: (467, 2135), 32: (464, 4373), 512: (467, 8958)},
    (20, 20, 20, 10): {8: (807, 3548), 32: (802, 7260), 512: (807, 14887)},
}
_MOST_PATTERNS_TIMED_ON_A_NODE = 50
# Seconds a sweep, by machine, processors, network and patterns.
_TIMED: dict[tuple[str, int, tuple[int, ...], int], float] = {
    ("mp1", 128**2, (7, 100, 10), 1188): 0.14,
    ("fpga", 3, (2, 2, 1), 4): 1 / 180.16,
}
_FPGA_SPEED_UP = 2.03


class PaperJob(NamedTuple):
    title: str
    machine: MachineChoice
    layers: tuple[int, ...]
    patterns: int
    published: str


_OLD_PCS = MachineChoice("master-worker", nodes=4, link="desktop-2005")
_ON_QUADRICS = "Published: times on Q1, Q4 and QH4, for up to 50 patterns a node."
PAPER_JOBS = (
    PaperJob("MasPar", MachineChoice(), (7, 100, 10), 1188, "Published: 0.14 s a sweep."),
    PaperJob("Quadrics", MachineChoice("quadrics"), (20, 20, 10), 400, _ON_QUADRICS),
    PaperJob("Quadrics", MachineChoice("quadrics"), (20, 20, 20, 10), 400, _ON_QUADRICS),
    PaperJob(
        "Allreduce",
        MachineChoice("cluster", nodes=32),
        (70, 70, 1),
        10_000,
        "The paper's largest job.",
    ),
    PaperJob(
        "Workers",
        _OLD_PCS,
        (64, 10, 10),
        7800,
        "Published: momentum descent is fastest with 4 workers.",
    ),
    PaperJob(
        "Workers",
        _OLD_PCS,
        (7, 21, 1),
        25_000,
        "Published: momentum descent is fastest with 5 workers.",
    ),
    PaperJob(
        "FPGA", MachineChoice("fpga"), (2, 2, 1), 4, "Published: a speed-up of 2.03, with Pd = 75%."
    ),
)


def published(point: Point, layers: tuple[int, ...]) -> dict[str, float]:
    """By field of `Point`: what a paper gives for this very job and machine, if anything."""
    seconds = _TIMED.get((point.machine, point.processors, layers, point.patterns))
    line = _QUADRICS.get(layers, {}).get(point.processors) if point.machine == "quadrics" else None
    if line and point.patterns_per_node <= _MOST_PATTERNS_TIMED_ON_A_NODE:
        seconds = (line[0] * point.patterns_per_node + line[1]) * 1e-6
    if seconds is None:
        return {}
    figures = {"seconds": seconds, "mcups": point.mcups * point.seconds / seconds}
    if point.machine == "fpga":
        figures |= {"speed_up": _FPGA_SPEED_UP, "efficiency": _FPGA_SPEED_UP / point.processors}
    return figures
