"""Each command from start to exit, the Python calls, and what ten times the work costs."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import vizpar
from tests.benchmarks import tables
from tests.benchmarks.racing import RATE, best_seconds, describe, print_heading, print_row
from tests.learn.reference import problem
from vizpar.data.choice import DataChoice
from vizpar.machines.build import build_machine
from vizpar.machines.choice import MachineChoice
from vizpar.support.resources import resource
from vizpar.timeline.debugger import Debugger
from vizpar.training.experiment import Experiment
from vizpar.training.race import Race
from vizpar.training.race_results import curves, named_statuses
from vizpar.training.setup import prepare

LARGE_FILE = "million.csv"
COMMANDS = [
    "--help",
    "layout --hidden 100 --patterns 1188",
    "data concrete",
    f"data {LARGE_FILE}",
    "train concrete",
    "train landsat --rule minibatch",
    f"train {LARGE_FILE} --sweeps 100 --save model.json",
    "predict model.json ten.csv --out answers.csv",
    f"predict model.json {LARGE_FILE} --out answers.csv",
    *(
        f"train digits7 --sweeps 20 --machine {machine}"
        for machine in ("mp1", "quadrics", "cluster", "master-worker", "fpga")
    ),
    "train landsat --sweeps 20 --machine quadrics --mesh 8,8,8",
    "train landsat --sweeps 20 --machine cluster --nodes 256",
    "run life.mpl",
    "check simd_bp.mpl",
    "scale",
    "scale --machine mp1 --against hidden",
    "scale --machine cluster --compare collectives",
]
SMALL, LARGE = ((4, 9, 3), 150), ((11, 23, 5), 1_000_000)


def commands():
    print_heading("Commands, from start to exit, best of 2", "vizpar …", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(resource("programs"), folder, dirs_exist_ok=True)
        table = tables.mixed()
        table.write_csv(Path(folder, LARGE_FILE))
        table.head(10).write_csv(Path(folder, "ten.csv"))
        for command in COMMANDS:
            words = [sys.executable, "-m", "vizpar", *command.split()]
            options = {"cwd": folder, "check": True, "capture_output": True}
            print_row(f"`{command}`", f"{best_seconds(2, subprocess.run, words, **options):.2f}")


def calls():
    print_heading("Python, ms a call, best of 3", "Call", describe(SMALL), describe(LARGE))
    problems = [problem(*shape) for shape in (SMALL, LARGE)]
    for rule in ("batch", "pattern", "minibatch"):
        times = [best_seconds(3, vizpar.train, *each, rule, sweeps=10) for each in problems]
        print_row(f"`train`, 10 sweeps of `{rule}`", *(f"{time * 1e3:.2f}" for time in times))
    times = [best_seconds(3, network.predict, X) for network, X, _ in problems]
    print_row("`Network.predict`", *(f"{time * 1e3:.2f}" for time in times))


def training(patterns, sweeps, rule="batch", **machine):
    given = problem(LARGE[0], patterns)
    return best_seconds(5, vizpar.train, *given, rule, RATE, sweeps=sweeps, **machine)


def history(kind, sweeps):
    job = replace(prepare(Experiment(hidden=(12,))).job(), sweeps=sweeps)
    return best_seconds(2, lambda: Debugger(build_machine(MachineChoice(kind), job)).run())


def curve_points(sweeps):
    """A race's curves, as they are made, handed to the plot and gathered for export."""

    def raced():
        race = Race(prepare(Experiment(DataChoice("circles"), hidden=(3,), sweeps=sweeps)))
        for until in range(0, sweeps + 1, sweeps // 50):
            race.advance(until)
        curves(named_statuses(race))

    return best_seconds(2, raced)


GROWTH = {
    "Patterns, batch": (100_000, lambda n: training(n, 20)),
    "Patterns, batch, past the cache": (500_000, lambda n: training(n, 20)),
    "Patterns, per-pattern": (100_000, lambda n: training(n, 3, "pattern")),
    "Patterns, MP-1": (2000, lambda n: training(n, 1, machine="mp1")),
    "Patterns, Quadrics": (2000, lambda n: training(n, 3, machine="quadrics")),
    "Patterns, cluster": (100_000, lambda n: training(n, 5, machine="cluster")),
    "Patterns, FPGA": (300, lambda n: training(n, 1, "pipelined", machine="fpga")),
    "Sweeps, batch": (5000, lambda n: training(150, n)),
    "Sweeps, per-pattern": (1000, lambda n: training(150, n, "pattern")),
    "Sweeps, cluster": (100, lambda n: training(150, n, machine="cluster")),
    "Sweeps with history, MP-1": (10, lambda n: history("mp1", n)),
    "Sweeps with history, cluster": (100, lambda n: history("cluster", n)),
    "Curve points, in a race": (20_000, curve_points),
}


def growth():
    print_heading(
        "Ten times the work, best of 2 to 5", "What grows", "From", "ms", "ms at 10×", "Ratio"
    )
    for title, (size, cost) in GROWTH.items():
        less, more = cost(size) * 1e3, cost(10 * size) * 1e3
        print_row(title, f"{size:,}", f"{less:.0f}", f"{more:.0f}", f"{more / less:.1f}×")


def main():
    commands()
    calls()
    growth()
