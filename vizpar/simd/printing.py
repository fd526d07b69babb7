"""`printf`'s formats, by C's rules."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

from vizpar.simd.kernels.codes import Scalar

# The type that each conversion takes.
SCALARS = (
    dict.fromkeys("dic", Scalar.INT)
    | dict.fromkeys("uxXo", Scalar.UNSIGNED)
    | dict.fromkeys("fFeEgG", Scalar.DOUBLE)
)
_CONVERSION = re.compile(r"(%%|%[-+ #0]{0,5}\d{0,3}(?:\.\d{0,2})?(?:hh|h|l)?[dicuxXofFeEgGs])")
_FIELDS = re.compile(r"%([-+ #0]*)(\d*)(\.\d*)?([hl]*)(.)")


@functools.lru_cache(maxsize=256)
def pieces(text: str) -> tuple[str, ...]:
    """Plain text and conversions, alternately."""
    return tuple(_CONVERSION.split(text))


def formatted(text: str, values: Sequence[float | str]) -> str:
    parts, remaining = list(pieces(text)), iter(values)
    parts[1::2] = ["%" if part == "%%" else _field(part, next(remaining)) for part in parts[1::2]]
    return "".join(parts)


@functools.lru_cache(maxsize=256)
def _parsed(conversion: str) -> tuple[str, str, str, str, str]:
    return _FIELDS.findall(conversion)[0]  # type: ignore[no-any-return]


def _field(conversion: str, value: Any) -> str:
    """Python's `%` agrees with C on strings and finite reals. The rest is worked out here."""
    flags, width, precision, length, letter = _parsed(conversion)
    if letter == "c":
        return f"%{flags}{width}c" % (int(value) % 256)
    if letter in "diuxXo":
        return _integer(value, flags, int(width or 0), precision, length, letter)
    if letter != "s" and not math.isfinite(value):
        flags = flags.replace("0", "")
    return f"%{flags}{width}{precision}{letter}" % (value,)


def _integer(value: int, flags: str, width: int, precision: str, length: str, letter: str) -> str:
    signed = letter in "di"
    if "h" in length:
        span = 256 if length == "hh" else 65_536
        lowest = -span // 2 if signed else 0
        value = (value - lowest) % span + lowest
    digits = format(abs(value), letter if letter in "xXo" else "d").lstrip("0")
    digits = digits.zfill(int(precision[1:] or 0) if precision else 1)
    prefix = ""
    if signed:
        prefix = "-" if value < 0 else "+" if "+" in flags else " " if " " in flags else ""
    elif "#" in flags and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    elif "#" in flags and letter in "xX" and value:
        prefix = "0" + letter
    if "-" in flags:
        return (prefix + digits).ljust(width)
    if "0" in flags and not precision:
        digits = digits.zfill(width - len(prefix))
    return (prefix + digits).rjust(width)
