"""`printf`'s formats, which are also Python's."""

import functools
import re
from collections.abc import Sequence

from vizpar.simd.kernels.codes import Scalar

SCALARS = (
    dict.fromkeys("dic", Scalar.INT)
    | dict.fromkeys("uxXo", Scalar.UNSIGNED)
    | dict.fromkeys("feEgG", Scalar.DOUBLE)
)
_CONVERSION = re.compile(r"(%%|%[-+ #0]{0,5}\d{0,3}(?:\.\d{0,2})?[hl]?[dicuxXofeEgGs])")


def pieces(text: str) -> list[str]:
    """Plain text and conversions, alternately."""
    return _CONVERSION.split(text)


def formatted(text: str, values: Sequence[float]) -> str:
    pairs = zip(_letters(text), values, strict=True)
    return text % tuple(int(value) % 256 if letter == "c" else value for letter, value in pairs)


@functools.lru_cache(maxsize=256)
def _letters(text: str) -> list[str]:
    return [piece[-1] for piece in pieces(text)[1::2] if piece != "%%"]
