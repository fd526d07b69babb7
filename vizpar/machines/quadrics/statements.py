"""The steps of TAO's ordinary statements."""

from collections.abc import Sequence, Set

import numpy as np

from vizpar.machines.charges import ComputeCost
from vizpar.machines.quadrics.costs import CLOCK_SECONDS
from vizpar.machines.quadrics.expressions import Reference, TaoExpression, within_32_bits
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.step import CannotRun, Step
from vizpar.timeline.frame import Index
from vizpar.timeline.machine import InstructionInfo, Kind, Place, Read, Write

MAX_OUTPUT = 1_000_000


def place_of(builder: FrameBuilder, name: str, index: Index, by_element: Set[str]) -> Place:
    """A program's own arrays are tracked element by element; a network's are tracked whole."""
    address = (name, index) if name in by_element and index else name
    return Place(name, index, address, builder.variables[name].plural)


class Assign(Step):
    kind, is_previewed = Kind.STORE, True

    def __init__(
        self, text: str, target: Reference, value: TaoExpression, by_element: Set[str]
    ) -> None:
        self.text, self.writes = text, (target.variable,)
        self._target, self._value, self._by_element = target, value, by_element

    def run(self, builder: FrameBuilder) -> None:
        index, value = self._target.element(builder), self._value.value(builder)
        array = builder[self._target.variable].copy()
        np.moveaxis(array, 0, -1)[index] = value
        builder[self._target.variable] = array
        if not self._target.integer:
            builder.pay(ComputeCost(CLOCK_SECONDS * max(self._value.operations, 1)))

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        place, values = self.place(builder), np.ravel(self._value.value(builder))
        if self._target.integer:
            return "on the controller", f"The controller sets {place} to {values[0]}."
        if (values == values[0]).all():
            return "on every node", f"Every node sets {place} to {values[0]:.6g}."
        return "on every node", f"Each node sets its own {place}: node 0 to {values[0]:.6g}."

    def action(self, builder: FrameBuilder) -> InstructionInfo:
        operands = tuple(Read(self._place(builder, read)) for read in self._value.reads)
        nodes = np.ones(len(builder[self._target.variable]), bool)
        write = Write(self.place(builder), nodes, operands)
        return InstructionInfo(self.text, *self.narrate(builder), writes=(write,))

    def place(self, builder: FrameBuilder) -> Place:
        return self._place(builder, self._target)

    def _place(self, builder: FrameBuilder, reference: Reference) -> Place:
        return place_of(builder, reference.variable, reference.element(builder), self._by_element)


class Do(Step):
    """The limit and the stride are fixed as the loop starts."""

    kind = Kind.CONTROL
    end: Step

    def __init__(self, counter: str, bounds: Sequence[TaoExpression]) -> None:
        self.text, self.writes = f"DO {counter}", (counter,)
        self.counter, self._bounds = counter, bounds

    def run(self, builder: FrameBuilder) -> None:
        turns = self._turns(builder)
        builder.notes[self.text] = turns
        builder[self.counter] = np.array([turns.start], np.int32)
        if not turns:
            builder.pc = self.end.number + 1

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        turns = self._turns(builder)
        if not turns:
            return "0 turns", "The loop has nothing to count, so it is skipped."
        sentence = f"The controller will count {self.counter} from {turns[0]} to {turns[-1]}."
        return f"{len(turns):,} turns", sentence

    def _turns(self, builder: FrameBuilder) -> range:
        first, last, stride = [*(bound.value(builder) for bound in self._bounds), 1][:3]
        if not stride:
            raise CannotRun("A loop's stride cannot be 0.")
        return range(first, last + (1 if stride > 0 else -1), stride)


class EndDo(Step):
    kind = Kind.CONTROL

    def __init__(self, loop: Do) -> None:
        self.text, self._loop = f"ENDDO {loop.counter}", loop
        self.reads = self.writes = (loop.counter,)

    def run(self, builder: FrameBuilder) -> None:
        following = self._following(builder)
        if following is not None:
            builder[self._loop.counter] = np.array([following], np.int32)
            builder.pc = self._loop.number + 1

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        following = self._following(builder)
        if following is None:
            return "", f"The loop over {self._loop.counter} is done."
        return "", f"The loop goes round again, with {self._loop.counter} = {following}."

    def _following(self, builder: FrameBuilder) -> int | None:
        turns: range = builder.notes[self._loop.text]
        following = int(builder[self._loop.counter][0]) + turns.step
        return within_32_bits(following) if (turns.stop - following) * turns.step > 0 else None


class Print(Step):
    text = "WRITE"
    kind = Kind.IO

    def __init__(self, items: Sequence[str | TaoExpression]) -> None:
        self._items = items

    def run(self, builder: FrameBuilder) -> None:
        line = self._line(builder)
        if len(builder.output) + len(line) >= MAX_OUTPUT:
            raise CannotRun(f"A program can write at most {MAX_OUTPUT:,} characters.")
        builder.output += line + "\n"

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        return "from node 0", f"The host prints “{self._line(builder)[:80]}”."

    def _line(self, builder: FrameBuilder) -> str:
        def shown(item: TaoExpression) -> str:
            return f"{np.ravel(item.value(builder))[0]:{'d' if item.integer else '.6g'}}"

        return " ".join(item if isinstance(item, str) else shown(item) for item in self._items)
