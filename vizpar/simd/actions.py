"""Describes the next instruction: its narration, and what it reads and writes on which PEs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vizpar.simd import instructions, routes
from vizpar.simd.faults import text_of
from vizpar.simd.grid import DIRECTIONS
from vizpar.simd.kernels.codes import Op, Scalar
from vizpar.simd.program import Instruction, Operand, Storage
from vizpar.simd.scalars import bytes_in, name_of, words_in
from vizpar.simd.state import ArrayState
from vizpar.support.wording import counted
from vizpar.timeline.frame import Index, Mask
from vizpar.timeline.machine import InstructionInfo, Kind, Place, Read, Write


@dataclass(frozen=True)
class Address:
    plural: bool
    at: int  # a plane or a word
    scalar: Scalar = field(compare=False)  # a register's type changes from use to use


_ONE = np.ones(1, bool)
_GATHERING = frozenset({Op.ADD, Op.CONVERT, *map(Op, range(Op.STORE, Op.SUM_ROWS + 1))})


def describe(state: ArrayState, clocks: float | None) -> InstructionInfo:
    """`clocks` is None if the instruction is known to be about to fault."""
    instruction = state.program.instructions[state.pc]
    text, sentence = _instruction_text(state, instruction), _sentence_of(state, instruction)
    try:
        writes, hops = _writes_of(state, instruction), routes.hop_count(state, instruction)
    except IndexError:
        return InstructionInfo(text, "cannot run", sentence)
    if clocks is None:
        return InstructionInfo(text, "cannot run", sentence, 0, writes)
    op, working, details = instruction.op, state.levels[-1].working, []
    if op in routes.MATRIX_SUMS:
        details.append(counted(hops, "round"))
    elif instructions.is_plural(instruction):
        sends = Op.XNET_SEND <= op <= Op.ROUTER_SEND
        details.append(counted(working, "sender" if sends else "active PE"))
    details.append(cost := counted(round(clocks), "clock"))
    if op is Op.ROUTER_SEND and (lost := working - sum(int(w.nodes.sum()) for w in writes)):
        details.append(f"{lost:,} lost in collisions (the highest PE wins)")
    return InstructionInfo(text, ", ".join(details), sentence, hops, writes, cost)


def _instruction_text(state: ArrayState, instruction: Instruction) -> str:
    """The instruction, with the values of its indices and distance."""

    def shown(operand: Operand) -> str:
        if instruction.op in routes.XNET and operand is instruction.operands[2]:
            return _value_text(state, operand)
        return operand.storage.name if operand.storage.register else text_of(state, operand)

    return instructions.spell(instruction, shown)


def _sentence_of(state: ArrayState, instruction: Instruction) -> str:
    """The program's own narration, if it has one here, and then the instruction's sentence."""
    program, working = state.program, state.levels[-1].working
    who = "The one active PE" if working == 1 else f"Each of the {working:,} active PEs"
    moves = instructions.TABLE[instruction.op].kind.communicates
    names = [
        _value_text(state, operand) if moves and position >= 2 else f"`{text_of(state, operand)}`"
        for position, operand in enumerate(instruction.operands)
    ]
    distance = f"{names[2]} hop{'s' * (names[2] != '1')}" if instruction.op in routes.XNET else ""
    plain = instruction.op in (Op.PHASE, Op.PUSH)
    sentence = _template(state, instruction).format(
        *names,
        distance=distance,
        who=who if instructions.is_plural(instruction) else "The control unit",
        text=instruction.text if plain else f"`{instruction.text or 'main'}`",
        direction=DIRECTIONS[instruction.text].word if instruction.text in DIRECTIONS else "",
        type=name_of(instruction.operands[0].storage.scalar) if instruction.operands else "",
        line=program.instructions[instruction.target].line,
    )
    for depth, pc in reversed(list(enumerate(state.pcs()))):
        if narration := program.instructions[pc].narration:
            return f"{_fill_in(state, depth, narration)}\n{sentence}"
    return sentence


def _template(state: ArrayState, instruction: Instruction) -> str:
    op, code = instruction.op, state.program.instructions
    if op is Op.DECLARE and not instruction.operands[0].storage.plural:
        return instructions.DECLARE_SINGULAR
    if op is Op.POP and code[state.levels[-1].pc].op is Op.PUSH_ALL:
        return instructions.END_OF_ALL
    return instructions.TABLE[op].sentence


def place_of(state: ArrayState, storage: Storage, offset: int = 0) -> Place:
    """The element `offset` words or planes into the storage, named after its variable."""
    owner, address = state.owner(storage), state.resolved(storage).address + offset
    element = (address - owner.address) // words_in(storage.scalar)
    index = tuple(map(int, np.unravel_index(element, owner.shape)))
    where = Address(storage.plural, address, storage.scalar)
    return Place(owner.name, index, where, storage.plural, storage.register)


def element_of(state: ArrayState, storage: Storage, index: Index) -> Place:
    return place_of(state, storage, state.variable(storage).offset(index))


def _writes_of(state: ArrayState, instruction: Instruction) -> tuple[Write, ...]:
    """Raises IndexError if the instruction is about to fault."""
    op, operands, active = instruction.op, instruction.operands, state.active
    if not instructions.written(instruction):
        return ()
    target = operands[0].storage
    nodes = active if target.plural else _ONE
    if op is Op.DECLARE:
        everywhere = np.ones(len(nodes), bool)
        offsets = range(0, target.size, words_in(target.scalar))
        return tuple(Write(place_of(state, target, offset), everywhere) for offset in offsets)
    if op is Op.READ:
        _, buffer, _, size = operands
        return (Write(place_of(state, target), nodes), *_buffer_writes(state, buffer, size))
    if instructions.TABLE[op].kind is Kind.COMPUTE:
        read = (place for o in operands[1:] for place, _ in _elements(state, o))
        place = next(_elements(state, operands[0]))[0]
        return (Write(place, nodes, tuple(map(Read, read)), op in _GATHERING),)
    # Subscripts at both ends are those of the PE that runs the instruction.
    route = routes.route_of(state, instruction)
    source, destination = route or (np.flatnonzero(nodes),) * 2
    runner = destination if op in routes.FETCHES else source
    writes = []
    for place, storing in _elements(state, operands[0]):
        kept = storing[runner] if storing is not None else np.ones(len(runner), bool)
        if op is Op.ROUTER_SEND:
            kept = routes.winners(destination, kept)
        sources = []
        for read_place, reading in _elements(state, operands[1]):
            both = kept if reading is None else kept & reading[runner]
            direct = route is None and reading is None
            sources.append(Read(read_place, None if direct else (source[both], destination[both])))
        reached = np.zeros(len(nodes), bool)
        reached[destination[kept]] = True
        writes.append(Write(place, reached, tuple(sources), gathers=True))
    return tuple(writes)


def _elements(state: ArrayState, operand: Operand) -> Iterator[tuple[Place, Mask | None]]:
    """The places an operand names, and with plural subscripts the PEs that choose each."""
    storage = operand.storage
    if storage.constant is not None:
        return
    if not operand.scattered:
        yield element_of(state, storage, state.index(operand)), None
        return
    subscripts = [state.variable(s.storage).plane().values for s in operand.subscripts]
    chosen = np.column_stack(np.broadcast_arrays(*subscripts))
    for row in np.unique(chosen[state.active], axis=0).tolist():
        choosers = state.active & (chosen == row).all(axis=1)
        yield element_of(state, storage, tuple(row)), choosers


def _buffer_writes(state: ArrayState, buffer: Operand, size: Operand) -> Iterator[Write]:
    storage, variable = buffer.storage, state.variable(buffer.storage)
    first, width = variable.offset(state.index(buffer)), words_in(storage.scalar)
    end = first + state.number(size) // bytes_in(storage.scalar) * width
    for offset in range(first, min(end, variable.storage.size), width):
        yield Write(place_of(state, storage, offset), state.active)


def _value_text(state: ArrayState, operand: Operand) -> str:
    """A singular operand's value, or a plural one's name."""
    if operand.storage.plural:
        return f"`{text_of(state, operand)}`"
    try:
        return str(state.number(operand))
    except IndexError:
        return text_of(state, operand)


def _fill_in(state: ArrayState, depth: int, narration: str) -> str:
    """Replaces each {name} of a singular variable, or of a host's constant, by its value."""
    visible = {**state.program.globals, **{local.name: local for local in state.locals(depth)}}

    def value(match: re.Match[str]) -> str:
        storage = visible.get(match[1])
        if storage and not storage.plural and not storage.shape:
            return f"{state.variable(state.resolved(storage, depth)).plane().values[0]:g}"
        return str(state.program.named_constants.get(match[1], match[0]))

    return re.sub(r"\{(\w+)\}", value, narration)
