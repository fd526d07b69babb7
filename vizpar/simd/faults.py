"""Messages for run-time errors, with the PEs that caused them."""

import numpy as np

from vizpar.simd.executor import ArrayExecutor
from vizpar.simd.kernels.codes import MAX_CALLS, MEMORY_BYTES, Status
from vizpar.simd.program import Operand
from vizpar.simd.state import ArrayState
from vizpar.timeline.frame import Fault

_MAX_NAMED = 3


def explain(executor: ArrayExecutor, status: Status) -> Fault:
    m, state, grid = executor.m, executor.snapshot(), executor.program.grid
    instruction = executor.program.instructions[state.pc]
    value, limit = int(m["culprit_value"]), int(m["culprit_limit"])
    pes = np.flatnonzero(executor.culprits)
    executor.culprits[:] = False
    names = ", ".join(grid.name(int(pe)) for pe in pes[:_MAX_NAMED])
    more = f" and {len(pes) - _MAX_NAMED:,} more" if len(pes) > _MAX_NAMED else ""
    on_pes = f", on {names}{more}" if len(pes) else ""
    match status:
        case Status.UNSET:
            name = text_of(state, executor.tables.rows[m["culprit_operand"]])
            message = f"`{name}` is used but was never set{on_pes}."
        case Status.OUT_OF_BOUNDS:
            array = executor.tables.rows[m["culprit_operand"]].storage.name
            message = (
                f"Index {value} is outside `{array}`, which runs from 0 to {limit - 1}{on_pes}."
            )
        case Status.DIVISION_BY_ZERO:
            message = f"Integer division by zero{on_pes}."
        case Status.NEGATIVE_DISTANCE:
            message = f"The distance is {value}, but it cannot be negative. Reverse the direction."
        case Status.BLOCKED:
            pes = np.array([value, limit])
            message = (
                f"The pipeline of {grid.name(value)} is blocked by {grid.name(limit)}, which is "
                "active too. The PEs between its two ends must be switched off."
            )
        case Status.NO_SUCH_PE:
            message = f"There is no PE {value}: they run from 0 to {grid.nodes - 1}{on_pes}."
        case Status.BAD_SUBMATRIX:
            ny, nx, blocks, top, left = map(state.number, instruction.operands[2:])
            message = (
                f"The fourth argument, nxB, must be 1, not {blocks}."
                if blocks != 1
                else f"{ny} rows from row {top} and {nx} columns from column {left} "
                f"do not fit in a {grid.nx}×{grid.ny} array."
            )
        case Status.OUT_OF_MEMORY:
            message = (
                f"This call needs {value:,} bytes on every PE, "
                f"but each has only 16 KB ({MEMORY_BYTES:,})."
            )
        case _:
            message = (
                f"The calls go too deep (at most {MAX_CALLS}, fewer if they are large). "
                f"Does `{instruction.text}` call itself for ever?"
            )
    return Fault(message, instruction.line, pes)


def text_of(state: ArrayState, operand: Operand) -> str:
    """The expression that a register holds, or a variable with its singular indices filled in."""
    if operand.storage.register:
        return operand.source or operand.storage.name
    return operand.storage.name + "".join(
        f"[{text_of(state, s) if s.storage.plural else state.number(s)}]"
        for s in operand.subscripts
    )
