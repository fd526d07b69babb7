"""Parses TAO source into a syntax tree."""

import functools
from typing import NamedTuple, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from vizpar.support.diagnostics import SourceError
from vizpar.support.resources import resource

Node = Tree[Token]

MAX_CHARACTERS = 200_000
MAX_DEPTH = 100

_TOKEN_NAMES = {
    "NAME": "a name",
    "WHOLE": "a whole number",
    "REAL": "a number",
    "TEXT": "text in quotes",
    "_NEWLINE": "the end of the line",
    "$END": "the end of the program",
}
_MAX_SUGGESTIONS = 4


class TaoSource(NamedTuple):
    name: str
    text: str

    def fail(self, message: str, at: Node | Token) -> NoReturn:
        where = at if isinstance(at, Token) else at.meta
        raise SourceError(message, self.text, where.line or 1, where.column or 1, self.name)

    def quote(self, node: Node) -> str:
        return self.text[node.meta.start_pos : node.meta.end_pos]


def parse(source: TaoSource) -> list[Node]:
    """The statements, in order."""
    if len(source.text) > MAX_CHARACTERS:
        message = f"A program can have at most {MAX_CHARACTERS:,} characters."
        raise SourceError(message, source.text, 1, 1, source.name)
    try:
        tree = _parser().parse(source.text + "\n")
    except UnexpectedCharacters as error:
        message = f"{error.char!r} has no meaning in TAO."
        if error.char == '"':
            message = "This text has no closing quote."
        raise SourceError(message, source.text, error.line, error.column, source.name) from None
    except UnexpectedToken as error:
        source.fail(_unexpected(error), error.token)
    statements = level = branches(tree)
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in branches(node)]
    if level:
        source.fail(f"An expression can be at most {MAX_DEPTH} operations deep.", level[0])
    return statements


def branches(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]


def tokens(node: Node) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


@functools.cache
def _parser() -> Lark:
    grammar = resource("grammars", "tao.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", propagate_positions=True, maybe_placeholders=False)


def _unexpected(error: UnexpectedToken) -> str:
    ends = error.token.type in ("_NEWLINE", "$END")
    found = _TOKEN_NAMES[error.token.type] if ends else repr(error.token[:30])
    accepted = error.accepts or error.expected
    if "ENDNETWORK" in accepted:
        return f"Expected a layer's width or 'endnetwork', but found {found}."
    if "NETWORK" in accepted:
        return f"Expected a statement, but found {found}."
    if "REAL" in accepted and "NAME" in accepted:
        return f"Expected a value, but found {found}."
    if "EQUAL" in accepted and "LSQB" in accepted:
        return f"This is not a TAO statement. For an assignment, '=' would come before {found}."
    patterns = {terminal.name: terminal.pattern.value for terminal in _parser().terminals}
    wanted = sorted(_TOKEN_NAMES.get(name) or repr(patterns[name]) for name in accepted)
    if len(wanted) > _MAX_SUGGESTIONS:
        return f"Did not expect {found} here."
    return f"Expected {' or '.join(wanted)}, but found {found}."
