"""Parses tokens into a tree, with syntax errors that a student can understand."""

import functools
from collections.abc import Iterator, Sequence, Set

from lark import Token, Tree, UnexpectedToken

from vizpar.mpl.source import Node, Source
from vizpar.mpl.tokens import grammar, tokenise
from vizpar.support.diagnostics import SourceError

MAX_NESTING = 150
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PUNCTUATION = {
    "SEMICOLON": ";",
    "RPAR": ")",
    "RSQB": "]",
    "COLON": ":",
    "LPAR": "(",
    "LBRACE": "{",
}


@functools.lru_cache(maxsize=4)
def parse(source: Source, start: str = "program") -> tuple[Node, dict[int, str]]:
    """The tree and the narration. Cached, since a program is recompiled when its sizes change."""
    tokens, narration = tokenise(source)
    parser = grammar().parse_interactive("", start=start)
    count = 0
    try:
        for count, token in enumerate(tokens):  # noqa: B007 - read in the handler
            parser.feed_token(token)
        count = len(tokens)
        tree: Node = parser.feed_eof(tokens[-1] if tokens else None)  # type: ignore[no-untyped-call]
    except UnexpectedToken:
        # The parser has already reduced by the bad token, so ask a fresh one what was possible.
        parser = grammar().parse_interactive("", start=start)
        for token in tokens[:count]:
            parser.feed_token(token)
        _check_nesting(source, *(v for v in parser.parser_state.value_stack if isinstance(v, Tree)))
        expected = set(parser.choices())  # type: ignore[no-untyped-call]
        raise _syntax_error(source, tokens, count, expected) from None
    _check_nesting(source, tree)
    return tree, narration


def _check_nesting(source: Source, *trees: Node) -> None:
    """The later stages recurse, so a deeper tree would overflow Python's stack."""
    level = list(trees)
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in _one_level_in(node)]
    if level:
        raise source.error(
            level[0],
            "This is nested too deeply. Statements, brackets and operators together may go "
            f"about {MAX_NESTING} levels deep: split it into steps or functions.",
        )


def _one_level_in(node: Node) -> Iterator[Node]:
    """The braces round the body of an `if` or a loop are not a level of their own."""
    for child in node.children:
        if isinstance(child, Tree):
            is_body = child.data == "block" and node.data != "block"
            yield from child.children if is_body else [child]


def _syntax_error(
    source: Source, tokens: Sequence[Token], at: int, expected: Set[str]
) -> SourceError:
    if not tokens:
        return source.error_at(1, 1, "There is no code here.")
    opened: list[Token] = []
    for earlier in tokens[:at]:
        if earlier in _CLOSERS:
            opened.append(earlier)
        elif earlier in _CLOSERS.values():
            opened.pop()
    previous, token = tokens[max(at - 1, 0)], tokens[at] if at < len(tokens) else None

    def after_previous(message: str) -> SourceError:
        return source.error_at(previous.end_line or 1, previous.end_column or 1, message)

    if token is None:
        if opened:
            return source.error(opened[-1], f"This `{opened[-1]}` is never closed.")
        return after_previous(f"Something is missing after `{previous}`.")
    closer = _CLOSERS[opened[-1]] if opened else ""
    wanted = [text for name, text in _PUNCTUATION.items() if name in expected]
    starts_statement = token.line != previous.line or token in ("}", "{") or token.isidentifier()
    if previous.type == "NAME" and token.type == "NAME" and token.line == previous.line:
        before = tokens[at - 2] if at >= 2 else ";"
        if before in (";", "{", "}"):
            return source.error(previous, f"`{previous}` is not a type that MPL knows.")
    if token == "(" and previous == ".":
        return source.error(token, "Only a variable can follow the dot: store the value first.")
    if token.type == "ELSE" and previous in (";", "}"):
        return source.error(token, "This `else` has no `if` just before it. Are braces missing?")
    if token.type in ("CASE", "DEFAULT"):
        return source.error(token, f"`{token}` must be directly inside a `switch`.")
    after_value = "PLUS" in expected and "NAME" not in expected
    if token.endswith("=") and after_value:
        return source.error(token, "Only a variable can be assigned to. To compare, write `==`.")
    if ";" in wanted and closer in ("", "}") and starts_statement and "NAME" not in expected:
        return after_previous(f"A `;` is missing after `{previous}`.")
    if closer in wanted and "NAME" not in expected and (starts_statement or token in ";)]"):
        return after_previous(f"A `{closer}` is missing, to close the `{opened[-1]}` before it.")
    if token in _CLOSERS.values() and token != closer:
        return source.error(token, f"This `{token}` has no matching opening bracket.")
    if "NUMBER" in expected:
        return source.error(token, f"A value or a name should come here, not `{token}`.")
    if "NAME" in expected and opened:
        return source.error(token, f"A name should come here, not `{token}`.")
    if not opened and ("NAME" in expected or previous.type == "NAME"):
        return source.error(
            token, f"`{token}` is not allowed here. Statements go inside a function."
        )
    hint = f" Is a `{wanted[0]}` missing?" if wanted else ""
    return source.error(token, f"`{token}` cannot follow `{previous}`.{hint}")
