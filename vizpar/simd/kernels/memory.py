"""Finding an operand's words. The interpreter's whole state is one record of addresses.

Raw pointers keep reference counting out of the loops and the compile short. They are safe
because `locate` checks every subscript, and a call checks the room for its variables.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from vizpar.simd.kernels import codes
from vizpar.simd.kernels.codes import CHUNK, WRITTEN, Base, Scalar, Status
from vizpar.support.compiling import inner, kernel

# Neither has a type outside numba.
Record = Any
Pointer = Any

# Makes a number an ordinary integer. Numba would compile a callee afresh for each literal.
plain = cast(Callable[[int], int], np.int64)
# For a kernel that carries out instructions, and is called by its address.
handler = kernel(no_cpython_wrapper=True)


def _viewer(result: Any) -> Any:
    def view(context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(result))

        return result(types.int64), generate

    return intrinsic(view)


u8 = _viewer(types.CPointer(types.uint8))
i32 = _viewer(types.CPointer(types.int32))
u32 = _viewer(types.CPointer(types.uint32))
f32 = _viewer(types.CPointer(types.float32))
f64 = _viewer(types.CPointer(types.float64))
_operand = _viewer(from_dtype(codes.OPERAND))
_instruction = _viewer(from_dtype(codes.INSTRUCTION))
_function = _viewer(from_dtype(codes.FUNCTION))
_call = _viewer(from_dtype(codes.CALL))
_level = _viewer(from_dtype(codes.LEVEL))
_OPERAND_BYTES = codes.OPERAND.itemsize
_INSTRUCTION_BYTES = codes.INSTRUCTION.itemsize
_FUNCTION_BYTES = codes.FUNCTION.itemsize
_CALL_BYTES = codes.CALL.itemsize
_LEVEL_BYTES = codes.LEVEL.itemsize


def _copy_bytes(context: Any, to: Any, source: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        to, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
        cgutils.raw_memmove(builder, to, source, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


def _clear_bytes(context: Any, address: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        cgutils.memset(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t), arguments[1], 0)

    return types.void(types.int64, types.int64), generate


def _call_kernel(context: Any, address: Any, m: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        function = ir.FunctionType(context.get_value_type(types.none), [arguments[1].type])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.void(types.int64, m), generate


call_kernel = intrinsic(_call_kernel)
copy_bytes = intrinsic(_copy_bytes)
clear_bytes = intrinsic(_clear_bytes)


@inner()
def instruction_of(m: Record) -> Record:
    return _instruction(m.code + m.pc * _INSTRUCTION_BYTES)


@inner()
def operand_at(m: Record, row: int) -> Record:
    return _operand(m.operands + row * _OPERAND_BYTES)


@inner()
def function_at(m: Record, index: int) -> Record:
    return _function(m.functions + index * _FUNCTION_BYTES)


@inner()
def call_at(m: Record, depth: int) -> Record:
    return _call(m.calls + depth * _CALL_BYTES)


@inner()
def level_at(m: Record, level: int) -> Record:
    return _level(m.levels + level * _LEVEL_BYTES)


@inner()
def active(m: Record) -> int:
    return int(m.masks + m.level * m.nproc)


@inner()
def values_of(m: Record, plane: int) -> int:
    return int(m.planes + 4 * plane * m.nproc)


@inner()
def known_of(m: Record, plane: int) -> int:
    return int(m.known + plane * m.nproc)


@inner()
def words_in(operand: Record) -> int:
    return 2 if operand.scalar == Scalar.DOUBLE else 1


@inner()
def mark_written(m: Record, operand: Record, plane: int) -> None:
    u8(m.changed)[plane] = WRITTEN
    u8(m.changed)[plane + words_in(operand) - 1] = WRITTEN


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
def set_where_active(m: Record, plane: int, source_known: int) -> None:
    """Marks a new value as set on the active PEs whose source was set, and unset elsewhere."""
    known, mask, source = u8(known_of(m, plane)), u8(active(m)), u8(source_known)
    for pe in range(m.nproc):
        known[pe] = mask[pe] & source[pe] & 1


@inner()
def known_for(m: Record, row: int, address: int) -> int:
    """Plane 0 holds `iproc`, which is set everywhere, as a singular value is."""
    return known_of(m, address if operand_at(m, row).plural else 0)
