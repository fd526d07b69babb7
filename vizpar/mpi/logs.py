"""What each rank notes as it runs, and the Gantt record that all their notes make."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vizpar.machines.gantt import Activity, Gantt, Messages, Spans

SUMS_KEPT = 6


class Stretch(NamedTuple):
    activity: Activity
    start: float
    end: float


class Call(NamedTuple):
    """Time inside MPI. With no source and no destination, all the ranks took part."""

    round: int
    start: float
    end: float
    source: int | None = None
    destination: int | None = None
    values: int = 0  # received


class Log:
    """The latest few sums over the patterns. Every rank numbers the rounds alike."""

    def __init__(self, zero: float = 0.0) -> None:
        self.zero = zero  # this rank's clock when the run began
        self.rounds = self.sums = 0
        self.pages: deque[list[Stretch | Call]] = deque([[]], SUMS_KEPT)

    def add(self, entry: Stretch | Call) -> None:
        self.pages[-1].append(entry)

    def next_sum(self) -> None:
        self.sums += 1
        self.pages.append([])


def chart(logs: Sequence[Log]) -> Gantt:
    """Inside MPI, a rank counts as waiting until its partners have come, and then as sending."""
    busy, messages = [], []
    rounds: defaultdict[int, dict[int, Call]] = defaultdict(dict)
    for rank, log in enumerate(logs):
        for entry in (entry for page in log.pages for entry in page):
            start, end = entry.start - log.zero, entry.end - log.zero
            if isinstance(entry, Call):
                rounds[entry.round][rank] = entry._replace(start=start, end=end)
            else:
                busy.append((rank, entry.activity, start, end))
    for calls in rounds.values():
        for rank, call in calls.items():
            partners = [p for p in (call.source, call.destination) if p is not None] or calls
            # A short message can leave before its receiver comes for it.
            arrivals = [calls[p].start for p in partners if calls[p].start < call.end]
            busy.append((rank, Activity.SENDING, max([call.start, *arrivals]), call.end))
            if call.source is not None:
                sender = calls[call.source]
                left = max(sender.start, call.start) if call.start < sender.end else sender.start
                messages.append((call.source, rank, min(left, call.end), call.end, call.values))
    sent = [Messages._make(map(np.array, zip(*messages, strict=True)))] if messages else []
    return Gantt.of(len(logs), [Spans.of(*zip(*busy, strict=True))], sent, measured=True)
