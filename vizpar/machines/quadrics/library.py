"""The steps of the neural network library's statements."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.kernels.updates import descend
from vizpar.learn.network import Network
from vizpar.machines.charges import ComputeCost
from vizpar.machines.quadrics.expressions import Reference
from vizpar.machines.quadrics.passes import Vector, pass_backward, pass_forward
from vizpar.machines.quadrics.symbols import Array, Net
from vizpar.machines.stepped.frame_builder import Deferred, FrameBuilder
from vizpar.machines.stepped.sending import Collective
from vizpar.machines.stepped.step import CannotRun, Step
from vizpar.machines.topologies import CONTRIBUTIONS
from vizpar.support.wording import counted, duration, network_shape
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import Kind

# Keys of `FrameBuilder.notes`. Each network also has `net["ready"]` and `net["inputs"]` there.
SLOTS, DEALT, PASSES = "slots", "dealt", "passes"
_MAX_PREVIEWED_INPUTS = 2_000_000  # Reading one node's sums packs all the patterns so far.


def allocate(builder: FrameBuilder, net: Net) -> None:
    """Gives a network its variables. It has no weights until the program sets them."""
    nodes = net.costs.mesh.nodes
    _reset(builder, net, np.zeros(net.costs.connections, np.float32))
    builder.notes[net["ready"]] = False
    for member, size in (("state", sum(net.layers)), ("out", net.layers[-1])):
        zeros = np.zeros((nodes, size))
        builder.variables[net[member]] = Deferred(nodes, (size,), zeros.__getitem__)
    builder[net["rate"]] = np.full(nodes, net.job.rate, np.float32)
    builder[net["momentum"]] = np.full(nodes, net.job.momentum, np.float32)


def _require_weights(builder: FrameBuilder, net: Net) -> None:
    if not builder.notes[net["ready"]]:
        raise CannotRun(f"{net.name} has no weights yet: 'initialize' or 'load' it first.")


def _reset(builder: FrameBuilder, net: Net, flat: Floats, change: Floats | None = None) -> None:
    builder.replicate(net["weights"], flat)
    builder.replicate(net["change"], 0 * flat if change is None else change)
    builder.notes[net["ready"]] = True
    _clear_sums(builder, net)


def _clear_sums(builder: FrameBuilder, net: Net) -> None:
    nodes = net.costs.mesh.nodes
    for name, shape in zip(net.sums, [(net.costs.connections,), (), ()], strict=True):
        builder[name] = np.zeros((nodes, *shape), np.float32)
    builder[CONTRIBUTIONS] = np.ones((nodes, 1), np.int32)


def summed_error(builder: FrameBuilder, net: Net) -> float:
    squared_error, patterns = (float(builder[name][0]) for name in net.sums[1:])
    return squared_error / (2 * max(patterns, 1))


class VectorAt(NamedTuple):
    """`width` consecutive reals, starting at one element of an array."""

    array: Array
    start: Reference
    width: int

    def offset(self, builder: FrameBuilder) -> int:
        offset = 0
        for at, size in zip(self.start.element(builder), self.array.shape, strict=True):
            offset = offset * size + at
        if offset + self.width > self.array.size:
            raise CannotRun(
                f"This needs {self.width} values, but {self.array.name} has only "
                f"{self.array.size - offset} from there on."
            )
        return offset

    def present(self, builder: FrameBuilder, offset: int) -> Mask:
        if self.array.name not in builder.notes[DEALT]:
            return np.ones(len(builder.clocks), bool)
        row_length, present = builder.notes[DEALT][self.array.name]
        return np.asarray(present[offset // row_length])

    def pattern(self, builder: FrameBuilder, node: int) -> int | None:
        """Which pattern the host dealt to this place on a node, if it dealt the array at all."""
        if self.array.name not in builder.notes[DEALT]:
            return None
        row = self.offset(builder) // builder.notes[DEALT][self.array.name][0]
        return int(row * len(builder.clocks) + node)

    def read(self, builder: FrameBuilder) -> Vector:
        offset = self.offset(builder)
        flat = builder[self.array.name].reshape(len(builder.clocks), -1)
        values = flat[:, offset : offset + self.width]
        if not np.isfinite(values).all():
            bad = ~np.isfinite(values).all(axis=1)
            raise CannotRun(f"{self.array.name} holds a NaN or an infinity here.", bad)
        return Vector(values, self.present(builder, offset))


class Initialize(Step):
    kind = Kind.STORE

    def __init__(self, net: Net) -> None:
        self.text, self.writes, self._net = f"INITIALIZE {net.name}", net.trained, net

    def run(self, builder: FrameBuilder) -> None:
        net = self._net
        change = net.job.starting_change if net.matches_job else None
        _reset(builder, net, net.initial.flat(), change)

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        weights = counted(self._net.costs.connections, "weight")
        return weights, f"Every node gets the same {weights} to start {self._net.name} from."


class _NetworkPass(Step):
    def __init__(self, net: Net, vector: VectorAt, seconds: float) -> None:
        self.net, self.vector, self.seconds = net, vector, seconds
        self.reads = (net["weights"], vector.array.name)
        self.is_previewed = net.job.X.size <= _MAX_PREVIEWED_INPUTS

    def active(self, builder: FrameBuilder) -> Mask:
        return self.vector.present(builder, self.vector.offset(builder))

    def _cost_and_subject(self, builder: FrameBuilder) -> tuple[str, str]:
        """The narration's sizes and cost, and the start of its sentence."""
        count, nodes = int(self.active(builder).sum()), len(builder.clocks)
        detail = f"{counted(count, 'node')}, {duration(self.seconds)}"
        if count == nodes:
            return detail, "Each node"
        return detail, f"Only {count:,} of the {nodes:,} nodes have a pattern left. Each"


