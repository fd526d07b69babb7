"""Numbers, characters and strings as C writes them."""

import re

from lark import Token

from vizpar.mpl.operators import constant
from vizpar.mpl.source import Node, Source
from vizpar.mpl.typed import Constant
from vizpar.simd.kernels.codes import Scalar
from vizpar.simd.scalars import converted

_INTEGER = re.compile(r"(0x[0-9a-f]{1,40}|0[0-7]{0,40}|[1-9][0-9]{0,40})(u?)")
_REAL = re.compile(r"((?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)(f?)")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)")
_ESCAPED = dict(zip("abfnrtv\\'\"?", "\a\b\f\n\r\t\v\\'\"?", strict=True))


def number(source: Source, token: Token) -> Constant:
    if match := _INTEGER.fullmatch(token.lower()):
        digits, unsigned = match.groups()
        value = int(digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10)
        if value >= 2**32:
            raise source.error(token, f"{token} does not fit in 32 bits. For a real, add `.0`.")
        return constant(value, Scalar.UNSIGNED if unsigned or value >= 2**31 else Scalar.INT)
    if match := _REAL.fullmatch(token.lower()):
        return constant(float(match[1]), Scalar.FLOAT if match[2] else Scalar.DOUBLE)
    raise source.error(token, f"`{token[:40]}` is not a number.")


def long_value(node: Node) -> int:
    """Its value, if it is a decimal literal that C would make a `long`. Otherwise 0."""
    while node.data == "group":
        node = node.children[0]
    text = str(node.children[0]) if node.data == "number" else ""
    return int(text) if text.isdecimal() and text[0] != "0" and int(text) >= 2**31 else 0


def character(source: Source, token: Token) -> Constant:
    text = string(source, token)
    if len(text) != 1 or ord(text) > 255:
        raise source.error(token, "Single quotes hold exactly one plain character.")
    return constant(converted(ord(text), Scalar.CHAR))


def string(source: Source, token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if code in _ESCAPED:
            return _ESCAPED[code]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        raise source.error(token, f"`\\{code}` is not an escape that C knows.")

    return _ESCAPE.sub(unescape, token[1:-1])
