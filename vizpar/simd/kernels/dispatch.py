"""Which kernel carries out an instruction.

The control unit's loop calls these by address. Were it to call them by name, numba would copy
them all into it and optimise them over again, which nearly doubles the first compile.
"""

import functools
from typing import Any

from numba import from_dtype, types

from vizpar.simd.kernels import arithmetic, codes, listed_moves, masks, moves, reductions
from vizpar.simd.kernels.codes import Op
from vizpar.simd.program import Instruction

_SHIFTS = frozenset({Op.XNET_FETCH, Op.XNETP_FETCH, Op.XNET_SEND, Op.XNETP_SEND})
# Each with the last instruction of its group in `Op`.
_GROUPS = (
    (Op.CONVERT, arithmetic.compute),
    (Op.COPY, moves.store),
    (Op.ROUTER_SEND, listed_moves.move_each),
    (Op.PROC_WRITE, moves.move_on_one_pe),
    (Op.REDUCE_MIN, reductions.reduce_active),
    (Op.SUM_ROWS, reductions.sum_submatrix),
    (Op.POP, masks.change_active_set),
)


def address_for(instruction: Instruction) -> int:
    """0 for the control unit's own instructions. The first call compiles every kernel."""
    op, operands, addresses = instruction.op, instruction.operands, _addresses()
    if op > Op.POP:
        return 0
    if any(operand.scattered for operand in operands):
        return addresses[listed_moves.move_each]
    if op in _SHIFTS and operands[1].storage.plural:
        return addresses[moves.shift]
    return addresses[next(kernel for last, kernel in _GROUPS if op <= last)]


@functools.cache
def _addresses() -> dict[Any, int]:
    """All at once, so that no later program has to wait."""
    arguments = (from_dtype(codes.ARRAY),)
    kernels: list[Any] = [moves.shift, *(kernel for _, kernel in _GROUPS)]
    return {
        k: types.CompileResultWAP(k.get_compile_result(types.none(*arguments))).address
        for k in kernels
    }
