"""A timeline in Chrome's trace format, which Perfetto opens."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import msgspec

from vizpar.machines.gantt import Activity, Gantt, gantt_of
from vizpar.support.files import replacing
from vizpar.timeline.debugger import Debugger
from vizpar.timeline.frame import Mark
from vizpar.timeline.machine import Topology
from vizpar.timeline.snapshot import Observer

_MICROSECONDS = 1e6
Event = dict[str, object]


def save_sweep_trace(path: Path, debugger: Debugger) -> None:
    """Covers the current sweep, or the first. For a program with no sweeps, the run so far."""
    history, observer = debugger.history, Observer(debugger)
    while observer.look_ahead():
        pass
    marks = [history.marks[step] for step in sorted(history.marks)]
    ahead = (mark.scope.sweep for mark in marks if mark.step >= debugger.frame.mark.step)
    sweep = next((number for number in ahead if number is not None), None)
    own = [mark for mark in marks if mark.scope.sweep == sweep]
    end = next((mark for mark in marks if mark.step > own[-1].step), history.furthest)
    gantt = gantt_of(history.seek(end.step))
    events = [_name("process", 0, 0, "Program"), *_phases(own, end.seconds)]
    if gantt:
        events += [_name("process", 1, 0, "Nodes"), *_spans(gantt, debugger.machine.topology)]
    about = {"time": "measured" if gantt and gantt.measured else "modelled", "version": 1}
    with replacing(path) as file:
        file.write(msgspec.json.encode({"traceEvents": events, "otherData": about}))


def _phases(marks: Sequence[Mark], end: float) -> Iterator[Event]:
    """`marks` follow one another without a gap, and the last phase lasts until `end` seconds."""
    ends = [*(mark.seconds for mark in marks[1:]), end]
    for depth, lane in enumerate(("sweep", "slice", "phase")):
        yield _name("thread", 0, depth, lane)
        phases = [(m.scope[: depth + 1], m.seconds, e) for m, e in zip(marks, ends, strict=False)]
        for scope, group in groupby(phases, itemgetter(0)):
            run, part = list(group), scope[-1]
            if part not in (None, ""):
                name = f"{lane} {part + 1}" if isinstance(part, int) else str(part)
                yield _span(0, depth, name, run[0][1], run[-1][2])


def _spans(gantt: Gantt, topology: Topology) -> Iterator[Event]:
    yield from (_name("thread", 1, node, topology.name(node)) for node in range(gantt.nodes))
    columns = (column.tolist() for column in gantt.spans)
    for node, activity, start, end in zip(*columns, strict=True):
        yield _span(1, node, Activity(activity).name.lower(), start, end)


def _name(of: str, process: int, thread: int, name: str) -> Event:
    return {"ph": "M", "name": f"{of}_name", "pid": process, "tid": thread, "args": {"name": name}}


def _span(process: int, thread: int, name: str, start: float, end: float) -> Event:
    times = {"ts": float(start * _MICROSECONDS), "dur": float((end - start) * _MICROSECONDS)}
    return {"ph": "X", "name": name, "pid": process, "tid": thread, **times}
