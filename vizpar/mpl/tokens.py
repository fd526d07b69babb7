"""Splits source into tokens, dropping comments and expanding `#define`d names."""

import functools
import itertools
import re
from collections.abc import Iterator

from lark import Lark, Token, UnexpectedCharacters

from vizpar.mpl.source import Source
from vizpar.support.resources import resource

MAX_CHARACTERS = 250_000
MAX_TOKENS = 40_000
_MAX_MACRO_DEPTH = 50
# These may also be included in quotes.
_LIBRARY_HEADER = re.compile(
    r'"(mpl|mpml|assert|ctype|float|limits|math|stdio|stdlib|string|time)\.h"'
)

_NO_MEMORY = "`{}` is not supported: give the array a fixed size instead."
_UNSUPPORTED = {
    "struct": "Structs are not part of this subset of MPL: use separate variables.",
    "union": "Unions are not part of this subset of MPL.",
    "enum": "Enums are not part of this subset of MPL: use #define.",
    "typedef": "`typedef` is not part of this subset of MPL: write the type out.",
    "goto": "`goto` is not part of this subset of MPL: use a loop and `break`.",
    "long": "`long` is not part of this subset of MPL: `int` has 32 bits.",
    "extern": "`extern` is not part of this subset of MPL: a program is one file.",
    "->": "Pointers and structs are not part of this subset of MPL.",
} | {name: _NO_MEMORY.format(name) for name in ("malloc", "p_malloc", "calloc")}


@functools.cache
def grammar() -> Lark:
    return Lark(
        resource("grammars", "mpl.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["program", "question"],
        propagate_positions=True,
    )


def tokenise(source: Source) -> tuple[list[Token], dict[int, str]]:
    """Also returns the narration: each `///` comment, by the number of the line after it."""
    if len(source.text) > MAX_CHARACTERS:
        raise source.error_at(1, 1, f"A program may have at most {MAX_CHARACTERS:,} characters.")
    macros: dict[str, list[Token]] = {}
    tokens: list[Token] = []
    narration: dict[int, str] = {}
    visited = itertools.count()

    def expand(token: Token, use: Token, within: tuple[str, ...]) -> None:
        if next(visited) > MAX_TOKENS:
            raise source.error(use, f"The program is too long: at most {MAX_TOKENS:,} tokens.")
        if len(within) > _MAX_MACRO_DEPTH:
            raise source.error(use, f"Macros may be nested at most {_MAX_MACRO_DEPTH} deep.")
        if token in macros and token not in within:
            for part in macros[token]:
                expand(part, use, (*within, token))
        elif token in _UNSUPPORTED:
            raise source.error(use, _UNSUPPORTED[token])
        elif token.type == "HASH":
            raise source.error(use, "A `#` can only begin a line, as in #define.")
        else:
            tokens.append(Token.new_borrow_pos(token.type, token.value, use))

    for is_break, group in itertools.groupby(_scan(source), lambda t: t.type == "NEWLINE"):
        line = [] if is_break else list(group)
        if line and line[0].startswith("///") and (number := line[0].line):
            narration[number + 1] = f"{narration.pop(number, '')} {line[0][3:].strip()}".strip()
        line = [token for token in line if token.type != "COMMENT"]
        if line and line[0].type == "HASH":
            _directive(source, line, macros)
        else:
            for token in line:
                expand(token, token, ())
    return tokens, narration


def _scan(source: Source) -> Iterator[Token]:
    try:
        for token in grammar().lex(source.text, dont_ignore=True):
            if token.startswith("/*") and not token[2:].endswith("*/"):
                raise source.error(token, "This comment never ends: close it with */.")
            if token.type != "SPACE":
                yield token
    except UnexpectedCharacters as error:
        message = {
            '"': "This string does not end on its line.",
            "'": "This character constant does not end on its line.",
            "@": "`@` is not part of MPL. To pass a variable to a built-in, write `&`.",
        }.get(error.char, f"The character {error.char!r} cannot be used here.")
        raise source.error_at(error.line, error.column, message) from None


def _directive(source: Source, line: list[Token], macros: dict[str, list[Token]]) -> None:
    hash_sign, *words = line
    command = words[0].value if words else ""
    if command == "include":
        if len(words) < 2 or (words[1] != "<" and not _LIBRARY_HEADER.fullmatch(words[1])):
            raise source.error(
                hash_sign,
                "Your own files cannot be included: paste their text here. "
                "Library headers, such as <mpl.h>, are built in.",
            )
    elif command in ("define", "undef"):
        if len(words) < 2 or not words[1].isidentifier():
            raise source.error(words[0], f"#{command} needs a name after it.")
        name, *body = words[1:]
        if body and body[0] == "(" and body[0].start_pos == name.end_pos:
            raise source.error(name, "Macros with arguments are not supported: write a function.")
        macros.pop(name, None)
        if command == "define":
            macros[name.value] = body
    else:
        raise source.error(
            hash_sign, f"#{command} is not supported: only #define, #undef and #include are."
        )
