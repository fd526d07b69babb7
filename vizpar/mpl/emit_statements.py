"""Turns typed statements into instructions.

Where all PEs take the same path, control flow is ordinary jumps. Where they can diverge, the
construct pushes an active set. Then `break`, `continue` and `return` switch PEs off ("park" them),
and an empty set skips to the end of the construct.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from vizpar.mpl import typed
from vizpar.mpl.assembler import Assembler, Label
from vizpar.mpl.emit_expressions import ExpressionEmitter
from vizpar.simd.kernels.codes import Op, Scalar
from vizpar.simd.program import Operand


class _Exit(NamedTuple):
    """Where one kind of jump goes: to a label, or out of the active sets from `level` up."""

    label: Label
    level: int | None


class StatementEmitter:
    def __init__(self, assembler: Assembler, narration: Mapping[int, str]) -> None:
        self.asm = assembler
        self.expressions = ExpressionEmitter(assembler)
        self._narration = narration
        self._exits: dict[str, _Exit] = {}
        self._when_empty: Label | None = None  # where to go once no PE is active

    def function(self, function: typed.Function, last: Op) -> None:
        asm, end = self.asm, Label()
        assert isinstance(function.body, typed.Block)
        asm.begin(function)
        asm.line, masked = function.line, "return" in function.body.parks
        if masked:
            asm.emit(Op.PUSH, text=f"{function.name}()")
        exits = {"return": _Exit(end, asm.levels if masked else None)}
        for statement in function.body.statements:
            self._nested(statement, end if masked else None, exits)
        asm.here(end)
        asm.line, asm.starts_statement = function.end_line, True
        if masked:
            asm.emit(Op.POP)
        asm.emit(last, text=function.name)
        asm.end()

    def _statement(self, node: typed.Statement) -> None:
        asm, outer = self.asm, self.asm.narration
        asm.line, asm.narration = node.line, self._narration.get(node.line, outer)
        if not isinstance(node, typed.Block | typed.Loop):
            asm.starts_statement = True
        match node:
            case typed.Block():
                first_local = len(asm.function.locals)
                for statement in node.statements:
                    self._statement(statement)
                if node.is_scope:
                    asm.close_scope(first_local)
            case typed.Declaration():
                self._declaration(node)
            case typed.Evaluation():
                self.expressions.effect(node.expression)
            case typed.If():
                self._if(node)
            case typed.All():
                self._all(node)
            case typed.Loop():
                self._loop(node)
            case typed.Switch():
                self._switch(node)
            case typed.Jump():
                self._jump(node)
        asm.narration, asm.starts_statement = outer, False

    def _declaration(self, node: typed.Declaration) -> None:
        op = Op.STORE
        if node.symbol not in self.asm.storage:  # A global is already in place, and blank.
            storage = self.asm.declare(node.symbol)
            if node.initialisers and not storage.shape:
                op = Op.COPY
            else:
                self.asm.starts_statement = bool(node.initialisers)
                self.asm.emit(Op.DECLARE, Operand(storage), count=storage.size)
        for initialiser in node.initialisers:
            self.expressions.assign(initialiser, op=op)

    def _test(self, condition: typed.Expression, plural_op: Op, failed: Label) -> None:
        value = self.expressions.value(condition)
        op = plural_op if condition.plural else Op.JUMP_IF_ZERO
        self.asm.emit(op, value, to=failed, text=condition.text)
        self.asm.release(value)

    def _if(self, node: typed.If) -> None:
        asm, second, end, masked = self.asm, Label(), Label(), node.condition.plural
        self._test(node.condition, Op.WHERE, second)
        self._nested(node.then, second if masked else None)
        if node.otherwise and not masked:
            asm.emit(Op.JUMP, to=end)
        asm.here(second)
        if node.otherwise:
            if masked:
                asm.line = node.line
                asm.emit(Op.OTHERWISE, to=end, text=node.condition.text)
            self._nested(node.otherwise, end if masked else None)
        self._close(node, end, masked)

    def _all(self, node: typed.All) -> None:
        end = Label()
        self.asm.emit(Op.PUSH_ALL, text="all")
        self._nested(node.body, end)
        self._close(node, end, True)

    def _loop(self, node: typed.Loop) -> None:
        asm, top, again, end = self.asm, Label(), Label(), Label()
        if node.masked:
            asm.emit(Op.PUSH, text="the loop")
        leaving = _Exit(end, asm.levels if node.masked else None)

        def test() -> None:
            asm.line, asm.starts_statement = node.condition_line, node.step is None
            if not (isinstance(node.condition, typed.Constant) and node.condition.value):
                self._test(node.condition, Op.NARROW, end)

        asm.here(top)
        if node.tests_first:
            test()
        masks_each_turn = node.masked and "continue" in node.body.jumps
        if masks_each_turn:
            asm.emit(Op.PUSH, text="this turn of the loop")
        next_turn = _Exit(again, asm.levels if masks_each_turn else None)
        exits = {"break": leaving, "continue": next_turn}
        self._nested(node.body, again if masks_each_turn else end if node.masked else None, exits)
        asm.here(again)
        asm.line = node.line
        if masks_each_turn:
            asm.emit(Op.POP, to=end)
        if node.step:
            asm.starts_statement = True
            self.expressions.effect(node.step)
        if not node.tests_first:
            test()
        asm.emit(Op.JUMP, to=top)
        self._close(node, end, node.masked)

    def _switch(self, node: typed.Switch) -> None:
        asm, end, plural = self.asm, Label(), node.selector.plural
        given = self.expressions.value(node.selector)
        # OR, unlike COPY, faults on an unset value, so that the error is reported at the switch.
        selector = asm.register(Scalar.INT, plural, node.selector.text, always_set=True)
        asm.emit(Op.OR, selector, given, asm.constant(0))
        asm.release(given)
        matched, equal = (asm.register(Scalar.INT, plural, "", always_set=True) for _ in range(2))
        starts = [Label() for _ in range(len(node.cases) + 1)]
        cases = list(zip(node.cases, starts, starts[1:], strict=False))
        default = next((start for case, start, _ in cases if case.label is None), None)
        if node.masked and default:
            asm.emit(Op.COPY, matched, asm.constant(0))
        for case, start, _ in cases:
            if case.label and (default or not node.masked):
                asm.emit(Op.EQ, equal, selector, self.expressions.value(case.label))
                if node.masked:
                    asm.emit(Op.OR, matched, matched, equal)
                else:
                    test = replace(equal, source=f"{node.selector.text} == {case.label.value}")
                    asm.emit(Op.JUMP_UNLESS_ZERO, test, to=start)
        exits = {"break": _Exit(end, asm.levels + 1 if node.masked else None)}
        if node.masked:
            asm.emit(Op.PUSH, text="the switch")
            asm.emit(Op.PUSH_NONE, text="its case")
        else:
            asm.emit(Op.JUMP, to=default or end)
        for case, start, following in cases:
            asm.here(start)
            if node.masked:
                asm.line, label = case.line, case.label
                wanted = asm.constant(label.value if label else 0)
                text = f"case {label.text or label.value}" if label else "default"
                asm.emit(Op.ADMIT, selector if label else matched, wanted, to=following, text=text)
            self._nested(case.body, following if node.masked else None, exits)
        asm.here(starts[-1])
        if node.masked:
            asm.emit(Op.POP)
        asm.release(selector, matched, equal)
        self._close(node, end, node.masked)

    def _jump(self, node: typed.Jump) -> None:
        if node.result:
            self.expressions.assign(node.result)
        label, level = self._exits[node.kind]
        if level is None:
            self.asm.emit(Op.JUMP, to=label)
        else:
            levels = self.asm.levels - level + 1
            self.asm.emit(Op.PARK, to=self._when_empty, count=levels, text=node.kind)

    def _close(self, node: typed.Statement, end: Label, masked: bool) -> None:
        self.asm.here(end)
        if masked:
            self.asm.line = node.line
            self.asm.emit(Op.POP, to=self._when_empty if node.parks else None)

    def _nested(
        self, body: typed.Statement, when_empty: Label | None, exits: Mapping[str, _Exit] = {}
    ) -> None:
        """Emits a construct's body. `when_empty` is None if it has no active set of its own."""
        outer = self._when_empty, self._exits
        self._when_empty, self._exits = when_empty or self._when_empty, {**self._exits, **exits}
        self._statement(body)
        self._when_empty, self._exits = outer
