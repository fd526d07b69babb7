"""The activations, loss and optimiser that a kernel is compiled for, and how it calls them.

Each set of definitions is a numba type of its own, so they are inlined and cost nothing to pass.
The type is named by a hash of their instructions, so a changed definition misses the disk cache.
"""

import functools
import hashlib
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from vizpar.learn.activations import ACTIVATIONS, Activation
from vizpar.learn.kernels.primitives import (
    VECTOR,
    Builder,
    Type,
    Value,
    advance,
    integer,
    primitive,
)
from vizpar.learn.kernels.tracing import Traced, TracedProduct
from vizpar.learn.kernels.vectors import Vectors, register_places, splat
from vizpar.learn.optimisers import Optimiser, OptimiserSettings

HIDDEN = 0  # The hidden layers' place in `Formulas.activations`.


class Formulas:
    """Get one from `formulas_for`."""

    def __init__(self, activations: tuple[Activation, ...], optimiser: Optimiser) -> None:
        self.activations, self.loss, self.optimiser = activations, activations[-1].loss, optimiser
        self.type = _FormulasType(self._digest())
        self._numba_type_ = self.type  # Numba's shortcut for `typeof_impl`, a few µs a call.
        _BY_TYPE[self.type] = self

    def _digest(self) -> str:
        settings = len(OptimiserSettings._fields)
        inputs = [VECTOR] * (3 + settings + self.optimiser.memories)
        function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), inputs), "all")
        builder = ir.IRBuilder(function.append_basic_block())
        x, y, z, *rest = (Traced(builder, [argument]) for argument in function.args)
        results = [result for a in self.activations for result in (a.apply(x), a.slope(x))]
        results += [self.loss.add(x, y, z), self.loss.gradient(x, y)]
        weight, memory = self.optimiser.update(
            x, y, rest[settings:], OptimiserSettings._make(rest[:settings])
        )
        named = [x.registers(result)[0].get_reference() for result in (*results, weight, *memory)]
        return hashlib.sha256(f"{function}{named}".encode()).hexdigest()[:16]


@functools.cache
def formulas_for(
    hidden: Activation, output: Activation, optimiser: Optimiser
) -> tuple[Formulas, int]:
    """Returns the formulas, and the output layer's place among their activations.

    If both layers have the same activation, linear takes the second place. Then one compilation
    serves for classification and for regression.
    """
    linear = ACTIVATIONS["linear"]
    spare = (linear,) if output is hidden and linear.loss is output.loss else ()
    activations = (hidden, *(spare or (output,)))
    return Formulas(activations, optimiser), activations.index(output)


class _FormulasType(types.Type):  # type: ignore[misc]
    def __init__(self, digest: str) -> None:
        super().__init__(f"Formulas({digest})")


_BY_TYPE: dict[Type, Formulas] = {}
typeof_impl.register(Formulas)(lambda formulas, _context: formulas.type)
register_model(_FormulasType)(lambda manager, kind: models.StructModel(manager, kind, []))
unbox(_FormulasType)(lambda kind, _object, c: NativeValue(c.context.get_constant_null(kind)))


def _like_last(*kinds: Type) -> Type:
    return kinds[-1]


@primitive(_like_last)
def activate(builder: Builder, formulas: Type, which: Value, nets: Vectors) -> Vectors:
    return _choose(builder, formulas, which, nets, lambda activation, x: activation.apply(x))


@primitive(_like_last)
def times_slope(
    builder: Builder, formulas: Type, which: Value, outputs: Vectors, values: Vectors
) -> Vectors:
    factor = Traced(builder, values)
    return _choose(builder, formulas, which, outputs, lambda each, y: factor * each.slope(y))


@primitive(_like_last)
def add_loss(builder: Builder, formulas: Type, *total_output_target: Vectors) -> Vectors:
    operands = [Traced(builder, values) for values in total_output_target]
    return operands[0].registers(_BY_TYPE[formulas].loss.add(*operands))


