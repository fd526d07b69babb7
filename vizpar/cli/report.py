"""Shows users' text safely on a terminal, and checks where a result is to be written."""

import sys
from collections.abc import Iterable
from pathlib import Path

from vizpar.support.errors import InputError
from vizpar.support.files import check_writable


def printable(text: str) -> str:
    """Replaces control characters by escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_error(message: str) -> None:
    print_notes(f"vizpar: {message}".split("\n"))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


def check_destination(path: Path, *inputs: Path) -> None:
    """Call it before the work begins. A result may not replace one of its own inputs."""
    check_writable(path)
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"Writing {path} would replace an input. Choose another name.")
