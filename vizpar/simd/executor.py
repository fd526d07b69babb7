"""The interpreter's working memory: loaded from a state, run, and saved as the next state."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vizpar.simd.encoding import encode
from vizpar.simd.kernels import codes, dispatch, interpreter
from vizpar.simd.kernels.codes import Scalar, Status
from vizpar.simd.program import CompiledProgram
from vizpar.simd.scalars import from_words, to_words, words_in
from vizpar.simd.state import ArrayState, StoredLevel, StoredPlane
from vizpar.timeline.frame import Mask

# Only runaway recursion gets this far.
_MAX_WORDS, _MAX_PLANES, _MAX_LEVELS = 2**21, 18_000, 8192
_STATUSES = tuple(Status)  # By number. Calling the enum takes a good part of a short run.


class ArrayExecutor:
    """Only the planes that changed are copied, in either direction."""

    def __init__(self, program: CompiledProgram, clocks: Mapping[str, float]) -> None:
        self.program = program
        self.tables = encode(program, clocks)
        self._record = np.zeros(1, codes.ARRAY)
        self.m = self._record[0]
        grid, nodes = program.grid, program.grid.nodes
        self.m["nx"], self.m["ny"], self.m["nproc"] = grid.nx, grid.ny, nodes
        self.m["served"] = self.m["round_limit"] = -1
        self._blank = StoredPlane(np.zeros(nodes, np.int32), np.zeros(nodes, bool))
        self._arrays: dict[str, NDArray[Any]] = {}
        self._share(code=self.tables.code, operands=self.tables.operands)
        self._share(functions=self.tables.functions)
        self.pauses = self._allocate("pauses", len(program.instructions), np.uint8)
        # For each instruction: its clocks, its clocks × active PEs, and how often it ran.
        self.profile = self._allocate("profile", (len(program.instructions), 3), np.float64)
        self.calls = self._allocate("calls", codes.MAX_CALLS + 1, codes.CALL)
        self.culprits = self._allocate("culprits", nodes, np.bool_)
        self._allocate("reals", max(nodes, 3 * codes.CHUNK), np.float64)
        self._allocate("ports", nodes, np.int32)[:] = grid.router_ports()
        max_operands = max(len(instruction.operands) for instruction in program.instructions)
        self.located = self._allocate("located", max_operands + 1, np.int32)
        self._allocate("lanes", 4 * codes.CHUNK, np.int32)
        for scratch in ("listed", "places", "partners", "carried", "carried_known"):
            self._allocate(scratch, 2 * nodes + 2, np.int32)
        self._current: ArrayState | None = None
        self._linked = False
        functions = program.functions
        self._make_room(
            program.global_words + min(sum(f.word_reach for f in functions), _MAX_WORDS // 2),
            program.global_planes + functions[0].plane_reach + 64,
            functions[0].levels + 16,
        )
        self.first = self._first_state()

    def load(self, state: ArrayState) -> None:
        if state is self._current:
            return
        m, arrays = self.m, self._arrays
        m["pc"], m["step"], m["clocks"] = state.pc, state.step, state.clocks
        m["depth"], m["level"] = len(state.calls) - 1, len(state.levels) - 1
        m["listed_count"] = m["clear_path"] = -1
        self.words[: len(state.words)] = state.words
        self.calls[: len(state.calls)] = state.calls
        self.profile[:] = state.profile
        changed = arrays["changed"][: len(state.planes)]
        for number, (plane, stale) in enumerate(zip(state.planes, changed.tolist(), strict=True)):
            if stale or plane is not self._planes[number]:
                if plane is not self._blank:
                    arrays["planes"][number] = plane.words
                arrays["known"][number] = plane.known
                self._planes[number] = plane
        changed[:] = codes.UNCHANGED
        for number, level in enumerate(state.levels):
            arrays["masks"][number] = level.flags
            arrays["levels"][number] = (level.working, level.chunks, level.pc, 0)
        self._levels = list(state.levels)
        self._current = state

    def run(self, end_step: int) -> Status:
        if not self._linked:  # Linking is put off until now, since it may compile the kernels.
            self.tables.code["kernel"] = [*map(dispatch.address_for, self.program.instructions)]
            self._linked = True
        while True:
            self._current = None
            status = _STATUSES[interpreter.run(self._record, end_step)]
            if status is not Status.NEEDS_ROOM:
                return status
            function = self.program.functions[self.program.instructions[self.m["pc"]].count]
            state = self.snapshot()
            words = len(state.words) + function.word_reach
            planes = len(state.planes) + function.plane_reach
            levels = len(state.levels) + function.levels
            if words > _MAX_WORDS or planes > _MAX_PLANES or levels > _MAX_LEVELS:
                return Status.TOO_DEEP
            self._make_room(2 * words, min(2 * planes, _MAX_PLANES), 2 * levels)
            self.load(state)

    def snapshot(self) -> ArrayState:
        if self._current:
            return self._current
        m, arrays = self.m, self._arrays
        calls = self.calls[: m["depth"] + 1].copy()
        top, depth = int(calls[-1]["plane_top"]), int(m["level"]) + 1
        changed = arrays["changed"][:top]
        for number in changed.nonzero()[0].tolist():
            self._planes[number] = (
                self._blank
                if changed[number] == codes.BLANKED
                else StoredPlane(arrays["planes"][number].copy(), arrays["known"][number].copy())
            )
        changed[:] = codes.UNCHANGED
        records = arrays["levels"][:depth]
        self._levels = [
            StoredLevel(arrays["masks"][number].copy(), working, chunks, pc)
            if is_new
            else self._levels[number]
            for number, (working, chunks, pc, is_new) in enumerate(records.tolist())
        ]
        records["changed"] = 0
        self._current = ArrayState(
            self.program,
            int(m["pc"]),
            int(m["step"]),
            float(m["clocks"]),
            self.words[: calls[-1]["word_top"]].copy(),
            tuple(self._planes[:top]),
            tuple(self._levels),
            calls,
            self.profile.copy(),
        )
        return self._current

    def folded(self, state: ArrayState, rounds: int) -> NDArray[np.float64]:
        """Each PE's partial result, when the reduction about to run is cut short."""
        self.load(state)
        self.m["round_limit"], self.m["resumed_at"] = rounds, state.step
        self.run(state.step + 1)
        self.m["round_limit"] = -1
        return self._arrays["reals"][: self.program.grid.nodes].copy()

    def read_singular(self, address: int, scalar: Scalar) -> float:
        words = self.words[address : address + words_in(scalar), None]
        value: float = from_words(words, scalar)[0].item()
        return value

    def write_singular(self, address: int, scalar: Scalar, values: ArrayLike) -> None:
        words = to_words(values, scalar).T.reshape(-1)
        self.words[address : address + len(words)] = words
        self._current = None

    def write_plural(self, address: int, scalar: Scalar, pes: Any, values: ArrayLike) -> None:
        """Writes one element on the PEs that `pes` indexes."""
        for word, words in enumerate(to_words(values, scalar)):
            self._arrays["planes"][address + word, pes] = words
            self._arrays["known"][address + word, pes] = True
            self._arrays["changed"][address + word] = codes.WRITTEN
        self._current = None

    def activate(self, active: Mask) -> None:
        """Replaces the outermost active set."""
        self._arrays["masks"][0] = active
        self._arrays["levels"][0] = (active.sum(), -1, -1, 1)
        self.m["listed_count"] = self.m["clear_path"] = -1
        self._current = None

    def _first_state(self) -> ArrayState:
        program, start = self.program, self.program.functions[0]
        for constant in program.constants:
            self.write_singular(constant.address, constant.scalar, np.asarray(constant.constant))
        iproc = np.arange(program.grid.nodes)
        for plane, values in enumerate((iproc, iproc % program.grid.nx, iproc // program.grid.nx)):
            self.write_plural(plane, Scalar.INT, iproc, values)
        self.activate(iproc >= 0)
        words, planes = program.global_words, program.global_planes
        after = (words + start.words, planes + start.planes)
        tops = (words + start.word_reach, planes + start.plane_reach)
        self.calls[0] = (0, 0, words, planes, *after, *tops, start.bytes)
        return self.snapshot()

    def _make_room(self, words: int, planes: int, levels: int) -> None:
        """Never shrinks, so that every earlier state still fits. The contents are lost."""
        m, nodes = self.m, self.program.grid.nodes
        for room, wanted in (("word_room", words), ("plane_room", planes), ("level_room", levels)):
            m[room] = max(m[room], wanted)
        self.words = self._allocate("words", m["word_room"] + 2, np.int32)
        self._allocate("planes", (m["plane_room"] + 1, nodes), np.int32)
        self._allocate("known", (m["plane_room"] + 1, nodes), np.bool_)
        self._allocate("changed", m["plane_room"] + 1, np.uint8)
        self._allocate("masks", (m["level_room"] + 1, nodes), np.uint8)
        self._allocate("levels", m["level_room"] + 1, codes.LEVEL)
        self._planes = [self._blank] * int(m["plane_room"])
        self._levels = []
        self._current = None

    def _allocate(self, name: str, shape: Any, dtype: Any) -> NDArray[Any]:
        """Zeros that start on a cache line, where wide loads and stores are fastest."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        raw = np.zeros(size + 64, np.uint8)
        array: NDArray[Any] = raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
        self._share(**{name: array})
        return array

    def _share(self, **arrays: NDArray[Any]) -> None:
        self._arrays.update(arrays)
        for name, array in arrays.items():
            self.m[name] = array.ctypes.data
