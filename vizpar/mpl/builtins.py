"""The built-in functions. Each checks its arguments, and compiles to one instruction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from lark import Token

from vizpar.mpl import literals, operators
from vizpar.mpl.operators import convert, scalar_of
from vizpar.mpl.source import Node, Source, parts
from vizpar.mpl.typed import Element, Expression, Operation
from vizpar.simd import printing
from vizpar.simd.instructions import TABLE
from vizpar.simd.kernels.codes import Op, Scalar
from vizpar.simd.scalars import is_integer
from vizpar.support.diagnostics import SourceError


class ArgumentChecker(Protocol):
    """What a built-in needs from `ExpressionChecker`, to check its arguments."""

    source: Source

    def error(self, where: Node | Token, message: str) -> SourceError: ...
    def anything(self, node: Node) -> Expression: ...
    def value(self, node: Node) -> Expression: ...
    def integer(self, node: Node, what: str, singular: bool = False) -> Expression: ...


class BuiltIn(NamedTuple):
    check: Callable[..., Expression]  # takes the checker, the name, and then the arguments
    arguments: int | None  # None for any number


_MATHS = {opcode.function: op for op, opcode in TABLE.items() if opcode.function}
_MATHS_PREFIXES = {"fp_": Scalar.FLOAT, "f_": Scalar.FLOAT, "p_": Scalar.DOUBLE, "": Scalar.DOUBLE}
_REDUCTIONS = {"reduceAdd": Op.REDUCE_ADD, "reduceMax": Op.REDUCE_MAX, "reduceMin": Op.REDUCE_MIN}
_REDUCTION_SUFFIXES = {
    "": None, "8": Scalar.CHAR, "8u": Scalar.UNSIGNED_CHAR, "16": Scalar.SHORT,
    "16u": Scalar.UNSIGNED_SHORT, "32": Scalar.INT, "32u": Scalar.UNSIGNED, "f": Scalar.FLOAT,
    "d": Scalar.DOUBLE,
}  # fmt: skip
_PRINTF_SUPPORTS = (
    "printf supports %d, %i, %u, %x, %o, %c, %f, %e, %g, %s and %%, with flags, a width up to 999, "
    "a precision up to 99, and h, hh or l. It does not support `*`."
)


def _maths(op: Op, scalar: Scalar, checker: ArgumentChecker, _: Token, *nodes: Node) -> Expression:
    values = (convert(checker.value(node), scalar) for node in nodes)
    return operators.operation(op, scalar, *values)


def _reduction(
    op: Op, scalar: Scalar | None, checker: ArgumentChecker, _: Token, node: Node
) -> Expression:
    value = checker.value(node)
    if op is Op.GLOBAL_OR:
        value = operators.condition(value)
    value = convert(value, operators.promoted(value) if scalar is None else scalar)
    return replace(operators.operation(op, scalar_of(value), value), plural=False)


def _plural_place(checker: ArgumentChecker, node: Node) -> Element:
    """`&a`, `&a[i]`, or an array's name for its first element."""
    place = checker.anything(node.children[0] if node.data == "address" else node)
    if (
        not isinstance(place, Element)
        or not (node.data == "address" or place.shape)
        or not place.symbol.plural
        or any(subscript.plural for subscript in place.subscripts)
    ):
        raise checker.error(node, "This must be `&` and a plural variable, with singular indices.")
    zeros = (operators.constant(0),) * len(place.shape)
    return replace(place, subscripts=place.subscripts + zeros)


def _destination(checker: ArgumentChecker, node: Node) -> Element:
    place = _plural_place(checker, node)
    if place.symbol.read_only:
        raise checker.error(node, f"`{place.symbol.name}` can be read, but not changed.")
    return place


