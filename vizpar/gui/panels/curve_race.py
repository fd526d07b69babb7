"""Trains by several rules side by side, slowly enough to be watched, and prices their sweeps."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vizpar.gui.state.workers import Task
from vizpar.support.cancellation import sleep
from vizpar.training import warm_up
from vizpar.training.experiment import machine_rule
from vizpar.training.setup import Setup

if TYPE_CHECKING:
    from vizpar.training.runner import Trace

SEQUENTIAL = "pattern"
_RACE_SECONDS = 12  # The kernels would finish in a blink, so they are held back to be watched.
_TICK_SECONDS = 1 / 30


class CurveStatus(NamedTuple):
    trace: "Trace"
    verdict: str


def race(
    task: Task,
    setup: Setup,
    rules: Sequence[str],
    show: Callable[[dict[str, CurveStatus]], object],
    needed: Callable[[], float],
) -> None:
    """On a worker's thread, for as many sweeps as the first rule takes. `needed` hurries it."""
    sleep(0.05)
    warm_up.load(warm_up.ENGINE)
    from vizpar.learn.patterns import Patterns
    from vizpar.learn.trainer import Trainer
    from vizpar.training.runner import Runner

    problem, total = setup.problem, setup.sweeps(rules[0])
    runners = {
        rule: Runner(Trainer(setup.network, problem.X, problem.D, setup.rule(rule), threads=1))
        for rule in rules
    }
    test = Patterns(setup.network, problem.X_test, problem.D_test, threads=1)
    began, done, stride = time.perf_counter(), 0, 1
    while done < total:
        sleep(0 if needed() >= total else _TICK_SECONDS)
        # The pace grows steadily, which looks even on the logarithmic axis.
        now = time.perf_counter()
        due = (total + 1) ** min((now - began) / _RACE_SECONDS, 1)
        count = min(int(min(max(due, needed()), total)) - done, stride)
        if count <= 0:
            continue
        standings = {}
        for rule, runner in runners.items():
            runner.run(count)
            trainer = runner.trainer
            verdict = f"E {trainer.errors_from(trainer.sweeps_done)[0]:.3g}"
            if problem.classes and len(test):
                verdict += f", {test.score(trainer.weights).accuracy:.1%} right in testing"
            standings[rule] = CurveStatus(
                runner.trace(), trainer.stopped or trainer.notice or verdict
            )
        done += count
        stride = 2 * count if time.perf_counter() - now < _TICK_SECONDS else max(count // 2, 1)
        task.post(show, standings)


def sweep_seconds(setup: Setup) -> dict[str, float]:
    """Modelled: the machine's own rule on all its nodes, and per-pattern on just one of them.

    A machine that runs programs is timed by running them, so its own rule is left out.
    """
    choice, network = setup.experiment.machine, setup.network
    rules = [SEQUENTIAL, *([] if choice.spec.program_suffix else [machine_rule(setup.experiment)])]
    patterns = len(setup.problem.X)
    return {r: choice.sweep_seconds(network.layers, patterns, r, network.output) for r in rules}
