"""An experiment made concrete: its patterns, its starting weights and its rules' settings."""

from dataclasses import dataclass

from vizpar.data.problem import Problem
from vizpar.data.problems import load_problem
from vizpar.learn.checks import whole_number
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule
from vizpar.machines.job import Job
from vizpar.support.caching import cached_property
from vizpar.training.defaults import (
    DataSize,
    can_stop_early,
    default_rule,
    default_sweeps,
    is_the_papers,
    measure_data,
    starting_network,
)
from vizpar.training.experiment import Experiment


@dataclass(frozen=True, eq=False)
class Setup:
    """Where a method takes a rule's name, None means the experiment's own rule."""

    experiment: Experiment
    problem: Problem
    network: Network

    @cached_property
    def _size(self) -> DataSize:
        return measure_data(self.problem.X, self.problem.D)

    @property
    def stops_early(self) -> bool:
        return _stops_early(self.experiment, self.problem)

    def has_data_of(self, other: Experiment) -> bool:
        return (other.data, other.seed) == (self.experiment.data, self.experiment.seed)

    def rule(self, name: str | None = None) -> Rule:
        """The experiment's settings for this rule, and where it has none, the problem's."""
        chosen = self.experiment
        name = name or chosen.rule
        kind = Rule(name, batch_size=chosen.batch_size)
        default = default_rule(
            kind, chosen.momentum, self.network, self._size, is_the_papers(self.problem)
        )
        rate = dict(chosen.rates).get(name, default.rate)
        return Rule(name, rate, default.momentum, default.batch_size)

    def sweeps(self, name: str | None = None) -> int:
        if self.experiment.sweeps is not None:
            return whole_number(self.experiment.sweeps, "The number of sweeps", 0)
        return default_sweeps(self.rule(name), self.problem, self.stops_early)

    def job(self, rule: str | None = None) -> Job:
        settings, sweeps = self.rule(rule), self.sweeps(rule)
        X, D = self.problem.X, self.problem.D
        return Job(self.network, X, D, settings.name, settings.rate, settings.momentum, sweeps)


def prepare(experiment: Experiment, problem: Problem | None = None) -> Setup:
    """Pass `problem` to save loading it again, when neither the data nor the seed has changed."""
    problem = problem or load_problem(experiment.data, experiment.seed)
    hidden = problem.hidden if experiment.hidden is None else experiment.hidden
    network = starting_network(problem, hidden, experiment.seed, _stops_early(experiment, problem))
    return Setup(experiment, problem, network)


def _stops_early(experiment: Experiment, problem: Problem) -> bool:
    return experiment.early_stopping and experiment.sweeps is None and can_stop_early(problem)
