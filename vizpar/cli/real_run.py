"""`vizpar train --mpi`: rank 0 reads, prints and saves, and the other ranks only compute."""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from vizpar.cli.outcome import Outcome, conclude
from vizpar.cli.report import check_destination, printable
from vizpar.learn.patterns import Patterns
from vizpar.learn.stopping import saturation_notice
from vizpar.machines.cluster.options import MASTER_WORKER
from vizpar.machines.running import MachineRun
from vizpar.machines.topologies import Ranks
from vizpar.mpi import record
from vizpar.mpi.world import all_or_none, join
from vizpar.support.errors import InputError
from vizpar.support.wording import counted
from vizpar.training.setup import Setup


def train_for_real(
    arguments: argparse.Namespace,
    prepare: Callable[[argparse.Namespace], Setup],
    progress_bar: Callable[[int], AbstractContextManager[Callable[[int, float], None]]],
) -> int:
    world = join()
    with all_or_none(world):
        from vizpar.mpi import training  # It needs mpi4py, which `join` has just found.

    if world.rank:
        training.train(world)
        return 0
    with training.dismissing_on_failure(world):
        if arguments.record:
            _check_record(arguments)
        setup = prepare(arguments)
        shares = training.deal(
            setup.job(), world.size, arguments.collective, arguments.target_error
        )
    with progress_bar(setup.sweeps()) as show:
        result = training.train(world, shares, show)
    assert result
    run, collective = result.run, arguments.collective or "MPI_Allreduce"
    how = f"{counted(world.size, 'rank')} of {counted(result.threads, 'thread')}, by {collective}"
    outcome = Outcome(run.network, run.errors, run.seconds, run.stopped, _notice(setup, run))
    facts = {"ranks": world.size, "threads": result.threads, "collective": collective}
    if not arguments.json:
        print(f"A real run on {how}")
    status = conclude(setup, outcome, arguments, **facts)
    if arguments.record:
        layers = "-".join(map(str, run.network.layers))
        title = f"{setup.problem.title}, {layers}, rule {setup.rule().name}: {how}"
        ranks = Ranks(world.size, collective == MASTER_WORKER)
        record.save(arguments.record, record.Record(printable(title), ranks, result.gantt))
        if not arguments.json:
            print(printable(f"To see how its last sweeps went: vizpar {arguments.record}"))
    return status


def _check_record(arguments: argparse.Namespace) -> None:
    path: Path = arguments.record
    if path.suffix.lower() != record.SUFFIX:
        raise InputError(f"The window opens a record by its suffix, so end it in {record.SUFFIX}.")
    if arguments.save and arguments.save.resolve() == path.resolve():
        raise InputError("--save and --record need different files.")
    check_destination(path, Path(arguments.source))


def _notice(setup: Setup, run: MachineRun) -> str | None:
    if run.network.output == "linear":
        return None
    patterns = Patterns(run.network, setup.problem.X, setup.problem.D, threads=1)
    return saturation_notice(patterns, run.network.flat(), run.errors[-11:], setup.rule())
