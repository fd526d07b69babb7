"""What a step costs. A machine pays each charge as it runs, and Scale only adds them up."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vizpar.machines.collectives.pricing import Exchange
from vizpar.machines.gantt import Activity, Messages, Seconds, Spans
from vizpar.machines.workload import SweepTime
from vizpar.timeline.frame import Mask


class ComputeCost(NamedTuple):
    """Time spent computing: one number for all the nodes, or one for each."""

    seconds: float | Seconds
    activity: Activity = Activity.COMPUTING
    working: Mask | None = None  # in lockstep, the other nodes wait for as long

    @property
    def active_share(self) -> float:
        if self.working is not None:
            return int(np.count_nonzero(self.working)) / len(self.working)
        if not isinstance(self.seconds, np.ndarray):
            return 1.0
        return float(self.seconds.sum() / (self.seconds.max() or 1) / len(self.seconds))

    def finish(self, clocks: Seconds) -> Seconds:
        return clocks + self.seconds

    def record(self, clocks: Seconds) -> tuple[list[Spans], list[Messages]]:
        ends = clocks + self.seconds * (1 if self.working is None else self.working)
        nodes = len(clocks)
        return [Spans(np.arange(nodes), np.full(nodes, self.activity.value), clocks, ends)], []


Charge = ComputeCost | Exchange


def price(nodes: int, charges: Iterable[Charge]) -> SweepTime:
    """The time that these take one after another, from a common start."""
    clocks, now, spent = np.zeros(nodes), 0.0, [0.0] * len(Activity)
    for charge in charges:
        clocks = charge.finish(clocks)
        before, now = now, float(clocks.max())
        spent[charge.activity] += now - before
    return SweepTime(spent[Activity.COMPUTING], spent[Activity.SENDING], spent[Activity.SERIAL])
