"""Checks statements and functions. Each method is named after its rule in the grammar."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

from lark import Token

from vizpar.mpl import operators, source, typed
from vizpar.mpl.declarations import DeclarationChecker
from vizpar.mpl.expressions import ExpressionChecker
from vizpar.mpl.scopes import Scopes
from vizpar.mpl.source import Node
from vizpar.mpl.typed import Function, Statement, Symbol


class _Exits(TypedDict):
    jumps: frozenset[str]
    parks: frozenset[str]


class _Return(NamedTuple):
    node: Node
    value: typed.Expression | None
    is_partial: bool = False  # whether some PEs can reach it while others do not


def _exits(parts: Iterable[Statement], masked: bool = False, ends: Iterable[str] = ()) -> _Exits:
    """The jumps that can leave a statement made of `parts`. Those in `ends` stop at it."""
    inner = list(parts)
    jumps = frozenset().union(*(part.jumps for part in inner)).difference(ends)
    parks = frozenset().union(*(part.parks for part in inner)).difference(ends)
    return {"jumps": jumps, "parks": jumps if masked else parks}


def _sequence(line: int, statements: Sequence[Statement], is_scope: bool = True) -> Statement:
    return typed.Block(line, statements, is_scope, **_exits(statements))


class ProgramChecker:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes, self.error = scopes, scopes.source.error
        self.expressions = ExpressionChecker(scopes)
        self.declarations = DeclarationChecker(self.expressions)
        self._function = Function("", None, ())
        self._enclosing: list[str] = []
        self._returns: list[_Return] = []  # of the function being checked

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
            raise self.scopes.source.error_at(1, 1, "A program starts at `main`, and has none.")
        if main.parameters:
            raise self.scopes.source.error_at(main.line, 1, "`main` takes no parameters here.")
        call = typed.Evaluation(main.line, typed.FunctionCall(None, False, main, ()))
        body = typed.Block(main.line, [*declarations, call])
        start = Function("", None, (), body, main.line, main.end_line)
        return typed.TranslationUnit(
            [declaration.symbol for declaration in declarations], start, functions
        )

    def _heading(self, node: Node) -> tuple[Function, list[Token | None]]:
        specifiers, name, listed, body = source.parts(node)
        scalar, plural, _ = self.scopes.specifiers(specifiers)
        nodes = listed.children if listed else []
        if (
            len(nodes) == 1
            and nodes[0].children[0].children == ["void"]
            and not nodes[0].children[1]
        ):
            nodes = []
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
        self._returns = []
        with self.scopes.nested():
            for name, symbol in zip(names, function.parameters, strict=True):
                if name is None:
                    raise self.error(node, "Each parameter needs a name.")
                self.scopes.declare(name, symbol)
            function.body = _sequence(block.meta.line, [*map(self._statement, block.children)])
        self.declarations.plural_bytes = globals_bytes
        if function.result and not function.result.plural:
            self._require_one_result(function.name)

    def _require_one_result(self, name: str) -> None:
        """PEs may leave a singular function early only if it can return nothing but 0."""
        values = [each.value for each in self._returns if each.value]
        partial = next((each.node for each in self._returns if each.is_partial), None)
        if partial and not all(isinstance(v, typed.Constant) and v.value == 0 for v in values):
            raise self.error(
                partial,
                f"Only some PEs may reach this `return`, but `{name}` is singular and has one "
                f"result for all of them. Make `{name}` plural, or test the condition with "
                "globalor.",
            )

    def _mark_partial(self, first_return: int, where_pes_differ: bool) -> None:
        """Marks the returns inside the construct that has just been checked."""
        if where_pes_differ:
            inside = self._returns[first_return:]
            self._returns[first_return:] = [each._replace(is_partial=True) for each in inside]

    def _statement(self, node: Node) -> Statement:
        checked: Statement = getattr(self, f"_{node.data}")(node, *node.children)
        return checked

    def _block(self, node: Node, *children: Node) -> Statement:
        with self.scopes.nested():
            return _sequence(node.meta.line, [*map(self._statement, children)])

    def _empty(self, node: Node) -> Statement:
        return typed.Block(node.meta.line, ())

    def _declaration(self, node: Node, *_: Node) -> Statement:
        return typed.Block(node.meta.line, self.declarations.declarations(node, False), False)

    def _evaluate(self, node: Node, expression: Node) -> Statement:
        return typed.Evaluation(node.meta.line, self.expressions.effect(expression))

    def _condition(self, node: Node) -> typed.Expression:
        return operators.condition(self.expressions.value(node))

    def _if(self, node: Node, test: Node, then: Node, otherwise: Node | None) -> Statement:
        condition, first_return = self._condition(test), len(self._returns)
        branches = [self._statement(branch) for branch in (then, otherwise) if branch]
        self._mark_partial(first_return, condition.plural)
        second = branches[1] if otherwise else None
        exits = _exits(branches, condition.plural)
        return typed.If(node.meta.line, condition, branches[0], second, **exits)

    def _all(self, node: Node, body: Node) -> Statement:
        checked = self._statement(body)
        return typed.All(node.meta.line, checked, **_exits([checked], masked=True))

    def _while(self, node: Node, test: Node, body: Node) -> Statement:
        return self._loop(node, test, None, body)

    def _do(self, node: Node, body: Node, test: Node) -> Statement:
        return self._loop(node, test, None, body)

    def _for(
        self, node: Node, first: Node, test: Node | None, step: Node | None, body: Node
    ) -> Statement:
        with self.scopes.nested():
            parts = [self._statement(first), self._loop(node, test, step, body)]
        return _sequence(node.meta.line, parts)

    def _loop(self, node: Node, test: Node | None, step: Node | None, body: Node) -> Statement:
        condition = self._condition(test) if test else operators.constant(1)
        stepping = self.expressions.effect(step) if step else None
        first_return = len(self._returns)
        with self._inside("loop"):
            checked = self._statement(body)
        own = {"break", "continue"}
        masked = condition.plural or not own.isdisjoint(checked.parks)
        self._mark_partial(first_return, masked)
        lines = node.meta.line, (test or node).meta.line
        exits = _exits([checked], masked, own)
        tests_first = node.data != "do"
        return typed.Loop(
            lines[0], condition, lines[1], checked, stepping, tests_first, masked, **exits
        )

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
        first_return = len(self._returns)
        with self.scopes.nested(), self._inside("switch"):
            for heading, nodes in sections:
                labels = [self.expressions.known_integer(c, "A case") for c in heading.children]
                key, line = labels[0].value if labels else None, heading.meta.line
                if key in cases:
                    raise self.error(heading, f"This repeats the case at line {cases[key].line}.")
                body = _sequence(line, [*map(self._statement, nodes)], is_scope=False)
                cases[key] = typed.Case(line, labels[0] if labels else None, body)
        bodies = [case.body for case in cases.values()]
        masked = selector.plural or any("break" in body.parks for body in bodies)
        self._mark_partial(first_return, masked)
        exits = _exits(bodies, masked, ["break"])
        switch = typed.Switch(node.meta.line, selector, list(cases.values()), masked, **exits)
        return typed.Block(node.meta.line, [switch], **exits)

    def _break(self, node: Node) -> Statement:
        if not self._enclosing:
            raise self.error(node, "`break` belongs inside a loop or a switch.")
        return typed.Jump(node.meta.line, "break", jumps=frozenset(["break"]))

    def _continue(self, node: Node) -> Statement:
        if "loop" not in self._enclosing:
            raise self.error(node, "`continue` belongs inside a loop.")
        return typed.Jump(node.meta.line, "continue", jumps=frozenset(["continue"]))

    def _return(self, node: Node, value: Node | None) -> Statement:
        name, result, stored = self._function.name, self._function.result, None
        if value and not result:
            raise self.error(value, f"`{name}` is void, so it returns no value.")
        if value and result:
            target = typed.Element(result.scalar, result.plural, result, text=f"{name}()")
            stored = self.expressions.stored(value, target, self.expressions.value(value))
        self._returns.append(_Return(node, stored.value if stored else None))
        return typed.Jump(node.meta.line, "return", stored, jumps=frozenset(["return"]))

    @contextmanager
    def _inside(self, construct: str) -> Iterator[None]:
        self._enclosing.append(construct)
        yield
        self._enclosing.pop()


def _signature(function: Function) -> list[object]:
    symbols = [function.result, *function.parameters]
    return [symbol and (symbol.scalar, symbol.plural, symbol.shape) for symbol in symbols]
