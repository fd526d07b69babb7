"""Stores and communication, which carry "never set" along with the values.

Whole planes move a chunk or a row at a time. Where each PE names its own partner or element,
the active PEs are listed, their values collected, and then deposited.
"""

import numpy as np

from vizpar.simd.kernels.codes import BLANKED, CHUNK, CLUSTER_SIDE, WRITTEN, Op, Status
from vizpar.simd.kernels.memory import (
    Record,
    active,
    clear_bytes,
    copy_bytes,
    extent_of,
    i32,
    integer,
    known_for,
    known_of,
    lanes,
    level_at,
    locate,
    mark_written,
    operand_at,
    require_set,
    set_where_active,
    start_of,
    u8,
    values_of,
    words_in,
)
from vizpar.support.compiling import inner


@inner()
def move(m: Record, instruction: Record) -> None:
    """Operands: destination, source, and a distance or a PE's number."""
    op, row = instruction.op, instruction.first_operand
    to, out = locate(m, row), operand_at(m, row)
    if op == Op.DECLARE:
        blank(m, out.plural, to, to + instruction.count)
        return
    source, given = locate(m, row + 1), operand_at(m, row + 1)
    if op >= Op.PROC_READ:
        _move_on_one_pe(m, op, row, to, source)
        return
    routed = op == Op.ROUTER_FETCH or op == Op.ROUTER_SEND
    if op > Op.COPY and not routed:
        _plan_xnet(m, instruction)
    if m.status:
        return
    whole_planes = not (out.scattered or given.scattered or routed or op == Op.XNETC_SEND)
    if not out.plural:
        copy_bytes(m.words + 4 * to, m.words + 4 * source, 4 * words_in(out))
    elif whole_planes and op <= Op.COPY:
        _store(m, op, row, to, source)
    elif whole_planes and given.plural and source != to:
        _shift(m, instruction, to, source)
    else:
        _move_each(m, instruction, to, source)


@inner()
def blank(m: Record, plural: int, first: int, end: int) -> None:
    """Fresh variables: plural ones are unset, singular ones zero."""
    if not plural:
        clear_bytes(m.words + 4 * first, 4 * (end - first))
        return
    clear_bytes(known_of(m, first), (end - first) * m.nproc)
    for plane in range(first, end):
        u8(m.changed)[plane] = BLANKED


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


@inner()
def _store(m: Record, op: int, row: int, to: int, source: int) -> None:
    """STORE leaves the inactive PEs as they were; COPY leaves them unset."""
    out, level = operand_at(m, row), level_at(m, m.level)
    low, high, step = lanes(m, row + 1, source, np.int64(0), m.nproc)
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


@inner()
def _move_on_one_pe(m: Record, op: int, row: int, to: int, source: int) -> None:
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


@inner()
def _plan_xnet(m: Record, instruction: Record) -> None:
    """Sets `m.hops`, and checks that a pipelined path runs through inactive PEs only."""
    op, distance = instruction.op, integer(m, instruction.first_operand + 2)
    if m.status:
        return
    if distance < 0:
        m.status, m.culprit_value = Status.NEGATIVE_DISTANCE.value, distance
        return
    m.hops = distance
    path = 16 * distance + 3 * instruction.dy + instruction.dx + 4
    if op == Op.XNET_FETCH or op == Op.XNET_SEND or distance < 2 or path == m.clear_path:
        return
    count, mask, partners = _list_active(m), u8(active(m)), i32(m.partners)
    for hop in range(1, min(distance, m.nx)):  # A longer path only passes the same PEs again.
        _aim_xnet(m, instruction, hop)
        for i in range(count):
            if mask[partners[i]] & 1:
                m.status = Status.BLOCKED.value
                m.culprit_value, m.culprit_limit = i32(m.listed)[i], partners[i]
                return
    m.clear_path = path


@inner()
def _shift(m: Record, instruction: Record, to: int, source: int) -> None:
    """A row wraps, so it moves as two runs."""
    nx, out = m.nx, operand_at(m, instruction.first_operand)
    dx, dy = instruction.dx * m.hops % nx, instruction.dy * m.hops % m.ny
    fetching = instruction.op <= Op.XNETP_FETCH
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
                into, given = values_of(m, to + word), values_of(m, source + word)
                if fetching:
                    copy_bytes(into + 4 * near, given + 4 * far, 4 * n)
                else:
                    _blend_words(into + 4 * far, given + 4 * near, active(m) + near, n)
            if fetching:
                copy_bytes(m.carried_known + near, known_of(m, source) + far, n)
            else:
                _blend_known(known_of(m, to) + far, known_of(m, source) + near, active(m) + near, n)
    if fetching:
        set_where_active(m, to, m.carried_known)
    mark_written(m, out, to)


@inner()
def _move_each(m: Record, instruction: Record, to: int, source: int) -> None:
    op, row = instruction.op, instruction.first_operand
    _list_active(m)
    if op == Op.ROUTER_FETCH or op == Op.ROUTER_SEND:
        _aim_router(m, row + 2)
    else:
        _aim_xnet(m, instruction, m.hops)
    fetching = Op.COPY <= op <= Op.ROUTER_FETCH
    _place(m, row + 1, source)
    if m.status:
        return
    _collect(m, row + 1, m.partners if fetching else m.listed)
    _place(m, row, to)
    if m.status:
        return
    if fetching:
        clear_bytes(known_of(m, to), m.nproc)
    if op == Op.XNETC_SEND and m.hops:
        for hop in range(1, min(m.hops, m.nx) + 1):
            _aim_xnet(m, instruction, hop)
            _deposit(m, row, m.partners)
    else:
        _deposit(m, row, m.listed if fetching else m.partners)


