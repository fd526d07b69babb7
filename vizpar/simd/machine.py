"""The array as a machine for the debugger. It runs any MPL program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vizpar.simd import actions, costs, faults, host_calls, instructions, profiling, subframes
from vizpar.simd.calculations import calculation_of
from vizpar.simd.executor import ArrayExecutor
from vizpar.simd.kernels import codes
from vizpar.simd.kernels.codes import Base, Op, Status
from vizpar.simd.program import COORDINATES, CompiledProgram, Instruction, Storage
from vizpar.simd.scalars import converted, is_integer
from vizpar.simd.state import ArrayState, VisibleVariables
from vizpar.support.errors import InputError, VizparError
from vizpar.timeline.calculation import Calculation
from vizpar.timeline.frame import Fault, Frame, Index, Mark, Plane, Scope, Variable
from vizpar.timeline.machine import (
    ActiveSet,
    Call,
    Explanation,
    InstructionInfo,
    Kind,
    Machine,
    Pauses,
    Place,
    Profile,
)


@dataclass(frozen=True)
class RunState:
    """A frame's `state`: the array's state, and the host's counters."""

    array: ArrayState
    cursors: tuple[int, ...]  # into the streams
    phases: Mapping[str, profiling.Totals]  # the time spent in each, up to the latest mark
    at_mark: profiling.Totals  # and in all


