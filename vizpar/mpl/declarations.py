"""Checks declarations of variables and parameters, and their initialisers."""

import math

import numpy as np
from lark import Token

from vizpar.mpl.assembler import MAX_INSTRUCTIONS, TOO_LONG
from vizpar.mpl.expressions import NO_POINTERS, ExpressionChecker
from vizpar.mpl.operators import constant
from vizpar.mpl.scopes import Specifiers
from vizpar.mpl.source import Node, parts
from vizpar.mpl.typed import Constant, Declaration, Element, Symbol
from vizpar.simd.kernels.codes import MEMORY_BYTES
from vizpar.simd.program import UNKNOWN_LENGTH
from vizpar.simd.scalars import bytes_in
from vizpar.support.diagnostics import SourceError

MAX_SINGULAR_VALUES = 250_000
_MAX_DIMENSIONS = 12


class OutOfMemory(SourceError):
    """The variables do not fit in a PE's memory. A host can advise on what would."""


class DeclarationChecker:
    def __init__(self, expressions: ExpressionChecker) -> None:
        self.expressions = expressions
        self.scopes, self.error = expressions.scopes, expressions.source.error
        self.plural_bytes = 0  # of the globals, and of the function being checked
        self._singular_values = self._initial_count = 0

    def parameter(self, node: Node) -> tuple[Token | None, Symbol]:
        specifiers, declarator = self.scopes.specifiers(node.children[0]), node.children[1]
        name, shape = self._declarator(declarator) if declarator else (None, ())
        shape = (UNKNOWN_LENGTH, *shape[1:]) if shape else ()
        return name, self._symbol(node, name or "", specifiers, shape)

    def declarations(self, node: Node, is_global: bool) -> list[Declaration]:
        specifiers = self.scopes.specifiers(node.children[0])
        if "static" in specifiers.words and not is_global:
            raise self.error(node, "Static locals are not supported: declare it outside instead.")
        return [self._definition(specifiers, *each.children) for each in node.children[1:]]

    def _definition(
        self, specifiers: Specifiers, node: Node, initialiser: Node | None
    ) -> Declaration:
        name, shape = self._declarator(node)
        given = self._initial_values(initialiser, shape, 0) if initialiser else {}
        if shape and shape[0] == UNKNOWN_LENGTH:
            if not given:
                raise self.error(name, f"The array `{name}` needs a size.")
            shape = (max(given) // math.prod(shape[1:]) + 1, *shape[1:])
        symbol = self._symbol(node, name, specifiers, shape)
        self._reserve_memory(name, symbol)
        self.scopes.declare(name, symbol)
        # C zeroes the elements that are left out, and singular ones start at zero anyway.
        offsets = range(math.prod(shape)) if given and symbol.plural else given
        self._initial_count += len(offsets)
        if self._initial_count > MAX_INSTRUCTIONS:
            raise self.error(name, TOO_LONG)
        assignments = []
        for offset in offsets:
            index = tuple(constant(int(i)) for i in np.unravel_index(offset, shape))
            value = self.expressions.value(given[offset]) if offset in given else constant(0)
            target = Element(symbol.scalar, symbol.plural, symbol, index)
            assignments.append(self.expressions.assignment(given.get(offset, node), target, value))
        fixed = symbol.read_only and not symbol.plural and not shape
        if fixed and assignments and isinstance(assignments[0].value, Constant):
            self.scopes.define(symbol.name, assignments[0].value)
        return Declaration(name.line or 1, symbol, assignments)

    def _declarator(self, node: Node) -> tuple[Token, tuple[int, ...]]:
        if node.data == "pointer":
            raise self.error(node, NO_POINTERS)
        name, *dimensions = parts(node)
        if len(dimensions) > _MAX_DIMENSIONS:
            raise self.error(name, f"An array has at most {_MAX_DIMENSIONS} dimensions.")
        shape: list[int] = []
        for dimension in dimensions:
            if (size := dimension.children[0]) is None:
                if shape:
                    raise self.error(dimension, "Only an array's first size may be left out.")
                shape.append(UNKNOWN_LENGTH)
                continue
            shape.append(int(self.expressions.constant_integer(size, "An array's size").value))
            if shape[-1] < 1:
                raise self.error(size, f"An array's size must be at least 1, not {shape[-1]}.")
        if math.prod(shape[1:]) > MAX_SINGULAR_VALUES:
            raise self.error(name, f"`{name}` is far too large for the machine's memory.")
        return name, tuple(shape)

    def _symbol(
        self, node: Node, name: str, specifiers: Specifiers, shape: tuple[int, ...]
    ) -> Symbol:
        scalar, plural, words = specifiers
        if scalar is None:
            raise self.error(node, "A variable cannot be `void`.")
        return Symbol(str(name), scalar, plural, shape, "const" in words)

    def _reserve_memory(self, name: Token, symbol: Symbol) -> None:
        count = math.prod(symbol.shape)
        self.plural_bytes += count * bytes_in(symbol.scalar) if symbol.plural else 0
        self._singular_values += 0 if symbol.plural else count
        if self.plural_bytes > MEMORY_BYTES:
            needed = f"With `{name}`, each PE needs {self.plural_bytes:,} bytes"
            message = f"{needed}, but it has only 16 KB ({MEMORY_BYTES:,})."
            raise self.error(name, message, OutOfMemory)
        if self._singular_values > MAX_SINGULAR_VALUES:
            raise self.error(
                name, f"The control unit holds {MAX_SINGULAR_VALUES:,} values at most."
            )

    def _initial_values(self, node: Node, shape: tuple[int, ...], start: int) -> dict[int, Node]:
        """Each initial value by its flat offset. Inner braces may be left out, as in C."""
        if node.data != "braces":
            if shape:
                raise self.error(node, "An array's initial values go in braces, as in {1, 2, 3}.")
            return {start: node}
        given: dict[int, Node] = {}
        offset = 0
        for child in node.children:
            if UNKNOWN_LENGTH not in shape and offset >= math.prod(shape):
                raise self.error(child, "There are more initial values than elements.")
            inner = shape[1:] if child.data == "braces" else ()
            while offset % math.prod(inner):
                inner = inner[1:]
            given |= self._initial_values(child, inner, start + offset)
            offset += math.prod(inner)
        return given
