"""Turns a definition that is written for NumPy arrays into LLVM instructions, by running it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.lib.mixins import NDArrayOperatorsMixin

from vizpar.learn import maths
from vizpar.learn.kernels.primitives import Builder, Operation, Value
from vizpar.learn.kernels.vectors import Vectors, call_llvm, fused, sigmoids
from vizpar.support.caching import cached_property

_INSTRUCTIONS: dict[np.ufunc, Operation] = {
    np.add: ir.IRBuilder.fadd,
    np.subtract: ir.IRBuilder.fsub,
    np.multiply: ir.IRBuilder.fmul,
    np.divide: ir.IRBuilder.fdiv,
    np.negative: ir.IRBuilder.fneg,
    np.greater: lambda builder, x, y: builder.uitofp(builder.fcmp_ordered(">", x, y), x.type),
    np.maximum: lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), y, x),
    np.sqrt: lambda builder, x: call_llvm(builder, "sqrt", x),
    np.exp: lambda builder, x: call_llvm(builder, "exp", x),
    np.log: lambda builder, x: call_llvm(builder, "log", x),
}


class Traced(NDArrayOperatorsMixin):
    """Some registers. Each operation on them adds an instruction for each to the kernel."""

    def __init__(self, builder: Builder, values: Vectors) -> None:
        self.builder, self.values = builder, values
        self.like = values  # As many registers, of the same type.

    def registers(self, operand: maths.Operand) -> Vectors:
        """A traced value's, or as many as these that are filled with a constant."""
        if isinstance(operand, Traced):
            return operand.values
        return [value.type(float(operand)) for value in self.like]

    def each(self, operation: Operation, *operands: maths.Operand) -> "Traced":
        columns = zip(*map(self.registers, operands), strict=True)
        return Traced(self.builder, [operation(self.builder, *column) for column in columns])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        return self.each(_INSTRUCTIONS[ufunc], *operands)

    def __bool__(self) -> bool:
        raise TypeError("A definition cannot branch on a value. Multiply by a comparison instead.")


class TracedProduct(Traced):
    """left × right + addend. Whatever is added joins the addend, so the whole is one instruction.

    The per-pattern kernel then waits for only that instruction after it has found a delta.
    """

    def __init__(self, left: Traced, right: Traced, addend: Traced | None = None) -> None:
        self.builder, self.like = left.builder, left.like
        self._left, self._right, self._addend = left, right, addend

    @cached_property
    def values(self) -> Vectors:
        if self._addend is None:
            return self._left.each(ir.IRBuilder.fmul, self._left, self._right).values
        return self._left.each(fused, self._left, self._right, self._addend).values

    def __add__(self, other: maths.Operand) -> "TracedProduct":
        addend = other if self._addend is None else other + self._addend
        return TracedProduct(self._left, self._right, addend)


@maths.logistic.register
def _logistic(x: Traced) -> Traced:
    return Traced(x.builder, sigmoids(x.builder, x.values))


@maths.multiply_add.register
def _multiply_add(left: Traced, right: Value, addend: Value) -> Traced:
    return left.each(fused, left, right, addend)