@primitive(_like_last)
def loss_gradient(builder: Builder, formulas: Type, outputs: Vectors, targets: Vectors) -> Vectors:
    output, target = Traced(builder, outputs), Traced(builder, targets)
    return output.registers(_BY_TYPE[formulas].loss.gradient(output, target))


# Packed weights are followed by each of the optimiser's memories, all the same distance apart.
# In the next two functions, `weights` and `memory` point into the weights and the first memory.


@primitive(lambda *_: types.void)
def update_rows(
    builder: Builder,
    formulas: Type,
    settings: Value,
    weights: Value,
    memory: Value,
    steps: Vectors,
    rows: int = 1,
    width: Value = 0,
) -> None:
    """The rows lie `width` floats apart."""
    count = len(steps) // rows
    for row in range(rows):
        offset = builder.mul(integer(width), integer(row))
        places = advance(builder, weights, offset), advance(builder, memory, offset)
        _update(formulas, settings, Traced(builder, steps[row * count :][:count]), *places)


@primitive(_like_last)
def update_by_product(
    builder: Builder, formulas: Type, settings: Value, weights: Value, memory: Value, *pair: Vectors
) -> Vectors:
    """One row, whose steps are the product of a pair. Returns the new weights."""
    step = TracedProduct(Traced(builder, pair[0]), Traced(builder, pair[1]))
    return _update(formulas, settings, step, weights, memory)


@primitive(lambda *_: types.void)
def update_one(builder: Builder, formulas: Type, settings: Value, step: Value, *at: Value) -> None:
    """`at` is the weight's address, its first memory's, and the floats between its memories."""
    _update(formulas, settings, Traced(builder, [step]), *at)


def _update(
    formulas: Type, settings: Value, step: Traced, weights: Value, memory: Value, size: Value = None
) -> Vectors:
    builder, optimiser, like = step.builder, _BY_TYPE[formulas].optimiser, step.like
    count, is_vector = len(like), like[0].type == VECTOR
    numbers = [builder.fptrunc(number, ir.FloatType()) for number in settings]
    given = [Traced(builder, [splat(builder, n) if is_vector else n] * count) for n in numbers]
    starts = [weights, memory]
    while len(starts) <= optimiser.memories:
        if size is None:
            first, second = (builder.ptrtoint(start, ir.IntType(64)) for start in starts)
            size = builder.sdiv(builder.sub(second, first), integer(4))
        starts.append(advance(builder, starts[-1], size))
    places = [register_places(builder, start, count) if is_vector else [start] for start in starts]
    old = [Traced(builder, [builder.load(place, align=4) for place in row]) for row in places]
    weight, remembered = optimiser.update(old[0], step, old[1:], OptimiserSettings._make(given))
    results = [step.registers(new) for new in (weight, *remembered)]
    for row, values in reversed(list(zip(places, results, strict=True))):
        for place, value in zip(row, values, strict=True):
            builder.store(value, place, align=4)
    return results[0]


def _choose(
    builder: Builder,
    formulas: Type,
    which: Value,
    values: Vectors,
    formula: Callable[[Activation, Traced], Any],
) -> Vectors:
    """The formula for the first or the second activation. A constant `which` needs no branch."""
    activations, x = _BY_TYPE[formulas].activations, Traced(builder, values)
    if isinstance(which, int):
        return x.registers(formula(activations[which], x))
    ends = []
    with builder.if_else(builder.icmp_signed("==", which, which.type(HIDDEN))) as branches:
        for branch, activation in zip(branches, activations, strict=True):
            with branch:
                ends.append((x.registers(formula(activation, x)), builder.block))
    merged = [builder.phi(VECTOR) for _ in values]
    for results, block in ends:
        for phi, result in zip(merged, results, strict=True):
            phi.add_incoming(result, block)
    return merged
