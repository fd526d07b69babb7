"""The machines, what each can run, and how to build one and train on it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vizpar.learn.checks import table, whole_number
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule, Updates
from vizpar.learn.rules.parallel import data_parallel_rules
from vizpar.machines.choice import MachineChoice
from vizpar.machines.job import Job, TrainingMachine
from vizpar.machines.running import MachineRun, run_to_end
from vizpar.support.errors import InputError


class MachineInfo(NamedTuple):
    name: str
    title: str
    sentence: str
    only_rule: str | None  # None if it runs every data-parallel rule
    program_suffix: str | None = None  # of the programs that it runs, if it can be programmed

    @property
    def rules(self) -> tuple[str, ...]:
        """The first is its default."""
        return (self.only_rule,) if self.only_rule else data_parallel_rules()

    def refusal(self, rule: str) -> str | None:
        if rule in self.rules:
            return None
        own, other = Rule(self.rules[0]).spec.updates, Rule(rule).spec.updates
        if own is other:
            reason = "its program does not do that rule's arithmetic"
        elif own is Updates.SWEEP:
            reason = (
                f"that rule updates {other.value}, but its replicas each see different patterns "
                "and only meet once a sweep"
            )
        else:
            reason = f"it has one copy of the network, and updates it {own.value}"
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
            "batch",
            ".mpl",
        ),
        MachineInfo(
            "quadrics",
            "Quadrics",
            "A whole copy on each node of a 3-D mesh, with sums along x, then y, then z.",
            "batch",
            ".tao",
        ),
        MachineInfo(
            "cluster",
            "Cluster with Allreduce",
            "A copy on each rank, and one packed Allreduce a sweep.",
            None,
        ),
        MachineInfo(
            "master-worker",
            "Master and workers",
            "Workers sum over their patterns; the master gathers, updates and sends the weights.",
            None,
        ),
        MachineInfo(
            "fpga",
            "FPGA pipeline",
            "A processor for each neuron, with the hidden layer learning one pattern late.",
            "pipelined",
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
