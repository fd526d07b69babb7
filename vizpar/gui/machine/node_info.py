"""A node's place in the training: its network, neuron, slice and pattern."""

import functools

from vizpar.data.encoding import class_indices
from vizpar.data.problems import Problem
from vizpar.gui.widgets.painting import number
from vizpar.machines.job import TrainingMachine
from vizpar.machines.maspar.convention import Placement
from vizpar.machines.topologies import Pipeline, Ranks
from vizpar.simd.grid import Grid
from vizpar.timeline.snapshot import Snapshot


@functools.lru_cache(maxsize=1)
def placement_in(snapshot: Snapshot) -> Placement | None:
    """None unless a training program has laid networks on an array."""
    machine = snapshot.machine
    if isinstance(machine, TrainingMachine) and isinstance(machine.topology, Grid):
        return Placement.of(snapshot.frame.variables, len(machine.job.X))
    return None


def describe_node(snapshot: Snapshot, problem: Problem, node: int, slice_: int | None) -> list[str]:
    lines = [
        snapshot.machine.topology.name(node) + ("" if snapshot.frame.active[node] else ", off")
    ]
    placement = placement_in(snapshot)
    if placement is None:
        on_array = isinstance(snapshot.machine.topology, Grid)
        return lines if on_array else lines + _share_of_work(snapshot, problem, node)
    if placement.network[node] < 0:
        return [*lines, "in no network"]
    lines.append(f"network {placement.network[node]}, neuron {placement.neuron[node]}")
    if slice_ is not None:
        pattern = int(placement.pattern(slice_)[node])
        lines.append(f"slice {slice_ + 1}, {pattern_name(problem, pattern)}")
    return lines


def _share_of_work(snapshot: Snapshot, problem: Problem, node: int) -> list[str]:
    """Called only once a machine is running, so the imports cost nothing."""
    from vizpar.machines.charges import shard_sizes
    from vizpar.machines.tao.machine import OWN_PROGRAM

    topology, frame = snapshot.machine.topology, snapshot.frame
    if isinstance(topology, Ranks):
        lines = ["slowed down"] * (node == topology.straggler)
        if topology.has_master and not node:
            return [*lines, "has no patterns"]
        sizes = shard_sizes(len(problem.X), topology.nodes - topology.has_master)
        first, size = sizes[: node - topology.has_master].sum(), sizes[node - topology.has_master]
        return [*lines, f"patterns {first:,} to {first + size - 1:,}" if size else "no patterns"]
    if frame.scope.slice is None:
        return []
    if isinstance(topology, Pipeline):
        late = {"update": -1, "forward": 1}.get(frame.scope.phase, 0) * (node >= topology.outputs)
        lines = [pattern_name(problem, (frame.scope.slice + late) % len(problem.X))]
        if node >= topology.outputs:
            forward, backward = (box[node - topology.outputs] for box in topology.mailboxes(frame))
            lines.append(
                f"mailboxes: {number(float(forward))} forward, {number(float(backward))} back"
            )
        return lines
    if snapshot.machine.listing.name == OWN_PROGRAM:
        return [pattern_name(problem, frame.scope.slice * topology.nodes + node)]
    return []


def pattern_name(problem: Problem, pattern: int) -> str:
    if not 0 <= pattern < len(problem.D):
        return "no pattern left"
    if problem.classes is None:
        return f"pattern {pattern}"
    name = problem.classes[class_indices(problem.D[pattern : pattern + 1])[0]]
    return f"pattern {pattern} (class {name[:30]})"
