"""Reading files within a limit, and writing them so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vizpar.support.errors import InputError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's contents, refusing one of more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            # Pipes and devices report no size, so the read is bounded as well.
            content = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if too_large or len(content) > limit:
        raise InputError(f"{path.name} is over the limit of {limit / 2**20:g} MB.")
    return content


def read_text(path: Path, limit: int) -> str:
    """A program or a lesson, in any usual encoding and with any line ends."""
    import charset_normalizer  # Slow to import, and few commands need it.

    # Source is full of punctuation, which the library would otherwise take for a wrong guess.
    content = read_bytes(path, limit)
    text = charset_normalizer.from_bytes(content, threshold=10, cp_isolation=_ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path.name} is not a text file.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is completely written."""
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
