"""The typed tree: every name is resolved, and every conversion written out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vizpar.simd.kernels.codes import Op, Scalar


@dataclass(frozen=True, eq=False)
class Symbol:
    name: str
    scalar: Scalar
    plural: bool
    shape: tuple[int, ...] = ()
    read_only: bool = False


@dataclass(eq=False)
class Function:
    name: str
    result: Symbol | None
    parameters: Sequence[Symbol]
    body: "Statement | None" = None
    line: int = 0
    end_line: int = 0


@dataclass(frozen=True)
class Expression:
    scalar: Scalar | None  # None for a call that returns nothing
    plural: bool
    text: str = field(default="", kw_only=True)
    effects: bool = field(default=False, kw_only=True)  # whether it may change a variable


@dataclass(frozen=True)
class Constant(Expression):
    value: float


@dataclass(frozen=True)
class Element(Expression):
    """A variable, one of its elements, or (with too few subscripts) a part of it."""

    symbol: Symbol
    subscripts: tuple[Expression, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.symbol.shape[len(self.subscripts) :]

    @property
    def element(self) -> "Element":
        """So that the same code can handle an `Element` and a `Remote`."""
        return self


@dataclass(frozen=True)
class Remote(Expression):
    """An element on another PE."""

    element: Element
    fetch: Op | None
    send: Op
    where: Expression  # a distance, or a PE's number
    direction: str = ""


@dataclass(frozen=True)
class Operation(Expression):
    """One instruction: an operator or a built-in."""

    op: Op
    operands: tuple[Expression, ...]
    label: str = ""  # printf's format, or a phase's name


@dataclass(frozen=True)
class Choice(Expression):
    """`?:`, and so `&&` and `||`. A missing branch means the condition's own value."""

    condition: Expression
    then: Expression | None
    otherwise: Expression | None


@dataclass(frozen=True)
class TargetValue(Expression):
    """In `a += b`, the value of `a`, whose subscripts must not be worked out twice."""


@dataclass(frozen=True)
class Assignment(Expression):
    target: Element | Remote
    value: Expression
    yields_old: bool = False  # as `a++` does


@dataclass(frozen=True)
class FunctionCall(Expression):
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Comma(Expression):
    first: Expression
    second: Expression


@dataclass(frozen=True)
class Statement:
    line: int
    # The kinds of jump that can leave it, each with the line and column of its first use,
    jumps: Mapping[str, tuple[int, int]] = field(default_factory=dict, kw_only=True)
    # and those among them that switch PEs off, because they leave an active set.
    parks: frozenset[str] = field(default=frozenset(), kw_only=True)


@dataclass(frozen=True)
class Block(Statement):
    statements: Sequence[Statement]
    is_scope: bool = True


@dataclass(frozen=True)
class Declaration(Statement):
    symbol: Symbol
    initialisers: Sequence[Assignment]


@dataclass(frozen=True)
class Evaluation(Statement):
    expression: Expression


@dataclass(frozen=True)
class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None = None


@dataclass(frozen=True)
class All(Statement):
    body: Statement


@dataclass(frozen=True)
class Loop(Statement):
    condition: Expression
    condition_line: int
    body: Statement
    step: Expression | None
    tests_first: bool
    masked: bool  # whether PEs can leave it at different times


@dataclass(frozen=True)
class Case:
    line: int
    label: Constant | None  # None for `default`
    body: Statement


@dataclass(frozen=True)
class Switch(Statement):
    selector: Expression
    cases: Sequence[Case]
    masked: bool


@dataclass(frozen=True)
class Jump(Statement):
    kind: str  # break, continue or return
    result: Assignment | None = None


@dataclass(frozen=True)
class TranslationUnit:
    globals: Sequence[Symbol]
    start: Function  # initialises the globals, and calls `main`
    functions: Sequence[Function]
