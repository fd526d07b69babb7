"""One published figure beside ours, and how the two are judged."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

Value = float | str
_PRINTED_WITHIN, _PREDICTED_WITHIN = 0.01, 0.05


class Kind(StrEnum):
    RECOMPUTED = "recomputed"
    CORRECTED = "corrected"
    FITTED = "fitted"
    PREDICTED = "predicted"


class Verdict(StrEnum):
    AGREES = "agrees"
    MISS = "MISS"
    SLIP = "paper's slip"
    UNCHECKED = "unchecked"


_MEANINGS = {
    Kind.RECOMPUTED: "the paper's own arithmetic, done again",
    Kind.CORRECTED: "the same, where the paper slips",
    Kind.FITTED: "we tuned a constant to this figure, so agreement proves little",
    Kind.PREDICTED: "from our model, with nothing tuned to this figure",
}
HEADINGS = ("Figure", "Published", "Ours", "Kind", "Verdict")
BEYOND_REACH = "Cannot be reproduced"
KEY = (
    *(f"{kind.capitalize()}: {meaning}." for kind, meaning in _MEANINGS.items()),
    f"Counts must be equal to agree, predictions within {_PREDICTED_WITHIN:.0%}, and the rest "
    f"within {_PRINTED_WITHIN:.0%}.",
    "Unchecked: the paper has no value that we could read.",
)


class Figure(NamedTuple):
    name: str
    published: Value | None  # None where the paper has no value that can be read
    ours: Value
    kind: Kind
    note: str = ""

    @property
    def difference(self) -> float | None:
        """As a share of the published value."""
        if isinstance(self.published, str | None) or isinstance(self.ours, str):
            return None
        return self.ours / self.published - 1

    @property
    def verdict(self) -> Verdict:
        if self.published is None:
            return Verdict.UNCHECKED
        if self.difference is None or isinstance(self.ours, int):
            agrees = self.ours == self.published
        else:
            within = _PREDICTED_WITHIN if self.kind == Kind.PREDICTED else _PRINTED_WITHIN
            agrees = abs(self.difference) <= within
        if agrees:
            return Verdict.AGREES
        return Verdict.SLIP if self.kind == Kind.CORRECTED else Verdict.MISS

    def cells(self) -> tuple[str, str, str, str, str]:
        """Under `HEADINGS`."""
        verdict = str(self.verdict)
        if self.kind != Kind.CORRECTED and abs(self.difference or 0) >= 0.0005:
            verdict += f" ({self.difference:+.1%})"
        published = "none" if self.published is None else _shown(self.published)
        ours = self.ours
        if isinstance(ours, float):
            ours = round(ours, max(_decimals(published), 3 - len(str(int(ours)).lstrip("0"))))
        return self.name, published, _shown(ours), str(self.kind), verdict


class Paper(NamedTuple):
    name: str
    title: str
    figures: Callable[[], Iterable[Figure]]
    beyond_reach: tuple[str, ...]  # what cannot be reproduced, each with the reason


def network_name(layers: Iterable[int]) -> str:
    return "-".join(map(str, layers))


def yes_or_no(holds: object) -> str:
    return "yes" if holds else "no"


def _decimals(number: str) -> int:
    return len(number.partition(".")[2])


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:,.10g}"
