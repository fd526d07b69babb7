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
from vizpar.machines.stepped.descent import last_change, momentum_words
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.sending import Collective
from vizpar.machines.stepped.step import CannotRun, Step
from vizpar.machines.topologies import CONTRIBUTIONS
from vizpar.support.wording import counted, duration
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import Kind

# Keys of `FrameBuilder.notes`. They must not be valid TAO names: loops use those as keys.
SLOTS, DEALT, PASSES = "the slots", "the patterns dealt", "forward passes"


def ready_key(net: Net) -> str:
    return f"{net.name} has weights"


def _inputs_key(net: Net) -> str:
    return f"inputs of {net.name}"


def _require_weights(builder: FrameBuilder, net: Net) -> None:
    if not builder.notes.get(ready_key(net)):
        raise CannotRun(f"{net.name} has no weights yet: 'initialize' or 'load' it first.")


def reset(builder: FrameBuilder, net: Net, weights: Floats, change: Floats | None = None) -> None:
    builder.replicate(net["weights"], weights)
    builder.replicate(net["change"], 0 * weights if change is None else change)
    _clear_sums(builder, net)


def _clear_sums(builder: FrameBuilder, net: Net) -> None:
    nodes = net.costs.mesh.nodes
    for name, shape in zip(net.sums, [(net.costs.connections,), (), ()], strict=True):
        builder[name] = np.zeros((nodes, *shape), np.float32)
    builder[CONTRIBUTIONS] = np.ones((nodes, 1), np.int32)


def summed_error(builder: FrameBuilder, net: Net) -> float:
    return float(builder[net["squared_error"]][0]) / (
        2 * max(float(builder[net["patterns"]][0]), 1)
    )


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

    def read(self, builder: FrameBuilder) -> Vector:
        offset = self.offset(builder)
        values = builder[self.array.name].reshape(len(builder.clocks), -1)[:, offset:][
            :, : self.width
        ]
        if not np.isfinite(values).all():
            bad = ~np.isfinite(values).all(axis=1)
            raise CannotRun(f"{self.array.name} holds a NaN or an infinity here.", bad)
        return Vector(values, self.present(builder, offset))


class Initialize(Step):
    kind = Kind.STORE

    def __init__(self, net: Net) -> None:
        self.text, self._net = f"INITIALIZE {net.name}", net
        self.writes = (net["weights"], net["change"], *net.sums)

    def run(self, builder: FrameBuilder) -> None:
        net = self._net
        reset(builder, net, net.initial.flat(), last_change(net.job) if net.is_the_jobs else None)
        builder.notes[ready_key(net)] = True

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        weights = counted(self._net.costs.connections, "weight")
        return weights, f"Every node gets the same {weights} to start {self._net.name} from."


class _NetworkPass(Step):
    def __init__(self, net: Net, vector: VectorAt, seconds: float) -> None:
        self.net, self.vector, self.seconds = net, vector, seconds
        self.reads = (net["weights"], vector.array.name)

    def active(self, builder: FrameBuilder) -> Mask:
        return self.vector.present(builder, self.vector.offset(builder))

    def _who(self, builder: FrameBuilder) -> tuple[str, str]:
        """For the narration: the sizes and cost, and which nodes take part."""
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
        builder.notes[_inputs_key(self.net)] = inputs
        builder.notes[PASSES] += 1
        builder.pay(ComputeCost(self.seconds, working=inputs.present))

    def written(self, builder: FrameBuilder) -> Mask:
        """A node with no pattern is left with zeros."""
        return np.ones(len(builder.clocks), bool)

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        detail, who = self._who(builder)
        start = f"{self.vector.array.name}{list(self.vector.start.element(builder))}"
        layers = "-".join(map(str, self.net.layers))
        return detail, f"{who} passes its own pattern, from {start}, through its {layers} network."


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

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        detail, who = self._who(builder)
        return detail, (
            f"{who} compares its outputs with its target, passes the error back, and adds the "
            f"result to its own gradient of {self.net.costs.connections:,} weights."
        )

    def _inputs(self, builder: FrameBuilder) -> Vector:
        inputs: Vector | None = builder.notes.get(_inputs_key(self.net))
        if inputs is None:
            raise CannotRun(f"A backward pass needs a forward pass through {self.net.name} first.")
        return inputs


class Update(Step):
    phase = "update"

    def __init__(self, net: Net, ends_sweep: bool) -> None:
        self.text, self.net, self.ends_sweep = f"UPDATE {net.name}", net, ends_sweep
        self.reads = (net["weights"], net["change"], net["gradient"], net["patterns"])
        self.writes = (net["weights"], net["change"], *net.sums, CONTRIBUTIONS)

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

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        net = self.net
        rate, momentum, patterns = (
            builder[net[name]][0] for name in ("rate", "momentum", "patterns")
        )
        took = duration(float(net.costs.update.seconds))
        return f"{counted(net.costs.connections, 'weight')}, {took}", (
            f"The error is {summed_error(builder, net):.4g}. Every node moves its weights by "
            f"{rate:g} times the mean gradient of all {patterns:,.0f} patterns"
            f"{momentum_words(momentum)}."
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

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        return "from node 0", f"The host keeps {self._net.name}'s weights in slot “{self._slot}”."


class Load(Step):
    kind = Kind.IO

    def __init__(self, net: Net, slot: str) -> None:
        self.text, self._net, self._slot = f'LOAD {net.name}, "{slot}"', net, slot
        self.writes = (net["weights"], net["change"], *net.sums)

    def run(self, builder: FrameBuilder) -> None:
        slots: Mapping[str, Network] = builder.notes[SLOTS]
        if self._slot not in slots:
            raise CannotRun(f"The host has no network in slot “{self._slot}”.")
        saved, net = slots[self._slot], self._net
        if (saved.layers, saved.output) != (net.layers, net.initial.output):
            raise CannotRun(f"Slot “{self._slot}” holds {saved}, but {net.name} is {net.initial}.")
        reset(builder, net, saved.flat())
        builder.notes[ready_key(net)] = True

    def words(self, builder: FrameBuilder) -> tuple[str, str]:
        return "to every node", f"The host sends the weights in slot “{self._slot}” to every node."
