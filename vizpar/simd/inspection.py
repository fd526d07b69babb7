"""Reading the array's stacks and its profile out of a state."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vizpar.simd.costs import CLOCK_SECONDS
from vizpar.simd.kernels.codes import PARKED_BY, Op
from vizpar.simd.state import ArrayState
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import ActiveSet, Call, ProfileRow

Totals = NDArray[np.float64]  # clocks computing, clocks communicating, clocks × active PEs


def calls(state: ArrayState) -> list[Call]:
    lines = [state.program.instructions[pc].line for pc in state.pcs()]
    found = [Call(state.function(depth).name, line) for depth, line in enumerate(lines)]
    return found[1:] or [Call("(outside main)", lines[0])]


def active_sets(state: ArrayState) -> Iterator[ActiveSet]:
    for level in state.levels[1:]:
        made_by = state.program.instructions[level.pc]
        condition = f"not ({made_by.text})" if made_by.op is Op.OTHERWISE else made_by.text
        parked = {
            how: mask for how, code in PARKED_BY.items() if (mask := level.flags == code).any()
        }
        yield ActiveSet(made_by.line, condition, (level.flags & 1).view(bool), parked)


def totals(profile: NDArray[np.float64], communicates: Mask) -> Totals:
    moving = profile[:, 0] @ communicates
    clocks, working, _ = profile.sum(axis=0)
    return np.array([clocks - moving, moving, working])


def profile_row(label: int | str, spent: Totals, nodes: int) -> ProfileRow:
    computing, communicating, working = spent.tolist()
    share = working / ((computing + communicating) * nodes or 1)
    return ProfileRow(label, computing * CLOCK_SECONDS, communicating * CLOCK_SECONDS, share)


def line_profile(
    state: ArrayState, lines: NDArray[np.intp], communicates: Mask
) -> list[ProfileRow]:
    """`lines` has each instruction's."""
    clocks, working, _ = state.profile.T
    parts = clocks * ~communicates, clocks * communicates, working
    spent = np.stack([np.bincount(lines, part) for part in parts], axis=1)
    used = np.flatnonzero(np.bincount(lines, clocks)).tolist()
    return [profile_row(line, spent[line], state.program.grid.nodes) for line in used]
