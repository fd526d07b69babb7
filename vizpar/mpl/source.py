"""A program's text, and errors that point into it."""

from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from vizpar.support.diagnostics import SourceError

Node = Tree[Any]


def parts(node: Node) -> list[Any]:
    """The node's children, untyped, since the grammar decides which are tokens."""
    return node.children


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    def error(
        self, where: Node | Token, message: str, kind: type[SourceError] = SourceError
    ) -> SourceError:
        position = where if isinstance(where, Token) else where.meta
        line, column = getattr(position, "line", 1), getattr(position, "column", 1)
        return kind(message, self.text, line or 1, column or 1, self.name)

    def error_at(self, line: int, column: int, message: str) -> SourceError:
        return SourceError(message, self.text, line, column, self.name)

    def excerpt(self, node: Node) -> str:
        """The node's own text, on one line and of bounded length."""
        start = node.meta.start_pos
        text = " ".join(self.text[start : min(node.meta.end_pos, start + 200)].split())
        return text if len(text) <= 70 else text[:69] + "…"
