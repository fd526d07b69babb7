"""A program as the tables that the interpreter reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.simd.costs import price
from vizpar.simd.grid import DIRECTIONS
from vizpar.simd.kernels import codes
from vizpar.simd.kernels.codes import Op
from vizpar.simd.program import CompiledProgram, Operand


class Tables(NamedTuple):
    code: NDArray[np.void]
    operands: NDArray[np.void]
    functions: NDArray[np.void]
    rows: list[Operand]  # what each row of `operands` stands for


def encode(program: CompiledProgram, clocks: Mapping[str, float]) -> Tables:
    rows = [operand for instruction in program.instructions for operand in instruction.operands]
    operands, subscripts = [], []
    for operand in rows.copy():
        operands.append(_operand_row(operand, first_subscript=len(rows)))
        rows += operand.subscripts
        for dimension, subscript in enumerate(operand.subscripts):
            extent, stride = operand.storage.shape[dimension], operand.storage.stride(dimension)
            subscripts.append(_operand_row(subscript, 0, extent, stride))
    code, first_operand = [], 0
    for instruction in program.instructions:
        op, count = instruction.op, len(instruction.operands)
        dx, dy, _ = DIRECTIONS[instruction.text] if op.name.startswith("XNET") else (0, 0, "")
        reason = codes.PARKED_BY[instruction.text] if op is Op.PARK else 0
        fields = (op, first_operand, count, instruction.target, instruction.count, reason, dx, dy)
        code.append((0, *fields, *price(instruction, clocks)))  # The first run finds its kernel.
        first_operand += count
    names = codes.FUNCTION.names or ()
    functions = [tuple(getattr(function, name) for name in names) for function in program.functions]
    return Tables(
        np.array(code, codes.INSTRUCTION),
        np.array(operands + subscripts, codes.OPERAND),
        np.array(functions, codes.FUNCTION),
        rows,
    )


def _operand_row(
    operand: Operand, first_subscript: int, extent: int = 0, stride: int = 0
) -> tuple[int, ...]:
    storage, given = operand.storage, len(operand.subscripts)
    length = storage.shape[given] if given < len(storage.shape) else 0
    where = (storage.plural, storage.base, storage.address, storage.scalar)
    return (*where, given, first_subscript, operand.always_set, extent, stride, length)
