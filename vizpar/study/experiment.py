"""The one description of data, network, rule, machine and program."""

from dataclasses import dataclass, field

from vizpar.data.choice import DataChoice
from vizpar.machines.choice import MachineChoice


@dataclass(frozen=True)
class Program:
    """MPL or TAO source; the name's suffix says which."""

    name: str
    source: str


@dataclass(frozen=True)
class Experiment:
    """None, or a rule missing from `rates`, means the default for the data."""

    data: DataChoice = field(default_factory=DataChoice)
    hidden: tuple[int, ...] | None = None  # () for no hidden layer
    seed: int = 0
    rule: str = "batch"
    rates: tuple[tuple[str, float], ...] = ()  # (rule, rate)
    momentum: float | None = None
    batch_size: int | None = None
    sweeps: int | None = None
    machine: MachineChoice = field(default_factory=MachineChoice)
    program: Program | None = None  # None for the machine's own training program
