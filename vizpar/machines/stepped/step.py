"""One instruction of a stepped machine: what it does, and its narration."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from vizpar.machines.job import Job
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.support.wording import counted
from vizpar.timeline.frame import Mask, Transfers
from vizpar.timeline.machine import InstructionInfo, Kind, Listed, Place, Read, Write


class CannotRun(Exception):
    """Raised by a step before it has changed anything. It becomes the frame's fault."""

    def __init__(self, message: str, nodes: Mask | None = None) -> None:
        super().__init__(message)
        self.nodes = nodes


class Step(ABC):
    """`line` and `number` are filled in as the program is put together."""

    text: str
    kind = Kind.COMPUTE
    phase: str | None = None  # the phase that starts at this step, if any
    starts_statement = True
    is_previewed = False  # whether views show its result before it has run
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    line = 0
    number = 0

    @abstractmethod
    def run(self, builder: FrameBuilder) -> None:
        """`builder.pc` already points at the next step."""

    @abstractmethod
    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        """Its sizes and cost, and a sentence about what it is going to do."""

    def active(self, builder: FrameBuilder) -> Mask:
        return np.ones(len(builder.clocks), bool)

    def written(self, builder: FrameBuilder) -> Mask:
        return self.active(builder)

    def action(self, builder: FrameBuilder) -> InstructionInfo:
        operands = tuple(Read(whole_variable(builder, name)) for name in self.reads)
        places = [whole_variable(builder, name) for name in self.writes]
        nodes, singular = self.written(builder), np.ones(1, bool)
        writes = tuple(Write(p, nodes if p.plural else singular, operands) for p in places)
        return InstructionInfo(self.text, *self.narrate(builder), writes=writes)

    def run_partly(self, builder: FrameBuilder, hop: int) -> Transfers | None:
        """Runs only the first `hop` rounds of messages, and returns the last round's."""
        return None

    def listed(self) -> Listed:
        writes = frozenset(self.writes)
        return Listed(self.line, self.text, self.kind, self.starts_statement, self.phase, writes)


class NextSweep(Step):
    """Waits for all the nodes, and goes back to the `first` step until the job is done."""

    text = "REPEAT"
    kind = Kind.CONTROL

    def __init__(self, job: Job, first: Step) -> None:
        self.job, self._first = job, first

    def run(self, builder: FrameBuilder) -> None:
        builder.sweep += 1
        builder.clocks = np.full(len(builder.clocks), builder.seconds)
        self.repeat(builder)

    def repeat(self, builder: FrameBuilder) -> None:
        if builder.sweep < self.job.first_sweep + self.job.sweeps:
            builder.pc = self._first.number

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        left = self.job.first_sweep + self.job.sweeps - builder.sweep - 1
        return "", f"This sweep is over, with {counted(left, 'sweep')} to go."


class Halt(Step):
    """The last step of every program. A run is finished on reaching it."""

    text = "HALT"
    kind = Kind.CONTROL

    def run(self, builder: FrameBuilder) -> None:
        raise CannotRun("The program has finished.")

    def narrate(self, builder: FrameBuilder) -> tuple[str, str]:
        return "", "The program has finished."


def whole_variable(builder: FrameBuilder, name: str) -> Place:
    return Place(name, None, name, builder.variables[name].plural)


def pseudo_code(rows: Iterable[str | tuple[str, Step]]) -> tuple[str, list[Step]]:
    """Source and steps, from lines of text, each with the step that it stands for, if any."""
    lines, steps = [], []
    for number, row in enumerate([*rows, ("stop", Halt())], 1):
        text, step = (row, None) if isinstance(row, str) else row
        lines.append(text)
        if step:
            step.line = number
            steps.append(step)
    return "\n".join(lines) + "\n", steps
