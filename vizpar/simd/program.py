"""A compiled program: what the compiler hands to the array."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vizpar.simd.grid import Grid
from vizpar.simd.kernels.codes import Base, Op, Scalar
from vizpar.simd.scalars import words_in

# The first planes of every program, which the array fills itself.
COORDINATES = ("iproc", "ixproc", "iyproc")
UNKNOWN_LENGTH = -1  # of an array parameter, until it is called


@dataclass(frozen=True, eq=False)
class Storage:
    """A variable, a register or a constant. Its address is a plane if it is plural, else a word."""

    name: str
    scalar: Scalar
    plural: bool
    base: Base
    address: int
    shape: tuple[int, ...] = ()
    register: bool = False
    constant: float | None = None

    @property
    def size(self) -> int:
        """In words or planes."""
        return math.prod(self.shape) * words_in(self.scalar)

    def stride(self, dimension: int) -> int:
        return math.prod(self.shape[dimension + 1 :]) * words_in(self.scalar)


@dataclass(frozen=True)
class Operand:
    storage: Storage
    subscripts: tuple["Operand", ...] = ()  # themselves without subscripts
    source: str = ""  # the expression whose value a register holds
    always_set: bool = False

    @property
    def scattered(self) -> bool:
        """Whether each PE chooses its own element."""
        return any(subscript.storage.plural for subscript in self.subscripts)

    def __str__(self) -> str:
        return self.storage.name + "".join(f"[{subscript}]" for subscript in self.subscripts)


@dataclass
class Instruction:
    op: Op
    operands: tuple[Operand, ...]
    line: int
    starts_statement: bool = False
    narration: str = ""  # from a `///` comment
    target: int = -1
    count: int = 0  # CALL: the function; PARK: levels left; DECLARE: words or planes
    text: str = ""  # a direction, condition, format, phase, function or reason to park


@dataclass
class Local:
    storage: Storage
    first_pc: int
    end_pc: int = 0


@dataclass
class CompiledFunction:
    """Its sizes are those of `codes.FUNCTION`."""

    name: str
    entry: int = 0
    result: Storage | None = None
    locals: list[Local] = field(default_factory=list)
    registers: list[Storage] = field(default_factory=list)
    parameter_words: int = 0
    parameter_planes: int = 0
    words: int = 0
    planes: int = 0
    word_reach: int = 0
    plane_reach: int = 0
    bytes: int = 0
    levels: int = 0


@dataclass(frozen=True)
class CompiledProgram:
    name: str
    source: str
    grid: Grid
    instructions: Sequence[Instruction]
    functions: Sequence[CompiledFunction]  # the first sets up the globals and calls `main`
    globals: Mapping[str, Storage]
    constants: Sequence[Storage]
    named_constants: Mapping[str, int]
    global_words: int
    global_planes: int

    def deepest_bytes(self, function: int = 0) -> int:
        """The most PE memory that this function and its calls use. Not for recursive programs."""
        first = self.functions[function].entry
        end = min((f.entry for f in self.functions if f.entry > first), default=None)
        callees = {i.count for i in self.instructions[first:end] if i.op is Op.CALL}
        return self.functions[function].bytes + max(map(self.deepest_bytes, callees), default=0)
