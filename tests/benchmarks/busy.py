"""Training on two cores while another process keeps one busy, against one thread left in peace."""

import subprocess
import sys
import time
from statistics import median

from tests.benchmarks import racing
from vizpar.learn.rules import Rule

SHAPES = [racing.PAPER, ((64, 10, 10), 7800), ((20, 20, 20, 10), 25_600)]


def lap(run, sweeps):
    start = time.perf_counter()
    run(sweeps)
    return (time.perf_counter() - start) / sweeps


def compare():
    """Medians of long laps: the best short one would just be a lucky time slice."""
    columns = "Network × patterns", "Rule", "One thread, quiet", "Two threads, busy", "Ratio"
    racing.print_heading("µs a sweep", *columns)
    for shape in SHAPES:
        for name in ("batch", "pattern", "pipelined", "minibatch"):
            one, two = (racing.ours(shape, Rule(name, racing.RATE), threads) for threads in (1, 2))
            sweeps = round(0.2 / racing.race({"one": one}, rounds=1)["one"]) + 1
            quiet = median(lap(one, sweeps) for _ in range(3))
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
                try:
                    busy = median(lap(two, sweeps) for _ in range(5))
                finally:
                    hog.kill()
            figures = f"{quiet * 1e6:.0f}", f"{busy * 1e6:.0f}", f"{busy / quiet:.2f}×"
            racing.print_row(racing.describe(shape), name, *figures)


def main():
    racing.on_cores(2, compare)
