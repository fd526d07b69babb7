"""One published figure beside ours, and how the two are judged."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

Value = float | str
_PRINTED_WITHIN, _PREDICTED_WITHIN = 0.01, 0.05


class FigureKind(StrEnum):
    RECOMPUTED = "recomputed"
    CORRECTED = "corrected"
    FITTED = "fitted"
    PREDICTED = "predicted"


class Agreement(StrEnum):
    AGREES = "agrees"
    MISS = "MISS"
    SLIP = "paper's slip"
    UNCHECKED = "unchecked"


_MEANINGS = {
    FigureKind.PREDICTED: "from our model, with nothing tuned to this figure",
    FigureKind.FITTED: "we tuned a constant to this figure, so agreement proves little",
    FigureKind.RECOMPUTED: "the paper's own arithmetic, done again",
    FigureKind.CORRECTED: "the paper slips here, so ours must match a value found another way",
}
HEADINGS = ("Figure", "Published", "Ours", "Kind", "Verdict")
NOT_REPRODUCED = "Cannot be reproduced"
KEY = (
    *(f"{kind.capitalize()}: {meaning}." for kind, meaning in _MEANINGS.items()),
    f"To agree, a count must be equal, a prediction within {_PREDICTED_WITHIN:.0%}, and anything "
    f"else within {_PRINTED_WITHIN:.0%}.",
    "Unchecked: the paper has no value that we could read.",
)


class Figure(NamedTuple):
    name: str
    published: Value | None  # None where the paper has no value that can be read
    ours: Value
    kind: FigureKind
    note: str = ""
    should_be: Value | None = None  # for a correction: the right value, found without our code

    @property
    def reference(self) -> Value | None:
        """The value that ours has to match."""
        return self.should_be if self.kind == FigureKind.CORRECTED else self.published

    @property
    def difference(self) -> float | None:
        """As a share of the reference."""
        if isinstance(self.reference, str | None) or isinstance(self.ours, str):
            return None
        return self.ours / self.reference - 1

    @property
    def verdict(self) -> Agreement:
        if self.reference is None:
            return Agreement.UNCHECKED
        if self.difference is None or isinstance(self.ours, int):
            agrees = self.ours == self.reference
        else:
            within = _PREDICTED_WITHIN if self.kind == FigureKind.PREDICTED else _PRINTED_WITHIN
            agrees = abs(self.difference) <= within
        if not agrees:
            return Agreement.MISS
        return Agreement.SLIP if self.kind == FigureKind.CORRECTED else Agreement.AGREES

    def cells(self) -> tuple[str, str, str, str, str]:
        """Under `HEADINGS`."""
        verdict = str(self.verdict)
        if self.verdict != Agreement.SLIP and abs(self.difference or 0) >= 0.0005:
            verdict += f" ({self.difference:+.1%})"
        published = "none" if self.published is None else _shown(self.published)
        decimals = len(published.partition(".")[2])
        if self.should_be is not None:
            published += f", should be {_rounded(self.should_be, decimals)}"
        return self.name, published, _rounded(self.ours, decimals), str(self.kind), verdict


class Paper(NamedTuple):
    name: str
    title: str
    figures: Callable[[], Iterable[Figure]]
    not_reproduced: tuple[str, ...]  # what cannot be reproduced, each with the reason


def predicted(name: str, published: Value | None, ours: Value, note: str = "") -> Figure:
    return Figure(name, published, ours, FigureKind.PREDICTED, note)


def fitted(name: str, published: Value, ours: Value, note: str = "") -> Figure:
    return Figure(name, published, ours, FigureKind.FITTED, note)


def recomputed(name: str, published: Value | None, ours: Value, note: str = "") -> Figure:
    return Figure(name, published, ours, FigureKind.RECOMPUTED, note)


def corrected(name: str, printed: Value, should_be: Value, ours: Value, note: str = "") -> Figure:
    return Figure(name, printed, ours, FigureKind.CORRECTED, note, should_be)


def yes_or_no(holds: object) -> str:
    return "yes" if holds else "no"


def _rounded(value: Value, decimals: int) -> str:
    """To that many decimals, or more where three digits need them."""
    if isinstance(value, float):
        value = round(value, max(decimals, 3 - len(str(int(value)).lstrip("0"))))
    return _shown(value)


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:,.10g}"
