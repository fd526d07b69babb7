"""Da Silva, Braga and Lacerda's pipeline on an FPGA."""

from collections.abc import Iterator

import numpy as np

from vizpar.data.choice import DataChoice
from vizpar.machines.choice import MachineChoice
from vizpar.papers.figure import Figure, FigureKind, Paper, corrected, yes_or_no
from vizpar.papers.measurements import (
    FPGA_JOB,
    FPGA_ON_HOLD,
    FPGA_SPEED_UP,
    FPGA_SWEEPS_A_SECOND,
)
from vizpar.scaling.curves import predict, sweep
from vizpar.training.api import train
from vizpar.training.experiment import Experiment
from vizpar.training.setup import prepare

_SEEDS, _SWEEPS, _CONVERGED = 40, 5000, 0.005


def figures() -> Iterator[Figure]:
    choice = MachineChoice("fpga")
    point = predict(choice, FPGA_JOB)
    note = "Three constants are fitted to these three figures, so they cannot disagree."
    yield Figure(
        "XOR on 2-2-1: sweeps a second",
        FPGA_SWEEPS_A_SECOND,
        1 / point.seconds,
        FigureKind.FITTED,
        note,
    )
    yield Figure("Speed-up over one processor", FPGA_SPEED_UP, point.speed_up, FigureKind.FITTED)
    yield Figure(
        "Pd, % of the time not on hold", 75, 100 * (point.parallelism or 0), FigureKind.FITTED
    )
    note = "It prints the fraction 0.75 as 0.75%. Ours is its equation 3, with 25% on hold."
    yield corrected("Pd as printed, %", 0.75, 100 * 0.75, 100 * (1 - FPGA_ON_HOLD), note)
    rises = (np.diff(sweep(choice, FPGA_JOB).column("speed_up")) > 0).all()
    note = "The paper expects so, and does not measure it."
    yield Figure(
        "Speed-up rises with hidden size", None, yes_or_no(rises), FigureKind.PREDICTED, note
    )

    late, prompt = _xor_errors("pipelined"), _xor_errors("pattern")
    solved, solved_promptly = (
        sum(bool(E[-1] < _CONVERGED) for E in each) for each in (late, prompt)
    )
    note = (
        f"From plain random starts, {solved} of seeds 0 to {_SEEDS - 1} bring E below {_CONVERGED} "
        f"in {_SWEEPS:,} sweeps, and {solved_promptly} do with no delay."
    )
    yield Figure(
        "XOR can converge despite the delay",
        "yes",
        yes_or_no(solved > 0),
        FigureKind.PREDICTED,
        note,
    )
    note = "The paper gives no share."
    yield Figure(
        "Seeds from which XOR converges, %", None, 100 * solved / _SEEDS, FigureKind.PREDICTED, note
    )
    rougher = sum(_turns(a) > _turns(b) for a, b in zip(late, prompt, strict=True))
    note = (
        f"At our default rate, E changes direction more often than with no delay from {rougher} "
        f"of the {_SEEDS} seeds. More than half counts as yes."
    )
    mostly = yes_or_no(rougher > _SEEDS / 2)
    yield Figure("The delay roughens the error curve", "yes", mostly, FigureKind.PREDICTED, note)


def _xor_errors(rule: str) -> list[np.ndarray]:
    """The error curve from each seed."""
    setups = (
        prepare(Experiment(DataChoice("xor"), FPGA_JOB.layers[1:-1], seed))
        for seed in range(_SEEDS)
    )
    jobs = (setup.job(rule) for setup in setups)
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
