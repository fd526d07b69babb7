"""Scale's figures and conclusions, as text."""

from collections.abc import Callable
from typing import NamedTuple

from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.machines.registry import MACHINES
from vizpar.scaling.curves import Point, ScalingCurve
from vizpar.support.wording import count, counted, duration

PARTS = ("computing", "communicating", "serial")


class MeasureInfo(NamedTuple):
    name: str
    title: str
    tip: str
    text: Callable[[float], str]


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{100 * share:.2g}%"


MEASURES = {
    "seconds": MeasureInfo("Time", "time a sweep", "The modelled time of one sweep", duration),
    "speed_up": MeasureInfo("Speed-up", "speed-up", "Over one of the same processors", count),
    "efficiency": MeasureInfo("Efficiency", "efficiency", "Speed-up for each processor", percent),
    "mcups": MeasureInfo("MCUPS", "MCUPS", "Millions of connection updates a second", count),
}


def size_of(point: Point) -> str:
    """Such as "8 ranks"."""
    return counted(point.processors, MACHINES[point.machine].node)


def collective_title(name: str) -> str:
    return (ALLREDUCES.get(name) or MACHINES[name]).title


def figures(point: Point) -> list[str]:
    pd = [] if point.parallelism is None else [f"Pd {point.parallelism:.0%}"]
    return [
        f"{duration(point.seconds)} a sweep",
        f"speed-up {count(point.speed_up)}",
        f"{percent(point.efficiency)} efficient",
        f"{count(point.mcups)} MCUPS",
        *pd,
    ]


def crossover(curve: ScalingCurve) -> Point | None:
    """The first point at which communicating takes longer than computing."""
    return next((p for p in curve.points if p.communicating > p.computing), None)


def spelt(layers: tuple[int, ...], patterns: int) -> str:
    return f"{'-'.join(map(str, layers))} × {patterns:,}"


def headline(point: Point, layers: tuple[int, ...]) -> str:
    job = spelt(layers, point.patterns)
    return f"{job} on {size_of(point)}: {', '.join(figures(point))} (modelled)"


def verdict(point: Point, curve: ScalingCurve | None) -> str:
    sending, computing = (
        percent(part / point.seconds) for part in (point.communicating, point.computing)
    )
    said = f"Computing takes {computing} of the time, and communicating {sending}."
    if point.communicating > point.computing:
        said = f"Communication wins: {sending} of the time, against {computing} computing."
    if curve and curve.best:
        if turn := crossover(curve):
            said += f" Communication overtakes at {size_of(turn)}."
        is_last = curve.best is curve.points[-1]
        said += " It is still gaining" if is_last else " The speed-up is greatest"
        said += f" at {size_of(curve.best)}."
        if grows_network(curve):
            said += " Here more processors mean more neurons."
    return said


def grows_network(curve: ScalingCurve) -> bool:
    return curve.points[0].connections != curve.points[-1].connections
