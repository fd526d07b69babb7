from dataclasses import replace

import numpy as np
import pytest

from vizpar.learn.network import Network
from vizpar.machines.build import build_machine
from vizpar.machines.choice import MachineChoice
from vizpar.machines.cluster.options import COLLECTIVES
from vizpar.machines.job import Job
from vizpar.machines.quadrics import costs as quadrics
from vizpar.machines.quadrics.spec import MODELS
from vizpar.machines.registry import MACHINES
from vizpar.machines.running import emulate
from vizpar.machines.workload import Workload
from vizpar.scaling import curves as scaling
from vizpar.support.errors import InputError

SMALL, DEEP = (20, 20, 10), (20, 20, 20, 10)
# (slope, intercept) in µs, on Q1, Q4 and QH4
PUBLISHED = {
    SMALL: [(467, 2135), (464, 4373), (467, 8958)],
    DEEP: [(807, 3548), (802, 7260), (807, 14887)],
}


def zeros(layers, patterns, rule="batch", sweeps=1):
    X, D = np.zeros((patterns, layers[0])), np.zeros((patterns, layers[-1]))
    return Job(Network(layers), X, D, rule, sweeps=sweeps)


def test_the_quadrics_costs_come_from_the_first_network_alone():
    slopes, intercepts = np.transpose(PUBLISHED[SMALL])
    fitted = np.array([slopes.mean(), *np.polyfit([3, 9, 21], intercepts, 1)]) * 1e-6 / 630
    np.testing.assert_allclose(
        [quadrics.PASSES, quadrics.SHIFT, quadrics.UPDATE], fitted, rtol=1e-3
    )


@pytest.mark.parametrize(("layers", "tolerance"), [(SMALL, 0.01), (DEEP, 0.05)])
@pytest.mark.parametrize("each", [1, 10, 50])
def test_the_quadrics_runs_in_the_papers_times(layers, tolerance, each):
    for mesh, (slope, intercept) in zip(MODELS.values(), PUBLISHED[layers], strict=True):
        job = zeros(layers, each * np.prod(mesh))
        run = emulate(build_machine(MachineChoice("quadrics", mesh=mesh), job))
        run.run(job.sweeps)
        assert run.machine_seconds * 1e6 == pytest.approx(slope * each + intercept, rel=tolerance)


def test_the_quadrics_reaches_the_papers_mcups():
    for mesh, each, published in [((2, 2, 2), 1, 1.94), ((8, 8, 8), 50, 499.09)]:
        choice = MachineChoice("quadrics", mesh=mesh)
        curve = scaling.sweep(choice, Workload(SMALL, 1), "patterns_per_node", [each])
        assert curve.points[0].mcups == pytest.approx(published, rel=0.01)


@pytest.mark.parametrize(
    ("choice", "rule"),
    [
        *(
            (MachineChoice("cluster", collective=c, nodes=6, straggler=1), "batch")
            for c in COLLECTIVES
        ),
        (MachineChoice("quadrics", mesh=(3, 2, 1)), "batch"),
        (MachineChoice("master-worker"), "lm"),
        (MachineChoice("cluster"), "lm"),
        (MachineChoice("fpga"), "pipelined"),
    ],
)
def test_pricing_without_data_gives_the_time_of_a_real_sweep(choice, rule):
    machine = build_machine(choice, zeros((3, 5, 2), 29, rule, sweeps=3))
    marks = machine.advance(machine.start(), 10**6).passed
    second, third = (next(m.seconds for m in marks if m.scope.sweep == sweep) for sweep in (1, 2))
    assert scaling.predict(choice, Workload((3, 5, 2), 29, rule)).seconds == pytest.approx(
        third - second
    )


@pytest.mark.parametrize("rule", ["batch", "lm"])
def test_each_formula_is_near_its_simulated_schedule(rule):
    work = Workload((70, 70, 1), 9600, rule)
    curves = scaling.compare_collectives(MachineChoice(), work, values=[1, 2, 8, 32, 64])
    assert tuple(curves) == COLLECTIVES
    for curve in curves.values():
        np.testing.assert_allclose(
            curve.column("formula_seconds"), curve.column("seconds"), rtol=0.04
        )


