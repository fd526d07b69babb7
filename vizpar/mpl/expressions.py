"""Checks expressions. Each method is named after its rule in the grammar."""

import math
import re
from dataclasses import replace

from lark import Token

from vizpar.mpl import literals, operators, typed
from vizpar.mpl.builtins import BUILT_INS
from vizpar.mpl.operators import constant, convert, scalar_of
from vizpar.mpl.scopes import Scopes
from vizpar.mpl.source import Node
from vizpar.mpl.typed import Assignment, Constant, Element, Expression, Remote, Symbol
from vizpar.simd.grid import DIRECTIONS
from vizpar.simd.kernels.codes import Op, Scalar
from vizpar.simd.program import UNKNOWN_LENGTH
from vizpar.simd.scalars import bytes_in, is_integer, name_of
from vizpar.support.diagnostics import SourceError
from vizpar.support.wording import counted

_XNET = re.compile(rf"xnet([pc]?)({'|'.join(DIRECTIONS)})")
_XNET_OPS = {
    "": (Op.XNET_FETCH, Op.XNET_SEND),
    "p": (Op.XNETP_FETCH, Op.XNETP_SEND),
    "c": (None, Op.XNETC_SEND),
}
NO_POINTERS = "Pointers are not part of this subset of MPL. Pass arrays as `float a[]`."
_TO_SINGULAR = (
    "Declare it `plural`, pick one PE's value with proc[i].name, or combine the values with "
    "reduceAdd or globalor."
)
_SIGN_MATTERS = frozenset({"-", "/", "%", "<", "<=", ">", ">=", "==", "!="})


