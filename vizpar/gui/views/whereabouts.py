"""A node's place in the training: its network, neuron, slice and pattern."""

import functools

from vizpar.data.encoding import class_indices
from vizpar.data.problems import Problem
from vizpar.gui.player import Moment
from vizpar.machines.job import TrainingMachine
from vizpar.machines.maspar.convention import Placement
from vizpar.simd.grid import Grid


@functools.lru_cache(maxsize=1)
def placement_in(moment: Moment) -> Placement | None:
    """None unless a training program has laid networks on an array."""
    machine = moment.machine
    if isinstance(machine, TrainingMachine) and isinstance(machine.topology, Grid):
        return Placement.of(moment.frame.variables, len(machine.job.X))
    return None


def describe_node(moment: Moment, problem: Problem, node: int, slice_: int | None) -> list[str]:
    lines = [moment.machine.topology.name(node) + ("" if moment.frame.active[node] else ", off")]
    placement = placement_in(moment)
    if placement is None:
        return lines
    if placement.network[node] < 0:
        return [*lines, "in no network"]
    lines.append(f"network {placement.network[node]}, neuron {placement.neuron[node]}")
    if slice_ is not None:
        pattern = int(placement.pattern(slice_)[node])
        lines.append(f"slice {slice_ + 1}, {pattern_name(problem, pattern)}")
    return lines


def pattern_name(problem: Problem, pattern: int) -> str:
    if not 0 <= pattern < len(problem.D):
        return "no pattern left"
    if problem.classes is None:
        return f"pattern {pattern}"
    name = problem.classes[class_indices(problem.D[pattern : pattern + 1])[0]]
    return f"pattern {pattern} (class {name[:30]})"
