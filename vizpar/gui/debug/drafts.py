"""Unsaved text on disk, so that it outlives a crash or a quit."""

import uuid
from dataclasses import dataclass
from pathlib import Path

import msgspec
from PyQt6.QtCore import QLockFile

from vizpar.support.errors import InputError
from vizpar.support.files import replacing
from vizpar.support.folders import state_folder


@dataclass(frozen=True)
class Draft:
    name: str
    path: str | None
    text: str
    version: int = 1


class DraftSlot:
    """One editor's draft. It is locked while its window lives, so two windows never share one."""

    def __init__(self, suffix: str) -> None:
        folder = state_folder() / "drafts"
        self.recovered: Draft | None = None
        self._lock_file: QLockFile | None = None
        left_over = sorted(folder.glob(f"*{suffix}.json"), key=_age)
        for self._path in left_over:
            if self._lock() and (draft := _read(self._path)):
                self.recovered = draft
                return
        self._path = folder / f"{uuid.uuid4().hex}{suffix}.json"
        self._lock_file = None

    def keep(self, draft: Draft | None) -> None:
        """None once there is nothing unsaved. Raises `InputError` if it cannot be written."""
        try:
            if draft is None:
                self._path.unlink(missing_ok=True)
                return
            self._path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write {self._path.parent}: {error.strerror}.") from error
        if not self._lock_file:
            self._lock()
        with replacing(self._path) as file:
            file.write(msgspec.json.encode(draft))

    def release(self) -> None:
        self._lock_file = None

    def _lock(self) -> bool:
        lock = QLockFile(f"{self._path}.lock")
        lock.setStaleLockTime(0)  # Only a dead process's lock is stale.
        self._lock_file = lock if lock.tryLock(0) else None
        return self._lock_file is not None


def _age(path: Path) -> float:
    return -path.stat().st_mtime if path.exists() else 0


def _read(path: Path) -> Draft | None:
    """One that cannot be read, or is from a later release, is left where it is."""
    try:
        draft = msgspec.json.decode(path.read_bytes(), type=Draft)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    return draft if draft.version == 1 else None
