"""Prices what one view of Scale shows. This runs on a worker's thread."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from vizpar.gui.scale.settings import ScaleSettings
from vizpar.machines.catalogue import machine_info
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster.costs import COLLECTIVES, MAX_NODES
from vizpar.scaling import curves as scaling
from vizpar.scaling.curves import Comparison, Curve, EfficiencyMap, Point
from vizpar.scaling.sweep_models import Workload, model_for
from vizpar.support.errors import InputError
from vizpar.training.setup import Setup


@dataclass(frozen=True, eq=False)
class Results:
    settings: ScaleSettings
    work: Workload
    here: Point | None = None  # at the size that the controls stand at
    refusal: str = ""
    curves: Mapping[str, Curve] = field(default_factory=dict)  # by collective, or by machine
    map: EfficiencyMap | None = None
    comparison: Comparison | None = None
    measured: tuple[Point, ...] = ()  # in real runs

    @property
    def points(self) -> list[Point]:
        table = self.map or self.comparison
        return table.points if table else [p for c in self.curves.values() for p in c.points]


def workload(settings: ScaleSettings, setup: Setup) -> Workload:
    rules = machine_info(settings.machine).rules
    return Workload(
        setup.network.layers if settings.layers is None else settings.layers,
        len(setup.problem.X) if settings.patterns is None else settings.patterns,
        settings.rule if settings.rule in rules else rules[0],
    )


def results_for(settings: ScaleSettings, work: Workload) -> Results:
    """A job may be too large for the chosen size of machine, and still have a curve."""
    choice, found = settings.machine, Results(settings, work)
    try:
        found = replace(found, here=scaling.predict(choice, work))
    except InputError as refusal:
        found = replace(found, refusal=str(refusal))
    try:
        if settings.view == "Machines":
            return replace(found, comparison=scaling.compare_machines(choice, work))
        if settings.view == "Map":
            is_square = work.layers in scaling.SQUARE_NETWORKS
            networks = scaling.SQUARE_NETWORKS if is_square else None
            return replace(found, map=scaling.efficiency_map(choice, work, networks))
        choices = {choice.kind: choice}
        if settings.view == "Collectives":
            slowed = choice.straggler if (choice.straggler or 0) < choice.nodes else None
            cluster = replace(choice, kind="cluster", straggler=slowed)
            choices = {name: replace(cluster, collective=name) for name in COLLECTIVES}
        return replace(
            found, curves={k: _curve(c, work, settings.axis) for k, c in choices.items()}
        )
    except InputError as refusal:
        return replace(found, refusal=str(refusal))


def slider_counts(choice: MachineChoice, work: Workload) -> list[int]:
    """Every small count, since that is where the best one lies, and fewer and fewer after."""
    counts = model_for(choice, work).counts(work)
    if not isinstance(counts, range):
        return list(counts)
    return [n for n in counts if n <= 24 or n % (4 if n <= 64 else 16) == 0]


def _curve(choice: MachineChoice, work: Workload, axis: str) -> Curve:
    """A curve against the processor count is the same wherever the slider stands."""
    if axis == "processors":
        choice = replace(choice, nodes=MAX_NODES, mesh=MachineChoice.mesh, grid=MachineChoice.grid)
    return _swept(choice, work, axis)


@functools.lru_cache(maxsize=32)
def _swept(choice: MachineChoice, work: Workload, axis: str) -> Curve:
    return scaling.sweep(choice, work, axis)
