"""A user's table on its way into a file, and out again.

Python's other threads cannot run during one conversion, so a large table is converted in pieces.
"""

import base64
import binascii
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import msgspec

from vizpar.data.choice import DataChoice
from vizpar.data.problems import BUNDLED, load_problem
from vizpar.data.table import DataTable
from vizpar.document.contents import OwnTable, safe_name
from vizpar.support.errors import InputError, explained

_PIECE = 12 * 2**16  # Base64 turns three bytes into four letters, so this suits both ways.


class _EncodedTable(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    content: msgspec.Raw
    packed: bool = False


def packed(table: DataTable) -> bytes:
    from vizpar.data.packing import pack_table  # It imports polars.

    return pack_table(table)


def without_file(data: DataChoice) -> DataChoice:
    """The choice to store beside a packed table. It names no folder, and no ignored column."""
    if data.source in BUNDLED and not data.table:
        return data
    return DataChoice(PurePath(data.source).name, test_share=data.test_share, window=data.window)


def unpacked(content: bytes) -> DataTable:
    from vizpar.data.packing import unpack_table  # It imports polars.

    table = unpack_table(content)
    hash(table)  # It is slow the first time, so do that here, off the window's thread.
    return table


def with_rows(data: DataChoice, table: OwnTable) -> DataChoice:
    """The choice, with the table's rows in it. Nothing stays on disk."""
    name = safe_name(table.name)
    if table.packed:
        return replace(data, source=name, table=unpacked(table.content))
    try:
        with TemporaryDirectory(prefix="vizpar-") as folder:
            (path := Path(folder, name)).write_bytes(table.content)
            rows = _read_version1(replace(data, source=str(path), table=None))
    except OSError as error:
        raise InputError(f"Cannot unpack its table. {explained(error)}") from error
    hash(rows)
    return DataChoice(name, test_share=data.test_share, window=data.window, table=rows)


def _read_version1(data: DataChoice) -> DataTable | None:
    """The saved roles may name columns that exist only in version 1's reading of the file."""
    try:
        return load_problem(data).table
    except InputError as error:
        guessed = replace(data, targets=None, ignored=None, kept=None, task=None)
        table = load_problem(guessed).table
        note = f"The saved roles of the columns no longer fit, so they were guessed again. {error}"
        return table and replace(table, notes=(note,))


def table_from_json(text: msgspec.Raw) -> OwnTable | None:
    """Raises `msgspec.DecodeError` if it is damaged."""
    stored: _EncodedTable | None = msgspec.json.decode(text, type=_EncodedTable | None)
    if stored is None:
        return None
    quoted = memoryview(stored.content)
    if quoted[0] == ord('"'):
        pieces = (base64.b64decode(piece, validate=True) for piece in _pieces(quoted[1:-1]))
        with suppress(binascii.Error):  # Another program may have written each / as \/.
            return OwnTable(stored.name, b"".join(pieces), stored.packed)
    return OwnTable(stored.name, msgspec.json.decode(stored.content, type=bytes), stored.packed)


def table_as_json(table: OwnTable) -> Iterator[bytes]:
    name, is_packed = map(msgspec.json.encode, (table.name, table.packed))
    yield b'{"name": %b, "packed": %b, "content": "' % (name, is_packed)
    yield from map(base64.b64encode, _pieces(memoryview(table.content)))
    yield b'"}'


def _pieces(whole: memoryview) -> Iterator[memoryview]:
    return (whole[first : first + _PIECE] for first in range(0, len(whole), _PIECE))
