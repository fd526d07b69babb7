"""Where a training program's values first differ from serial training's."""

from dataclasses import dataclass
from typing import NamedTuple

from vizpar.machines.maspar.machine import MasParMachine
from vizpar.timeline import search, stops
from vizpar.timeline.frame import Frame, Index, Mask, Plane, Scope
from vizpar.timeline.history import History
from vizpar.timeline.machine import Pauses, Place


@dataclass(frozen=True)
class Difference:
    """Sweeps and slices count from 0. After a run-time error nothing is `expected`."""

    variable: str | None  # None for a run-time error that involves no variable
    index: Index
    sweep: int | None
    slice: int | None
    phase: str
    pe: int | None  # None for a singular variable
    expected: float | None
    found: float | None  # None if it was never set
    line: int  # that wrote it, skipped this PE, or failed; otherwise where the phase begins
    step: int  # at which the debugger shows it


class Mismatch(NamedTuple):
    """One element that was wrong at the end of a phase, which runs from `began` to `ended`."""

    variable: str
    element: Index
    began: Frame
    ended: Frame
    expected: float
    found: float | None
    pe: int | None = None  # the first that is wrong; this and the rest are None if it is singular
    wrong: Mask | None = None
    excess: Plane | None = None  # found − expected, and 0 on PEs that were not compared


def explain_mismatch(
    machine: MasParMachine, history: History, mismatch: Mismatch, sweep: int
) -> tuple[str, Difference]:
    name, index, began, ended, expected, found, pe, wrong, _ = mismatch
    place, scope = machine.global_place(ended, name, index), began.scope._replace(sweep=sweep)
    here, elsewhere = _last_writes(history, place, pe or 0, began, ended)
    write = here or elsewhere
    line, step = machine.line(write or began), write.step + 1 if write else ended.step
    if here:
        source = f"Line {line} wrote it, but the mistake may be in a value that this line uses."
    elif elsewhere:
        source = f"Line {line} wrote it on other PEs, but not on this one."
    else:
        source = f"Nothing wrote it in this phase, which begins at line {line}."
    on_pe = "" if pe is None else f" on {machine.topology.name(pe)}"
    value = "was never set" if found is None else f"is {found:.7g}"
    count = 0 if wrong is None else int(wrong.sum())
    spread = f" It is wrong on {count:,} PEs." if count > 1 else ""
    message = (
        f"First seen {_when(scope)}: `{place}`{on_pe} {value}, but serial backpropagation has "
        f"{expected:.7g}.{spread} {source}"
    )
    return message, Difference(name, index, *scope, pe, expected, found, line, step)


def explain_fault(machine: MasParMachine, frame: Frame) -> tuple[str, Difference]:
    assert frame.fault
    message, line, pes = frame.fault
    pe = int(pes[0]) if len(pes) else None
    unset = None if pe is None else _unset_operand(machine, frame, pe)
    name, index = (unset.name, unset.index or ()) if unset else (None, ())
    difference = Difference(name, index, *frame.scope, pe, None, None, line, frame.step)
    return f"The program fails at line {line}, {_when(frame.scope)}. {message}", difference


def _last_writes(
    history: History, place: Place, pe: int, began: Frame, ended: Frame
) -> tuple[Frame | None, Frame | None]:
    """The frames just before the last write to the place: on this PE, and on any PE."""
    writers = stops.writers_of(history.machine, {place.name})
    here = anywhere = None
    for frame in search.walk(history, began, Pauses(writers), ended.step):
        for write in history.machine.action(frame).writes if writers[frame.pc] else ():
            if write.place == place:
                here, anywhere = frame if write.nodes[pe] else here, frame
    return here, anywhere


def _unset_operand(machine: MasParMachine, frame: Frame, pe: int) -> Place | None:
    read = (operand.place for write in machine.action(frame).writes for operand in write.operands)
    for place in read:
        plane = machine.read(frame, place)
        if place.plural and not place.register and plane and not plane.known[pe]:
            return place
    return None


def _when(scope: Scope) -> str:
    """Counted from 1, as in the window."""
    counts = [("sweep", scope.sweep), ("slice", scope.slice)]
    parts = [f"{word} {number + 1}" for word, number in counts if number is not None]
    parts += [f"phase “{scope.phase}”"] if scope.phase else []
    return f"in {', '.join(parts)}" if parts else "before training"
