"""Moves of whole planes, a chunk or a row at a time. They carry "never set" with the values.

The operands are the destination, the source, and a distance or a PE's number.
"""

import numpy as np

from vizpar.simd.kernels.codes import CHUNK, Op, Status
from vizpar.simd.kernels.listed_moves import plan_xnet
from vizpar.simd.kernels.operands import integer, known_for, lanes, locate, mark_written
from vizpar.simd.kernels.planes import active, known_of, set_where_active, values_of, words_in
from vizpar.simd.kernels.pointers import Record, copy_bytes, handler, i32, plain, u8
from vizpar.simd.kernels.records import instruction_of, level_at, operand_at
from vizpar.support.compiling import inner


@inner()
def _blend_words(to: int, source: int, mask: int, n: int) -> None:
    out, given, on = i32(to), i32(source), u8(mask)
    for i in range(n):
        out[i] ^= (out[i] ^ given[i]) & -np.int32(on[i] & 1)


@inner()
def _blend_known(to: int, source: int, mask: int, n: int) -> None:
    out, given, on = u8(to), u8(source), u8(mask)
    for i in range(n):
        out[i] ^= (out[i] ^ given[i]) & on[i] & 1


@handler
def store(m: Record) -> None:
    """STORE leaves the inactive PEs as they were; COPY leaves them unset."""
    op, row = instruction_of(m).op, instruction_of(m).first_operand
    to, source = locate(m, row), locate(m, row + 1)
    out, level = operand_at(m, row), level_at(m, m.level)
    if m.status:
        return
    if not out.plural:
        copy_bytes(m.words + 4 * to, m.words + 4 * source, 4 * words_in(out))
        return
    low, high, step = lanes(m, row + 1, source, plain(0), m.nproc)
    for word in range(words_in(out)):
        for first in range(0, m.nproc, CHUNK):
            n, at = min(CHUNK, m.nproc - first), values_of(m, to + word) + 4 * first
            given = (high if word else low) + step * first
            if not level.chunks >> (first // CHUNK) & 1:
                continue
            if op == Op.COPY or level.count == m.nproc:
                copy_bytes(at, given, 4 * n)
            else:
                _blend_words(at, given, active(m) + first, n)
    if op == Op.COPY:
        set_where_active(m, to, known_for(m, row + 1, source))
    else:
        _blend_known(known_of(m, to), known_for(m, row + 1, source), active(m), m.nproc)
    mark_written(m, out, to)


@handler
def move_on_one_pe(m: Record) -> None:
    op, row = instruction_of(m).op, instruction_of(m).first_operand
    to, source = locate(m, row), locate(m, row + 1)
    pe, out = integer(m, row + 2), operand_at(m, row)
    if m.status:
        return
    if not 0 <= pe < m.nproc:
        m.status, m.culprit_value = Status.NO_SUCH_PE.value, pe
    elif op == Op.PROC_WRITE:
        for word in range(words_in(out)):
            i32(values_of(m, to + word))[pe] = i32(m.words)[source + word]
        u8(known_of(m, to))[pe] = 1
        mark_written(m, out, to)
    elif u8(known_of(m, source))[pe]:
        for word in range(words_in(out)):
            i32(m.words)[to + word] = i32(values_of(m, source + word))[pe]
    else:
        m.status, m.culprit_operand = Status.UNSET.value, row + 1
        u8(m.culprits)[pe] = 1


@handler
def shift(m: Record) -> None:
    """xnet and xnetp. A row wraps, so it moves as two runs."""
    instruction = instruction_of(m)
    nx, row = m.nx, instruction.first_operand
    to, source, out = locate(m, row), locate(m, row + 1), operand_at(m, row)
    plan_xnet(m, instruction)
    if m.status:
        return
    values, known = values_of(m, source), known_of(m, source)
    if source == to:  # Every PE sends what it held before any received.
        copy_bytes(m.carried, values, 4 * m.nproc * words_in(out))
        copy_bytes(m.carried_known, known, m.nproc)
        values, known = m.carried, m.carried_known
    dx, dy = instruction.dx * m.hops % nx, instruction.dy * m.hops % m.ny
    fetching, fetched_known = instruction.op <= Op.XNETP_FETCH, m.places
    for y in range(m.ny):
        mask, found = u8(active(m) + y * nx), np.uint8(0)
        for x in range(nx):
            found = np.uint8(found | mask[x])
        if not found & 1:
            continue
        far_row = (y + dy if y + dy < m.ny else y + dy - m.ny) * nx
        for run in range(2 if dx else 1):
            n = dx if run else nx - dx
            near, far = (y * nx + nx - dx, far_row) if run else (y * nx, far_row + dx)
            for word in range(words_in(out)):
                into, given = values_of(m, to + word), values + 4 * m.nproc * word
                if fetching:
                    copy_bytes(into + 4 * near, given + 4 * far, 4 * n)
                else:
                    _blend_words(into + 4 * far, given + 4 * near, active(m) + near, n)
            if fetching:
                copy_bytes(fetched_known + near, known + far, n)
            else:
                _blend_known(known_of(m, to) + far, known + near, active(m) + near, n)
    if fetching:
        set_where_active(m, to, fetched_known)
    mark_written(m, out, to)
