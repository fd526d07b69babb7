"""What a unit does with its net input. `maths` says what a definition may use."""

from abc import ABC, abstractmethod

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.losses import Loss, SquaredError
from vizpar.learn.maths import Operand, logistic, multiply_add


class Activation(ABC):
    loss: Loss = SquaredError()  # What an output layer of these units trains on.

    @abstractmethod
    def apply(self, net: Operand) -> Operand: ...

    @abstractmethod
    def slope(self, output: Operand) -> Operand:
        """The derivative, from the output. It must be finite at 0, which spare lanes hold."""

    def starting_output(self, outputs: int) -> float:
        """Where each of so many outputs starts, if there are no targets to go by."""
        return 0

    def net_input_for(self, output: Floats) -> Floats:
        """A net input that gives about this output, for the starting biases."""
        return output


class Linear(Activation):
    def apply(self, net: Operand) -> Operand:
        return net

    def slope(self, output: Operand) -> Operand:
        return 1.0


class Sigmoid(Activation):
    def apply(self, net: Operand) -> Operand:
        return logistic(net)

    def slope(self, output: Operand) -> Operand:
        return multiply_add(-output, output, output)

    def starting_output(self, outputs: int) -> float:
        return 1 / max(outputs, 2)  # Several outputs are taken for equally common classes.

    def net_input_for(self, output: Floats) -> Floats:
        unsaturated = np.clip(output, 0.01, 0.99)
        return np.asarray(np.log(unsaturated / (1 - unsaturated)), np.float32)


ACTIVATIONS: dict[str, Activation] = {"sigmoid": Sigmoid(), "linear": Linear()}
