"""Collects instructions, and finds room for variables, registers and constants."""

import math
from collections.abc import Sequence
from dataclasses import replace

from vizpar.mpl import typed
from vizpar.mpl.source import Source
from vizpar.simd.kernels.codes import Base, Op, Scalar
from vizpar.simd.program import CompiledFunction, Instruction, Local, Operand, Storage
from vizpar.simd.scalars import bytes_in, words_in

MAX_INSTRUCTIONS = 60_000
TOO_LONG = f"The program is too long: at most {MAX_INSTRUCTIONS:,} instructions."


class Area:
    """Hands out addresses from one base: planes for plural values, words for singular ones."""

    def __init__(self, base: Base) -> None:
        self.base = base
        self.words = self.planes = self.bytes = 0

    def take(self, plural: bool, size: int) -> int:
        if plural:
            self.planes += size
            return self.planes - size
        self.words += size
        return self.words - size

    def place(self, symbol: typed.Symbol, is_parameter: bool = False) -> Storage:
        storage = Storage(symbol.name, symbol.scalar, symbol.plural, self.base, 0, symbol.shape)
        if is_parameter and symbol.shape:
            return replace(storage, base=Base.PARAMETER, address=self.take(False, 2))
        self.bytes += math.prod(symbol.shape) * bytes_in(symbol.scalar) if symbol.plural else 0
        return replace(storage, address=self.take(symbol.plural, storage.size))


class Label:
    """A place to jump to, which may not have been reached yet."""

    pc = -1


class Assembler:
    def __init__(self, source: Source, functions: Sequence[typed.Function]) -> None:
        self.source = source
        self.instructions: list[Instruction] = []
        self.functions = {function: CompiledFunction(function.name) for function in functions}
        self.entries = {function: Label() for function in functions}
        self.storage: dict[typed.Symbol, Storage] = {}
        self.globals = Area(Base.GLOBAL)
        self.constants: dict[tuple[Scalar, str], Storage] = {}
        self.line = 1
        self.narration = ""
        self.starts_statement = False
        self.levels = 0  # active sets pushed by this function so far
        self._jumps: list[tuple[Instruction, Label]] = []

    def begin(self, function: typed.Function) -> None:
        self.function, self.frame = self.functions[function], Area(Base.CALL)
        self.function.entry = len(self.instructions)
        self.here(self.entries[function])
        self._outgoing = Area(Base.NEXT_CALL)
        self._free: list[Storage] = []
        for parameter in function.parameters:
            self.declare(parameter, is_parameter=True)
        self.function.parameter_words = self.frame.words
        self.function.parameter_planes = self.frame.planes
        if function.result:
            result = replace(self.frame.place(function.result), register=True)
            self.storage[function.result] = self.function.result = result

    def end(self) -> None:
        function, frame = self.function, self.frame
        self.close_scope(0)
        function.words, function.planes, function.bytes = frame.words, frame.planes, frame.bytes
        function.word_reach = frame.words + self._outgoing.words
        function.plane_reach = frame.planes + self._outgoing.planes

    def link(self) -> None:
        for instruction, label in self._jumps:
            instruction.target = label.pc

    def emit(
        self, op: Op, *operands: Operand, to: Label | None = None, count: int = 0, text: str = ""
    ) -> None:
        if len(self.instructions) >= MAX_INSTRUCTIONS:
            raise self.source.error_at(self.line, 1, TOO_LONG)
        instruction = Instruction(
            op, operands, self.line, self.starts_statement, self.narration, count=count, text=text
        )
        self.instructions.append(instruction)
        self.starts_statement = False
        if to:
            self._jumps.append((instruction, to))
        self.levels += (Op.WHERE <= op <= Op.PUSH_NONE) - (op is Op.POP)
        self.function.levels = max(self.function.levels, self.levels)

    def emit_call(self, callee: typed.Function) -> None:
        number = list(self.functions).index(callee)
        self.emit(Op.CALL, to=self.entries[callee], count=number, text=callee.name)

    def here(self, label: Label) -> None:
        label.pc = len(self.instructions)

    def declare(self, symbol: typed.Symbol, is_parameter: bool = False) -> Storage:
        storage = self.storage[symbol] = self.frame.place(symbol, is_parameter)
        self.function.locals.append(Local(storage, len(self.instructions)))
        return storage

    def close_scope(self, first_local: int) -> None:
        for local in self.function.locals[first_local:]:
            local.end_pc = local.end_pc or len(self.instructions)

    def outgoing(self, callee: typed.Function) -> tuple[list[Storage], Storage | None]:
        """The callee's parameters and result, laid out as `begin` does, seen from the caller."""
        area = Area(Base.NEXT_CALL)
        parameters = [area.place(symbol, is_parameter=True) for symbol in callee.parameters]
        result = replace(area.place(callee.result), register=True) if callee.result else None
        self._outgoing.words = max(self._outgoing.words, area.words)
        self._outgoing.planes = max(self._outgoing.planes, area.planes)
        return parameters, result

    def constant(self, value: float, scalar: Scalar = Scalar.INT) -> Operand:
        key = scalar, repr(value)  # -0.0 equals 0.0, but is another constant
        if key not in self.constants:
            address = self.globals.take(False, words_in(scalar))
            name = f"{value:.7g}" if isinstance(value, float) else str(value)
            self.constants[key] = Storage(name, scalar, False, Base.GLOBAL, address, constant=value)
        return Operand(self.constants[key])

    def register(
        self, scalar: Scalar, plural: bool, source: str, always_set: bool = False
    ) -> Operand:
        fitting = (r for r in self._free if r.plural == plural and r.size == words_in(scalar))
        if storage := next(fitting, None):
            self._free.remove(storage)
        else:
            number = 1 + sum(r.plural == plural for r in self.function.registers)
            name = f"{'r' if plural else 's'}{number}"
            address = self.frame.take(plural, words_in(scalar))
            storage = Storage(name, scalar, plural, Base.CALL, address, register=True)
            self.function.registers.append(storage)
        return Operand(replace(storage, scalar=scalar), (), source, always_set)

    def release(self, *operands: Operand) -> None:
        for operand in operands:
            self.release(*operand.subscripts)
            is_result = operand.storage.name.endswith("()")  # of a function, and never reused
            if operand.storage.register and not is_result:
                self._free.insert(0, operand.storage)
