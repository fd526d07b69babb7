"""Finds the command, runs it, and turns its errors into a message and an exit status."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

import vizpar
from vizpar.cli import commands
from vizpar.support.errors import VizparError

DEFAULT_COMMAND = "open"
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Runs `vizpar` with these arguments, and returns its exit status."""
    words = list(sys.argv[1:] if words is None else words)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if not words or words[0] not in [*names, "-h", "--help", "--version"]:
        words.insert(0, DEFAULT_COMMAND)
    arguments = _parser([words[0]] if words[0] in names else names).parse_args(words)
    try:
        status: int = arguments.run_command(arguments)
        sys.stdout.flush()
    except VizparError as error:
        print(f"vizpar: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has left. Keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vizpar",
        description="Watch, step and debug neural networks as parallel machines train them.",
        epilog="With no command, `vizpar [FILE]` opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"vizpar {vizpar.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run_command=module.run)
    return parser
