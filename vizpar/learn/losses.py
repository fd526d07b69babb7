"""What training minimises. `maths` says what a definition may use."""

from abc import ABC, abstractmethod

from vizpar.learn.maths import Operand, multiply_add


class Loss(ABC):
    @abstractmethod
    def add(self, total: Operand, output: Operand, target: Operand) -> Operand:
        """`total` plus twice one output's loss. E is the sum over P patterns, divided by 2P."""

    @abstractmethod
    def gradient(self, output: Operand, target: Operand) -> Operand:
        """The derivative of one output's loss with respect to that output."""


class SquaredError(Loss):
    def add(self, total: Operand, output: Operand, target: Operand) -> Operand:
        miss = output - target
        return multiply_add(miss, miss, total)

    def gradient(self, output: Operand, target: Operand) -> Operand:
        return output - target
