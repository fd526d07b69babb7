"""Draw a picture, an animation, a table or a trace, with no display."""

import argparse
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from vizpar.cli.output import print_error
from vizpar.support.errors import InputError, VizparError
from vizpar.support.files import check_destination

if TYPE_CHECKING:
    from vizpar.document.contents import Saved

_SUFFIXES = (".png", ".svg", ".gif", ".csv", ".json")
_MAX_TIMEOUT = 86_400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="an experiment, lesson, program or table")
    add("--out", type=Path, required=True, help=f"where to write: {', '.join(_SUFFIXES)}")
    add("--view", help="a panel, such as machine or error; by default the whole window")
    add("--size", default="1600x900", metavar="WxH", help="in pixels (default %(default)s)")
    add("--theme", choices=("light", "dark", "contrast"), default="light")
    add("--scene", type=int, default=1, help="a lesson's scene, numbered as in the window")
    add("--step", type=int, help="go to this step first")
    add("--seconds", type=float, default=10, help="an animation's length (default %(default)s)")
    add("--timeout", type=float, default=300, help="seconds allowed (default %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out must end in one of {', '.join(_SUFFIXES)}.")
    check_destination(arguments.out, *filter(None, [arguments.file]))
    if not (sides := re.fullmatch(r"(\d{1,6})[x×](\d{1,6})", arguments.size)):
        raise InputError("--size is a width and a height in pixels, such as 1600x900.")
    from vizpar.gui.shell.system import prepare_headless

    prepare_headless()
    with _time_limit(arguments.timeout):
        _export(arguments, *map(int, sides.groups()))
    return 0


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Ends the process itself, since any of the window's threads may be the one that is stuck."""

    def give_up() -> None:
        print_error(
            f"The export was stopped after {seconds:g} s. Its program may never reach the step "
            "to be drawn. If it only needs longer, raise --timeout."
        )
        os._exit(VizparError.exit_status)

    if not 0 < seconds <= _MAX_TIMEOUT:
        raise InputError(f"--timeout must be more than 0, and at most {_MAX_TIMEOUT:,} seconds.")
    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _export(arguments: argparse.Namespace, width: int, height: int) -> None:
    from vizpar.gui import headless
    from vizpar.gui.export.pictures import checked_size

    size = checked_size(width, height)
    saved = _read(arguments) if arguments.file else headless.FIRST_BROADCAST
    is_stored = arguments.file and arguments.file.suffix.lower() in (".vizpar", ".toml")
    if not is_stored and (arguments.view or "").lower() == "error":  # It has not begun to train.
        saved = replace(saved, view=replace(saved.view, whole_run=True))
    if arguments.step is not None:
        saved = replace(saved, at=type(saved.at)(saved.at.edits, arguments.step))
    with headless.headless_window(arguments.theme, size) as window:
        window.show(saved)
        window.export(arguments.out, arguments.view, size, arguments.seconds)


def _read(arguments: argparse.Namespace) -> "Saved":
    from vizpar.document import lessons, saved
    from vizpar.document.contents import OwnTable, Saved
    from vizpar.document.examples import read_program
    from vizpar.machines.choice import MachineChoice
    from vizpar.machines.registry import machines_by_suffix
    from vizpar.mpi import record
    from vizpar.support.files import read_bytes
    from vizpar.training.experiment import Experiment

    path, suffix = arguments.file, arguments.file.suffix.lower()
    if suffix == saved.SUFFIX:
        return saved.load(path)
    if suffix == lessons.SUFFIX:
        scenes = lessons.load_lesson(path).scenes
        if not 1 <= arguments.scene <= len(scenes):
            raise InputError(f"{path.name} has scenes 1 to {len(scenes)}.")
        return scenes[int(arguments.scene) - 1]
    if suffix == record.SUFFIX:
        raise InputError(f"A real run's record is shown only in the window: vizpar {path}")
    if kind := machines_by_suffix().get(suffix):
        machine = MachineChoice(kind)
        return Saved(Experiment(machine=machine, program=read_program(path)))
    return Saved(table=OwnTable(path.name, read_bytes(path, saved.MAX_TABLE_BYTES)))
