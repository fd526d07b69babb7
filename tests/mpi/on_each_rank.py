"""Programs for real ranks: `mpiexec -n N python on_each_rank.py NAME ARGUMENT...`."""

import os
import pickle
import signal
import sys
from pathlib import Path

import numpy as np
from mpi4py import MPI

from vizpar.cli.main import main
from vizpar.learn.patterns import Patterns
from vizpar.learn.rules.marquardt import NORMAL_EQUATIONS
from vizpar.machines.collectives.patterns import ALLREDUCES
from vizpar.mpi import training
from vizpar.mpi.logs import Log
from vizpar.mpi.messages import run_schedule

WORLD = MPI.COMM_WORLD


def train_all(path):
    """Answers a pickle of jobs, collectives and vectors with one of results."""
    jobs, collectives, vectors = pickle.loads(Path(path).read_bytes())
    found = {}
    for collective in collectives:
        for name, (job, target) in jobs.items():
            plan = None if WORLD.rank else training.make_plan(job, WORLD.size, collective, target)
            found[name, collective] = training.train(WORLD, plan)
        job = jobs["lm"][0]
        share = training.make_plan(job, WORLD.size, collective, None).shares[WORLD.rank]
        shared = training.prepare_rank(WORLD, share, threads=1)
        if shared.is_worker:
            shared.serve()
        else:
            found["equations", collective] = shared.total(NORMAL_EQUATIONS, job.network.flat())
            shared.finish()
    for name, allreduce in ALLREDUCES.items():
        for number, rows in enumerate(vectors):
            own = rows[WORLD.rank].copy()
            run_schedule(WORLD, allreduce.schedule(WORLD.size), own, Log())
            found[number, name] = np.array(WORLD.allgather(own))
    if WORLD.rank == 0:
        Path(path).write_bytes(pickle.dumps(found))


def _command_with_mishap(mishap, ranks, words):
    """It befalls these ranks in the middle of training."""
    default, calls = Patterns.gradient, []

    def gradient(self, *arguments):
        calls.append(1)
        if len(calls) == 10 and str(WORLD.rank) in ranks:
            mishap()
        return default(self, *arguments)

    Patterns.gradient = gradient
    sys.exit(main(words))


def fail(ranks, *words):
    def mishap():
        raise MemoryError("planted")

    _command_with_mishap(mishap, ranks, words)


def die(ranks, *words):
    _command_with_mishap(lambda: os._exit(9), ranks, words)


def interrupt(ranks, *words):
    _command_with_mishap(lambda: signal.raise_signal(signal.SIGINT), ranks, words)


def terminate(ranks, *words):
    _command_with_mishap(lambda: signal.raise_signal(signal.SIGTERM), ranks, words)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