def _matrix_sum(op: Op, checker: ArgumentChecker, name: Token, *arguments: Node) -> Expression:
    matrix, vector = _plural_place(checker, arguments[2]), _destination(checker, arguments[6])
    for node, place in ((arguments[2], matrix), (arguments[6], vector)):
        if place.scalar is not Scalar.FLOAT:
            raise checker.error(node, f"`{name}` works on plural floats.")
    sizes = [checker.integer(arguments[i], "A size", singular=True) for i in (0, 1, 3, 4, 5)]
    return Operation(None, False, op, (vector, matrix, *sizes), effects=True)


def _read(checker: ArgumentChecker, _: Token, *arguments: Node) -> Expression:
    stream = checker.integer(arguments[0], "A stream", singular=True)
    count = checker.integer(arguments[2], "A number of bytes", singular=True)
    operands = (_destination(checker, arguments[1]), stream, count)
    return Operation(Scalar.INT, True, Op.READ, operands, effects=True)


def _text(checker: ArgumentChecker, node: Node, message: str) -> str:
    if node.data != "string":
        raise checker.error(node, message)
    text = "".join(literals.string(checker.source, token) for token in parts(node))
    return text.partition("\0")[0]  # A C string ends at its first zero byte.


def _phase(checker: ArgumentChecker, _: Token, node: Node) -> Expression:
    label = _text(checker, node, 'A phase is named by a string, as in phase("forward").')
    if not label.strip() or len(label) > 40 or not label.isprintable():
        raise checker.error(node, "A phase's name must be 1 to 40 printable characters.")
    return Operation(None, False, Op.PHASE, (), label, effects=True)


def _printf(checker: ArgumentChecker, name: Token, *arguments: Node) -> Expression:
    if not arguments:
        raise checker.error(name, "printf needs a string first.")
    first, *rest = arguments
    text = _text(checker, first, "printf needs a string first.")
    pieces = list(printing.pieces(text))
    if any("%" in piece for piece in pieces[::2]):
        raise checker.error(first, _PRINTF_SUPPORTS)
    slots = [i for i in range(1, len(pieces), 2) if pieces[i] != "%%"]
    if len(slots) != len(rest):
        raise checker.error(name, f"This format needs {len(slots)} values, but has {len(rest)}.")
    values = []
    for slot, argument in zip(slots, rest, strict=True):
        if pieces[slot].endswith("s"):
            string = _text(checker, argument, "%s prints only a string in quotes.")
            pieces[slot] = printing.formatted(pieces[slot], [string]).replace("%", "%%")
            continue
        value, scalar = checker.value(argument), printing.SCALARS[pieces[slot][-1]]
        if value.plural:
            raise checker.error(
                argument, "printf takes singular values. Pick one PE's with proc[i].name."
            )
        if is_integer(scalar) and not is_integer(scalar_of(value)):
            raise checker.error(argument, f"{pieces[slot]} prints an integer: use %f or %g here.")
        values.append(convert(value, scalar))
    return Operation(None, False, Op.PRINT, tuple(values), "".join(pieces), effects=True)


BUILT_INS = {
    "printf": BuiltIn(_printf, None),
    "phase": BuiltIn(_phase, 1),
    "p_read": BuiltIn(_read, 3),
    "fp_matsumtovex": BuiltIn(partial(_matrix_sum, Op.SUM_COLUMNS), 7),
    "fp_matsumtovey": BuiltIn(partial(_matrix_sum, Op.SUM_ROWS), 7),
    "globalor": BuiltIn(partial(_reduction, Op.GLOBAL_OR, None), 1),
    "abs": BuiltIn(partial(_maths, Op.ABS, Scalar.INT), 1),
    "p_abs": BuiltIn(partial(_maths, Op.ABS, Scalar.INT), 1),
    **{
        name + suffix: BuiltIn(partial(_reduction, op, scalar), 1)
        for name, op in _REDUCTIONS.items()
        for suffix, scalar in _REDUCTION_SUFFIXES.items()
    },
    **{
        prefix + name: BuiltIn(partial(_maths, op, scalar), 2 if op is Op.POW else 1)
        for name, op in _MATHS.items()
        for prefix, scalar in _MATHS_PREFIXES.items()
    },
}
