"""A user's data file inside an experiment.

It is coded a piece at a time, since one call on a large table would hold up the window.
"""

import base64
import binascii
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

import msgspec

from vizpar.support.errors import InputError
from vizpar.support.files import replacing
from vizpar.support.folders import state_folder

_PIECE = 12 * 2**16  # Base64 turns three bytes into four letters, so this suits both ways.


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    content: msgspec.Raw


@dataclass(frozen=True)
class OwnTable:
    """Byte for byte."""

    name: str
    content: bytes

    @classmethod
    def from_json(cls, text: msgspec.Raw) -> "OwnTable | None":
        """Raises `msgspec.DecodeError` if it is damaged."""
        stored: _Stored | None = msgspec.json.decode(text, type=_Stored | None)
        if stored is None:
            return None
        quoted = memoryview(stored.content)
        if quoted[0] == ord('"'):
            pieces = (base64.b64decode(piece, validate=True) for piece in _pieces(quoted[1:-1]))
            with suppress(binascii.Error):  # Another program may have written each / as \/.
                return cls(stored.name, b"".join(pieces))
        return cls(stored.name, msgspec.json.decode(stored.content, type=bytes))

    def as_json(self) -> Iterator[bytes]:
        yield b'{"name": %b, "content": "' % msgspec.json.encode(self.name)
        yield from map(base64.b64encode, _pieces(memoryview(self.content)))
        yield b'"}'

    def unpacked(self) -> Path:
        """In a folder of our own, under a name that can lead nowhere else."""
        name = "".join(
            c if c.isalnum() or c in " ._-" else "_" for c in PurePath(self.name).name[-100:]
        )
        folder = state_folder() / "tables" / hashlib.sha256(self.content).hexdigest()[:24]
        path = folder / (name.strip(". ") or "table")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot unpack its table into {folder}: {error.strerror}. "
                "Set VIZPAR_STATE to a folder that can be written."
            ) from error
        with replacing(path) as file:
            file.write(self.content)
        return path


def _pieces(whole: memoryview) -> Iterator[memoryview]:
    return (whole[first : first + _PIECE] for first in range(0, len(whole), _PIECE))
