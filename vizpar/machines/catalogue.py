"""The machines, what each can run, and how to build one and train on it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vizpar.learn.checks import table, whole_number
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job, TrainingMachine
from vizpar.machines.running import MachineRun, run_to_end
from vizpar.support.errors import InputError

_REPLICAS = "its replicas each see different patterns and only meet once a sweep"
_ONE_UPDATE = {
    "pattern": f"that rule updates after every pattern, but {_REPLICAS}",
    "minibatch": f"that rule updates several times a sweep, but {_REPLICAS}",
    "pipelined": f"that rule updates after every pattern, but {_REPLICAS}",
}
_IN_LOCKSTEP = _ONE_UPDATE | {
    "lm": "that rule solves a matrix of every pair of weights, which its program does not do"
}
_ONE_AT_A_TIME = "it has one copy of the network, and updates it after every pattern"


class MachineInfo(NamedTuple):
    name: str
    title: str
    sentence: str
    rules: tuple[str, ...]  # the first is its usual one
    refusals: Mapping[str, str]  # why it cannot run each of the others
    program_suffix: str | None = None  # of the programs that it runs, if it can be programmed

    def refusal(self, rule: str) -> str | None:
        if rule in self.rules:
            return None
        reason = self.refusals.get(rule, "it has no schedule for that")
        return (
            f"{self.title} cannot run the rule {rule!r}: {reason}. "
            f"It runs {' or '.join(map(repr, self.rules))}."
        )


MACHINES = {
    info.name: info
    for info in (
        MachineInfo(
            "mp1",
            "MasPar MP-1",
            "Many copies of the network on one SIMD array, with a neuron on each PE.",
            ("batch",),
            _IN_LOCKSTEP,
            ".mpl",
        ),
        MachineInfo(
            "quadrics",
            "Quadrics",
            "A whole copy on each node of a 3-D mesh, with sums along x, then y, then z.",
            ("batch",),
            _IN_LOCKSTEP,
            ".tao",
        ),
        MachineInfo(
            "cluster",
            "Cluster with Allreduce",
            "A copy on each rank, and one packed Allreduce a sweep.",
            ("batch", "lm"),
            _ONE_UPDATE,
        ),
        MachineInfo(
            "master-worker",
            "Master and workers",
            "Workers sum over their patterns; the master gathers, updates and sends the weights.",
            ("batch", "lm"),
            _ONE_UPDATE,
        ),
        MachineInfo(
            "fpga",
            "FPGA pipeline",
            "A processor for each neuron, with the hidden layer learning one pattern late.",
            ("pipelined",),
            {
                "batch": _ONE_AT_A_TIME,
                "minibatch": _ONE_AT_A_TIME,
                "lm": _ONE_AT_A_TIME,
                "pattern": "its hidden neurons start the next pattern before their deltas arrive",
            },
        ),
    )
}


def machine_info(choice: MachineChoice) -> MachineInfo:
    """A cluster whose collective is "master-worker" is the machine of that name."""
    if not isinstance(choice.kind, str) or choice.kind not in MACHINES:
        raise InputError(f"There is no machine {choice.kind!r}. Choose from {', '.join(MACHINES)}.")
    mastered = (choice.kind, choice.collective) == ("cluster", "master-worker")
    return MACHINES[choice.collective if mastered else choice.kind]


def check_rule(choice: MachineChoice, rule: str) -> None:
    if refusal := machine_info(choice).refusal(Rule(rule).name):
        raise InputError(refusal)


def build_machine(
    choice: MachineChoice,
    job: Job,
    program_name: str | None = None,
    program_source: str | None = None,
    slots: Mapping[str, Network] | None = None,
) -> TrainingMachine:
    """Without a program, the machine runs its own. TAO can load the networks in `slots`."""
    info = machine_info(choice)
    check_rule(choice, job.rule)
    if program_source is not None and info.program_suffix is None:
        raise InputError(f"{info.title} has a built-in schedule, and runs no programs.")
    job = _checked(job)
    # Each is imported only when chosen, as loading their kernels takes time.
    if info.name == "mp1":
        from vizpar.machines.maspar.machine import MasParMachine

        return MasParMachine(job, choice, program_name, program_source)
    if info.name == "quadrics":
        from vizpar.machines.tao.machine import QuadricsMachine

        return QuadricsMachine(job, choice, program_name, program_source, slots)
    if info.name == "fpga":
        from vizpar.machines.fpga.machine import FpgaMachine

        return FpgaMachine(job)
    from vizpar.machines.cluster.machine import ClusterMachine

    return ClusterMachine(job, choice)


def train_on(
    choice: MachineChoice,
    job: Job,
    target_error: float | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> MachineRun:
    """Runs the machine's own program. `progress` gets the sweeps done and E, after each sweep."""
    return run_to_end(build_machine(choice, job), target_error, progress)


def _checked(job: Job) -> Job:
    layers, rule = job.network.layers, Rule(job.rule, job.rate, job.momentum)
    X, D = table(job.X, "X", layers[0], "input"), table(job.D, "D", layers[-1], "output")
    if len(X) != len(D):
        raise InputError(f"X has {len(X):,} patterns, but D has {len(D):,}.")
    if not len(X):
        raise InputError("There are no patterns to train on.")
    if not np.isfinite(job.network.flat()).all():
        raise InputError("The network's weights must all be finite numbers.")
    sweeps = whole_number(job.sweeps, "The number of sweeps", 0, 2**31 - 1)
    return replace(job, X=X, D=D, rate=rule.rate, momentum=rule.momentum, sweeps=sweeps)
