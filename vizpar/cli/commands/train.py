"""Train a network on a table or a bundled problem. Ctrl-C keeps the result so far."""

import argparse
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vizpar.cli import options
from vizpar.cli.output import add_json_option
from vizpar.cli.report import check_destination, print_notes
from vizpar.learn.rules import RULES
from vizpar.support.errors import InputError

if TYPE_CHECKING:
    from vizpar.cli.outcome import Outcome
    from vizpar.training.setup import Setup

_SECONDS_BETWEEN_UPDATES = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="DATA", help=options.DATA_HELP)
    parser.add_argument("--target-error", type=float, metavar="E", help="stop at this error")
    parser.add_argument("--save", type=Path, metavar="PATH", help="write the model here")
    add_json_option(parser)
    real = parser.add_argument_group("a real run, as in: mpiexec -n 4 vizpar train DATA --mpi")
    real.add_argument("--mpi", action="store_true", help="train on real ranks; takes --collective")
    real.add_argument("--record", type=Path, metavar="PATH", help="keep its times, as a .vizrun")
    options.add_network_options(parser)
    options.add_data_options(parser)
    options.add_machine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.cli.outcome import conclude

    if arguments.mpi:
        from vizpar.cli.real_run import train_for_real

        return train_for_real(arguments, _prepare, progress_bar)
    setup = _prepare(arguments)
    train = _train_on_machine if arguments.kind else _train_here
    with progress_bar(setup.sweeps()) as show, _kill_as_ctrl_c():
        outcome = train(setup, arguments.target_error, show)
    return conclude(setup, outcome, arguments)


def _prepare(arguments: argparse.Namespace) -> "Setup":
    from vizpar.training.setup import prepare

    if arguments.mpi:
        if arguments.kind or set(options.given_machine_options(arguments)) - {"collective"}:
            raise InputError("--mpi runs on mpiexec's ranks, and not on a simulated machine.")
    elif arguments.record:
        raise InputError("--record needs --mpi.")
    else:
        options.refuse_unused_options(arguments)
    grouped = [name for name, spec in RULES.items() if "batch_size" in spec.settings]
    if arguments.batch_size is not None and arguments.rule not in grouped:
        raise InputError(f"--batch-size needs --rule {' or '.join(grouped)}.")
    if arguments.save:
        check_destination(arguments.save, Path(arguments.source))
    setup = prepare(options.experiment_from(arguments))
    print_notes(setup.problem.notes)
    return setup


@contextmanager
def progress_bar(sweeps: int) -> Iterator[Callable[[int, float], None]]:
    """Gives a function to call with the sweeps done and the error. Only a terminal sees the bar."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
    )
    hidden = not console.is_terminal
    with progress.Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("sweeps: starting", total=sweeps)
        yield lambda done, E: bar.update(task, completed=done, description=f"sweeps, error {E:.4g}")


@contextmanager
def _kill_as_ctrl_c() -> Iterator[None]:
    """So that `timeout`, a job scheduler or a shutdown does not lose the sweeps done."""
    default = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, default)


def _train_here(
    setup: "Setup", target_error: float | None, show: Callable[[int, float], None]
) -> "Outcome":
    from vizpar.cli.outcome import Outcome
    from vizpar.learn.stopping import Stop
    from vizpar.learn.trainer import Trainer

    started = time.perf_counter()
    trainer = Trainer(setup.network, setup.problem.X, setup.problem.D, setup.rule(), target_error)
    sweeps, stride = setup.sweeps(), 1
    try:
        while not trainer.stopped and trainer.sweeps_done < sweeps:
            before = time.perf_counter()
            trainer.run(min(stride, sweeps - trainer.sweeps_done))
            if time.perf_counter() - before < _SECONDS_BETWEEN_UPDATES / 2:
                stride *= 2
            show(trainer.sweeps_done, trainer.errors_from(trainer.sweeps_done)[0])
        stopped = trainer.stopped
    except KeyboardInterrupt:
        stopped = Stop.INTERRUPTED
    seconds = time.perf_counter() - started
    return Outcome(trainer.network, trainer.errors, seconds, stopped, trainer.notice)


def _train_on_machine(
    setup: "Setup", target_error: float | None, show: Callable[[int, float], None]
) -> "Outcome":
    from vizpar.cli.outcome import Outcome
    from vizpar.machines.catalogue import train_on

    started = time.perf_counter()
    result = train_on(setup.experiment.machine, setup.job(), target_error, show)
    seconds = time.perf_counter() - started
    return Outcome(result.network, result.errors, seconds, result.stopped, None, result.seconds)
