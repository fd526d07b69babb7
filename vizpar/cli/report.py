"""Shows users' text safely on a terminal."""

import sys
from collections.abc import Iterable


def printable(text: str) -> str:
    """Replaces control characters by escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_error(message: str) -> None:
    print_notes(f"vizpar: {message}".split("\n"))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)
