"""The training rules, and the settings of one."""

from dataclasses import dataclass
from typing import NamedTuple

from vizpar.learn.checks import real_number, whole_number
from vizpar.support.errors import InputError

DEFAULT_BATCH_SIZE = 32
HIGHEST_RATE = 1e30


class RuleInfo(NamedTuple):
    name: str
    title: str
    sentence: str
    default_rate: float  # For sigmoid outputs on standardised inputs.


RULES = {
    info.name: info
    for info in (
        RuleInfo(
            "batch",
            "Batch",
            "Averages the weight changes over all patterns, and updates once a sweep.",
            2.0,
        ),
        RuleInfo("pattern", "Per-pattern", "Updates the weights after every pattern.", 0.5),
        RuleInfo(
            "minibatch",
            "Minibatch",
            "Averages the weight changes over a small group of patterns, then updates.",
            2.0,
        ),
        RuleInfo(
            "pipelined",
            "Pipelined",
            "Updates after every pattern, but the hidden layers do so one pattern late.",
            0.5,
        ),
        RuleInfo(
            "lm",
            "Levenberg-Marquardt",
            "Solves for a step from the error's curvature: few sweeps, each of them costly.",
            1.0,
        ),
    )
}


@dataclass(frozen=True, init=False)
class Rule:
    """A rate or batch size of None means the usual one.

    Only `minibatch` reads `batch_size`, and `lm` reads neither `rate` nor `momentum`.
    """

    name: str
    rate: float
    momentum: float
    batch_size: int | None

    def __init__(
        self,
        name: str = "batch",
        rate: float | None = None,
        momentum: float = 0.0,
        batch_size: int | None = None,
    ) -> None:
        if not isinstance(name, str) or name not in RULES:
            raise InputError(f"There is no rule {name!r}. Choose from {', '.join(RULES)}.")
        rate = RULES[name].default_rate if rate is None else real_number(rate, "The rate")
        if not 0 <= rate <= HIGHEST_RATE:
            raise InputError(f"The rate must be from 0 to {HIGHEST_RATE:g}, not {rate:g}.")
        momentum = real_number(momentum, "The momentum")
        if not 0 <= momentum < 1:
            raise InputError(f"The momentum must be at least 0 and below 1, not {momentum:g}.")
        if batch_size is not None:
            batch_size = whole_number(batch_size, "The batch size", 1)
        vars(self).update(name=name, rate=rate, momentum=momentum, batch_size=batch_size)

    @property
    def title(self) -> str:
        return RULES[self.name].title

    def group_size(self, patterns: int) -> int:
        """How many of a sweep's patterns go into one update."""
        if self.name == "minibatch":
            return min(self.batch_size or DEFAULT_BATCH_SIZE, patterns)
        return 1 if self.name in ("pattern", "pipelined") else patterns

    def updates_per_sweep(self, patterns: int) -> int:
        return -(-patterns // self.group_size(patterns))