class ExpressionChecker:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.source = scopes.source

    def error(self, where: Node | Token, message: str) -> SourceError:
        return self.source.error(where, message)

    def anything(self, node: Node) -> Expression:
        """Unlike `value`, accepts an array, a void call, or a place that can only be stored to."""
        checked: Expression = getattr(self, f"_{node.data}")(node, *node.children)
        return replace(checked, text=self.source.excerpt(node))

    def value(self, node: Node) -> Expression:
        return self._readable(node, self.anything(node))

    def effect(self, node: Node) -> Expression:
        checked = self.anything(node)
        return checked if checked.scalar is None else self._readable(node, checked)

    def integer(self, node: Node, what: str, singular: bool = False) -> Expression:
        value = self.value(node)
        if not is_integer(scalar := scalar_of(value)):
            raise self.error(node, f"{what} must be an integer, but this is a {name_of(scalar)}.")
        if singular and value.plural:
            raise self.error(node, f"{what} must be singular: the same for every PE.")
        return convert(value, Scalar.INT)

    def constant_integer(self, node: Node, what: str) -> Constant:
        value = self.integer(node, what, singular=True)
        if not isinstance(value, Constant):
            raise self.error(node, f"{what} must be a constant, such as a number or a #define.")
        return value

    def for_storing(
        self, node: Node, value: Expression, to: Symbol | Expression, name: str
    ) -> Expression:
        """Converts the value to the type of `to`, which a message calls `name`."""
        if value.plural and not to.plural:
            message = f"Each PE has its own value here, but {name} is singular and holds only one."
            raise self.error(node, f"{message} {_TO_SINGULAR}")
        assert to.scalar is not None
        return convert(value, to.scalar)

    def assignment(self, node: Node, target: Element | Remote, value: Expression) -> Assignment:
        element = target.element
        if element.plural and not element.symbol.plural:
            message = f"`{element.symbol.name}` is singular, so the PEs cannot each store into it."
            raise self.error(node, message)
        value = self.for_storing(node, value, target, f"`{target.text or element.symbol.name}`")
        return Assignment(target.scalar, target.plural, target, value, effects=True)

    def _readable(self, node: Node, value: Expression) -> Expression:
        if value.scalar is None:
            raise self.error(node, f"`{value.text}` gives no value to use.")
        if isinstance(value, Element | Remote) and value.element.shape:
            raise self.error(node, f"`{value.text}` is an array: choose an element with [ ].")
        if isinstance(value, Remote) and value.fetch is None:
            raise self.error(
                node, "xnetc only sends, as in `xnetcS[3].a = b`. To fetch, use xnetp."
            )
        return value

    def _place(self, node: Node) -> Element | Remote:
        target = self.anything(node)
        if not isinstance(target, Element | Remote):
            raise self.error(node, f"`{target.text}` is not a variable that can be changed.")
        element = target.element
        if element.shape:
            raise self.error(
                node, f"`{target.text}` is an array: store into one element at a time."
            )
        if element.symbol.read_only:
            raise self.error(node, f"`{element.symbol.name}` can be read, but not changed.")
        return target

    def _group(self, _: Node, inner: Node) -> Expression:
        return self.anything(inner)

    def _number(self, _: Node, token: Token) -> Expression:
        return literals.number(self.source, token)

    def _character(self, _: Node, token: Token) -> Expression:
        return literals.character(self.source, token)

    def _string(self, node: Node, *_: Token) -> Expression:
        raise self.error(node, "A string can only be given to printf or phase.")

    def _pointer(self, node: Node, *_: Node) -> Expression:
        raise self.error(node, NO_POINTERS)

    def _address(self, node: Node, _: Node) -> Expression:
        raise self.error(node, f"`&` is only for the arguments of built-ins. {NO_POINTERS}")

    def _name(self, _: Node, name: Token) -> Expression:
        meaning = self.scopes.get(name)
        if isinstance(meaning, Symbol):
            return Element(meaning.scalar, meaning.plural, meaning)
        if isinstance(meaning, Constant):
            return meaning
        if meaning or name in BUILT_INS:
            raise self.error(name, f"`{name}` is a function: call it with ( ).")
        if name in ("proc", "router") or _XNET.fullmatch(name):
            raise self.error(name, f"`{name}` needs a variable, as in `{name}[1].a`.")
        raise self.scopes.unknown(name)

    def _index(self, _: Node, array: Node, subscript: Node) -> Expression:
        whole = self.anything(array)
        if not isinstance(whole, Element | Remote) or not whole.element.shape:
            raise self.error(array, f"`{whole.text}` is not an array, so it takes no [ ].")
        one_pe = isinstance(whole, Remote) and whole.send is Op.PROC_WRITE
        index = self.integer(subscript, "An index", singular=one_pe)
        plural, effects = whole.element.plural or index.plural, whole.effects or index.effects
        subscripts = (*whole.element.subscripts, index)
        element = replace(whole.element, plural=plural, subscripts=subscripts, effects=effects)
        if isinstance(whole, Remote):
            return replace(whole, element=element, effects=effects)
        return element

    def _member(self, node: Node, prefix: Node, name: Token) -> Expression:
        places: list[Node] = []
        while prefix.data == "index":
            prefix, place = prefix.children
            places.insert(0, place)
        network = str(prefix.children[0]) if prefix.data == "name" else ""
        xnet = _XNET.fullmatch(network)
        if not xnet and network not in ("proc", "router"):
            if network.lower().startswith("xnet"):
                raise self.error(
                    prefix, f"Write xnet, xnetp or xnetc, then {', '.join(DIRECTIONS)}."
                )
            raise self.error(node, "Structs are not supported: a dot follows xnet, router or proc.")
        if not 1 <= len(places) <= (2 if network == "proc" else 1):
            raise self.error(prefix, f"`{network}` takes one [ ], as in `{network}[1].{name}`.")
        element = self._name(node, name)
        if not isinstance(element, Element) or not element.plural:
            raise self.error(name, f"`{name}` is singular: the PEs have no copies of it.")
        if xnet:
            where = self.integer(places[0], "A distance", singular=True)
            fetch, send = _XNET_OPS[xnet[1]]
        elif network == "router":
            where = self.integer(places[0], "A PE's number")
            fetch, send = Op.ROUTER_FETCH, Op.ROUTER_SEND
        else:
            where, fetch, send = self._one_pe(places), Op.PROC_READ, Op.PROC_WRITE
        direction, plural = xnet[2] if xnet else "", network != "proc"
        return Remote(
            element.scalar, plural, element, fetch, send, where, direction, effects=where.effects
        )

    def _one_pe(self, places: list[Node]) -> Expression:
        *row, column = (self.integer(place, "A PE's number", singular=True) for place in places)
        for y in row:
            row_start = operators.binary(Op.MUL, y, constant(self.scopes.grid.nx))
            column = operators.binary(Op.ADD, row_start, column)
        return column

    def _call(self, _: Node, name: Token, *arguments: Node) -> Expression:
        function = self.scopes.get(name)
        if function is None and name in BUILT_INS:
            self._require_count(name, len(arguments), BUILT_INS[name].arguments)
            return BUILT_INS[name].check(self, name, *arguments)
        if function is None:
            raise self.scopes.unknown(name, BUILT_INS)
        if not isinstance(function, typed.Function):
            raise self.error(name, f"`{name}` is not a function.")
        self._require_count(name, len(arguments), len(function.parameters))
        checked = tuple(map(self._argument, arguments, function.parameters))
        result = function.result
        scalar, plural = (result.scalar, result.plural) if result else (None, False)
        return typed.FunctionCall(scalar, plural, function, checked, effects=True)

    def _require_count(self, name: Token, given: int, wanted: int | None) -> None:
        if wanted is not None and given != wanted:
            raise self.error(name, f"`{name}` takes {counted(wanted, 'argument')}, not {given}.")

    def _argument(self, node: Node, parameter: Symbol) -> Expression:
        if not parameter.shape:
            return self.for_storing(
                node, self.value(node), parameter, f"parameter `{parameter.name}`"
            )
        array = self.anything(node)
        if (
            not isinstance(array, Element)
            or (array.symbol.scalar, array.symbol.plural) != (parameter.scalar, parameter.plural)
            or not array.shape
            or array.shape[1:] != parameter.shape[1:]
        ):
            kind = f"{'plural' if parameter.plural else 'singular'} {name_of(parameter.scalar)}"
            dimensions = "".join(f"[{n}]" for n in parameter.shape[1:])
            raise self.error(
                node, f"`{parameter.name}` needs an array of type {kind}[]{dimensions}."
            )
        if any(subscript.plural for subscript in array.subscripts):
            raise self.error(node, "To pass a row of an array, use singular indices only.")
        if array.symbol.read_only and not parameter.read_only:
            raise self.error(node, f"This array is const, so `{parameter.name}` must be too.")
        return array

    def _size_of(self, _: Node, what: Node) -> Expression:
        shape: tuple[int, ...] = ()
        if what.data == "specifiers":
            scalar = self.scopes.specifiers(what).scalar
        else:
            value = self.anything(what)
            scalar, shape = value.scalar, value.shape if isinstance(value, Element) else ()
        if scalar is None or UNKNOWN_LENGTH in shape:
            raise self.error(what, "The size of this is not known here.")
        return constant(bytes_in(scalar) * math.prod(shape), Scalar.UNSIGNED)

    def _convert(self, _: Node, type_name: Node, operand: Node) -> Expression:
        scalar, plural, _words = self.scopes.specifiers(type_name)
        if scalar is None:
            effect = self.effect(operand)
            return typed.Comma(None, False, effect, constant(0), effects=effect.effects)
        value = convert(self.value(operand), scalar)
        if isinstance(value, Element | Remote) or (plural and not value.plural):
            copy = operators.operation(Op.COPY, scalar, value)
            return replace(copy, plural=plural or value.plural)
        return value

    def _prefix(self, node: Node, sign: Node, operand: Node) -> Expression:
        value = self.value(operand)
        if sign.children[0] == "!":
            return operators.binary(Op.EQ, value, constant(0))
        if sign.children[0] == "~":
            return self._operate(node, "^", value, constant(-1))
        if sign.children[0] == "-":
            if literals.long_value(operand) == 2**31:
                return constant(-(2**31))
            self._refuse_long(operand)
            return operators.negate(value)
        return operators.binary(Op.MUL, value, constant(1))

    def _binary(self, node: Node, left: Node, sign: Token, right: Node) -> Expression:
        first, second = self.value(left), self.value(right)
        for operand, other in ((left, second), (right, first)):
            if sign in _SIGN_MATTERS and operators.promoted(other) is Scalar.INT:
                self._refuse_long(operand)
        return self._operate(sign, sign, first, second)

    def _refuse_long(self, node: Node) -> None:
        """We read a `long` literal as unsigned, so refuse it where that could change the answer."""
        if value := literals.long_value(node):
            raise self.error(
                node,
                f"{value} is too large for an int, and there is no `long` here. "
                f"Write {value}.0 for a real, or {value}u for an unsigned that wraps.",
            )

    def _operate(
        self, where: Node | Token, sign: str, left: Expression, right: Expression
    ) -> Expression:
        op, scalar = operators.BINARY[sign], operators.promoted(left, right)
        if op in operators.INTEGER_ONLY and not is_integer(scalar):
            raise self.error(where, f"This operator works on integers, not on a {name_of(scalar)}.")
        return operators.binary(op, left, right)

    def _logical(self, _: Node, left: Node, sign: Token, right: Node) -> Expression:
        first, second = operators.truth(self.value(left)), operators.truth(self.value(right))
        return operators.choose(first, *((second, None) if sign == "&&" else (None, second)))

    def _choice(self, _: Node, test: Node, then: Node, otherwise: Node) -> Expression:
        condition = operators.condition(self.value(test))
        branches = self.value(then), self.value(otherwise)
        scalar = operators.promoted(*branches)
        return operators.choose(condition, *(convert(branch, scalar) for branch in branches))

    def _comma(self, _: Node, left: Node, right: Node) -> Expression:
        first, second = self.effect(left), self.effect(right)
        effects = first.effects or second.effects
        return typed.Comma(second.scalar, second.plural, first, second, effects=effects)

    def _assign(self, _: Node, left: Node, sign: Token, right: Node) -> Expression:
        target, value = self._place(left), self.value(right)
        if sign in ("/=", "%=") and operators.promoted(target) is Scalar.INT:
            self._refuse_long(right)
        if sign != "=":
            value = self._operate(sign, sign[:-1], self._current(left, target), value)
        return self.assignment(right if value.plural else left, target, value)

    def _pre_step(self, node: Node, step: Node, operand: Node) -> Assignment:
        target = self._place(operand)
        sign = "+" if step.children == ["++"] else "-"
        value = self._operate(node, sign, self._current(operand, target), constant(1))
        return self.assignment(node, target, value)

    def _post_step(self, node: Node, operand: Node, step: Node) -> Expression:
        return replace(self._pre_step(node, step, operand), yields_old=True)

    def _current(self, node: Node, target: Expression) -> Expression:
        return typed.TargetValue(
            self._readable(node, target).scalar, target.plural, text=target.text
        )
