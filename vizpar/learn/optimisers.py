"""How a step down the gradient changes a weight. `maths` says what a definition may use."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from vizpar.learn.maths import Operand


class OptimiserSettings(NamedTuple):
    rate: float
    momentum: float


class Optimiser(ABC):
    memories = 1  # The values kept for each weight, starting at 0. The first is its last change.

    @abstractmethod
    def update(
        self, weight: Operand, step: Operand, memory: Sequence[Operand], settings: OptimiserSettings
    ) -> tuple[Operand, Sequence[Operand]]:
        """The new weight and memory. `step` is -rate × the mean gradient."""

    def needs_memory(self, settings: OptimiserSettings) -> bool:
        """False if the new weight is just weight + step, which kernels do faster."""
        return True


class Momentum(Optimiser):
    def update(
        self, weight: Operand, step: Operand, memory: Sequence[Operand], settings: OptimiserSettings
    ) -> tuple[Operand, Sequence[Operand]]:
        change = step + memory[0] * settings.momentum
        return change + weight, [change]

    def needs_memory(self, settings: OptimiserSettings) -> bool:
        return settings.momentum != 0


MOMENTUM = Momentum()
