"""The PEs' memory. A plane holds one word of every PE, and whether each has been set."""

from vizpar.simd.kernels.codes import Scalar
from vizpar.simd.kernels.pointers import Record, u8
from vizpar.support.compiling import inner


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
def set_where_active(m: Record, plane: int, source_known: int) -> None:
    """Marks a new value as set on the active PEs whose source was set, and unset elsewhere."""
    known, mask, source = u8(known_of(m, plane)), u8(active(m)), u8(source_known)
    for pe in range(m.nproc):
        known[pe] = mask[pe] & source[pe] & 1
