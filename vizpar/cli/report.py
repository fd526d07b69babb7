"""Shows users' text safely on a terminal, and checks where a result is to be written."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from vizpar.support.errors import InputError


def printable(text: str) -> str:
    """With escapes for control codes, and for letters that the terminal's encoding lacks."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


def check_destination(path: Path, *inputs: Path) -> None:
    """Refuses before the work is done, and never lets a result replace what it was made from."""
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is missing or read-only.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"Writing {path} would replace an input. Choose another name.")
