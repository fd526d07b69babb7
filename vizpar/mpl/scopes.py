"""Names, and the types that declarations give them."""

import difflib
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from lark import Token

from vizpar.mpl.operators import constant
from vizpar.mpl.source import Node, Source
from vizpar.mpl.typed import Constant, Function, Symbol
from vizpar.simd.grid import Grid
from vizpar.simd.kernels.codes import Scalar
from vizpar.simd.program import COORDINATES
from vizpar.support.diagnostics import SourceError

Meaning = Symbol | Constant | Function
COORDINATE_SYMBOLS = [Symbol(name, Scalar.INT, True, read_only=True) for name in COORDINATES]
_QUALIFIERS = {"plural", "singular", "const", "static", "register", "visible"}
_TYPES: dict[str, Scalar | None] = {
    "void": None,
    "float": Scalar.FLOAT,
    "double": Scalar.DOUBLE,
    "char": Scalar.CHAR,
    "short": Scalar.SHORT,
    "int short": Scalar.SHORT,
    "int": Scalar.INT,
    "": Scalar.INT,
}


class UnknownName(SourceError):
    """Carries the name, since a host may be able to supply it."""

    unknown = ""


class Specifiers(NamedTuple):
    scalar: Scalar | None
    plural: bool
    words: frozenset[str]


class Scopes:
    """The host's constants lie outside the globals, so a program may reuse their names."""

    def __init__(self, source: Source, grid: Grid, constants: Mapping[str, int]) -> None:
        self.source = source
        self.grid = grid
        self.constants = constants
        sizes = {"nproc": grid.nodes, "nxproc": grid.nx, "nyproc": grid.ny}
        self._reserved: dict[str, Meaning] = {name: constant(n) for name, n in sizes.items()}
        self._reserved |= {symbol.name: symbol for symbol in COORDINATE_SYMBOLS}
        supplied: dict[str, Meaning] = {name: constant(n) for name, n in constants.items()}
        self._names = ChainMap({}, self._reserved, supplied)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._names = self._names.new_child()
        yield
        self._names = self._names.parents

    def declare(self, name: Token, meaning: Meaning) -> None:
        if name in self._reserved or name in ("proc", "router"):
            raise self.source.error(name, f"`{name}` is built into MPL: choose another name.")
        if name in self._names.maps[0]:
            raise self.source.error(name, f"`{name}` has already been declared here.")
        self.define(name.value, meaning)

    def define(self, name: str, meaning: Meaning) -> None:
        self._names[name] = meaning

    def get(self, name: str) -> Meaning | None:
        return self._names.get(name)

    def unknown(self, name: Token, also: Iterable[str] = ()) -> SourceError:
        similar = difflib.get_close_matches(name[:60], [*self._names, *also], 1, 0.7)
        hint = f" Did you mean `{similar[0]}`?" if similar else ""
        message = f"`{name[:60]}` has not been declared.{hint}"
        where = name.line or 1, name.column or 1
        error = UnknownName(message, self.source.text, *where, self.source.name)
        error.unknown = name.value
        return error

    def specifiers(self, node: Node | None) -> Specifiers:
        words = [str(word) for word in node.children] if node else []
        signs = [word for word in words if word in ("signed", "unsigned")]
        base = " ".join(sorted(w for w in words if w not in _QUALIFIERS and w not in signs))
        scalar = _TYPES.get(base)
        bad_sign = len(signs) > 1 or (signs and base in ("void", "float", "double"))
        if node and (base not in _TYPES or bad_sign or {"plural", "singular"} <= set(words)):
            raise self.source.error(node, f"`{self.source.excerpt(node)}` is not a type.")
        if scalar is not None and "unsigned" in signs:
            scalar = Scalar(scalar + 1)
        return Specifiers(scalar, "plural" in words, frozenset(words))
