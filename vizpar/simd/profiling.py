"""Where the array's modelled time went, by line and by phase."""

import numpy as np
from numpy.typing import NDArray

from vizpar.simd.costs import CLOCK_SECONDS
from vizpar.simd.state import ArrayState
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import ProfileRow

Totals = NDArray[np.float64]  # clocks computing, clocks communicating, clocks × active PEs


def totals(profile: NDArray[np.float64], communicates: Mask) -> Totals:
    moving = profile[:, 0] @ communicates
    clocks, working, _ = profile.sum(axis=0)
    return np.array([clocks - moving, moving, working])


def row(label: int | str, spent: Totals, nodes: int) -> ProfileRow:
    computing, communicating, working = spent.tolist()
    share = working / ((computing + communicating) * nodes or 1)
    return ProfileRow(label, computing * CLOCK_SECONDS, communicating * CLOCK_SECONDS, share)


def by_line(state: ArrayState, lines: NDArray[np.intp], communicates: Mask) -> list[ProfileRow]:
    """`lines` holds each instruction's line."""
    clocks, working, _ = state.profile.T
    parts = clocks * ~communicates, clocks * communicates, working
    spent = np.stack([np.bincount(lines, part) for part in parts], axis=1)
    used = np.flatnonzero(np.bincount(lines, clocks)).tolist()
    return [row(line, spent[line], state.program.grid.nodes) for line in used]