class Forward(_NetworkPass):
    phase = "forward"

    def __init__(self, net: Net, vector: VectorAt) -> None:
        super().__init__(net, vector, net.costs.forward)
        self.text = f"FORWARD {net.name}, {vector.array.name}"
        self.writes = (net["state"], net["out"])

    def run(self, builder: FrameBuilder) -> None:
        _require_weights(builder, self.net)
        inputs = self.vector.read(builder)
        pass_forward(builder, self.net, inputs)
        builder.notes[self.net["inputs"]] = inputs
        builder.notes[PASSES] += 1
        builder.pay(ComputeCost(self.seconds, working=inputs.present))

    def written(self, builder: FrameBuilder) -> Mask:
        """A node with no pattern is left with zeros."""
        return np.ones(len(builder.clocks), bool)

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        detail, subject = self._cost_and_subject(builder)
        start = f"{self.vector.array.name}{list(self.vector.start.element(builder))}"
        layers = network_shape(self.net.layers)
        sentence = f"{subject} passes its own pattern, from {start}, through its {layers} network."
        return detail, sentence


class Backward(_NetworkPass):
    phase = "backward"

    def __init__(self, net: Net, vector: VectorAt) -> None:
        super().__init__(net, vector, net.costs.backward)
        self.text = f"BACKWARD {net.name}, {vector.array.name}"
        self.reads, self.writes = (*self.reads, net["state"]), net.sums

    def run(self, builder: FrameBuilder) -> None:
        inputs, targets = self._inputs(builder), self.vector.read(builder)
        present = inputs.present & targets.present
        pass_backward(builder, self.net, inputs.values, Vector(targets.values, present))
        builder.pay(ComputeCost(self.seconds, working=present))

    def active(self, builder: FrameBuilder) -> Mask:
        return self._inputs(builder).present & super().active(builder)

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        detail, subject = self._cost_and_subject(builder)
        return detail, (
            f"{subject} compares its outputs with its target, passes the error back, and adds the "
            f"result to its own gradient of {self.net.costs.connections:,} weights."
        )

    def _inputs(self, builder: FrameBuilder) -> Vector:
        inputs: Vector | None = builder.notes.get(self.net["inputs"])
        if inputs is None:
            raise CannotRun(f"A backward pass needs a forward pass through {self.net.name} first.")
        return inputs


