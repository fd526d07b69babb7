"""Finding and checking an instruction's operands."""

import numpy as np

from vizpar.simd.kernels.codes import CHUNK, WRITTEN, Base, Status
from vizpar.simd.kernels.planes import active, known_of, values_of, words_in
from vizpar.simd.kernels.pointers import Record, i32, u8
from vizpar.simd.kernels.records import call_at, operand_at
from vizpar.support.compiling import inner


@inner()
def start_of(m: Record, operand: Record) -> int:
    """The word or plane at which the operand's variable begins."""
    call = call_at(m, m.depth)
    if operand.base == Base.GLOBAL:
        return int(operand.address)
    if operand.base == Base.PARAMETER:
        return int(i32(m.words)[call.words + operand.address])
    if operand.base == Base.CALL:
        return int(operand.address + (call.planes if operand.plural else call.words))
    return int(operand.address + (call.next_planes if operand.plural else call.next_words))


@inner()
def extent_of(m: Record, array: Record, stated: int) -> int:
    if stated >= 0:
        return stated
    return int(i32(m.words)[call_at(m, m.depth).words + array.address + 1])


@inner()
def locate(m: Record, row: int) -> int:
    """The operand's word or plane, leaving out plural subscripts. Check `m.status` afterwards."""
    operand = operand_at(m, row)
    address = start = start_of(m, operand)
    for each in range(operand.first_subscript, operand.first_subscript + operand.subscripts):
        subscript = operand_at(m, each)
        if not subscript.plural:
            index = np.int64(i32(m.words)[start_of(m, subscript)])
            extent = extent_of(m, operand, subscript.extent)
            if not 0 <= index < extent:
                m.status, m.culprit_operand = Status.OUT_OF_BOUNDS.value, row
                m.culprit_value, m.culprit_limit = index, extent
                return start
            address += index * subscript.stride
    return address


@inner()
def integer(m: Record, row: int) -> int:
    """The value of a singular int operand."""
    return int(i32(m.words)[locate(m, row)])


@inner()
def lanes(m: Record, row: int, address: int, slot: int, count: int) -> tuple[int, int, int]:
    """Addresses of the low and high words, and the bytes per PE.

    A singular value is spread over one chunk of scratch `slot`, which serves every chunk.
    """
    operand = operand_at(m, row)
    if operand.plural:
        return values_of(m, address), values_of(m, address + 1), 4
    scratch = m.lanes + 8 * CHUNK * slot
    for word in range(words_in(operand)):
        value, spread = i32(m.words)[address + word], i32(scratch + 4 * CHUNK * word)
        for lane in range(min(count, CHUNK)):
            spread[lane] = value
    return scratch, scratch + 4 * CHUNK, 0


@inner()
def require_set(m: Record, row: int, address: int) -> None:
    """Faults if an active PE has never set the operand."""
    operand = operand_at(m, row)
    if m.status or not operand.plural or operand.always_set:
        return
    mask, known, count = u8(active(m)), u8(known_of(m, address)), m.nproc
    missing = np.uint8(0)
    for pe in range(count):
        missing = np.uint8(missing | (mask[pe] & ~known[pe]))
    if missing & 1:
        m.status, m.culprit_operand = Status.UNSET.value, row
        for pe in range(count):
            u8(m.culprits)[pe] = mask[pe] & ~known[pe] & 1


@inner()
def mark_written(m: Record, operand: Record, plane: int) -> None:
    u8(m.changed)[plane] = WRITTEN
    u8(m.changed)[plane + words_in(operand) - 1] = WRITTEN


@inner()
def known_for(m: Record, row: int, address: int) -> int:
    """Plane 0 holds `iproc`, which is set everywhere, as a singular value is."""
    return known_of(m, address if operand_at(m, row).plural else 0)
