"""Finds the command, runs it, and turns its errors into a message and an exit status."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

import vizpar
from vizpar.cli import commands
from vizpar.cli.report import print_error
from vizpar.support.errors import VizparError, explained

DEFAULT_COMMAND = "open"
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Runs `vizpar` with these arguments, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal has a µ or a ×.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parse(sys.argv[1:] if words is None else words)
        status: int = arguments.run_command(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has left.
        _finish_output()
        return 0
    except Exception as error:
        if sys.flags.dev_mode and not isinstance(error, VizparError):
            raise
        _finish_output()
        failure = explained(error)
        print_error(str(failure))
        return failure.exit_status
    return status


def parse(words: Sequence[str]) -> argparse.Namespace:
    """It imports only the command that is named."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if not words or words[0] not in [*names, "-h", "--help", "--version"]:
        words = [DEFAULT_COMMAND, *words]
    return _parser([words[0]] if words[0] in names else names).parse_args(words)


def _finish_output() -> None:
    """If it cannot be written, keep Python's last flush from complaining."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vizpar",
        description="Watch, step and debug neural networks as parallel machines train them.",
        epilog="With no command, `vizpar [FILE]` opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"vizpar {vizpar.__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run_command=module.run)
    return parser
