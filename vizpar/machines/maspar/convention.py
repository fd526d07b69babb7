"""The names by which the host and a training program understand each other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.learn.network import Network
from vizpar.machines.job import Job
from vizpar.machines.maspar.layout import Layout
from vizpar.support.caching import cached_property
from vizpar.timeline.frame import Index, Variable

CONSTANTS = (
    *("INPUTS", "HIDDEN", "OUTPUTS", "PATTERNS", "WIDTH", "FOLD", "SLICES", "SWEEPS"),
    *("LINEAR_OUTPUT", "INPUT_STREAM", "TARGET_STREAM"),
)
LOAD, BROADCAST, FORWARD, BACKWARD, REDUCE, UPDATE = PHASES = (
    *("load", "broadcast", "forward", "backward", "reduce", "update"),
)
_MAX_SWEEPS = 2**31 - 1


def layout_for(job: Job, side: int) -> Layout:
    return Layout.of(job.network.layers[1:], len(job.X), side)


def constants_for(job: Job, layout: Layout) -> dict[str, int]:
    inputs, *hidden, outputs = job.network.layers
    values = (
        *(inputs, sum(hidden), outputs, layout.patterns, layout.width, layout.fold, layout.slices),
        *(min(job.sweeps, _MAX_SWEEPS), int(job.network.output == "linear"), 0, 1),
    )
    return dict(zip(CONSTANTS, values, strict=True))


class Held(NamedTuple):
    """Which of a vector's entries one element of a variable holds, on each neuron's PE."""

    name: str
    element: Index
    entries: NDArray[np.intp]  # (width,), -1 where it holds none


def by_unit(name: str, entries: NDArray[np.intp], layout: Layout) -> Iterator[Held]:
    """`entries` is (units, ...). Unit u is element [u // width] of neuron u % width."""
    padded = np.full((layout.fold * layout.width, *entries.shape[1:]), -1)
    padded[: len(entries)] = entries
    folded = np.moveaxis(padded.reshape(layout.fold, layout.width, *entries.shape[1:]), 1, -1)
    return (Held(name, element, folded[element]) for element in np.ndindex(folded.shape[:-1]))


def on_first_pe(name: str, entries: NDArray[np.intp], layout: Layout) -> Iterator[Held]:
    first = np.arange(layout.width) == 0
    return (Held(name, (k,), np.where(first, entry, -1)) for k, entry in enumerate(entries))


def on_own_pe(name: str, entries: NDArray[np.intp], layout: Layout) -> Iterator[Held]:
    """Element k matters only on the PE of unit k."""
    neurons = np.arange(layout.width)
    for k, entry in enumerate(entries):
        yield Held(name, (k,), np.where(neurons == k % layout.width, entry, -1))


def on_every_pe(name: str, entries: NDArray[np.intp], layout: Layout, units: int) -> Iterator[Held]:
    """On those that hold one of a layer's `units`."""
    used = np.arange(layout.width) < units
    return (Held(name, (k,), np.where(used, entry, -1)) for k, entry in enumerate(entries))


def weight_holdings(network: Network, layout: Layout, prefix: str = "") -> list[Held]:
    """Where the entries of `Network.flat` lie. Prefixes "d" and "last_" name their companions."""
    numbered = network.with_flat(np.arange(network.connections))  # exact in float32: they fit a PE
    weights, biases = (
        [part.astype(np.intp) for part in parts] for parts in (numbered.weights, numbered.biases)
    )
    held = list(by_unit(f"{prefix}v", np.column_stack([weights[0], biases[0]]), layout))
    if len(weights) > 1:
        held += by_unit(f"{prefix}w", weights[1].T, layout)
        held += on_first_pe(f"{prefix}b", biases[1], layout)
    return held


@dataclass(frozen=True, eq=False)
class Placement:
    """The networks as a program has laid them out, which need not be as `Layout` would."""

    network: NDArray[np.int32]  # (PEs,), -1 for none
    neuron: NDArray[np.int32]
    patterns: int

    @classmethod
    def of(cls, variables: Mapping[str, Variable], patterns: int) -> "Placement | None":
        """None until the program has set `network` and `neuron`."""
        found = [variables.get(name) for name in ("network", "neuron")]
        planes = [
            v.plane() for v in found if v and v.plural and not v.shape and v.type_name == "int"
        ]
        if len(planes) < 2:
            return None
        network, neuron = planes
        placed = network.known & neuron.known & (network.values >= 0) & (neuron.values >= 0)
        placed &= network.values < len(placed)
        return (
            cls(np.where(placed, network.values, -1), neuron.values, patterns)
            if placed.any()
            else None
        )

    @cached_property
    def networks(self) -> int:
        return int(self.network.max()) + 1

    @property
    def slices(self) -> int:
        return -(-self.patterns // self.networks)

    def pattern(self, slice_: int) -> NDArray[np.int32]:
        """Each PE's pattern in a slice, or -1."""
        pattern = slice_ * self.networks + self.network
        return np.where((self.network >= 0) & (pattern < self.patterns), pattern, -1)

    def working(self, slice_: int) -> int:
        return min(self.networks, self.patterns - slice_ * self.networks)

    def entries(self, held: Held) -> NDArray[np.intp]:
        """What each PE holds in this element, or -1."""
        return np.append(held.entries, -1).take(self._neuron_or_beyond, mode="clip")

    @cached_property
    def _neuron_or_beyond(self) -> NDArray[np.intp]:
        return np.where(self.network >= 0, self.neuron, len(self.neuron)).astype(np.intp)
