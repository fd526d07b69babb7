"""Each rank's log of its computing and its MPI calls, and the Gantt chart made from them."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vizpar.machines.gantt import Activity, Gantt, Messages, Spans

SUMS_KEPT = 6


class Interval(NamedTuple):
    activity: Activity
    start: float
    end: float


class MpiCall(NamedTuple):
    """Time inside MPI. With no source and no destination, all the ranks took part."""

    round: int
    start: float
    end: float
    source: int | None = None
    destination: int | None = None
    values: int = 0  # received


class Log:
    """Events of the last few sums over the patterns. Round numbers are the same on every rank."""

    def __init__(self, zero: float = 0.0) -> None:
        self.zero = zero  # this rank's clock when the run began
        self.rounds = 0
        self.by_sum: deque[list[Interval | MpiCall]] = deque([[]], SUMS_KEPT)

    def add(self, event: Interval | MpiCall) -> None:
        self.by_sum[-1].append(event)

    def next_sum(self) -> None:
        self.by_sum.append([])


def chart(logs: Sequence[Log]) -> Gantt:
    """Inside MPI, a rank counts as waiting until its partners have come, and then as sending."""
    busy, messages = [], []
    rounds: defaultdict[int, dict[int, MpiCall]] = defaultdict(dict)
    for rank, log in enumerate(logs):
        for event in (event for events in log.by_sum for event in events):
            start, end = event.start - log.zero, event.end - log.zero
            if isinstance(event, MpiCall):
                rounds[event.round][rank] = event._replace(start=start, end=end)
            else:
                busy.append((rank, event.activity, start, end))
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
    return measured_gantt(len(logs), busy, messages)


def measured_gantt(ranks: int, spans: Sequence[Any], messages: Sequence[Any]) -> Gantt:
    """From a row for each span and each message, with the fields of `Spans` and `Messages`."""
    sent = [Messages._make(map(np.array, zip(*messages, strict=True)))] if messages else []
    return Gantt.of(ranks, [Spans.of(*zip(*spans, strict=True))], sent, measured=True)
