"""An immutable copy of the array's state, and the variables that it holds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizpar.simd.kernels.codes import PARKED_BY, Base
from vizpar.simd.program import CompiledFunction, CompiledProgram, Operand, Storage
from vizpar.simd.scalars import from_words, name_of, words_in
from vizpar.support.caching import cached_property
from vizpar.timeline.frame import Index, Mask, Plane, Variable, is_element


class StoredPlane(NamedTuple):
    """One word of every PE's memory. A double uses the `known` of its first plane."""

    words: NDArray[np.int32]
    known: Mask


class StoredLevel(NamedTuple):
    """One active set, as `codes.LEVEL` and `codes.PARKED_BY` describe it."""

    flags: NDArray[np.uint8]
    working: int
    chunks: int
    pc: int

    @property
    def active(self) -> Mask:
        return (self.flags & 1).view(bool)

    @property
    def parked(self) -> dict[str, Mask]:
        return {how: mask for how, code in PARKED_BY.items() if (mask := self.flags == code).any()}


@dataclass(frozen=True, eq=False)
class ArrayState:
    program: CompiledProgram
    pc: int
    step: int
    clocks: float
    words: NDArray[np.int32]
    planes: tuple[StoredPlane, ...]
    levels: tuple[StoredLevel, ...]
    calls: NDArray[np.void]
    profile: NDArray[np.float64]  # for each instruction: clocks, clocks × active PEs, and runs

    @cached_property
    def active(self) -> Mask:
        return self.levels[-1].active

    def blocks(self) -> Iterator[tuple[object, int]]:
        nodes = self.program.grid.nodes
        # The constants allow for Python's object overhead, which dominates on a tiny array.
        yield self, self.words.nbytes + self.profile.nbytes + nodes + 8 * len(self.planes) + 4096
        yield from ((plane, 5 * nodes + 320) for plane in self.planes)
        yield from ((level, nodes + 200) for level in self.levels)

    def function(self, depth: int = -1) -> CompiledFunction:
        return self.program.functions[int(self.calls[depth]["function"])]

    def pcs(self) -> list[int]:
        """Where each call in progress has got to, outermost first."""
        return [*(self.calls["return_pc"][1:] - 1).tolist(), self.pc]

    def resolved(self, storage: Storage, depth: int = -1) -> Storage:
        """The same storage, with an absolute address and a known length."""
        if storage.base is Base.GLOBAL:
            return storage
        call, shape = self.calls[depth], storage.shape
        if storage.base is Base.PARAMETER:
            address, length = self.words[call["words"] + storage.address :][:2].tolist()
            shape = (length, *shape[1:])
        else:
            field = "planes" if storage.plural else "words"
            start = call[field if storage.base is Base.CALL else f"next_{field}"]
            address = storage.address + int(start)
        return replace(storage, base=Base.GLOBAL, address=address, shape=shape)

    def locals(self, depth: int = -1) -> Iterator[Storage]:
        """Those in scope in one call, outermost first."""
        pc = self.pcs()[depth]
        return (v.storage for v in self.function(depth).locals if v.first_pc <= pc < v.end_pc)

    def owner(self, storage: Storage) -> Storage:
        """The resolved variable that an array parameter stands for, or is part of."""
        found = self.resolved(storage)
        if storage.base is not Base.PARAMETER:
            return found
        outer = (
            self.resolved(local, depth)
            for depth in range(len(self.calls))
            for local in self.locals(depth)
            if local.base is not Base.PARAMETER
        )
        return next(
            v
            for v in itertools.chain(self.program.globals.values(), outer)
            if v.plural == found.plural and 0 <= found.address - v.address < v.size
        )

    def variable(self, storage: Storage) -> "StoredVariable":
        return StoredVariable(self, self.resolved(storage))

    def number(self, operand: Operand) -> Any:
        """The value of a singular operand."""
        return self.variable(operand.storage).plane(self.index(operand)).values[0].item()

    def index(self, operand: Operand) -> Index:
        """The values of its subscripts, if they are all singular."""
        return tuple(int(self.words[self.resolved(s.storage).address]) for s in operand.subscripts)


class StoredVariable(Variable):
    def __init__(self, state: ArrayState, storage: Storage) -> None:
        self.state, self.storage = state, storage
        self.shape, self.plural = storage.shape, storage.plural
        self.type_name = name_of(storage.scalar)

    def offset(self, index: Index) -> int:
        """From the variable's start. A short index means the first element under it."""
        if not is_element(index, self.shape[: len(index)]):
            raise IndexError(index)
        return sum(i * self.storage.stride(d) for d, i in enumerate(index))

    def address(self, index: Index) -> int:
        return self.storage.address + self.offset(index)

    def plane(self, index: Index = ()) -> Plane:
        scalar, address = self.storage.scalar, self.address(index)
        span = slice(address, address + words_in(scalar))
        if not self.plural:
            return Plane(from_words(self.state.words[span, None], scalar), np.ones(1, bool))
        planes = self.state.planes[span]
        # An unset word holds whatever was there before, which a replay need not reproduce.
        words = np.array([plane.words for plane in planes]) * planes[0].known
        return Plane(from_words(words, scalar), planes[0].known)

    def on_node(self, node: int) -> Plane:
        width = words_in(self.storage.scalar)
        if self.plural:
            words = np.array([plane.words[node] for plane in self.stored_planes()])
            known = np.array([plane.known[node] for plane in self.stored_planes()[::width]])
        else:
            words = self.state.words[self.storage.address :][: self.storage.size]
            known = np.ones(len(words) // width, bool)
        values = from_words(words.reshape(-1, width).T * known, self.storage.scalar)
        return Plane(values.reshape(self.shape), known.reshape(self.shape))

    def changed_from(self, earlier: Variable, index: Index | None = None) -> Mask:
        assert isinstance(earlier, StoredVariable)
        width = words_in(self.storage.scalar)
        first = 0 if index is None else self.offset(index)
        span = slice(first, first + (self.storage.size if index is None else width))
        if not self.plural:
            now, then = (v.state.words[v.storage.address :][span] for v in (self, earlier))
            return np.array([not np.array_equal(now, then)])
        changed = np.zeros(self.state.program.grid.nodes, bool)
        new, old = self.stored_planes()[span], earlier.stored_planes()[span]
        for word, (after, before) in enumerate(zip(new, old, strict=True)):
            if after is not before:
                known, was_known = new[word - word % width].known, old[word - word % width].known
                changed |= (known != was_known) | (known & (after.words != before.words))
        return changed

    def stored_planes(self) -> Sequence[StoredPlane]:
        return self.state.planes[self.storage.address : self.storage.address + self.storage.size]


class VisibleVariables(Mapping[str, Variable]):
    """The globals, and the locals in scope. Nothing is built until it is asked for."""

    def __init__(self, state: ArrayState) -> None:
        self._state = state

    @cached_property
    def storage(self) -> dict[str, Storage]:
        return {**self._state.program.globals, **{v.name: v for v in self._state.locals()}}

    def __getitem__(self, name: str) -> StoredVariable:
        return self._state.variable(self.storage[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.storage)

    def __len__(self) -> int:
        return len(self.storage)
