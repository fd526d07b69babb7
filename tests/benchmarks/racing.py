"""Timing contenders side by side, and printing the result."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import geometric_mean

import psutil

from tests.learn.reference import problem

RATE = 0.05
PAPER = ((7, 100, 10), 1188)
OTHER_SHAPES = [
    ((20, 20, 10), 400),
    ((64, 10, 10), 7800),
    ((7, 21, 1), 25_000),
    ((70, 70, 1), 10_000),
    ((20, 20, 20, 10), 25_600),
    # Odd ones: widths from 3 to 300, one to four layers, a hundred to a million patterns.
    ((3, 5, 3), 100),
    ((33, 3), 5000),
    ((13, 37, 19, 11, 3), 3001),
    ((300, 300, 7), 1500),
    ((5, 129, 65, 3), 700),
    ((3, 9, 3), 1_000_000),
]


def ours(shape, rule, threads=None):
    """A contender: a function that does so many sweeps."""
    from vizpar.learn.trainer import Trainer  # The window's benchmark must start without numba.

    trainer = Trainer(*problem(*shape), rule, threads=threads)

    def run(sweeps):
        trainer.run(sweeps)
        assert not trainer.stopped

    return run


def race(contenders, rounds=7, lap_seconds=0.03, rest=0.0):
    """The best seconds a sweep of each, taking turns. `rest` lets spinning threads fall asleep."""

    def per_sweep(run, sweeps):
        time.sleep(rest)
        start = time.perf_counter()
        run(sweeps)
        return (time.perf_counter() - start) / sweeps

    counts = {}
    for name, run in contenders.items():
        run(1)
        rough = round(lap_seconds / 10 / per_sweep(run, 1)) + 1
        counts[name] = round(lap_seconds / per_sweep(run, rough)) + 1
    laps = [
        {name: per_sweep(contenders[name], n) for name, n in counts.items()} for _ in range(rounds)
    ]
    return {name: min(lap[name] for lap in laps) for name in contenders}


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def best_seconds(laps, function, *arguments, **options):
    return min(seconds(function, *arguments, **options) for _ in range(laps))


def on_cores(count, function, *arguments):
    """Call it in a new process that has only so many cores: XLA sizes its pool when it starts."""
    this = psutil.Process()
    if not hasattr(this, "cpu_affinity") or len(cores := this.cpu_affinity()) < count:
        print(f"Skipped: this system cannot confine a process to {count} core(s).")
        return
    this.cpu_affinity(cores[:count])
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(function, *arguments).result()
    finally:
        this.cpu_affinity(cores)


def describe(shape):
    layers, patterns = shape
    return f"{'-'.join(map(str, layers))} × {patterns:,}"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title, *columns):
    print(f"\n{title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_summary(name, ratios):
    print(
        f"{name}: geometric mean {geometric_mean(ratios):.2f}×, least {min(ratios):.2f}×",
        flush=True,
    )
