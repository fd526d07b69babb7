"""Which spellings stand for the same label."""

import re
import unicodedata
from collections.abc import Callable, Iterable

BLANK = "(blank)"  # the second label of a column in which one mark is either present or absent

# Each entry lists the spellings of a column's two values.
_TWO_VALUES = (
    ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}),
    ({"male", "m"}, {"female", "f"}),
)


def normalised(label: str) -> str:
    """The same for Oak, OAK and "oak.", or for 7, 007 and 7.0. Short codes keep their case."""
    text = " ".join(unicodedata.normalize("NFKC", label).split())
    if whole := re.fullmatch(r"0*([0-9]+)(\.0*)?", text):
        return whole[1]
    return text.casefold().removesuffix(".") if len(text) > 2 else text


def label_key(labels: Iterable[str]) -> Callable[[str], str]:
    """A function that gives the same result for those of these labels that mean the same."""
    lowered = {label.lower() for label in labels} - {BLANK}
    # Letters alone, such as N, T and Y, may be three codes.
    spelt_out = len(lowered) <= 2 or any(len(label) > 1 for label in lowered)
    for first, second in _TWO_VALUES:
        if spelt_out and lowered <= first | second:
            meanings = dict.fromkeys(first, "first") | dict.fromkeys(second, "second")
            return lambda label: meanings.get(label.lower(), label)
    return lambda label: label if label[:1].isdigit() and label[-1].isdigit() else normalised(label)
