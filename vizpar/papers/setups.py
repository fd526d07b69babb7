"""The jobs that the papers timed, and what they found. It loads no kernels."""

from typing import NamedTuple

from vizpar.machines.choice import MachineChoice
from vizpar.machines.workload import Workload
from vizpar.scaling.curves import Point

MP1_JOB, MP1_SIDE, MP1_SECONDS = Workload((7, 100, 10), 1188), 128, 0.14  # a sweep

# Microseconds an iteration, by network and nodes: (for each pattern on a node, and besides).
QUADRICS_TIMES: dict[tuple[int, ...], dict[int, tuple[int, int]]] = {
    (20, 20, 10): {8: (467, 2135), 32: (464, 4373), 512: (467, 8958)},
    (20, 20, 20, 10): {8: (807, 3548), 32: (802, 7260), 512: (807, 14887)},
}
QUADRICS_MAX_PATTERNS = 50  # on a node

FPGA_JOB, _FPGA_PROCESSORS = Workload((2, 2, 1), 4, "pipelined"), 3
FPGA_SWEEPS_A_SECOND, FPGA_SPEED_UP, FPGA_ON_HOLD = 180.16, 2.03, 0.25

FASTEST_WORKERS = {Workload((64, 10, 10), 7800): 4, Workload((7, 21, 1), 25_000): 5}

# Seconds a sweep, by machine, processors, network and patterns.
_TIMED = {
    ("mp1", MP1_SIDE**2, MP1_JOB.layers, MP1_JOB.patterns): MP1_SECONDS,
    ("fpga", _FPGA_PROCESSORS, FPGA_JOB.layers, FPGA_JOB.patterns): 1 / FPGA_SWEEPS_A_SECOND,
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
_ON_MP1 = f"Published: {MP1_SECONDS} s a sweep."
_ON_WORKERS = "Published: momentum descent is fastest with {} workers. " + _FITTED
_ON_FPGA = f"Published: a speed-up of {FPGA_SPEED_UP}, with Pd = {1 - FPGA_ON_HOLD:.0%}. {_FITTED}"
_ON_CLUSTER = "The paper's largest job."
PAPER_JOBS = (
    PaperJob("MasPar", MachineChoice(), MP1_JOB.layers, MP1_JOB.patterns, _ON_MP1),
    *(
        PaperJob("Quadrics", MachineChoice("quadrics"), layers, 400, _ON_QUADRICS)
        for layers in QUADRICS_TIMES
    ),
    PaperJob("Allreduce", MachineChoice("cluster", nodes=32), (70, 70, 1), 10_000, _ON_CLUSTER),
    *(
        PaperJob("Workers", _OLD_PCS, job.layers, job.patterns, _ON_WORKERS.format(best))
        for job, best in FASTEST_WORKERS.items()
    ),
    PaperJob("FPGA", MachineChoice("fpga"), FPGA_JOB.layers, FPGA_JOB.patterns, _ON_FPGA),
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
