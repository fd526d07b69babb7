"""Fewer points on a curve, with its roughness still showing."""

import numpy as np
from numpy.typing import NDArray


def extremes(values: NDArray[np.float64], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The sorted indices of each stretch's lowest and highest value. `starts` begins with 0."""
    stretch = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    kept = np.zeros(len(values), bool)
    for extreme in (np.maximum, np.minimum):
        places = np.flatnonzero(values == extreme.reduceat(values, starts)[stretch])
        kept[places[np.diff(stretch[places], prepend=-1) > 0]] = True
    return np.flatnonzero(kept)
