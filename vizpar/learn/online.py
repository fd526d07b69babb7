"""The kernel of the rules that update inside a sweep."""

import functools

import numpy as np

from vizpar.learn.checks import Floats
from vizpar.learn.groups import learn_groups, pack_for_groups
from vizpar.learn.packing import Online, Packing
from vizpar.learn.processor import flush_denormals, restore_denormals
from vizpar.learn.single import learn_singly, pack_for_single
from vizpar.support.compiling import kernel


@functools.lru_cache(maxsize=16)
def packing_for(layers: tuple[int, ...], group: int) -> Packing:
    return pack_for_single(layers) if group == 1 else pack_for_groups(layers, group)


@kernel(_nrt=False)
def learn(online: Online, weights: Floats, start: int, stop: int) -> None:
    """Train the packed weights on a range of patterns, and copy them to the flat `weights`."""
    mode = flush_denormals()
    if online.group == 1:
        learn_singly(online, start, stop)
    else:
        learn_groups(online, start, stop)
    for index in range(len(weights)):
        weights[index] = online.packed[0, online.positions[index]]
    restore_denormals(mode)
