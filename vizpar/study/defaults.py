"""Starting weights, rates and lengths of run with which a problem learns."""

from vizpar.data.problems import Problem
from vizpar.learn.network import Network
from vizpar.learn.rules import Rule


def starting_network(problem: Problem, hidden: tuple[int, ...], seed: int) -> Network:
    layers = (problem.X.shape[1], *hidden, problem.D.shape[1])
    return Network.for_targets(layers, problem.D, seed, problem.output)


def usual_rule(
    name: str, problem: Problem, network: Network, momentum: float | None, batch_size: int | None
) -> Rule:
    rate = None if problem.output == "sigmoid" else 0.05
    return Rule(name, rate, momentum or 0.0, batch_size)


def usual_sweeps(rule: Rule, problem: Problem) -> int:
    return 600 if rule.name == "batch" else 50
