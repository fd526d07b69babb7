"""Which machine to build, and how large."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """What `vizpar calibrate` measured on one computer."""

    latency: float  # seconds a message
    bandwidth: float  # bytes a second
    speed: float  # multiply-adds a second, on one core
    # What each of a rule's `terms` costs with that rule, in multiply-adds.
    batch: tuple[float, float, float, float, float, float]
    lm: tuple[float, float, float, float, float, float, float]


@dataclass(frozen=True)
class MachineChoice:
    """Only the fields of the chosen `kind` matter; the rest are kept for when it changes."""

    kind: str = "mp1"  # mp1, quadrics, cluster, master-worker or fpga
    grid: int = 128  # mp1
    clocks: tuple[tuple[str, float], ...] = ()  # mp1: overrides of its cost table
    mesh: tuple[int, int, int] = (2, 2, 2)  # quadrics
    nodes: int = 8  # cluster: ranks; master-worker: workers, with the master as one more
    collective: str = "ring"  # cluster
    link: str = "gigabit"  # cluster
    straggler: int | None = None  # cluster: the rank that is slowed
    slowdown: float = 2.0  # cluster: by how much
    # cluster: overrides of the link's preset
    latency: float | None = None  # seconds a message
    bandwidth: float | None = None  # bytes a second
    speed: float | None = None  # multiply-adds a second, on each node
    # cluster: the calibrated link's figures, held here so that they travel with an experiment
    calibration: Calibration | None = None