@inner()
def _list_active(m: Record) -> int:
    """Fills `m.listed` with the active PEs' numbers, followed by their x coordinates."""
    if m.listed_count < 0:
        mask, listed, columns = u8(active(m)), i32(m.listed), i32(m.listed + 4 * (m.nproc + 1))
        count, nx = 0, m.nx
        for y in range(m.ny):
            for x in range(nx):
                listed[count], columns[count] = y * nx + x, x
                count += mask[y * nx + x] & 1
        m.listed_count = count
    return int(m.listed_count)


@inner()
def _aim_xnet(m: Record, instruction: Record, distance: int) -> None:
    nx, nproc = m.nx, m.nproc
    dx, dy = instruction.dx * distance % nx, instruction.dy * distance % m.ny
    listed, columns, partners = i32(m.listed), i32(m.listed + 4 * (nproc + 1)), i32(m.partners)
    for i in range(m.listed_count):
        pe = listed[i] + dy * nx + (dx if columns[i] + dx < nx else dx - nx)
        partners[i] = pe if pe < nproc else pe - nproc


@inner()
def _aim_router(m: Record, row: int) -> None:
    """Also sets `m.rounds`: a port serves one PE of its cluster at a time, in each direction."""
    address = locate(m, row)
    require_set(m, row, address)
    if m.status:
        return
    values, _, step = lanes(m, row, address, np.int64(0), m.nproc)
    columns = i32(values_of(m, np.int64(1)))
    rows = i32(values_of(m, np.int64(2)))
    leaving, arriving = i32(m.reals), i32(m.reals + 4 * m.nproc)
    clear_bytes(m.reals, 8 * m.nproc)
    across, busiest = m.nx // CLUSTER_SIDE + 1, 0
    for i in range(m.listed_count - 1, -1, -1):
        pe = i32(m.listed)[i]
        partner = i32(m.partners)[i] = i32(values + step * pe)[0]
        if 0 <= partner < m.nproc:
            near = rows[pe] // CLUSTER_SIDE * across + columns[pe] // CLUSTER_SIDE
            far = rows[partner] // CLUSTER_SIDE * across + columns[partner] // CLUSTER_SIDE
            leaving[near] += 1
            arriving[far] += 1
            busiest = max(busiest, leaving[near], arriving[far])
        else:
            m.status, m.culprit_value = Status.NO_SUCH_PE.value, partner
            u8(m.culprits)[pe] = 1
    m.rounds = busiest


@inner()
def _place(m: Record, row: int, address: int) -> None:
    """Fills `m.places` with the element that each listed PE's own subscripts choose."""
    operand, places = operand_at(m, row), i32(m.places)
    for i in range(m.listed_count):
        places[i] = address
    for each in range(operand.first_subscript, operand.first_subscript + operand.subscripts):
        subscript = operand_at(m, each)
        if subscript.plural:
            require_set(m, each, start_of(m, subscript))
        if m.status or not subscript.plural:
            continue
        extent = extent_of(m, operand, subscript.extent)
        indices = i32(values_of(m, start_of(m, subscript)))
        for i in range(m.listed_count - 1, -1, -1):
            pe = i32(m.listed)[i]
            places[i] += indices[pe] * subscript.stride
            if not 0 <= indices[pe] < extent:
                m.status, m.culprit_operand = Status.OUT_OF_BOUNDS.value, row
                m.culprit_value, m.culprit_limit = indices[pe], extent
                u8(m.culprits)[pe] = 1


@inner()
def _collect(m: Record, row: int, on: int) -> None:
    operand, places, pes, nproc = operand_at(m, row), i32(m.places), i32(on), m.nproc
    spread = 1 if operand.plural else 0  # A singular array has one copy, which is always set.
    values, known = i32(m.planes if operand.plural else m.words), u8(m.known)
    stride, carried_known = nproc if operand.plural else 1, u8(m.carried_known)
    for word in range(words_in(operand)):
        carried = i32(m.carried + 4 * nproc * word)
        for i in range(m.listed_count):
            carried[i] = values[(places[i] + word) * stride + spread * pes[i]]
    for i in range(m.listed_count):
        carried_known[i] = known[spread * places[i] * nproc + pes[i]]


@inner()
def _deposit(m: Record, row: int, on: int) -> None:
    """In `iproc` order, so the highest PE wins a collision."""
    places, pes, nproc, known = i32(m.places), i32(on), m.nproc, u8(m.known)
    values, carried_known, changed = i32(m.planes), u8(m.carried_known), u8(m.changed)
    for word in range(words_in(operand_at(m, row))):
        carried = i32(m.carried + 4 * nproc * word)
        for i in range(m.listed_count):
            at = (places[i] + word) * nproc + pes[i]
            values[at], known[at] = carried[i], carried_known[i]
            changed[places[i] + word] = WRITTEN
