"""Moves in which each PE names its own partner or element.

The active PEs are listed, their values are collected, and then they are deposited.
"""

import numpy as np

from vizpar.simd.kernels.codes import WRITTEN, Op, Status
from vizpar.simd.kernels.operands import extent_of, integer, lanes, locate, require_set, start_of
from vizpar.simd.kernels.planes import active, known_of, values_of, words_in
from vizpar.simd.kernels.pointers import Record, clear_bytes, handler, i32, plain, u8
from vizpar.simd.kernels.records import instruction_of, operand_at
from vizpar.support.compiling import inner


@handler
def move_each(m: Record) -> None:
    instruction = instruction_of(m)
    op, row = instruction.op, instruction.first_operand
    to, source = locate(m, row), locate(m, row + 1)
    _list_active(m)
    if op == Op.ROUTER_FETCH or op == Op.ROUTER_SEND:
        _find_router_partners(m, row + 2)
    else:
        if op > Op.COPY:
            plan_xnet(m, instruction)
        _find_xnet_partners(m, instruction, m.hops)
    fetching = Op.COPY <= op <= Op.ROUTER_FETCH
    _choose_elements(m, row + 1, source)
    if m.status:
        return
    _collect(m, row + 1, m.partners if fetching else m.listed)
    _choose_elements(m, row, to)
    if m.status:
        return
    if fetching:
        clear_bytes(known_of(m, to), m.nproc)
    if op == Op.XNETC_SEND and m.hops:
        for hop in range(1, min(m.hops, m.nx) + 1):
            _find_xnet_partners(m, instruction, hop)
            _deposit(m, row, m.partners)
    else:
        _deposit(m, row, m.listed if fetching else m.partners)


@inner()
def plan_xnet(m: Record, instruction: Record) -> None:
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
        _find_xnet_partners(m, instruction, hop)
        for i in range(count):
            if mask[partners[i]] & 1:
                m.status = Status.BLOCKED.value
                m.culprit_value, m.culprit_limit = i32(m.listed)[i], partners[i]
                return
    m.clear_path = path


@inner()
def _list_active(m: Record) -> int:
    """Fills `m.listed` with the active PEs' numbers, followed by their x coordinates."""
    if m.listed_count < 0:
        listed, columns = i32(m.listed), i32(m.listed + 4 * (m.nproc + 1))
        count, nx = 0, m.nx
        for y in range(m.ny):
            mask, found = u8(active(m) + y * nx), np.uint8(0)
            for x in range(nx):
                found = np.uint8(found | mask[x])
            for x in range(nx if found & 1 else 0):
                listed[count], columns[count] = y * nx + x, x
                count += mask[x] & 1
        m.listed_count = count
    return int(m.listed_count)


@inner()
def _find_xnet_partners(m: Record, instruction: Record, distance: int) -> None:
    nx, nproc = m.nx, m.nproc
    dx, dy = instruction.dx * distance % nx, instruction.dy * distance % m.ny
    listed, columns, partners = i32(m.listed), i32(m.listed + 4 * (nproc + 1)), i32(m.partners)
    for i in range(m.listed_count):
        pe = listed[i] + dy * nx + (dx if columns[i] + dx < nx else dx - nx)
        partners[i] = pe if pe < nproc else pe - nproc


@inner()
def _find_router_partners(m: Record, row: int) -> None:
    """Also sets `m.rounds`: a port serves one PE of its cluster at a time, in each direction."""
    address = locate(m, row)
    require_set(m, row, address)
    if m.status:
        return
    values, _, step = lanes(m, row, address, plain(0), m.nproc)
    listed, partners, ports, nproc = i32(m.listed), i32(m.partners), i32(m.ports), m.nproc
    clusters = ports[nproc - 1] + 1
    leaving, arriving = i32(m.reals), i32(m.reals + 4 * clusters)
    clear_bytes(m.reals, 8 * clusters)
    for i in range(m.listed_count - 1, -1, -1):
        pe = listed[i]
        partner = partners[i] = i32(values + step * pe)[0]
        if 0 <= partner < nproc:
            leaving[ports[pe]] += 1
            arriving[ports[partner]] += 1
        else:
            m.status, m.culprit_value = Status.NO_SUCH_PE.value, partner
            u8(m.culprits)[pe] = 1
    busiest = np.int32(0)
    for port in range(clusters):
        busiest = max(busiest, leaving[port], arriving[port])
    m.rounds = busiest


@inner()
def _choose_elements(m: Record, row: int, address: int) -> None:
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
