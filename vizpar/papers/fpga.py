"""Da Silva, Braga and Lacerda's pipeline on an FPGA."""

from collections.abc import Iterator

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.machines.choice import MachineChoice
from vizpar.papers.figure import Figure, Paper, corrected, fitted, predicted, yes_or_no
from vizpar.papers.setups import FPGA_JOB, FPGA_ON_HOLD, FPGA_SPEED_UP, FPGA_SWEEPS_A_SECOND
from vizpar.scaling.curves import predict, sweep
from vizpar.training.api import train
from vizpar.training.experiment import Experiment
from vizpar.training.setup import prepare

_SEEDS, _SWEEPS, _CONVERGED = 40, 5000, 0.005


def figures() -> Iterator[Figure]:
    choice = MachineChoice("fpga")
    point = predict(choice, FPGA_JOB)
    note = "Three constants are fitted to these three figures, so they cannot disagree."
    yield fitted("XOR on 2-2-1: sweeps a second", FPGA_SWEEPS_A_SECOND, 1 / point.seconds, note)
    yield fitted("Speed-up over one processor", FPGA_SPEED_UP, point.speed_up)
    yield fitted("Pd, % of the time not on hold", 75, 100 * (point.parallelism or 0))
    note = "It prints the fraction 0.75 as 0.75%. Ours is its equation 3, with 25% on hold."
    yield corrected("Pd as printed, %", 0.75, 100 * 0.75, 100 * (1 - FPGA_ON_HOLD), note)
    rises = (np.diff(sweep(choice, FPGA_JOB).column("speed_up")) > 0).all()
    note = "The paper expects so, and does not measure it."
    yield predicted("Speed-up rises with hidden size", None, yes_or_no(rises), note)

    late, prompt = _xor_errors("pipelined"), _xor_errors("pattern")
    solved = sum(bool(errors[-1] < _CONVERGED) for errors in late)
    solved_promptly = sum(bool(errors[-1] < _CONVERGED) for errors in prompt)
    note = (
        f"From plain random starts, {solved} of seeds 0 to {_SEEDS - 1} bring E below {_CONVERGED} "
        f"in {_SWEEPS:,} sweeps, and {solved_promptly} do with no delay."
    )
    yield predicted("XOR can converge despite the delay", "yes", yes_or_no(solved > 0), note)
    note = "The paper gives no share."
    yield predicted("Seeds from which XOR converges, %", None, 100 * solved / _SEEDS, note)
    rougher = sum(_turns(a) > _turns(b) for a, b in zip(late, prompt, strict=True))
    note = (
        f"At our default rate, E changes direction more often than with no delay from {rougher} "
        f"of the {_SEEDS} seeds. More than half counts as yes."
    )
    mostly = yes_or_no(rougher > _SEEDS / 2)
    yield predicted("The delay roughens the error curve", "yes", mostly, note)


def _xor_errors(rule: str) -> list[np.ndarray]:
    """The error curve from each seed."""
    xor, hidden = DataChoice("xor"), FPGA_JOB.layers[1:-1]
    jobs = (prepare(Experiment(xor, hidden, seed)).job(rule) for seed in range(_SEEDS))
    return [train(j.network, j.X, j.D, rule, j.rate, j.momentum, _SWEEPS).errors for j in jobs]


def _turns(errors: np.ndarray) -> int:
    changes = np.diff(errors)
    rising = changes[np.abs(changes) > 1e-5 * errors[1:]] > 0  # Less may be only rounding.
    return int(np.count_nonzero(np.diff(rising)))


PAPER = Paper(
    "fpga",
    "FPGA pipeline (da Silva, Braga and Lacerda)",
    figures,
    (
        "Its times, independently: it gives no cost for any one operation on its processors.",
        "Figure 3's error curves: our scan lacks the plot, and the text gives neither the rate nor "
        "the starting weights.",
    ),
)
