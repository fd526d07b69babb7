"""The control unit's loop."""

import numpy as np
from numpy.typing import NDArray

from vizpar.simd.kernels.codes import ALWAYS, BLANKED, MAX_CALLS, MEMORY_BYTES, Op, Scalar, Status
from vizpar.simd.kernels.operands import extent_of, integer, locate
from vizpar.simd.kernels.planes import active, known_of, values_of, words_in
from vizpar.simd.kernels.pointers import Record, call_kernel, clear_bytes, f64, i32, plain, u8
from vizpar.simd.kernels.records import call_at, function_at, instruction_of, level_at, operand_at
from vizpar.support.compiling import inner, kernel


@kernel()
def run(record: NDArray[np.void], end_step: int) -> int:
    """Runs up to `end_step`, a pause, or an instruction that sets `status`, and returns that."""
    m: Record = record[0]
    m.status = Status.RUNNING.value
    while m.step < end_step:
        pc, pause = m.pc, u8(m.pauses)[m.pc]
        instruction = instruction_of(m)
        if pause and m.step != m.resumed_at and (pause == ALWAYS or _not_finite(m, instruction)):
            break
        working = level_at(m, m.level).count
        m.rounds = m.hops = 0
        following = _execute(m, instruction)
        if m.status:
            break
        clocks = instruction.clocks
        clocks += m.rounds * instruction.round_clocks + m.hops * instruction.hop_clocks
        f64(m.profile)[3 * pc] += clocks
        f64(m.profile)[3 * pc + 1] += clocks * working
        f64(m.profile)[3 * pc + 2] += 1
        m.pc, m.step, m.clocks = following, m.step + 1, m.clocks + clocks
    return int(m.status)


@inner()
def _execute(m: Record, instruction: Record) -> int:
    """Returns the next `pc`."""
    op, row, jumps = instruction.op, instruction.first_operand, False
    if instruction.kernel:
        call_kernel(instruction.kernel, m)
        jumps = instruction.target >= 0 and level_at(m, m.level).count == 0
    elif op <= Op.JUMP_UNLESS_ZERO:
        jumps = op == Op.JUMP or (integer(m, row) == 0) == (op == Op.JUMP_IF_ZERO)
    elif op == Op.DECLARE:
        first = locate(m, row)
        _blank(m, operand_at(m, row).plural, first, first + instruction.count)
    elif op == Op.PASS_ARRAY:
        to, address, array = locate(m, row), locate(m, row + 1), operand_at(m, row + 1)
        if not m.status:
            i32(m.words)[to], i32(m.words)[to + 1] = address, extent_of(m, array, array.length)
    elif op == Op.CALL:
        _enter(m, instruction.count)
        jumps = True
    elif op == Op.RETURN:
        m.depth -= 1
        return int(call_at(m, m.depth + 1).return_pc)
    elif op != Op.PHASE:
        _ask_host(m, instruction)
    return int(instruction.target if jumps else m.pc + 1)


@inner()
def _ask_host(m: Record, instruction: Record) -> None:
    """The host does the work, sets `served` to its rounds, and runs the instruction again."""
    if m.served >= 0:
        m.rounds, m.served = m.served, -1
        return
    for operand in range(instruction.operands):
        i32(m.located)[operand] = locate(m, instruction.first_operand + operand)
    if not m.status:
        m.status = Status.NEEDS_HOST.value


@inner()
def _enter(m: Record, index: int) -> None:
    function, caller = function_at(m, index), call_at(m, m.depth)
    words, planes = caller.next_words, caller.next_planes
    word_top = max(words + function.word_reach, caller.word_top)
    plane_top = max(planes + function.plane_reach, caller.plane_top)
    if m.depth >= MAX_CALLS:
        m.status = Status.TOO_DEEP.value
    elif caller.bytes + function.bytes > MEMORY_BYTES:
        m.status, m.culprit_value = Status.OUT_OF_MEMORY.value, caller.bytes + function.bytes
    elif (
        word_top > m.word_room
        or plane_top > m.plane_room
        or m.level + function.levels >= m.level_room
    ):
        m.status = Status.NEEDS_ROOM.value
    else:
        _blank(m, plain(0), words + function.parameter_words, word_top)
        _blank(m, plain(1), planes + function.parameter_planes, plane_top)
        m.depth += 1
        call = call_at(m, m.depth)
        call.return_pc, call.function, call.bytes = m.pc + 1, index, caller.bytes + function.bytes
        call.words, call.next_words, call.word_top = words, words + function.words, word_top
        call.planes, call.next_planes, call.plane_top = planes, planes + function.planes, plane_top


@inner()
def _blank(m: Record, plural: int, first: int, end: int) -> None:
    """Fresh variables: plural ones are unset, singular ones zero."""
    if not plural:
        clear_bytes(m.words + 4 * first, 4 * (end - first))
        return
    clear_bytes(known_of(m, first), (end - first) * m.nproc)
    for plane in range(first, end):
        u8(m.changed)[plane] = BLANKED


@inner()
def _not_finite(m: Record, instruction: Record) -> bool:
    """Whether the value about to be stored has every bit of its exponent set."""
    row = instruction.first_operand + 1
    operand = operand_at(m, row)
    word = locate(m, row) + words_in(operand) - 1
    m.status = Status.RUNNING.value  # Running the instruction will report a bad subscript.
    exponent = 0x7FF00000 if operand.scalar == Scalar.DOUBLE else 0x7F800000
    if not operand.plural:
        return bool(i32(m.words)[word] & exponent == exponent)
    values, mask, found = i32(values_of(m, word)), u8(active(m)), 0
    for pe in range(m.nproc):
        found |= mask[pe] & (values[pe] & exponent == exponent)
    return found != 0
