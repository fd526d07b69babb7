"""Times a schedule without moving its data.

A message starts once both its ends have finished their last round, and occupies both until it has
arrived. A node can send one and receive one at the same time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.machines.collectives.schedule import Schedule, Stage, Table
from vizpar.machines.gantt import Activity, Messages, Seconds, Spans
from vizpar.support.compiling import kernel

_UNRECORDED = np.empty((0, 0))
_MAX_RECORDED = 150_000  # Past this, on a very long mesh, a stage is one message on each link.


class LinkCost(NamedTuple):
    """In seconds."""

    message: float
    value: float  # for each value sent
    addition: float = 0.0  # for each value added where it arrives

    def of(self, stage: Stage, chunk_length: int) -> tuple[float, float]:
        """For one message: how long it travels, and how long it then takes to add."""
        values = chunk_length * stage.width
        travel = self.message + values * self.value
        adding = values * self.addition if stage.adds else 0.0
        return travel, max(adding - travel, 0.0) if stage.overlaps else adding


class Exchange(NamedTuple):
    """One run of a schedule, on vectors of `length`."""

    schedule: Schedule
    length: int
    link: LinkCost
    hops: int | None = None  # None for all the rounds

    @property
    def activity(self) -> Activity:
        return Activity.SENDING

    @property
    def active_share(self) -> float:
        return self.schedule.active_share

    def finish(self, clocks: Seconds) -> Seconds:
        """When each node is free again, if it was free to start at `clocks`."""
        clocks = clocks.copy()
        for stage, rounds, travel, adding in self._stages():
            _run(stage.source, stage.destination, rounds, travel, adding, clocks, _UNRECORDED)
        return clocks

    def record(self, clocks: Seconds) -> tuple[list[Spans], list[Messages]]:
        """Every message, and the spans in which nodes sent, received and added them."""
        clocks, spans, messages = clocks.copy(), [], []
        for stage, rounds, travel, adding in self._stages():
            starts = np.empty((rounds, stage.source.shape[1]))
            _run(stage.source, stage.destination, rounds, travel, adding, clocks, starts)
            ends, values = starts + travel, self.schedule.chunk_length(self.length) * stage.width
            if starts.size > _MAX_RECORDED and len(stage.source) == 1:
                starts, ends, values = starts[:1], ends[-1:], values * rounds
            source, destination = (
                np.broadcast_to(nodes[:rounds], starts.shape).ravel()
                for nodes in (stage.source, stage.destination)
            )
            start, end = starts.ravel(), ends.ravel()
            messages.append(Messages(source, destination, start, end, np.full(len(end), values)))
            spans += [Spans.of(n, Activity.SENDING, start, end) for n in (source, destination)]
            spans.append(Spans.of(destination, Activity.COMPUTING, end, end + adding))
        return spans, messages

    def _stages(self) -> list[tuple[Stage, int, float, float]]:
        chunk_length = self.schedule.chunk_length(self.length)
        left = np.iinfo(np.int32).max if self.hops is None else self.hops
        stages = []
        for stage in self.schedule.stages:
            if stage.travels and stage.rounds and left > 0:
                stages.append((stage, min(left, stage.rounds), *self.link.of(stage, chunk_length)))
                left -= stage.rounds
        return stages


@kernel()
def _run(
    source: Table,
    destination: Table,
    rounds: int,
    travel: float,
    adding: float,
    clocks: Seconds,
    starts: NDArray[np.float64],
) -> None:
    """Advances `clocks`, and fills `starts`, (rounds, messages), unless it is empty."""
    messages = source.shape[1]
    begun = np.empty(messages)
    repeats = len(source) == 1 and messages == len(clocks) and not len(starts)
    for number in range(rounds):
        senders, receivers = source[number % len(source)], destination[number % len(source)]
        together = repeats
        for m in range(messages):
            begun[m] = max(clocks[senders[m]], clocks[receivers[m]])
            together &= begun[m] == begun[0]
        if together:  # All the nodes are in step, and stay so.
            for node in range(len(clocks)):
                clocks[node] = begun[0] + (rounds - number) * (travel + adding)
            return
        for m in range(messages):
            clocks[senders[m]] = max(clocks[senders[m]], begun[m] + travel)
            clocks[receivers[m]] = max(clocks[receivers[m]], begun[m] + travel + adding)
            if len(starts):
                starts[number, m] = begun[m]
