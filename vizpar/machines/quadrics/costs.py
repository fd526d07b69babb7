"""What the Quadrics' library costs. The constants are fitted to the paper's 20-20-10 network."""

from collections.abc import Sequence
from typing import NamedTuple

from vizpar.learn.network import count_connections
from vizpar.machines.charges import ComputeCost, price
from vizpar.machines.collectives.patterns import axis_sum
from vizpar.machines.collectives.pricing import Exchange, LinkCost
from vizpar.machines.gantt import Activity
from vizpar.machines.topologies import Mesh
from vizpar.machines.workload import SweepEstimate, SweepTime

CLOCK_SECONDS = 40e-9  # 50 MFLOPS a node, at one multiply-add a clock

# Seconds for each connection.
PASSES = 0.740e-6
SHIFT = 0.602e-6
UPDATE = 1.557e-6
_FORWARD_SHARE = 1 / 3

_EXTRA_VALUES = 2  # The squared error and the count of patterns travel with the gradient.


class QuadricsCosts(NamedTuple):
    mesh: Mesh
    connections: int

    @classmethod
    def of(cls, shape: tuple[int, int, int], layers: Sequence[int]) -> "QuadricsCosts":
        return cls(Mesh(shape), count_connections(layers))

    @property
    def forward(self) -> float:
        return self.connections * PASSES * _FORWARD_SHARE

    @property
    def backward(self) -> float:
        return self.connections * PASSES - self.forward

    @property
    def update(self) -> ComputeCost:
        return ComputeCost(self.connections * UPDATE, Activity.SERIAL)

    @property
    def sums(self) -> dict[str, Exchange]:
        """By axis, for the axes with more than one node."""
        length, link = self.connections + _EXTRA_VALUES, LinkCost(0.0, SHIFT)
        return {
            name: Exchange(axis_sum(self.mesh.shape, axis), length, link)
            for axis, name in enumerate("xyz")
            if self.mesh.shape[axis] > 1
        }

    def slices(self, patterns: int) -> int:
        return -(-patterns // self.mesh.nodes)

    def sweep(self, patterns: int) -> SweepTime:
        passes = ComputeCost(self.slices(patterns) * (self.forward + self.backward))
        return price(self.mesh.nodes, [passes, *self.sums.values(), self.update])

    def estimate(self, patterns: int) -> SweepEstimate:
        mesh, alone = self.mesh, self._replace(mesh=Mesh((1, 1, 1))).sweep(patterns).seconds
        formula = self.connections * (PASSES * patterns / mesh.nodes + mesh.shifts * SHIFT + UPDATE)
        return SweepEstimate(self.sweep(patterns), alone, mesh.nodes, formula)
