"""Turchenko's Allreduce, and Lotrič and Dobnikar's master and workers."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from vizpar.data.column import Column
from vizpar.data.problem import windowed
from vizpar.learn.network import count_connections
from vizpar.learn.rules.parallel import data_parallel_rule
from vizpar.machines.choice import MachineChoice
from vizpar.machines.workload import Workload
from vizpar.papers.figure import Figure, Paper, fitted, predicted, recomputed, yes_or_no
from vizpar.papers.setups import FASTEST_WORKERS
from vizpar.scaling.curves import SQUARE_NETWORKS, efficiency_map, sweep
from vizpar.support.wording import network_shape

_CONNECTIONS = (36, 121, 256, 441, 961, 1681, 2601, 3721, 5041)  # of `SQUARE_NETWORKS`
_SERIES = (5.81, 5.84, 6.27, 6.50, 6.80, 6.95, 7.20, 7.28, 7.40, 7.80, 8.34)
_CITED = Workload((16, 10, 10, 1), 20_000)
_MAX_WORKERS = 7


def allreduce_figures() -> Iterator[Figure]:
    for layers, published in zip(SQUARE_NETWORKS, _CONNECTIONS, strict=True):
        name = f"{network_shape(layers)}: connections"
        yield recomputed(name, published, count_connections(layers))
    _, (targets,) = windowed([], [Column("value", np.array(_SERIES))], 3)
    yield recomputed("Patterns from 11 values, window 3", 8, len(targets.values))

    name, choice = network_shape(_CITED.layers), MachineChoice("cluster")
    weights = sum(inputs * units for inputs, units in pairwise(_CITED.layers))
    yield recomputed(f"{name}: connections, no biases", 270, weights)
    gain = sweep(choice, _CITED, values=range(2, 9)).column("speed_up").max()
    note = (
        f"For 20,000 patterns we model up to {gain:.1f} on 2 to 8 ranks of Gigabit Ethernet. The "
        "cited program sends three messages through other libraries, which we do not model."
    )
    yield predicted(f"{name}: speed-up is below 1", "yes", yes_or_no(gain < 1), note)

    slow, fast = (
        efficiency_map(MachineChoice("cluster", link=link), _CITED, SQUARE_NETWORKS).efficiency
        for link in ("gigabit", "infiniband")
    )
    trends = {
        "network size": np.diff(slow, axis=0),
        "pattern count": np.diff(slow, axis=1),
        "a faster link": fast - slow,
    }
    for cause, changes in trends.items():
        rises = yes_or_no((changes > 0).all())
        yield predicted(f"Efficiency rises with {cause}", None, rises)
    note = "On 8 ranks in a ring, on Gigabit Ethernet."
    for job, share in (("5-5-1 × 100", slow[0, 0]), ("70-70-1 × 10,000", slow[-1, -1])):
        yield predicted(f"{job}: efficiency, %", None, 100 * float(share), note)


def master_worker_figures() -> Iterator[Figure]:
    choice = MachineChoice("master-worker", link="desktop-2005")

    def fastest(job: Workload) -> int:
        curve = sweep(choice, job, values=range(1, _MAX_WORKERS + 1))
        return curve.points[curve.column("seconds").argmin()].processors

    for job, published in FASTEST_WORKERS.items():
        name, weights = network_shape(job.layers), count_connections(job.layers)
        note = "The link desktop-2005 is fitted to the two best counts."
        yield fitted(f"{name}: best workers, momentum", published, fastest(job), note)
        gaining = yes_or_no(fastest(Workload(job.layers, job.patterns, "lm")) == _MAX_WORKERS)
        note = "Levenberg-Marquardt has no turning point. This is on the same fitted link."
        yield fitted(f"{name}: lm still gains at 7 workers", "yes", gaining, note)
        # The paper does not count the squared error.
        lm, batch = (data_parallel_rule(rule).sums.length(weights) - 1 for rule in ("lm", "batch"))
        note = "The paper gives it as N + 1, for N weights."
        name = f"{name}: values gathered, lm over momentum"
        yield recomputed(name, weights + 1, lm // batch, note)


ALLREDUCE = Paper(
    "allreduce",
    "Batch training with MPI_Allreduce (Turchenko)",
    allreduce_figures,
    (
        "Any efficiency: our scan of the talk has none of its plots, so our trends are unchecked.",
        "Which Allreduce algorithm won how often, and Open MPI against MPICH2: those depend on "
        "the libraries' insides, and the talk's text does not list the cases.",
    ),
)
MASTER_WORKER = Paper(
    "master-worker",
    "Master and workers (Lotrič and Dobnikar)",
    master_worker_figures,
    (
        "The times in figures 3 and 4: our scan lacks the plots, and the text names no network "
        "hardware. Our times on the fitted link are only plausible.",
        "Training on the 25,000 rubber samples: that data is not public, so only its size is used.",
    ),
)