class ArrayMachine(Machine):
    clock_seconds = costs.CLOCK_SECONDS
    max_output = 200_000  # characters; a program that prints more keeps the end

    def __init__(
        self, program: CompiledProgram, clocks: Mapping[str, float], streams: Sequence[bytes] = ()
    ) -> None:
        self.program, self.topology = program, program.grid
        self.listing = instructions.listing_of(program)
        self.executor = ArrayExecutor(program, clocks)
        self._streams, self._clocks = streams, clocks
        code = program.instructions
        self._communicates = np.array([i.kind.communicates for i in self.listing.instructions])
        self._lines = np.array([i.line for i in code], np.intp)
        self._always = np.array([i.op in (Op.PHASE, Op.HALT) for i in code])
        self._if_not_finite = np.array([_non_finite_pause(i) for i in code], np.uint8)
        self._latest: tuple[Frame, Frame] | None = None  # the last single step, which views repeat

    def start(self) -> Frame:
        state = RunState(self.executor.first, (0,) * len(self._streams), {}, np.zeros(3))
        return self._frame(state, Mark(), "")

    def advance(self, frame: Frame, steps: int, pauses: Pauses | None = None) -> Frame:
        if frame.halted:
            return frame
        if steps == 1 and self._latest and self._latest[0] is frame:
            return self._latest[1]
        executor, m, code = self.executor, self.executor.m, self.program.instructions
        state, mark, fault = frame.state, frame.mark, None
        passed: list[Mark] = []
        printed: list[str] = []
        executor.load(state.array)
        executor.pauses[:] = self._if_not_finite if pauses and pauses.non_finite else codes.NEVER
        executor.pauses[self._always | pauses.before if pauses else self._always] = codes.ALWAYS
        end = frame.step + steps
        while True:
            m["resumed_at"] = m["step"]
            status = executor.run(end)
            instruction = code[m["pc"]]
            try:
                if status is Status.NEEDS_HOST and instruction.op is Op.PRINT:
                    printed.append(host_calls.printed(executor, instruction))
                    continue
                if status is Status.NEEDS_HOST:
                    cursors = host_calls.read(executor, instruction, self._streams, state.cursors)
                    state = replace(state, cursors=cursors)
                    continue
                if status is not Status.RUNNING:
                    fault = faults.explain(executor, status)
                elif instruction.op is Op.PHASE:
                    state = self._charged(state, mark.scope.phase, executor.profile)
                    scope, error = self.on_phase(instruction.text)
                    seconds = m["clocks"] * costs.CLOCK_SECONDS
                    mark = mark.then(int(m["step"]), seconds, scope, error)
                    passed.append(mark)
                    paused = pauses and (pauses.before[m["pc"]] or pauses.on(mark))
                    if m["step"] < end and not paused:
                        continue
            except VizparError as error:
                fault = Fault(str(error), instruction.line, np.zeros(0, np.intp))
            break
        output = host_calls.appended(frame.output, printed, self.max_output)
        state = replace(state, array=executor.snapshot())
        reached = self._frame(state, mark, output, passed, fault)
        self._latest = (frame, reached) if steps == 1 else None
        return reached

    def on_phase(self, phase: str) -> tuple[Scope, float | None]:
        """Called at each `phase()`, for the host to act. May raise `VizparError`."""
        sweep, slice_ = (self.singular(name) for name in ("sweep", "slice"))
        return Scope(_whole(sweep), _whole(slice_), phase), None

    def singular(self, name: str) -> float | None:
        """A singular global of the running program, if it has one of this name."""
        storage = self.program.globals.get(name)
        if storage is None or storage.plural or storage.shape:
            return None
        return self.executor.read_singular(storage.address, storage.scalar)

    def action(self, frame: Frame) -> InstructionInfo:
        state: ArrayState = frame.state.array
        if not self._communicates[frame.pc]:
            return actions.describe(state, self.executor.tables.code[frame.pc]["clocks"])
        following = self.advance(frame, 1)  # Its price depends on what it finds.
        clocks = following.state.array.clocks - state.clocks
        return actions.describe(state, None if following.fault else clocks)

    def explain(self, frame: Frame, action: InstructionInfo | None, noun: str) -> Explanation:
        overview = (
            f"Each square is one of {self.topology.nodes:,} processors (PEs). They all run "
            f"{self.listing.name} in step, each on its own numbers."
        )
        return super().explain(frame, action, noun)._replace(overview=overview)

    def preview(self, frame: Frame) -> Frame | None:
        writes = self.listing.instructions[frame.pc].kind not in (Kind.CONTROL, Kind.IO)
        return self.advance(frame, 1) if writes else None

    def calculation(self, frame: Frame, following: Frame) -> Calculation | None:
        if following.fault:
            return None
        return calculation_of(frame.state.array, following.state.array, frame.hop, self._clocks)

    def inside(self, frame: Frame, hop: int) -> Frame:
        return subframes.between(self.executor, frame, self.advance(frame, 1), hop)

    def edited(
        self, frame: Frame, name: str, index: Index, node: int | None, value: float
    ) -> Frame:
        variable = VisibleVariables(frame.state.array)[name]
        scalar, address = variable.storage.scalar, variable.address(index)
        if name in COORDINATES:
            raise InputError(f"`{name}` is the PE's position, and cannot be changed.")
        if is_integer(scalar) and converted(value, scalar) != value:
            raise InputError(
                f"`{name}` is of type {variable.type_name}, which cannot hold {value:g}."
            )
        self.executor.load(frame.state.array)
        if variable.plural:
            pes = slice(None) if node is None else [node]
            self.executor.write_plural(address, scalar, pes, converted(value, scalar))
        else:
            self.executor.write_singular(address, scalar, converted(value, scalar))
        state = replace(frame.state, array=self.executor.snapshot())
        return self._frame(state, frame.mark, frame.output)

    def profile(self, frame: Frame) -> Profile:
        array, nodes = frame.state.array, self.topology.nodes
        phases = self._charged(frame.state, frame.scope.phase, array.profile).phases.items()
        rows = [profiling.row(name or "(no phase)", spent, nodes) for name, spent in phases]
        return Profile(profiling.by_line(array, self._lines, self._communicates), rows)

    def place(self, frame: Frame, name: str, index: Index) -> Place:
        state: ArrayState = frame.state.array
        return actions.element_of(state, VisibleVariables(state).storage[name], index)

    def global_variables(self, frame: Frame) -> Mapping[str, Variable]:
        array = frame.state.array
        return {name: array.variable(storage) for name, storage in self.program.globals.items()}

    def returned(self, frame: Frame) -> float:
        """What `main` returned, in a finished frame. If it is plural, the first that is not 0."""
        result = next(f.result for f in self.program.functions if f.name == "main")
        if result is None:
            return 0
        state: ArrayState = frame.state.array
        values = state.variable(replace(result, base=Base.NEXT_CALL)).plane().values
        value: float = values[np.argmax(values != 0)].item()
        return value

    def global_place(self, frame: Frame, name: str, index: Index) -> Place:
        return actions.element_of(frame.state.array, self.program.globals[name], index)

    def read(self, frame: Frame, place: Place) -> Plane | None:
        address = place.address
        assert isinstance(address, actions.Address)
        storage = Storage(place.name, address.scalar, address.plural, Base.GLOBAL, address.at)
        state: ArrayState = frame.state.array
        memory = state.planes if address.plural else state.words
        if address.at + storage.size > len(memory):
            return None  # It belongs to a call that has ended.
        return state.variable(storage).plane()

    def registers(self, frame: Frame) -> Sequence[Place]:
        """Each with the type of the last instruction before this one to write it."""
        state: ArrayState = frame.state.array
        code = self.program.instructions[state.function().entry : frame.pc]
        written = (operand for i in code for operand in instructions.written(i))
        latest = {o.storage.name: o for o in written if o.storage.register}
        return [
            replace(actions.place_of(state, operand.storage), name=f"{name} = {operand.source}")
            for name, operand in sorted(latest.items())
            if operand.source
        ]

    def calls(self, frame: Frame) -> Sequence[Call]:
        state: ArrayState = frame.state.array
        lines = [self.program.instructions[pc].line for pc in state.pcs()]
        found = [Call(state.function(depth).name, line) for depth, line in enumerate(lines)]
        return found[1:] or [Call("(outside main)", lines[0])]

    def active_sets(self, frame: Frame) -> Sequence[ActiveSet]:
        found = []
        for level in frame.state.array.levels[1:]:
            made_by = self.program.instructions[level.pc]
            condition = f"not ({made_by.text})" if made_by.op is Op.OTHERWISE else made_by.text
            found.append(ActiveSet(made_by.line, condition, level.active, level.parked))
        return found

    def _charged(self, state: RunState, phase: str, profile: NDArray[np.float64]) -> RunState:
        """Adds the time since the latest mark to this phase."""
        spent = profiling.totals(profile, self._communicates)
        phases = {**state.phases, phase: state.phases.get(phase, 0) + spent - state.at_mark}
        return replace(state, phases=phases, at_mark=spent)

    def _frame(
        self,
        state: RunState,
        mark: Mark,
        output: str,
        passed: Sequence[Mark] = (),
        fault: Fault | None = None,
    ) -> Frame:
        array = state.array
        return Frame(
            step=array.step,
            seconds=array.clocks * costs.CLOCK_SECONDS,
            pc=array.pc,
            mark=mark,
            active=array.active,
            variables=VisibleVariables(array),
            state=state,
            depth=len(array.calls) - 1,
            output=output,
            finished=self.program.instructions[array.pc].op is Op.HALT,
            fault=fault,
            passed=tuple(passed),
            blocks=lambda: [*array.blocks(), (output, len(output)), (passed, 300 * len(passed))],
        )


def _whole(number: float | None) -> int | None:
    return number if isinstance(number, int) else None


def _non_finite_pause(instruction: Instruction) -> int:
    reals = [
        operand
        for operand in instructions.written(instruction)
        if not operand.storage.register and not is_integer(operand.storage.scalar)
    ]
    if not reals or instruction.op is Op.DECLARE:
        return codes.NEVER
    return codes.IF_NOT_FINITE if instruction.op <= Op.PROC_WRITE else codes.ALWAYS
