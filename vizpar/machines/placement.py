"""Copies of a network laid out on an array of PEs, with a neuron on each PE."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.support.caching import cached_property
from vizpar.timeline.frame import Index, Variable


class Held(NamedTuple):
    """Which of a vector's entries one element of a variable holds, on each neuron's PE."""

    name: str
    element: Index
    entries: NDArray[np.intp]  # (width,), -1 where it holds none


class Answers(NamedTuple):
    """A row for each network that has a pattern in one slice."""

    first: int  # network 0's pattern
    outputs: NDArray[np.float32]
    targets: NDArray[np.float32]
    right: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a program has put its networks. A user's program need not follow `Layout`."""

    network: NDArray[np.int32]  # (PEs,), -1 for none
    neuron: NDArray[np.int32]
    patterns: int

    @classmethod
    def of(cls, variables: Mapping[str, Variable], patterns: int) -> "Placement | None":
        """None until the program has set `network` and `neuron`."""
        found = [variables.get(name) for name in ("network", "neuron")]
        scalars = [each for each in found if each and each.plural and not each.shape]
        planes = [each.plane() for each in scalars if each.type_name == "int"]
        if len(planes) < 2:
            return None
        network, neuron = planes
        placed = network.known & neuron.known & (network.values >= 0) & (neuron.values >= 0)
        placed &= network.values < len(placed)
        if not placed.any():
            return None
        return cls(np.where(placed, network.values, -1), neuron.values, patterns)

    @cached_property
    def networks(self) -> int:
        return int(self.network.max()) + 1

    @property
    def slices(self) -> int:
        return -(-self.patterns // self.networks)

    @cached_property
    def used(self) -> int:
        """How many PEs are in a network."""
        return int((self.network >= 0).sum())

    @property
    def utilisation(self) -> float:
        """The share of the PEs that have a pattern, over all the slices."""
        return self.patterns / (self.slices * self.networks) * self.used / len(self.network)

    @cached_property
    def heads(self) -> NDArray[np.intp]:
        """Each network's first PE, or PE 0 if a faulty program has left it none."""
        heads, found = np.zeros(self.networks, np.intp), (self.neuron == 0) & (self.network >= 0)
        heads[self.network[found]] = np.flatnonzero(found)
        return heads

    def members(self, network: int) -> NDArray[np.intp]:
        """A network's PEs, in the order of their neurons."""
        pes = np.flatnonzero(self.network == network)
        return pes[np.argsort(self.neuron[pes], kind="stable")]

    def pattern(self, slice_: int) -> NDArray[np.int32]:
        """Each PE's pattern in a slice, or -1."""
        pattern = slice_ * self.networks + self.network
        return np.where((self.network >= 0) & (pattern < self.patterns), pattern, -1)

    def working(self, slice_: int) -> int:
        """How many networks have a pattern in this slice."""
        return min(self.networks, self.patterns - slice_ * self.networks)

    def entries(self, held: Held) -> NDArray[np.intp]:
        """What each PE holds in this element, or -1."""
        return np.append(held.entries, -1).take(self._neuron_or_beyond, mode="clip")

    @cached_property
    def _neuron_or_beyond(self) -> NDArray[np.intp]:
        return np.where(self.network >= 0, self.neuron, len(self.neuron)).astype(np.intp)
