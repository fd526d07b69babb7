"""Turns typed expressions into instructions, which run from left to right."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vizpar.mpl import typed
from vizpar.mpl.assembler import Assembler, Label
from vizpar.mpl.operators import scalar_of
from vizpar.simd.instructions import TABLE
from vizpar.simd.kernels.codes import Base, Op
from vizpar.simd.program import COORDINATES, Operand
from vizpar.timeline.machine import Kind


class _Place(NamedTuple):
    """A target whose subscripts, and distance or PE number, have been worked out."""

    target: typed.Element | typed.Remote
    element: Operand
    where: tuple[Operand, ...]


class ExpressionEmitter:
    """The caller releases an operand once it has emitted the last instruction that reads it."""

    def __init__(self, assembler: Assembler) -> None:
        self.asm = assembler
        # For each assignment under way: its target, and the old value if that is its result.
        self._assigning: list[tuple[_Place, Operand | None]] = []

    def effect(self, node: typed.Expression) -> None:
        match node:
            case typed.Assignment():
                self.assign(node)
            case typed.FunctionCall():
                self._call(node)
            case typed.Comma():
                self.effect(node.first)
                self.effect(node.second)
            case typed.Operation(scalar=None):
                operands = self._operands_of(node)
                self.asm.emit(node.op, *operands, text=node.label)
                self.asm.release(*operands)
            case _:
                self.asm.release(self.value(node))

    def value(self, node: typed.Expression) -> Operand:
        match node:
            case typed.Constant():
                return self.asm.constant(node.value, scalar_of(node))
            case typed.Element() | typed.Remote():
                place = self._locate(node)
                if isinstance(node, typed.Element) and not place.element.scattered:
                    return place.element
                fetched = self._fetch(place)
                self.asm.release(place.element, *place.where)
                return fetched
            case typed.TargetValue():
                return self._current_value(node)
            case typed.Operation():
                return self._operate(node)
            case typed.Choice():
                return self._choose(node)
            case typed.Comma():
                self.effect(node.first)
                return self.value(node.second)
            case typed.FunctionCall():
                result = self._call(node)
                assert result
                return self._copied(result, node)
        assert isinstance(node, typed.Assignment)
        kept = self.assign(node, keep=True)
        assert kept
        return kept

    def assign(
        self, node: typed.Assignment, keep: bool = False, op: Op = Op.STORE
    ) -> Operand | None:
        place = self._locate(node.target, pinned=node.value.effects)
        kept = self._fetch(place) if keep and node.yields_old else None
        self._assigning.append((place, kept))
        value = self.value(node.value)
        self._assigning.pop()
        if keep and not kept:
            kept = value = self._pinned(value, node)
        if isinstance(node.target, typed.Remote):
            send, direction = node.target.send, node.target.direction
            self.asm.emit(send, place.element, value, *place.where, text=direction)
        else:
            self.asm.emit(op, place.element, value)
        self.asm.release(place.element, *place.where, *([] if value is kept else [value]))
        return kept

    def _values(self, nodes: Sequence[typed.Expression], pinned: bool = False) -> list[Operand]:
        """Copies a variable to a register only if a later side effect could change it."""
        operands = []
        last_effect = max((i for i, node in enumerate(nodes) if node.effects), default=-1)
        for position, node in enumerate(nodes):
            operand = self.value(node)
            at_risk = pinned or position < last_effect
            is_array = isinstance(node, typed.Element) and node.shape
            operands.append(self._pinned(operand, node) if at_risk and not is_array else operand)
        return operands

    def _operands_of(self, node: typed.Operation) -> list[Operand]:
        """A built-in's `&` arguments come first, and are not copied."""
        count = {Op.READ: 1, Op.SUM_COLUMNS: 2, Op.SUM_ROWS: 2}.get(node.op, 0)
        places = [self.value(place) for place in node.operands[:count]]
        return places + self._values(node.operands[count:])

    def _pinned(self, operand: Operand, node: typed.Expression) -> Operand:
        """The same value, in a place where no side effect can change it."""
        if operand.storage.register or operand.storage.constant is not None:
            return operand
        return self._copied(operand, node)

    def _copied(self, operand: Operand, node: typed.Expression) -> Operand:
        copy = self.asm.register(operand.storage.scalar, node.plural, node.text)
        self.asm.emit(Op.COPY, copy, operand)
        self.asm.release(operand)
        return copy

    def _locate(self, target: typed.Element | typed.Remote, pinned: bool = False) -> _Place:
        where = [target.where] if isinstance(target, typed.Remote) else []
        nodes = [*where, *target.element.subscripts]
        operands = self._values(nodes, pinned)
        for i in range(len(where), len(nodes)):
            if operands[i].subscripts:  # The interpreter needs a scalar as a subscript.
                operands[i] = self._copied(operands[i], nodes[i])
        storage = self.asm.storage[target.element.symbol]
        always_set = storage.name in COORDINATES
        operand = Operand(storage, tuple(operands[len(where) :]), always_set=always_set)
        return _Place(target, operand, tuple(operands[: len(where)]))

    def _fetch(self, place: _Place) -> Operand:
        target = place.target
        result = self.asm.register(scalar_of(target), target.plural, target.text)
        if isinstance(target, typed.Remote):
            assert target.fetch is not None
            self.asm.emit(target.fetch, result, place.element, *place.where, text=target.direction)
        else:
            self.asm.emit(Op.COPY, result, place.element)
        return result

    def _current_value(self, node: typed.TargetValue) -> Operand:
        place, old = self._assigning[-1]
        if old:
            copy = self.asm.register(scalar_of(node), node.plural, node.text)
            self.asm.emit(Op.COPY, copy, old)
            return copy
        borrows_registers = any(s.storage.register for s in place.element.subscripts)
        if isinstance(place.target, typed.Remote) or place.element.scattered or borrows_registers:
            return self._fetch(place)
        return place.element

    def _operate(self, node: typed.Operation) -> Operand:
        operands = self._operands_of(node)
        if TABLE[node.op].kind is Kind.REDUCTION and not operands[0].storage.plural:
            operands[0] = self._copied(operands[0], replace(node.operands[0], plural=True))
        carries_unset = node.op in (Op.CONVERT, Op.COPY)
        result = self.asm.register(scalar_of(node), node.plural, node.text, not carries_unset)
        self.asm.emit(node.op, result, *operands)
        self.asm.release(*operands)
        return result

    def _choose(self, node: typed.Choice) -> Operand:
        asm, second, end = self.asm, Label(), Label()
        test, text = self.value(node.condition), node.condition.text
        is_logical = node.then is None or node.otherwise is None
        reusable = is_logical and test.storage.register and test.storage.plural == node.plural
        result = test if reusable else asm.register(scalar_of(node), node.plural, node.text)
        if is_logical and not reusable:
            asm.emit(Op.COPY, result, test)
        plural = node.condition.plural
        asm.emit(Op.WHERE if plural else Op.JUMP_IF_ZERO, test, to=second, text=text)
        asm.release(*([] if reusable else [test]))
        self._branch(result, node.then)
        if node.otherwise and not plural:
            asm.emit(Op.JUMP, to=end)
        asm.here(second)
        if node.otherwise and plural:
            asm.emit(Op.OTHERWISE, to=end, text=text)
        self._branch(result, node.otherwise)
        asm.here(end)
        if plural:
            asm.emit(Op.POP)
        return replace(result, source=node.text, always_set=is_logical)

    def _branch(self, result: Operand, branch: typed.Expression | None) -> None:
        if branch:
            value = self.value(branch)
            self.asm.emit(Op.STORE, result, value)
            self.asm.release(value)

    def _call(self, node: typed.FunctionCall) -> Operand | None:
        arguments = self._values(node.arguments)
        parameters, result = self.asm.outgoing(node.function)
        for parameter, argument in zip(parameters, arguments, strict=True):
            if parameter.base is Base.PARAMETER:
                slot = replace(parameter, base=Base.NEXT_CALL, plural=False, shape=())
                self.asm.emit(Op.PASS_ARRAY, Operand(slot), argument)
            else:
                self.asm.emit(Op.COPY, Operand(parameter), argument)
        self.asm.release(*arguments)
        self.asm.emit_call(node.function)
        return Operand(result) if result else None
