"""`printf` and `p_read`: the two instructions that the host carries out."""

from collections.abc import Sequence

import numpy as np

from vizpar.simd import printing
from vizpar.simd.executor import ArrayExecutor
from vizpar.simd.program import Instruction
from vizpar.simd.scalars import DTYPES, bytes_in, name_of, words_in
from vizpar.support.errors import VizparError

_CUT = "[earlier output left out]\n"


def printed(executor: ArrayExecutor, instruction: Instruction) -> str:
    places = zip(executor.located.tolist(), instruction.operands, strict=False)
    values = [executor.read_singular(at, operand.storage.scalar) for at, operand in places]
    executor.m["served"] = 0
    return printing.formatted(instruction.text, values)


def appended(output: str, printed: Sequence[str], limit: int) -> str:
    if not printed:
        return output
    output += "".join(printed)
    return output if len(output) <= limit else _CUT + output[-limit // 2 :]


def read(
    executor: ArrayExecutor,
    instruction: Instruction,
    streams: Sequence[bytes],
    cursors: tuple[int, ...],
) -> tuple[int, ...]:
    """Returns the streams' new cursors. If it raises `VizparError`, nothing has changed."""
    state = executor.snapshot()
    result, buffer, stream_operand, size_operand = instruction.operands
    stream, size = state.number(stream_operand), state.number(size_operand)
    variable, scalar = state.variable(buffer.storage), buffer.storage.scalar
    address, item, width = variable.address(state.index(buffer)), bytes_in(scalar), words_in(scalar)
    room = (variable.storage.address + variable.storage.size - address) // width * item
    if not 0 <= stream < len(streams):
        raise VizparError(f"There is no stream {stream}: read INPUT_STREAM or TARGET_STREAM.")
    if size < 0 or size % item:
        raise VizparError(
            f"{size} bytes is not a whole number of values of type {name_of(scalar)}."
        )
    if size > room:
        raise VizparError(f"`{buffer.storage.name}` has room for {room} bytes here, not {size}.")
    pes, each = np.flatnonzero(state.active), size // item
    data = streams[stream][cursors[stream] : cursors[stream] + size * len(pes)]
    values = np.frombuffer(data, DTYPES[scalar], len(data) // item)
    for element in range(each):
        column = values[element::each]
        executor.write_plural(address + element * width, scalar, pes[: len(column)], column)
    got = np.clip(values.nbytes - size * np.arange(len(pes)), 0, size)
    executor.write_plural(state.resolved(result.storage).address, result.storage.scalar, pes, got)
    executor.m["served"] = values.nbytes
    return tuple(at + values.nbytes * (number == stream) for number, at in enumerate(cursors))