@pytest.mark.parametrize(
    ("layers", "patterns", "best"), [((64, 10, 10), 7800, 4), ((7, 21, 1), 25000, 5)]
)
def test_the_desktop_cluster_turns_where_the_papers_did(layers, patterns, best):
    choice, work = MachineChoice("master-worker", link="desktop-2005"), Workload(layers, patterns)
    assert scaling.sweep(choice, work, values=range(1, 8)).best.processors == best
    marquardt = scaling.sweep(choice, replace(work, rule="lm"), values=range(1, 8))
    assert (np.diff(marquardt.column("seconds")) < 0).all()


def test_the_pipeline_gains_as_the_hidden_layer_widens():
    curve = scaling.sweep(MachineChoice("fpga"), Workload((2, 2, 1), 4, "pipelined"))
    xor = curve.points[1]
    assert (xor.processors, xor.speed_up, xor.parallelism) == pytest.approx(
        (3, 2.03, 0.75), rel=1e-3
    )
    assert (np.diff(curve.column("speed_up")) > 0).all()


def test_a_sweep_covers_every_count_and_marks_the_best():
    curve = scaling.sweep(MachineChoice("cluster", straggler=5), Workload((7, 100, 10), 1188))
    assert curve.column("processors").tolist() == list(range(1, 257))
    assert curve.points[0].speed_up == pytest.approx(1)
    assert curve.best.seconds == curve.column("seconds").min() < curve.points[-1].seconds
    parts = sum(curve.column(part) for part in ("computing", "communicating", "serial"))
    np.testing.assert_allclose(parts, curve.column("seconds"))


def test_efficiency_rises_with_the_network_the_patterns_and_the_link():
    work = Workload((5, 5, 1), 100)
    slow, fast = (
        scaling.efficiency_map(MachineChoice("cluster", link=link), work, scaling.SQUARE_NETWORKS)
        for link in ("gigabit", "infiniband")
    )
    assert slow.efficiency.shape == (9, 8) and (slow.efficiency < fast.efficiency).all()
    assert all((np.diff(slow.efficiency, axis=axis) > 0).all() for axis in (0, 1))


def test_one_job_on_every_machine():
    choice = MachineChoice(grid=16, collective="master-worker")
    points, refusals = scaling.compare_machines(choice, Workload((4, 6, 3), 50))
    assert [point.machine for point in points] == list(MACHINES) and not refusals
    _, refusals = scaling.compare_machines(choice, Workload((4, 3), 50))
    assert "one hidden layer" in refusals["fpga"]


@pytest.mark.parametrize("name", MACHINES)
@pytest.mark.parametrize(("layers", "patterns"), [((7, 100, 10), 1188), ((3, 2, 1), 5)])
def test_no_efficiency_is_above_one_by_the_model_or_by_the_formula(name, layers, patterns):
    job = Workload(layers, patterns, MACHINES[name].rules[0])
    sizes = MACHINES[name].sizes(job)
    for point in scaling.sweep(MachineChoice(name), job, values=[sizes[2], sizes[-1]]).points:
        assert 0 < point.efficiency <= 1 and 0 < scaling.by_formula(point).efficiency <= 1


def test_the_mp1s_formula_is_compared_with_its_own_serial_time():
    point = scaling.predict(MachineChoice("mp1"), Workload((7, 100, 10), 1188))
    serial, slices = 1188 * (700 + 1000) * 12, 8
    speed_up = serial / (slices * (107 * 12 + 128 * 4))
    assert scaling.by_formula(point).speed_up == pytest.approx(speed_up)


def test_a_sweep_that_fits_nowhere_is_refused():
    with pytest.raises(InputError, match="exactly one hidden layer"):
        scaling.sweep(MachineChoice("fpga"), Workload((2, 3, 3, 1), 4, "pipelined"))
