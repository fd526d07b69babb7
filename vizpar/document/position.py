"""A place in a run: an exact step, or a description that survives changes to the program."""

from dataclasses import dataclass

from vizpar.support.errors import InputError
from vizpar.timeline import search, stops
from vizpar.timeline.debugger import Debugger, Edit
from vizpar.timeline.frame import Frame
from vizpar.timeline.machine import Kind, Listed
from vizpar.timeline.stops import Hit, Stop


@dataclass(frozen=True)
class Position:
    """Its fields apply in order. Sweeps and slices count from 1, as the window shows them."""

    edits: tuple[Edit, ...] = ()
    step: int | None = None
    sweep: int | None = None
    slice: int | None = None
    phase: str | None = None
    source: str | None = None  # some text on the line
    kind: Kind | None = None  # of instruction
    times: int = 1  # which arrival at that line or kind
    hop: int = 0  # -1 for the last
    end: bool = False  # run on until the program finishes or fails


def go_to(debugger: Debugger, position: Position) -> None:
    """From where the debugger stands. Breakpoints are passed over."""
    machine = debugger.machine
    for edit in position.edits:
        debugger.seek(edit.step)
        debugger.edit(edit.name, edit.index, edit.node, float(edit.value))
    if position.step is not None:
        debugger.seek(position.step)
    wanted = (
        position.sweep and position.sweep - 1,
        position.slice and position.slice - 1,
        position.phase,
    )
    if any(part is not None for part in wanted):

        def is_there(frame: Frame) -> bool:
            return all(
                w is None or w == found for w, found in zip(wanted, frame.scope, strict=True)
            )

        starts = stops.instructions_where(machine, lambda listed: listed.starts_phase is not None)
        if not is_there(debugger.frame):
            _run_to(debugger, stops.on_arrival(starts, "found", is_there))
    if position.source or position.kind:
        lines = machine.listing.source.split("\n")

        def fits(listed: Listed) -> bool:
            right_kind = listed.kind == position.kind if position.kind else listed.starts_statement
            return right_kind and (position.source or "") in lines[listed.line - 1]

        candidates = stops.instructions_where(machine, fits)
        if not candidates.any():
            raise InputError("The program has no line that fits this scene's place.")
        for _ in range(position.times - int(candidates[debugger.frame.pc])):
            if not _run_to(debugger, stops.on_arrival(candidates, "found")):
                break
    if position.end:
        debugger.land(search.forwards(debugger.history, debugger.frame, (), debugger.pass_through))
    hops = 0 if debugger.frame.halted else debugger.action.hops
    debugger.hop = hops if position.hop < 0 else min(position.hop, hops)


def _run_to(debugger: Debugger, stop: Stop) -> bool:
    hit = search.forwards(debugger.history, debugger.frame, [stop], debugger.pass_through)
    debugger.land(Hit(hit.frame))
    if hit.frame.finished and not hit.message:
        raise InputError("The run ends before it reaches this scene's place.")
    return bool(hit.message)
