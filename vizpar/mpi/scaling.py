"""Real runs on this computer of the sweep that `scaling.curves` models."""

from collections.abc import Iterator

from vizpar.learn.network import count_connections
from vizpar.learn.rules.parallel import data_parallel_rule
from vizpar.machines.calibrated import Calibration
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster.options import MAX_NODES
from vizpar.machines.links import CALIBRATED
from vizpar.machines.workload import Workload
from vizpar.mpi.local import Timings, core_count, measure
from vizpar.scaling.curves import Point, predict
from vizpar.support.errors import InputError

_MAX_VALUES = 2**27
_MAX_MULTIPLY_ADDS = 10**11  # in a sweep
_UNKNOWN = float("nan")


def on_this_computer(cluster: MachineChoice, calibration: Calibration) -> MachineChoice:
    """The model that real runs can be compared with."""
    return cluster.with_options(link=CALIBRATED, calibration=calibration, straggler=None)


def measured_points(choice: MachineChoice, workload: Workload) -> Iterator[Point]:
    """Yields each point once it is timed. Only whole sweeps are timed, so the parts are NaN."""
    check_size(workload)
    master = choice.options.ranks.has_master
    (alone,) = measure(1, Timings((workload,), None if master else choice.collective))
    for count in _processor_counts(master):
        timings = Timings((workload,), choice.collective)
        seconds = alone if count + master == 1 else measure(count + master, timings)[0]
        modelled = predict(choice.with_options(nodes=count, straggler=None), workload)
        yield modelled._replace(
            seconds=seconds,
            speed_up=alone / seconds,
            efficiency=alone / seconds / count,
            mcups=modelled.mcups * modelled.seconds / seconds,
            computing=_UNKNOWN,
            communicating=_UNKNOWN,
            serial=_UNKNOWN,
        )


def check_size(workload: Workload) -> None:
    weights = count_connections(workload.layers)
    rule = data_parallel_rule(workload.rule)
    rule.check_size(weights)
    values = workload.patterns * (workload.layers[0] + workload.layers[-1]) + weights
    multiply_adds = workload.patterns * rule.kernel_effort(weights)
    if values > _MAX_VALUES or multiply_adds > _MAX_MULTIPLY_ADDS:
        raise InputError(
            f"This job is too large to time here. The limits are {_MAX_VALUES:,} values of data "
            f"and {_MAX_MULTIPLY_ADDS:,} multiply-adds a sweep."
        )


def _processor_counts(master: bool) -> list[int]:
    """At most one rank a core: more would measure only the scheduler."""
    limit = min(max(core_count() - master, 1), MAX_NODES)
    return [n for n in range(1, limit + 1) if n <= 4 or n.bit_count() == 1 or n == limit]
