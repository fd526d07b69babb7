"""C's conversions, and the folding of constants."""

import operator
from collections.abc import Callable
from dataclasses import replace

from vizpar.mpl.typed import Choice, Constant, Expression, Operation
from vizpar.simd.kernels.codes import Op, Scalar
from vizpar.simd.scalars import converted, is_integer

BINARY = {
    "+": Op.ADD, "-": Op.SUB, "*": Op.MUL, "/": Op.DIV, "%": Op.MOD,
    "&": Op.AND, "|": Op.OR, "^": Op.XOR, "<<": Op.SHL, ">>": Op.SHR,
    "<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE, "==": Op.EQ, "!=": Op.NE,
}  # fmt: skip
COMPARISONS = frozenset({Op.LT, Op.LE, Op.GT, Op.GE, Op.EQ, Op.NE})
INTEGER_ONLY = frozenset({Op.MOD, Op.AND, Op.OR, Op.XOR, Op.SHL, Op.SHR})

# Array sizes and case labels have to be known before anything runs.
_FOLDS: dict[Op, Callable[[int, int], int]] = {
    Op.ADD: operator.add, Op.SUB: operator.sub, Op.MUL: operator.mul,
    Op.DIV: lambda a, b: int(a / b), Op.MOD: lambda a, b: a - b * int(a / b),
    Op.AND: operator.and_, Op.OR: operator.or_, Op.XOR: operator.xor,
    Op.SHL: lambda a, b: a << (b & 31), Op.SHR: lambda a, b: a >> (b & 31),
    Op.LT: operator.lt, Op.LE: operator.le, Op.GT: operator.gt, Op.GE: operator.ge,
    Op.EQ: operator.eq, Op.NE: operator.ne,
}  # fmt: skip


def constant(value: float, scalar: Scalar = Scalar.INT) -> Constant:
    return Constant(scalar, False, converted(value, scalar))


def scalar_of(value: Expression) -> Scalar:
    assert value.scalar is not None
    return value.scalar


def promoted(*values: Expression) -> Scalar:
    return max(Scalar.INT, *map(scalar_of, values))


def operation(op: Op, scalar: Scalar, *operands: Expression) -> Operation:
    plural, effects = any(o.plural for o in operands), any(o.effects for o in operands)
    return Operation(scalar, plural, op, operands, effects=effects)


def convert(value: Expression, scalar: Scalar) -> Expression:
    if value.scalar is scalar:
        return value
    if isinstance(value, Constant):
        return replace(value, scalar=scalar, value=converted(value.value, scalar))
    return replace(operation(Op.CONVERT, scalar, value), text=value.text)


def binary(op: Op, left: Expression, right: Expression) -> Expression:
    scalar = promoted(left) if op in (Op.SHL, Op.SHR) else promoted(left, right)
    left, right = convert(left, scalar), convert(right, scalar)
    result = Scalar.INT if op in COMPARISONS else scalar
    if isinstance(left, Constant) and isinstance(right, Constant) and is_integer(scalar):
        by_zero = op in (Op.DIV, Op.MOD) and right.value == 0
        if not by_zero and not (left.plural or right.plural):
            return constant(_FOLDS[op](int(left.value), int(right.value)), result)
    return operation(op, result, left, right)


def negate(value: Expression) -> Expression:
    value = convert(value, promoted(value))
    if isinstance(value, Constant):
        return replace(value, value=converted(-value.value, scalar_of(value)))
    return operation(Op.NEG, scalar_of(value), value)


def truth(value: Expression) -> Expression:
    """As 0 or 1."""
    compared = isinstance(value, Operation) and value.op in COMPARISONS
    if compared or (isinstance(value, Choice) and None in (value.then, value.otherwise)):
        return value
    return replace(binary(Op.NE, value, constant(0)), text=value.text)


def condition(value: Expression) -> Expression:
    """An integer that is 0 if the value is false. A real is compared, since -0.0 is false too."""
    return value if is_integer(scalar_of(value)) else truth(value)


def choose(test: Expression, then: Expression | None, otherwise: Expression | None) -> Expression:
    parts = [part for part in (test, then, otherwise) if part]
    scalar, plural = scalar_of(parts[-1]), any(part.plural for part in parts)
    if isinstance(test, Constant) and not plural:
        return (then if test.value else otherwise) or test
    return Choice(scalar, plural, test, then, otherwise, effects=any(p.effects for p in parts))
