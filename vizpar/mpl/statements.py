"""Checks statements and functions. Each method is named after its rule in the grammar."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from lark import Token

from vizpar.mpl import operators, source, typed
from vizpar.mpl.declarations import DeclarationChecker
from vizpar.mpl.expressions import ExpressionChecker
from vizpar.mpl.scopes import Scopes
from vizpar.mpl.source import Node
from vizpar.mpl.typed import Function, Statement, Symbol

_STRAY_JUMPS = {
    "break": "`break` belongs inside a loop or a switch.",
    "continue": "`continue` belongs inside a loop.",
}


class ProgramChecker:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.error, self.error_at = scopes.source.error, scopes.source.error_at
        self.expressions = ExpressionChecker(scopes)
        self.declarations = DeclarationChecker(self.expressions)

    def program(self, tree: Node) -> typed.TranslationUnit:
        definitions = [node for node in tree.children if node.data == "function"]
        # All are declared first, so a function may call one that is written below it.
        headings = [self._heading(node) for node in definitions]
        in_order = iter(headings)
        declarations: list[typed.Declaration] = []
        for node in tree.children:
            if node.data == "declaration":
                declarations += self.declarations.declarations(node, is_global=True)
            elif node.data == "function":
                self._body(*next(in_order), node)
        functions = list(dict.fromkeys(function for function, _ in headings))
        for (function, _), node in zip(headings, definitions, strict=True):
            if function.body is None:
                raise self.error(node, f"`{function.name}` is declared, but never given a body.")
        main = self.scopes.get("main")
        if not isinstance(main, Function):
            raise self.error_at(1, 1, "A program starts at `main`, and has none.")
        if main.parameters:
            raise self.error_at(main.line, 1, "`main` takes no parameters here.")
        call = typed.Evaluation(main.line, typed.FunctionCall(None, False, main, ()))
        body = typed.Block(main.line, [*declarations, call])
        start = Function("", None, (), body, main.line, main.end_line)
        return typed.TranslationUnit([each.symbol for each in declarations], start, functions)

    def _heading(self, node: Node) -> tuple[Function, list[Token | None]]:
        specifiers, name, listed, body = source.parts(node)
        scalar, plural, _ = self.scopes.specifiers(specifiers)
        nodes = listed.children if listed else []
        if len(nodes) == 1 and nodes[0].children == [Node("specifiers", ["void"]), None]:
            nodes = []  # f(void)
        parameters = [self.declarations.parameter(each) for each in nodes]
        result = None if scalar is None else Symbol(f"{name}()", scalar, plural)
        function = Function(name.value, result, [symbol for _, symbol in parameters])
        earlier = self.scopes.get(name)
        if not isinstance(earlier, Function):
            self.scopes.declare(name, earlier := function)
        elif _signature(earlier) != _signature(function):
            raise self.error(name, f"`{name}` was declared earlier with other types.")
        if body.data == "block":
            if earlier.line:
                raise self.error(name, f"`{name}` already has a body, at line {earlier.line}.")
            earlier.parameters = function.parameters
            earlier.line, earlier.end_line = name.line, node.meta.end_line
        return earlier, [token for token, _ in parameters]

    def _body(self, function: Function, names: Sequence[Token | None], node: Node) -> None:
        block = node.children[-1]
        if block.data != "block":
            return
        self._function, globals_bytes = function, self.declarations.plural_bytes
        self._partial_returns: list[tuple[int, int]] = []  # where only some PEs may return
        self._returns_only_zero = True
        with self.scopes.nested():
            for name, symbol in zip(names, function.parameters, strict=True):
                if name is None:
                    raise self.error(node, "Each parameter needs a name.")
                self.scopes.declare(name, symbol)
            function.body = self._sequence(block.meta.line, block.children)
        self.declarations.plural_bytes = globals_bytes
        for kind, position in function.body.jumps.items():
            if kind in _STRAY_JUMPS:
                raise self.error_at(*position, _STRAY_JUMPS[kind])
        # PEs may leave a singular function early only if it can return nothing but 0.
        is_singular = function.result and not function.result.plural
        if is_singular and self._partial_returns and not self._returns_only_zero:
            raise self.error_at(
                *min(self._partial_returns),
                f"Only some PEs may reach this `return`, but `{function.name}` is singular and has "
                f"one result for all of them. Make `{function.name}` plural, or test the condition "
                "with globalor.",
            )

    def _enclosing(
        self,
        statement: Statement,
        parts: Sequence[Statement],
        masked: bool = False,
        ends: Collection[str] = (),
    ) -> Statement:
        """Gives a statement the jumps that leave its `parts`, but for the kinds that it `ends`."""
        jumps = {kind: at for part in reversed(parts) for kind, at in part.jumps.items()}
        jumps = {kind: at for kind, at in jumps.items() if kind not in ends}
        parks = {kind for kind in jumps if masked or any(kind in part.parks for part in parts)}
        if masked and "return" in jumps and not isinstance(statement, typed.All):
            self._partial_returns.append(jumps["return"])
        return replace(statement, jumps=jumps, parks=frozenset(parks))

    def _sequence(self, line: int, nodes: Sequence[Node], is_scope: bool = True) -> Statement:
        statements = [*map(self._statement, nodes)]
        return self._enclosing(typed.Block(line, statements, is_scope), statements)

    def _statement(self, node: Node) -> Statement:
        checked: Statement = getattr(self, f"_{node.data}")(node, *node.children)
        return checked

    def _block(self, node: Node, *children: Node) -> Statement:
        with self.scopes.nested():
            return self._sequence(node.meta.line, children)

    def _empty(self, node: Node) -> Statement:
        return typed.Block(node.meta.line, ())

    def _declaration(self, node: Node, *_: Node) -> Statement:
        return typed.Block(node.meta.line, self.declarations.declarations(node, False), False)

    def _evaluate(self, node: Node, expression: Node) -> Statement:
        return typed.Evaluation(node.meta.line, self.expressions.effect(expression))

    def _condition(self, node: Node) -> typed.Expression:
        return operators.condition(self.expressions.value(node))

    def _if(self, node: Node, test: Node, then: Node, otherwise: Node | None) -> Statement:
        condition = self._condition(test)
        branches = [self._statement(branch) for branch in (then, otherwise) if branch]
        checked = typed.If(node.meta.line, condition, *branches)
        return self._enclosing(checked, branches, condition.plural)

    def _all(self, node: Node, body: Node) -> Statement:
        checked = self._statement(body)
        return self._enclosing(typed.All(node.meta.line, checked), [checked], masked=True)

    def _while(self, node: Node, test: Node, body: Node) -> Statement:
        return self._loop(node, test, None, body)

    def _do(self, node: Node, body: Node, test: Node) -> Statement:
        return self._loop(node, test, None, body)

    def _for(
        self, node: Node, first: Node, test: Node | None, step: Node | None, body: Node
    ) -> Statement:
        with self.scopes.nested():
            parts = [self._statement(first), self._loop(node, test, step, body)]
        return self._enclosing(typed.Block(node.meta.line, parts), parts)

    def _loop(self, node: Node, test: Node | None, step: Node | None, body: Node) -> Statement:
        condition = self._condition(test) if test else operators.constant(1)
        stepping = self.expressions.effect(step) if step else None
        checked, own = self._statement(body), {"break", "continue"}
        masked = condition.plural or not own.isdisjoint(checked.parks)
        line, test_line, tests_first = node.meta.line, (test or node).meta.line, node.data != "do"
        loop = typed.Loop(line, condition, test_line, checked, stepping, tests_first, masked)
        return self._enclosing(loop, [checked], masked, own)

    def _switch(self, node: Node, subject: Node, *items: Node) -> Statement:
        selector = self.expressions.integer(subject, "The value in a `switch`")
        sections: list[tuple[Node, list[Node]]] = []
        for item in items:
            if item.data in ("case", "default"):
                sections.append((item, []))
            elif not sections:
                raise self.error(item, "This comes before any `case`, so it would never run.")
            else:
                sections[-1][1].append(item)
        cases: dict[float | None, typed.Case] = {}
        with self.scopes.nested():
            for heading, nodes in sections:
                labels = [self.expressions.constant_integer(c, "A case") for c in heading.children]
                key, line = labels[0].value if labels else None, heading.meta.line
                if key in cases:
                    raise self.error(heading, f"This repeats the case at line {cases[key].line}.")
                body = self._sequence(line, nodes, is_scope=False)
                cases[key] = typed.Case(line, labels[0] if labels else None, body)
        bodies = [case.body for case in cases.values()]
        masked = selector.plural or any("break" in body.parks for body in bodies)
        switch = typed.Switch(node.meta.line, selector, list(cases.values()), masked)
        checked = self._enclosing(switch, bodies, masked, {"break"})
        return self._enclosing(typed.Block(node.meta.line, [checked]), [checked])

    def _jump(self, node: Node, result: typed.Assignment | None = None) -> Statement:
        kind, line = str(node.data), node.meta.line
        return typed.Jump(line, kind, result, jumps={kind: (line, node.meta.column)})

    _break = _continue = _jump

    def _return(self, node: Node, value: Node | None) -> Statement:
        name, result = self._function.name, self._function.result
        if value is None:
            return self._jump(node)
        if result is None:
            raise self.error(value, f"`{name}` is void, so it returns no value.")
        target = typed.Element(result.scalar, result.plural, result, text=f"{name}()")
        stored = self.expressions.assignment(value, target, self.expressions.value(value))
        if not (isinstance(stored.value, typed.Constant) and stored.value.value == 0):
            self._returns_only_zero = False
        return self._jump(node, stored)


def _signature(function: Function) -> list[object]:
    symbols = [function.result, *function.parameters]
    return [symbol and (symbol.scalar, symbol.plural, symbol.shape) for symbol in symbols]