class Update(Step):
    phase, is_previewed = "update", True

    def __init__(self, net: Net, ends_sweep: bool) -> None:
        self.text, self.net, self.ends_sweep = f"UPDATE {net.name}", net, ends_sweep
        self.reads = (net["weights"], net["change"], net["gradient"], net["patterns"])
        self.writes = (*net.trained, CONTRIBUTIONS)

    def run(self, builder: FrameBuilder) -> None:
        net = self.net
        _require_weights(builder, net)
        weights, change = builder[net["weights"]].copy(), builder[net["change"]].copy()
        steps = builder[net["rate"]].astype(float) / np.maximum(builder[net["patterns"]], 1)
        settings = steps.tolist(), builder[net["momentum"]].tolist()
        for replica in zip(weights, change, builder[net["gradient"]], *settings, strict=True):
            descend(*replica)
        builder[net["weights"]], builder[net["change"]] = weights, change
        _clear_sums(builder, net)
        builder.pay(net.costs.update)
        if self.ends_sweep:
            builder.sweep += 1
            builder.notes[PASSES] = 0

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        net = self.net
        rate, momentum, patterns = (builder[net[n]][0] for n in ("rate", "momentum", "patterns"))
        plus = f", plus {momentum:g} of the last change" if momentum else ""
        took = duration(float(net.costs.update.seconds))
        return f"{counted(net.costs.connections, 'weight')}, {took}", (
            f"The error is {summed_error(builder, net):.4g}. Every node moves its weights by "
            f"{rate:g} times the mean gradient of all {patterns:,.0f} patterns{plus}."
        )


def update_steps(net: Net, ends_sweep: bool) -> list[Step]:
    """The sums along each axis, and then the update itself."""
    steps: list[Step] = []
    for axis, exchange in net.costs.sums.items():
        shifts = exchange.schedule.rounds
        sentence = (
            f"Sums travel along {axis} in {counted(shifts, 'shift')}. Each node forwards what it "
            f"receives, then adds all {shifts + 1} in order of {axis}, so that all round alike."
        )
        phase = None if steps else "reduce"
        steps.append(Collective(f"SUM.{axis.upper()}", net.sums, exchange, sentence, phase))
    steps.append(Update(net, ends_sweep))
    for step in steps[1:]:
        step.starts_statement = False
    return steps


class Save(Step):
    kind = Kind.IO

    def __init__(self, net: Net, slot: str) -> None:
        self.text, self._net, self._slot = f'SAVE {net.name}, "{slot}"', net, slot

    def run(self, builder: FrameBuilder) -> None:
        _require_weights(builder, self._net)
        saved = self._net.initial.with_flat(builder[self._net["weights"]][0])
        builder.notes[SLOTS] = {**builder.notes[SLOTS], self._slot: saved}

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        return "from node 0", f"The host keeps {self._net.name}'s weights in slot “{self._slot}”."


class Load(Step):
    kind = Kind.IO

    def __init__(self, net: Net, slot: str) -> None:
        self.text, self._net, self._slot = f'LOAD {net.name}, "{slot}"', net, slot
        self.writes = net.trained

    def run(self, builder: FrameBuilder) -> None:
        slots: Mapping[str, Network] = builder.notes[SLOTS]
        if self._slot not in slots:
            raise CannotRun(f"The host has no network in slot “{self._slot}”.")
        saved, net = slots[self._slot], self._net
        if (saved.layers, saved.output) != (net.layers, net.initial.output):
            raise CannotRun(f"Slot “{self._slot}” holds {saved}, but {net.name} is {net.initial}.")
        _reset(builder, net, saved.flat())

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        return "to every node", f"The host sends the weights in slot “{self._slot}” to every node."
