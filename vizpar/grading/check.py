"""Checking a training program against the serial engine, phase by phase."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from vizpar.grading.difference import Difference, Mismatch, blame_fault, blame_mismatch
from vizpar.grading.expected import Bounded, Expectation, SerialSweep, agrees
from vizpar.grading.step_limit import Patience
from vizpar.learn.checks import whole_number
from vizpar.learn.patterns import Patterns
from vizpar.machines.maspar.convention import (
    BACKWARD,
    BROADCAST,
    FORWARD,
    LOAD,
    PHASES,
    REDUCE,
    UPDATE,
    Held,
    Placement,
)
from vizpar.machines.maspar.machine import MasParMachine
from vizpar.timeline import search, stops
from vizpar.timeline.frame import Frame, Variable
from vizpar.timeline.history import History
from vizpar.timeline.machine import Pauses

_HISTORY_BYTES = 64 * 2**20
_EACH_SLICE = (BROADCAST, FORWARD, BACKWARD)


@dataclass(frozen=True)
class Verdict:
    ok: bool
    message: str
    first_difference: Difference | None = None


class _Failure(Exception):
    def __init__(self, message: str, difference: Difference | None = None) -> None:
        self.verdict = Verdict(False, message, difference)


def check(machine: MasParMachine, sweeps: int = 3) -> Verdict:
    """Runs a copy of the machine, whose steps are the original's for as long as both last.

    Raises `InputError` if serial training itself overflows.
    """
    job = replace(machine.job, sweeps=whole_number(sweeps, "The number of sweeps", 1))
    try:
        return _Check(machine.with_job(job)).run()
    except _Failure as failure:
        return failure.verdict


class _Check:
    def __init__(self, machine: MasParMachine) -> None:
        self._machine, self._job = machine, machine.job
        self._history = History(machine, _HISTORY_BYTES)
        self._patterns = Patterns(self._job.network, self._job.X, self._job.D)
        self._compared: dict[str, None] = {}
        self._sweeps_done = 0
        self._turns: Counter[str] = Counter()  # of each phase, in this sweep
        none = np.zeros(self._job.network.connections)
        given = self._job.last_change
        self._last_change = Bounded(none if given is None else given.astype(np.float64), none)

    def run(self) -> Verdict:
        if not stops.at_phase(self._machine, UPDATE).candidates.any():
            raise _Failure(
                'The program never trains, as far as can be told: it has no phase("update"), '
                "which marks each sweep's change to the weights."
            )
        boundaries = self._boundaries()
        began = next(boundaries)
        if began.finished or began.scope.phase != LOAD:
            raise _Failure(
                'The program never trains: it must begin with phase("load"), where the host '
                "gives it the weights."
            )
        self._placement = self._complete_placement(began)
        self._begin_sweep(began)
        for ended in boundaries:
            self._check_phase(began, ended)
            began = ended
        if self._sweeps_done < self._job.sweeps:
            outcome = "stops early" if self._sweeps_done else "never trains"
            raise _Failure(
                f'The program {outcome}: it reached phase("update") {self._sweeps_done} times, '
                f"and SWEEPS is {self._job.sweeps}."
            )
        layers = "-".join(map(str, self._job.network.layers))
        return Verdict(
            True,
            f"The program agrees with serial backpropagation over {self._sweeps_done} "
            f"sweep{'s' * (self._sweeps_done > 1)} of {layers} on {len(self._patterns):,} "
            f"patterns, in all {self._placement.networks:,} networks. "
            f"Compared: {', '.join(self._compared)}.",
        )

    def _boundaries(self) -> Iterator[Frame]:
        """The start of each of the convention's phases, and the end of the run."""
        markers = stops.instructions_where(self._machine, lambda i: i.starts_phase in PHASES)
        patience = Patience()
        for frame in search.walk(self._history, self._history.first, Pauses(markers)):
            if frame.fault:
                raise _Failure(*blame_fault(self._machine, frame))
            if frame.finished or markers[frame.pc]:
                yield frame
                patience.renew()
            elif patience.exhausted(frame):
                raise _Failure(
                    f"The program does not end: after {frame.step:,} instructions it is still "
                    f"going round line {self._machine.line(frame)}."
                )

    def _complete_placement(self, frame: Frame) -> Placement:
        placement, width = self._machine.placement(frame), self._machine.layout.width
        assert placement  # The host has just loaded by it.
        present = np.zeros((placement.networks, width), bool)
        placed = (placement.network >= 0) & (placement.neuron < width)
        present[placement.network[placed], placement.neuron[placed]] = True
        if not present.all():
            network, neuron = np.argwhere(~present)[0]
            raise _Failure(
                f"No PE is neuron {neuron} of network {network}. Networks are numbered from 0 "
                f"without gaps, and each needs neurons 0 to {width - 1}."
            )
        return placement

    def _begin_sweep(self, frame: Frame) -> None:
        weights = self._machine.network(frame).flat()
        layout = self._machine.layout
        self._serial = SerialSweep(self._job, layout, self._placement, self._patterns, weights)
        self._turns.clear()

    def _check_phase(self, began: Frame, ended: Frame) -> None:
        phase, following = began.scope.phase, None if ended.finished else ended.scope.phase
        self._count_turn(began)
        if phase in _EACH_SLICE:
            self._check_slice(began, ended, following)
        elif phase == REDUCE and following == UPDATE:
            # A program may gather its sums elsewhere, so only what it changed here is compared.
            self._compare([self._serial.wanted_by_all()], began, ended, only_changed=True)
        elif phase == UPDATE:
            weights, self._last_change = self._serial.after_update(self._last_change)
            self._compare([weights], began, ended)
            self._sweeps_done += 1
            self._begin_sweep(ended)
        if following == UPDATE and self._sweeps_done < self._job.sweeps:
            self._check_error(began, ended)

    def _count_turn(self, began: Frame) -> None:
        phase, line = began.scope.phase, self._machine.line(began)
        self._turns[phase] += 1
        if self._sweeps_done == self._job.sweeps:
            raise _Failure(
                f"The program does not end: line {line} begins another sweep, though SWEEPS is "
                f"{self._job.sweeps}."
            )
        # Spare turns, with every network off, do no harm; only an endless loop gets this far.
        if self._turns[phase] > 2 * self._placement.slices + self._job.network.connections:
            raise _Failure(
                f'The program does not end its sweep: line {line} has begun phase("{phase}") '
                f"{self._turns[phase]:,} times, for {self._placement.slices:,} slices."
            )

    def _check_slice(self, began: Frame, ended: Frame, following: str | None) -> None:
        phase, slice_, serial = began.scope.phase, began.scope.slice, self._serial
        # Only the program's own `slice` says which patterns the networks have.
        if slice_ is None or not 0 <= slice_ < self._placement.slices:
            return
        after = {
            BROADCAST: serial.after_broadcast,
            FORWARD: serial.after_forward,
            BACKWARD: serial.after_backward,
        }
        self._compare(after[phase](slice_), began, ended)
        still_apart = following in (*_EACH_SLICE, REDUCE) and not self._turns[REDUCE]
        if phase == BACKWARD and still_apart:
            self._compare([serial.wanted_so_far(slice_)], began, ended)

    def _check_error(self, began: Frame, ended: Frame) -> None:
        found = ended.mark.error
        if found is None:
            return
        self._compared["error"] = None
        expected, slack = self._serial.error()
        if not agrees(found, expected, slack):
            self._fail(Mismatch("error", (), None, expected, found, 1), began, ended)

    def _compare(
        self,
        expectations: Iterable[Expectation],
        began: Frame,
        ended: Frame,
        only_changed: bool = False,
    ) -> None:
        network = self._placement.network
        for holdings, numbers, chosen in expectations:
            for held, variable in self._declared(holdings, ended):
                entries = self._placement.entries(held)
                compared = chosen & (entries >= 0)
                if only_changed:
                    earlier = self._machine.global_variable(began, held.name)
                    assert earlier
                    compared &= variable.changed_from(earlier, held.element)
                pes = np.flatnonzero(compared)
                at = np.minimum(network[pes], len(numbers.value) - 1), entries[pes]
                expected, slack = numbers.value[at], numbers.slack[at]
                values, known = (part[pes] for part in variable.plane(held.element))
                # A network that has had no pattern yet need not have set its sums.
                untouched = (network[pes] >= len(self._patterns)) & (slack == 0)
                wrong = np.where(known, ~agrees(values, expected, slack), ~untouched)
                self._compared[held.name] = None
                if wrong.any():
                    i = int(wrong.argmax())
                    found = float(values[i]) if known[i] else None
                    where = held.name, held.element, int(pes[i])
                    mismatch = Mismatch(*where, float(expected[i]), found, int(wrong.sum()))
                    self._fail(mismatch, began, ended)

    def _declared(self, holdings: list[Held], frame: Frame) -> Iterator[tuple[Held, Variable]]:
        """A name counts as the convention's if it is a plural real global that has the elements."""
        last_elements = {held.name: held.element for held in holdings}
        for held in holdings:
            variable, last = (
                self._machine.global_variable(frame, held.name),
                last_elements[held.name],
            )
            if (
                variable
                and variable.plural
                and variable.type_name in ("float", "double")
                and len(variable.shape) == len(last)
                and all(i < n for i, n in zip(last, variable.shape, strict=True))
            ):
                yield held, variable

    def _fail(self, mismatch: Mismatch, began: Frame, ended: Frame) -> None:
        sweep = self._job.first_sweep + self._sweeps_done
        message, found = blame_mismatch(self._machine, self._history, mismatch, sweep, began, ended)
        for name, value in (("rate", self._job.rate), ("momentum", self._job.momentum)):
            if value and began.scope.phase == UPDATE and name not in self._machine.program.globals:
                message += f" The {name} is {value:g}, and the program declares no `{name}`."
        raise _Failure(message, found)
