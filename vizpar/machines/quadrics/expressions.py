"""TAO's expressions, compiled to functions of the machine's variables.

An integer is one Python int for the whole machine. A real is float32, one for each node or one
for all.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vizpar.learn.network import count_connections
from vizpar.machines.quadrics.parsing import Node, branches, tokens
from vizpar.machines.quadrics.symbols import BUILT_IN, LARGEST_INTEGER, Array, Net, Symbols
from vizpar.machines.stepped.frame_builder import FrameBuilder
from vizpar.machines.stepped.step import CannotRun
from vizpar.timeline.frame import Index


class Reference(NamedTuple):
    """One element of a variable."""

    variable: str
    element: Callable[[FrameBuilder], Index]
    integer: bool = False
    writable: bool = True


class TaoExpression(NamedTuple):
    value: Callable[[FrameBuilder], Any]
    integer: bool
    reads: tuple[Reference, ...] = ()
    operations: int = 0  # on reals


def _divisor(number: int) -> int:
    if not number:
        raise CannotRun("This divides a whole number by zero.")
    return number


class _Operation(NamedTuple):
    operands: int
    on_reals: Callable[..., Any]
    on_integers: Callable[..., int] | None = None


_OPERATIONS = {
    "+": _Operation(2, np.add, operator.add),
    "-": _Operation(2, np.subtract, operator.sub),
    "*": _Operation(2, np.multiply, operator.mul),
    "/": _Operation(2, np.divide, lambda a, b: int(a / _divisor(b))),
    "minus sign": _Operation(1, np.negative, operator.neg),
    "mod": _Operation(2, np.fmod, lambda a, b: int(math.fmod(a, _divisor(b)))),
    "min": _Operation(2, np.minimum, min),
    "max": _Operation(2, np.maximum, max),
    "abs": _Operation(1, np.abs, abs),
    **{name: _Operation(1, getattr(np, name)) for name in ("sqrt", "exp", "log", "sin", "cos")},
}


def within_32_bits(number: int) -> int:
    if abs(number) > LARGEST_INTEGER:
        raise CannotRun(f"{number:,} is too large for an integer.")
    return number


def _within(number: int, size: int, what: str, first: int = 0) -> int:
    if not first <= number < size:
        raise CannotRun(f"{what} must be from {first} to {size - 1}, but it is {number}.")
    return number


class Expressions:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._source = symbols, symbols.source

    def compile(self, node: Node) -> TaoExpression:
        words = tokens(node)
        if node.data == "whole":
            whole = self._symbols.integer(words[0])
            return TaoExpression(lambda _: whole, True)
        if node.data == "real":
            if float(words[0]) > float(np.finfo(np.float32).max):
                self._source.fail("This number is too large for a real.", node)
            real = np.float32(words[0].value)
            return TaoExpression(lambda _: real, False)
        if node.data == "reference":
            if words[0] in BUILT_IN and not branches(node):
                return self._built_in(words[0])
            return self._read(self.reference(node))
        return self._operation(node, "minus sign" if node.data == "negative" else words[0].lower())

    def integer(self, node: Node, role: str) -> TaoExpression:
        expression = self.compile(node)
        if not expression.integer:
            self._source.fail(f"{role} must be an integer, the same on every node.", node)
        return expression

    def reference(self, node: Node, whole_array: bool = False) -> Reference:
        """With `whole_array`, an array's bare name means its first element."""
        (name,), parts = tokens(node), branches(node)
        if name in self._symbols.nets:
            return self._in_network(self._symbols.nets[name], node)
        if name in BUILT_IN:
            self._source.fail(f"'{name}' is a built-in number, which can only be read.", name)
        if name not in self._symbols.arrays:
            self._source.fail(f"'{name}' has not been declared, with 'real' or 'integer'.", name)
        array = self._symbols.arrays[name]
        if whole_array and not parts:
            return Reference(array.name, lambda _: (0,) * len(array.shape), array.integer)
        subscripts = self._subscripts(parts)
        if len(subscripts) != len(array.shape):
            wanted, given = len(array.shape), len(subscripts)
            self._source.fail(f"'{name}' takes {wanted} subscripts, but has {given} here.", node)
        return Reference(array.name, _element(array, subscripts), array.integer)

    def _subscripts(self, parts: Sequence[Node]) -> list[TaoExpression]:
        for part in parts:
            if part.data == "member":
                self._source.fail("Expected a subscript in brackets here.", part)
        return [self.integer(node, "A subscript") for part in parts for node in branches(part)]

    def _in_network(self, net: Net, node: Node) -> Reference:
        parts = branches(node)
        words = [self._source.quote(part).strip("[]. \t") for part in parts]
        members = [w if p.data == "member" else "[]" for p, w in zip(parts, words, strict=True)]
        if members in (["rate"], ["momentum"]):
            return Reference(net[members[0]], lambda _: ())
        if members == ["[]", "[]"] and words[0] == "out":
            unit, *extra = self._subscripts(parts[1:])
            if not extra:
                element = _element(Array(net["out"], net.layers[-1:], False), [unit])
                return Reference(net["out"], element, writable=False)
        elif members in (["[]", member, "[]"] for member in ("weights", "bias", "state")):
            layers, within = self._subscripts(parts[:1]), self._subscripts(parts[2:])
            if len(layers) == len(within) == 1:
                return _in_layer(net, members[1], layers[0], within[0])
        return self._source.fail(
            f"A network has {net.name}[layer].weights[i], .bias[i] and .state[i], "
            f"{net.name}[out][i], {net.name}.rate and {net.name}.momentum.",
            node,
        )

    def _built_in(self, name: str) -> TaoExpression:
        mesh = self._symbols.mesh
        if name == "nodes":
            return TaoExpression(lambda _: mesh.nodes, True)
        own = np.arange(mesh.nodes) if name == "node" else mesh.coordinates[:, "xyz".find(name[-1])]
        reals = own.astype(np.float32)
        return TaoExpression(lambda _: reals, False)

    @staticmethod
    def _read(reference: Reference) -> TaoExpression:
        def value(builder: FrameBuilder) -> Any:
            values = builder.variables[reference.variable].plane(reference.element(builder)).values
            return int(values[0]) if reference.integer else values

        return TaoExpression(value, reference.integer, (reference,))

    def _operation(self, node: Node, name: str) -> TaoExpression:
        if name not in _OPERATIONS:
            known = ", ".join(name for name in _OPERATIONS if name.isalpha())
            self._source.fail(f"There is no function '{name}'. There are {known}.", node)
        count, on_reals, on_integers = _OPERATIONS[name]
        operands = [self.compile(branch) for branch in branches(node)]
        if len(operands) != count:
            self._source.fail(f"'{name}' takes {count} values, but has {len(operands)} here.", node)
        reads = tuple(read for operand in operands for read in operand.reads)
        if on_integers and all(operand.integer for operand in operands):
            return TaoExpression(
                lambda builder: within_32_bits(on_integers(*[o.value(builder) for o in operands])),
                True,
                reads,
            )
        return TaoExpression(
            lambda builder: on_reals(*[np.asarray(o.value(builder), np.float32) for o in operands]),
            False,
            reads,
            1 + sum(operand.operations for operand in operands),
        )


