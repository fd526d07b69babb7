"""Where a training program first went wrong, and the line to blame."""

from dataclasses import dataclass
from typing import NamedTuple

from vizpar.machines.maspar.machine import MasParMachine
from vizpar.timeline import search, stops
from vizpar.timeline.frame import Frame, Index, Scope
from vizpar.timeline.history import History
from vizpar.timeline.machine import Pauses, Place


@dataclass(frozen=True)
class Difference:
    """Sweeps and slices count from 0. After a run-time error nothing is `expected`."""

    variable: str | None  # None for a run-time error that is about no variable
    index: Index
    sweep: int | None
    slice: int | None
    phase: str
    pe: int | None  # None for a singular variable
    expected: float | None
    found: float | None  # None if it was never set
    line: int  # that wrote it, passed this PE over, or failed; else where the phase begins
    step: int  # at which the debugger shows it


class Mismatch(NamedTuple):
    variable: str
    element: Index
    pe: int | None
    expected: float
    found: float | None
    pes: int  # on which this element is wrong


def blame_mismatch(
    machine: MasParMachine,
    history: History,
    mismatch: Mismatch,
    sweep: int,
    began: Frame,
    ended: Frame,
) -> tuple[str, Difference]:
    """`began` and `ended` bound the phase after which the value was wrong."""
    name, index, pe, expected, found, count = mismatch
    place, scope = machine.global_place(ended, name, index), began.scope._replace(sweep=sweep)
    here, elsewhere = _last_writes(history, place, pe or 0, began, ended)
    blamed = here or elsewhere
    line, step = machine.line(blamed or began), blamed.step + 1 if blamed else ended.step
    if here:
        cause = f"Line {line} wrote it."
    elif elsewhere:
        cause = f"Line {line} wrote it on other PEs, but not on this one."
    else:
        cause = f"Nothing wrote it in this phase, which begins at line {line}."
    on_pe = "" if pe is None else f" on {machine.topology.name(pe)}"
    value = "was never set" if found is None else f"is {found:.7g}"
    others = f" It is wrong on {count - 1:,} more PE{'s' * (count > 2)}." if count > 1 else ""
    message = (
        f"{_when(scope)}`{place}`{on_pe} {value}, but serial backpropagation has "
        f"{expected:.7g}. {cause}{others}"
    )
    return message, Difference(name, index, *scope, pe, expected, found, line, step)


def blame_fault(machine: MasParMachine, frame: Frame) -> tuple[str, Difference]:
    assert frame.fault
    message, line, pes = frame.fault
    pe = int(pes[0]) if len(pes) else None
    unset = None if pe is None else _unset_operand(machine, frame, pe)
    name, index = (unset.name, unset.index or ()) if unset else (None, ())
    difference = Difference(name, index, *frame.scope, pe, None, None, line, frame.step)
    return f"{_when(frame.scope)}the program fails at line {line}. {message}", difference


def _last_writes(
    history: History, place: Place, pe: int, began: Frame, ended: Frame
) -> tuple[Frame | None, Frame | None]:
    """The frames about to write the place for the last time: on this PE, and on any."""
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
    """Counted from 1, as the window counts."""
    counts = [("sweep", scope.sweep), ("slice", scope.slice)]
    parts = [f"{word} {number + 1}" for word, number in counts if number is not None]
    parts += [f"phase “{scope.phase}”"] if scope.phase else []
    return f"In {', '.join(parts)}: " if parts else "Before training: "
