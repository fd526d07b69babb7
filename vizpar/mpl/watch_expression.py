"""An MPL expression evaluated on a frame of any machine, for painting and for breakpoints.

It is compiled like a program, and run on a scratch array that shares the frame's variables.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from vizpar.mpl import typed
from vizpar.mpl.compiler import assemble
from vizpar.mpl.expressions import ExpressionChecker
from vizpar.mpl.operators import constant, scalar_of
from vizpar.mpl.parser import parse
from vizpar.mpl.scopes import Scopes
from vizpar.mpl.source import Node, Source
from vizpar.simd import faults
from vizpar.simd.costs import clock_table
from vizpar.simd.executor import ArrayExecutor
from vizpar.simd.grid import Grid
from vizpar.simd.kernels.codes import Scalar, Status
from vizpar.simd.machine import RunState
from vizpar.simd.program import COORDINATES
from vizpar.simd.scalars import name_of, to_words
from vizpar.simd.state import ArrayState, StoredPlane, StoredVariable
from vizpar.support.errors import VizparError
from vizpar.timeline.frame import Frame, Mask, Plane, Variable
from vizpar.timeline.machine import Topology

_SCALARS = {name_of(scalar): scalar for scalar in Scalar}
_ANSWER = "the answer"
_MAX_ELEMENTS = 20_000


class _ShorthandChecker(ExpressionChecker):
    """Lets `h` stand for `h[0]` where that is its only element, as it is without folding."""

    def value(self, node: Node) -> typed.Expression:
        found = self.anything(node) if node.data == "name" else None
        if isinstance(found, typed.Element) and set(found.shape) == {1}:
            return replace(found, subscripts=(constant(0),) * len(found.shape))
        return super().value(node)


class WatchExpression:
    """Raises `SourceError` if the text is not an expression."""

    def __init__(self, text: str, topology: Topology) -> None:
        self.text = text.strip()
        self._source = Source("expression", self.text)
        self._tree = parse(self._source, "question")[0].children[0]
        tokens = self._tree.scan_values(lambda token: getattr(token, "type", "") == "NAME")
        self.names = frozenset(map(str, tokens)) - set(COORDINATES)
        self._grid = topology if isinstance(topology, Grid) else Grid(topology.nodes, 1)
        self._compiled: tuple[object, ArrayExecutor] | None = None

    def answer(self, frame: Frame) -> Plane:
        """Unset on the nodes where it faults. Raises `VizparError` if the fault has no node."""
        variables = frame.variables
        used = {name: variables[name] for name in sorted(self.names) if name in variables}
        is_array = isinstance(frame.state, RunState)
        constants = frame.state.array.program.named_constants if is_array else {}
        executor = self._executor(used, constants)
        start, active = _with_variables(executor.first, used), np.ones(self._grid.nodes, bool)
        while active.any():
            executor.load(start)
            executor.activate(active)
            status = executor.run(len(executor.program.instructions))
            if status is Status.NEEDS_HOST:  # It has reached its HALT.
                state = executor.snapshot()
                return state.variable(state.program.globals[_ANSWER]).plane()
            fault = faults.explain(executor, status)
            if status is Status.BLOCKED or not active[fault.nodes].any():
                raise VizparError(fault.message)
            active[fault.nodes] = False
        return Plane(np.zeros(len(active)), active)

    def holds(self, frame: Frame) -> Mask:
        """False where it has no value, as when one of its names is out of scope."""
        try:
            values, known = self.answer(frame)
        except VizparError:
            return np.zeros(self._grid.nodes, bool)
        return np.asarray(known & (values != 0))

    def _executor(
        self, used: Mapping[str, Variable], constants: Mapping[str, int]
    ) -> ArrayExecutor:
        types = [(name, _SCALARS[v.type_name], v.plural, v.shape) for name, v in used.items()]
        if self._compiled and self._compiled[0] == (types, constants):
            return self._compiled[1]
        symbols = [typed.Symbol(*each) for each in types]
        scopes = Scopes(self._source, self._grid, constants)
        for symbol in symbols:
            if np.prod(symbol.shape) > _MAX_ELEMENTS and symbol.plural:
                raise VizparError(f"`{symbol.name}` is too large to use in an expression.")
            scopes.define(symbol.name, symbol)
        value = _ShorthandChecker(scopes).value(self._tree)
        if value.effects:
            message = "An expression here cannot change a variable. To compare, write `==`."
            raise self._source.error(self._tree, message)
        answer = typed.Symbol(_ANSWER, scalar_of(value), True)
        target = typed.Element(answer.scalar, True, answer)
        store = typed.Evaluation(1, typed.Assignment(answer.scalar, True, target, value))
        start = typed.Function("", None, (), typed.Block(1, [store]), 1, 1)
        unit = typed.TranslationUnit([*symbols, answer], start, ())
        executor = ArrayExecutor(assemble(scopes, unit, {}), clock_table())
        self._compiled = (types, constants), executor
        return executor


def _with_variables(state: ArrayState, used: Mapping[str, Variable]) -> ArrayState:
    words, planes = state.words.copy(), list(state.planes)
    for name, variable in used.items():
        storage = state.program.globals[name]
        span = slice(storage.address, storage.address + storage.size)
        if not variable.plural:
            words[span] = to_words(variable.on_node(0).values.ravel(), storage.scalar).T.ravel()
        elif isinstance(variable, StoredVariable):
            planes[span] = variable.stored_planes()
        else:
            elements = (variable.plane(index) for index in np.ndindex(variable.shape))
            planes[span] = [
                StoredPlane(word, known)
                for values, known in elements
                for word in to_words(values, storage.scalar)
            ]
    return replace(state, words=words, planes=tuple(planes))
