"""The TAO neural network library on the Quadrics."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vizpar.learn.network import count_connections
from vizpar.machines.choice import MachineChoice
from vizpar.machines.quadrics.costs import QuadricsCosts
from vizpar.machines.quadrics.spec import MODELS
from vizpar.machines.workload import Workload
from vizpar.papers.figure import Figure, FigureKind, Paper, corrected, recomputed
from vizpar.papers.setups import QUADRICS_MAX_PATTERNS, QUADRICS_TIMES
from vizpar.scaling.curves import Point, predict
from vizpar.support.wording import network_shape


class _Table(NamedTuple):
    """One network's published figures, besides its times."""

    layers: tuple[int, ...]
    connections: int
    shift: int  # k, as the text prints it
    update: int  # τ0, likewise
    mcups: tuple[float, float]  # at `_EXTREMES`
    kind: FigureKind  # of the simulator's figures
    note: str  # on them


_TABLES = (
    _Table(
        layers=(20, 20, 10),
        connections=630,
        shift=980,
        update=379,
        mcups=(1.94, 499.09),
        kind=FigureKind.FITTED,
        note="Three costs for each connection are fitted to this network's times.",
    ),
    _Table(
        layers=(20, 20, 20, 10),
        connections=1050,
        shift=1660,
        update=630,
        mcups=(1.92, 486.62),
        kind=FigureKind.PREDICTED,
        note="These eight rows all come from scaling the first network's three costs, so they are "
        "not eight separate tests.",
    ),
)
_SHIFTS = (3, 9, 21)  # by its equation 10
_EXTREMES = (("Q1", 1), ("QH4", QUADRICS_MAX_PATTERNS))  # with the patterns on each node


def figures() -> Iterator[Figure]:
    for (model, mesh), shifts in zip(MODELS.items(), _SHIFTS, strict=True):
        sums = QuadricsCosts(mesh, _TABLES[0].layers).sums.values()
        rounds = sum(exchange.schedule.rounds for exchange in sums)
        yield recomputed(f"{model}: shifts in an update", shifts, rounds)
    for table in _TABLES:
        for figure in (*_recomputed(table), *_simulated(table)):
            yield figure._replace(name=f"{network_shape(table.layers)}: {figure.name}")


def _recomputed(table: _Table) -> Iterator[Figure]:
    connections = count_connections(table.layers)
    yield recomputed("connections", table.connections, connections)
    times = QUADRICS_TIMES[table.layers]
    shift, update = np.polyfit(_SHIFTS, [intercept for _, intercept in times.values()], 1).tolist()
    note = "Its text swaps k and τ0. Ours is a line through its table's intercepts."
    yield corrected("k, µs a shift", table.shift, table.update, shift, note)
    first = _TABLES[0]
    should_be = first.shift * table.connections / first.connections
    note = (
        f"Even swapped back, its {table.shift:,} is {table.shift / update - 1:.0%} off its table. "
        f"So ours is held against the first network's {first.shift}, scaled by connections."
    )
    yield corrected("τ0, µs an update", table.update, should_be, update, note * (table != first))
    for (model, each), published in zip(_EXTREMES, table.mcups, strict=True):
        nodes = math.prod(MODELS[model])
        slope, intercept = times[nodes]
        mcups = connections * each * nodes / (slope * each + intercept)
        yield recomputed(f"MCUPS, {model} × {each}, from its table", published, mcups)


def _simulated(table: _Table) -> Iterator[Figure]:
    def point(model: str, each: int) -> Point:
        job = Workload(table.layers, each * math.prod(MODELS[model]))
        return predict(MachineChoice("quadrics", mesh=MODELS[model]), job)

    lines = QUADRICS_TIMES[table.layers].values()
    for model, (slope, intercept) in zip(MODELS, lines, strict=True):
        one, two = (point(model, each).seconds * 1e6 for each in (1, 2))
        note = table.note * (model == "Q1")
        yield Figure(f"{model} slope, µs a pattern", slope, two - one, table.kind, note)
        yield Figure(f"{model} intercept, µs", intercept, 2 * one - two, table.kind)
    for (model, each), published in zip(_EXTREMES, table.mcups, strict=True):
        name = f"MCUPS, {model} × {each}, simulated"
        yield Figure(name, published, point(model, each).mcups, table.kind)


PAPER = Paper(
    "quadrics",
    "Quadrics and the TAO neural network library",
    figures,
    (
        "The points in figures 2 and 3: our scan lacks the plots, and keeps only the lines fitted "
        "to them. It also turns some of their “±1” into “11”, which we have undone.",
    ),
)
