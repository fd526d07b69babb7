"""Real MPI runs: efficiency on 2 ranks, and the calibrated model on sizes that it has not seen."""

import statistics
import time

import numpy as np

from tests.benchmarks import racing
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule
from vizpar.learn.trainer import Trainer
from vizpar.machines.choice import MachineChoice
from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.machines.workload import Workload
from vizpar.mpi import calibration
from vizpar.mpi.local import Timings, measure
from vizpar.mpi.scaling import on_this_computer
from vizpar.scaling.curves import predict

# A shared computer's cores can slow down for seconds at a time, so the best pass counts.
PASSES = 3
TURCHENKO = Workload((70, 70, 1), 10_000)
UNSEEN = (
    TURCHENKO,
    Workload((7, 100, 10), 1188),
    Workload((64, 10, 10), 7800),
    Workload((7, 21, 1), 25_000),
    Workload((20, 20, 20, 10), 5000),
    Workload((30, 30, 1), 1000),
    Workload((10, 10, 1), 200),
    Workload((200, 150, 10), 3000),
    Workload((64, 10, 10), 7800, "lm"),
    Workload((7, 21, 1), 25_000, "lm"),
    Workload((20, 20, 1), 1000, "lm"),
)


def describe(work):
    return f"{'-'.join(map(str, work.layers))} × {work.patterns:,}, {work.rule}"


def serial_seconds(work):
    """The engine itself on one thread, which is faster than one MPI rank."""
    random = np.random.default_rng(0)
    X, D = (random.random((work.patterns, work.layers[end]), np.float32) for end in (0, -1))
    trainer, times = Trainer(Network(work.layers), X, D, Rule("batch", 1e-4), threads=1), []
    for _ in range(15):
        started = time.perf_counter()
        trainer.run(10)
        times.append((time.perf_counter() - started) / 10)
    return statistics.median(times)


def efficiency():
    racing.print_heading(
        f"{describe(TURCHENKO)} on 2 ranks, best of {PASSES} passes",
        "Sum",
        "µs a sweep",
        "Efficiency",
    )
    alone, times = [], {}
    for collective in (None, *ALLREDUCES) * PASSES:
        alone.append(serial_seconds(TURCHENKO))
        (seconds,) = measure(2, Timings((TURCHENKO,), collective))
        times[collective] = min(seconds, times.get(collective, seconds))
    racing.print_row("serial, one thread", f"{min(alone) * 1e6:,.0f}", "")
    for collective, seconds in times.items():
        share = min(alone) / seconds / 2
        racing.print_row(collective or "MPI_Allreduce", f"{seconds * 1e6:,.0f}", f"{share:.0%}")
    print("\nWanted: 85% or more with MPI_Allreduce.\n")


def calibrated_model():
    assert not {work.layers for work in UNSEEN} & {work.layers for work in calibration.SWEEPS}
    choice = on_this_computer(MachineChoice("cluster"), calibration.calibrate().calibration)
    title = f"The calibrated model with a ring, µs a sweep in the best of {PASSES} passes"
    racing.print_heading(title, "Job", "Ranks", "Measured", "Modelled", "Miss")
    misses, timings = [], Timings(UNSEEN, choice.collective, seconds=0.05)
    passes = [[measure(ranks, timings) for ranks in (1, 2)] for _ in range(PASSES)]
    for ranks, measured in enumerate(np.min(passes, axis=0), 1):
        for work, seconds in zip(UNSEEN, measured, strict=True):
            modelled = predict(choice.with_options(nodes=ranks), work).seconds
            misses.append(modelled / seconds - 1)
            figures = f"{seconds * 1e6:,.0f}", f"{modelled * 1e6:,.0f}", f"{misses[-1]:+.0%}"
            racing.print_row(describe(work), str(ranks), *figures)
    sizes = np.abs(misses)
    print(
        f"\nWanted: within 20%. {np.sum(sizes <= 0.2)} of {len(sizes)} are; the median miss is "
        f"{np.median(sizes):.0%}, and the worst {sizes.max():.0%}."
    )


def main():
    efficiency()
    calibrated_model()
