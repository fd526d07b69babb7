"""The training rules. Importing them does not import numba."""

from vizpar.learn.rules.descent import Batch, Minibatch, PerPattern, Pipelined
from vizpar.learn.rules.marquardt import LevenbergMarquardt
from vizpar.learn.rules.spec import RULES, Rule, RuleSpec, Updates, register

__all__ = ["RULES", "Rule", "RuleSpec", "Updates", "register"]

for _spec in (Batch(), PerPattern(), Minibatch(), Pipelined(), LevenbergMarquardt()):
    register(_spec)
