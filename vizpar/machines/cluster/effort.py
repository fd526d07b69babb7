"""How much arithmetic a sweep takes: by the textbook, or as measured on our own kernels."""

import math
from itertools import combinations, pairwise
from operator import mul
from typing import NamedTuple

from vizpar.learn.network import count_connections
from vizpar.machines.choice import Calibration

# Multiply-adds for each connection.
_FORWARD, _BACKWARD, _UPDATE = 1, 2, 2


class Effort(NamedTuple):
    """In multiply-adds."""

    pattern: float
    trial: float  # for each pattern, to measure Levenberg-Marquardt's trial weights
    sweep: float  # what more ranks do not shorten
    value_bytes: int  # in a message


class Terms(NamedTuple):
    """The counts that the kernels' time is a weighted sum of."""

    pattern: tuple[int, ...]
    sweep: tuple[int, ...]


def effort_for(layers: tuple[int, ...], rule: str, calibration: Calibration | None) -> Effort:
    weights = count_connections(layers)
    trial = weights * _FORWARD if rule == "lm" else 0
    if calibration:
        counts = terms(layers, rule)
        costs = calibration.lm if rule == "lm" else calibration.batch
        pattern = math.fsum(map(mul, counts.pattern, costs))
        sweep = math.fsum(map(mul, counts.sweep, costs[len(counts.pattern) :]))
        trial_share = min(trial, pattern)  # It was measured as part of the whole.
        return Effort(pattern - trial_share, trial_share, sweep, 8 if rule == "lm" else 4)
    if rule == "lm":
        pattern = weights * (_FORWARD + layers[-1] * (_BACKWARD + 1 + weights))
        return Effort(pattern, trial, weights**3 / 6 + weights**2, 4)
    return Effort(float(weights * (_FORWARD + _BACKWARD)), trial, float(weights * _UPDATE), 4)


def terms(layers: tuple[int, ...], rule: str) -> Terms:
    sizes = [(inputs + 1, units) for inputs, units in pairwise(layers)]
    weights, neurons = count_connections(layers), sum(layers[1:])
    if rule == "lm":
        # The kernels sum each pair of units and each pair of inputs only once.
        within = sum(math.comb(inputs + 1, 2) * math.comb(units + 1, 2) for inputs, units in sizes)
        across = sum(math.prod(one + other) for one, other in combinations(sizes, 2))
        factors = layers[-1] * neurons**2, sum(layers[:-1]) ** 2
        return Terms((within + across, *factors, neurons), (weights**3, weights**2, 1))
    first = math.prod(sizes[0])  # No delta goes back through the first layer.
    return Terms((first, weights - first, neurons, layers[0]), (weights, 1))