def _element(array: Array, subscripts: Sequence[TaoExpression]) -> Callable[[FrameBuilder], Index]:
    def index(builder: FrameBuilder) -> Index:
        at = [subscript.value(builder) for subscript in subscripts]
        # The paper counts a table's n rows from 1 to n, and its columns from 0. Row n is row 0.
        if len(at) > 1 and at[0] == array.shape[0]:
            at[0] = 0
        for place, (number, size) in enumerate(zip(at, array.shape, strict=True), 1):
            if not 0 <= number < size:
                _within(number, size, f"Subscript {place} of {array.name}")
        return tuple(at)

    return index


def _in_layer(net: Net, member: str, layer: TaoExpression, within: TaoExpression) -> Reference:
    def index(builder: FrameBuilder) -> Index:
        what = f"The layer of {net.name}'s {member} (layer 0 is the input)"
        number = _within(layer.value(builder), len(net.layers), what, first=int(member != "state"))
        units = net.layers[number]
        if member == "state":
            first, size = sum(net.layers[:number]), units
        elif member == "weights":
            first, size = count_connections(net.layers[:number]), units * net.layers[number - 1]
        else:
            first, size = count_connections(net.layers[: number + 1]) - units, units
        what = f"The subscript of {net.name}[{number}].{member}"
        return (first + _within(within.value(builder), size, what),)

    if member == "state":
        return Reference(net["state"], index, writable=False)
    return Reference(net["weights"], index)
