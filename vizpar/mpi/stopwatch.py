"""The program that timed runs start on each rank. It reads `Timings` and prints their seconds."""

import statistics
import sys
from contextlib import suppress
from time import perf_counter

import msgspec
import numpy as np
from mpi4py import MPI

from vizpar.learn.marquardt import marquardt_step
from vizpar.learn.network import Network
from vizpar.machines.cluster.costs import MASTER_WORKER, shards_for
from vizpar.machines.collectives.patterns import linear
from vizpar.machines.job import Job
from vizpar.machines.running import follow
from vizpar.machines.topologies import Ranks
from vizpar.mpi.local import Timings
from vizpar.mpi.logs import Log
from vizpar.mpi.messages import run_schedule
from vizpar.mpi.training import Share, course, ready
from vizpar.mpi.world import all_or_none, join
from vizpar.scaling.sweep_models import Workload

_MIN_SWEEPS = 4
_ROUND_TRIPS = 200
_GENTLE_RATE = 1e-4


def time_sweeps(
    world: MPI.Intracomm, work: Workload, collective: str | None, seconds: float
) -> float:
    """The median sweep on made-up patterns, with one thread a rank. Only rank 0's answer counts."""
    count = shards_for(Ranks(world.size, collective == MASTER_WORKER), work.patterns)[world.rank]
    random = np.random.default_rng(world.rank)
    X, D = (random.random((count, n), np.float32) for n in (work.layers[0], work.layers[-1]))
    job = Job(Network(work.layers), X, D, work.rule, _GENTLE_RATE, sweeps=sys.maxsize)
    share = Share(job, work.patterns, collective)
    shared, ends = ready(world, share, threads=1), []

    def lap(*_: object) -> None:
        ends.append(perf_counter())
        shared.interrupted = len(ends) > _MIN_SWEEPS and ends[-1] > ends[0] + seconds

    if shared.is_worker:
        shared.serve()
        return 0.0
    if work.rule == "lm":
        # Always from the start, and so damped that the first trial is accepted, as modelled.
        weights, damping = job.network.flat(), float(work.patterns * max(work.layers))
        with suppress(KeyboardInterrupt):  # That is how `lap` ends it on every rank.
            while True:
                curvature, gradient, _ = shared.normal_equations(weights)
                marquardt_step(weights, curvature, gradient, np.inf, damping, shared.squared_error)
                lap()
    else:
        follow(job, course(shared, share), progress=lap)
    shared.finish()
    return float(np.median(np.diff(ends)))


def time_message(world: MPI.Intracomm, values: int) -> float:
    """One of the messages of a linear Allreduce, which go one at a time."""
    schedule, vector, times = linear(world.size), np.zeros(values, np.float32), []
    for _ in range(_ROUND_TRIPS):
        log, started = Log(), perf_counter()
        run_schedule(world, schedule, vector, log)
        times.append(perf_counter() - started)
    return statistics.median(times) / schedule.messages


def main() -> None:
    world = join()
    with all_or_none(world):
        asked = msgspec.json.decode(sys.argv[1], type=Timings)
        team = MPI.COMM_SELF if asked.apart else world
        rounds = [
            [time_sweeps(team, work, asked.collective, asked.seconds) for work in asked.sweeps]
            + [time_message(world, values) for values in asked.messages]
            for _ in range(asked.rounds)
        ]
    if world.rank == 0:
        print(np.min(rounds, axis=0).tolist())


if __name__ == "__main__":
    main()
