"""Autosaved documents. Each has a folder of its own, with one small JSON file and its tables.

A table is written once, under its digest, however often the rest of the document changes.
"""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import msgspec

from vizpar.data.choice import DataChoice
from vizpar.document import version1
from vizpar.document.contents import WholeDocument
from vizpar.document.own_table import packed, unpacked, without_file
from vizpar.document.saved import MAX_FILE_BYTES, VERSION, check_version, converted, to_plain
from vizpar.support.errors import InputError
from vizpar.support.files import read_bytes, replacing
from vizpar.support.folders import state_folder

MAX_WITH_WORK, MAX_WITHOUT_WORK, MAX_BYTES = 100, 3, 2 * 2**30
_FILE = "document.json"


class _AutosaveFile(msgspec.Struct):
    version: int
    title: str
    unsaved: tuple[str, ...]
    ended_well: bool
    tables: tuple[str | None, ...]  # digests: the experiment's, and then the shelf's
    document: msgspec.Raw


@dataclass(frozen=True)
class Autosaved:
    folder: Path
    time: float
    size: int
    title: str
    unsaved: tuple[str, ...]  # the work in it that no other file holds, in words
    ended_well: bool  # False if its window crashed or was killed, or is still open


def new_folder() -> Path:
    return state_folder() / "autosave" / uuid.uuid4().hex


def write(folder: Path, whole: WholeDocument, unsaved: Iterable[str], ended_well: bool) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {folder.parent}: {error.strerror}.") from error
    choices = _choices(whole)
    tables = {data.table.digest: data.table for data in choices if data.table}
    for digest, table in tables.items():
        if not (folder / digest).exists():
            with replacing(folder / digest) as file:
                file.write(packed(table))
    title = whole.lesson.title if whole.lesson else PurePath(whole.file or choices[0].source).name
    digests = tuple(data.table.digest if data.table else None for data in choices)
    plain = to_plain(_with_choices(whole, list(map(without_file, choices))))
    document = msgspec.Raw(msgspec.json.encode(plain))
    content = _AutosaveFile(
        VERSION, title, tuple(dict.fromkeys(unsaved)), ended_well, digests, document
    )
    with replacing(folder / _FILE) as file:
        file.write(msgspec.json.encode(content))
    with suppress(OSError):  # Tables that are no longer used, and what a killed write left.
        for path in folder.iterdir():
            if path.name not in (_FILE, *tables):
                path.unlink()


def read(folder: Path) -> WholeDocument:
    content = _content(folder)
    whole = converted(msgspec.json.decode(content.document), WholeDocument, "The autosaved work")
    choices = _choices(whole)
    for number, digest in enumerate(content.tables[: len(choices)]):
        if digest:
            table = unpacked(read_bytes(folder / PurePath(digest).name, MAX_BYTES))
            choices[number] = replace(choices[number], table=table)
    return _with_choices(whole, choices)


def find(is_free: Callable[[Path], bool]) -> list[Autosaved]:
    """Newest first. `is_free` says that no open window is using a folder or a draft.

    A file that is damaged, or from a later release, is left where it is.
    """
    for draft in filter(is_free, sorted((state_folder() / "drafts").glob("*.json"))):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            _adopt_draft(draft)
    found = []
    for folder in filter(is_free, sorted((state_folder() / "autosave").glob("*/"))):
        with suppress(OSError, InputError):
            if not (folder / _FILE).exists():  # Its window was killed during the first write.
                delete(folder)
            content, time = _content(folder), (folder / _FILE).stat().st_mtime
            size = sum(path.stat().st_size for path in folder.iterdir())
            about = content.title, content.unsaved, content.ended_well
            found.append(Autosaved(folder, time, size, *about))
    return sorted(found, key=lambda each: -each.time)


def surplus(newest_first: Sequence[Autosaved]) -> Iterator[Autosaved]:
    """Those past the limits. The newest that has unsaved work is kept, whatever its size."""
    with_work = [each for each in newest_first if each.unsaved]
    without = [each for each in newest_first if not each.unsaved]
    total = 0
    for group, limit in ((with_work, MAX_WITH_WORK), (without, MAX_WITHOUT_WORK)):
        for number, each in enumerate(group):
            is_first = not number and group is with_work
            if is_first or (number < limit and total + each.size <= MAX_BYTES):
                total += each.size
            else:
                yield each


def delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _content(folder: Path) -> _AutosaveFile:
    path = folder / _FILE
    try:
        content = msgspec.json.decode(read_bytes(path, MAX_FILE_BYTES), type=_AutosaveFile)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    check_version(path, content.version, VERSION)
    return content


def _choices(whole: WholeDocument) -> list[DataChoice]:
    return [whole.experiment.data, *(shelved.data for shelved in whole.shelf)]


def _with_choices(whole: WholeDocument, choices: Sequence[DataChoice]) -> WholeDocument:
    shelf = (replace(s, data=data) for s, data in zip(whole.shelf, choices[1:], strict=True))
    return replace(whole, experiment=replace(whole.experiment, data=choices[0]), shelf=(*shelf,))


def _adopt_draft(path: Path) -> None:
    """Version 1 kept only the editor's text, in a file such as `3f9c.mpl.json`."""
    draft: Any = msgspec.json.decode(path.read_bytes())
    if draft["version"] == 1:
        content = version1.upgraded_draft(draft, path.suffixes[-2])
        whole = converted(content, WholeDocument, path.name)
        folder, time = (
            state_folder() / "autosave" / path.name.partition(".")[0],
            path.stat().st_mtime,
        )
        write(folder, whole, [whole.texts[0].program.name], ended_well=True)
        os.utime(folder / _FILE, (time, time))
        path.unlink()
