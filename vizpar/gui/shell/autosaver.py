"""Keeps one window's document on disk as it changes, and brings back those of earlier windows.

`document.autosave` is imported where it is used, since the window starts without it.
"""

import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PyQt6.QtCore import QLockFile, QObject, QTimer
from PyQt6.QtWidgets import QWidget

from vizpar.document.contents import WholeDocument
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.controls import single_shot
from vizpar.gui.widgets.dialogs import may_discard
from vizpar.support.errors import VizparError
from vizpar.support.folders import state_folder
from vizpar.training.setup import Setup

if TYPE_CHECKING:
    from vizpar.document.autosave import Autosaved

DELAY_MILLISECONDS = 1000
_WHILE_PLAYING_MILLISECONDS = 15_000


class _Content(NamedTuple):
    whole: WholeDocument
    setup: Setup
    unsaved: tuple[str, ...]
    ended_well: bool


class _Slot:
    """A folder to autosave in. It is locked, so that no other window offers it or deletes it."""

    def __init__(self) -> None:
        self.folder = state_folder() / "autosave" / uuid.uuid4().hex
        self.lock = _lock_for(self.folder)
        self.newest: _Content | None = None
        self.written: _Content | None = None
        self._writing = threading.Lock()

    def write(self) -> None:
        """Brings the folder up to date. Any thread may call it."""
        from vizpar.document import autosave, in_force

        with self._writing:
            if (content := self.newest) and content != self.written:
                with suppress(OSError):  # Writing will say what is wrong.
                    self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self.lock.isLocked():
                    self.lock.tryLock(0)
                whole = in_force.with_settings_in_force(content.whole, content.setup)
                autosave.write(self.folder, whole, content.unsaved, content.ended_well)
                self.written = content


class Autosaver(QObject):
    def __init__(self, window: QWidget, context: Context) -> None:
        super().__init__(window)
        self._window, self._context, self._document = window, context, context.document
        self._slot = _Slot()
        self._is_failing = self._is_closed = False
        self._worker = Worker(self, finishes=True)
        self._worker.failed.connect(self._report)
        self._timer = single_shot(self, self._save_in_background, DELAY_MILLISECONDS)
        playback = QTimer(self)  # Playback moves the position on, and announces no edit.
        playback.timeout.connect(self._save_soon)
        playback.start(_WHILE_PLAYING_MILLISECONDS)
        self._document.edited.connect(self._save_soon)
        context.replace_work = self._replace_work

    def recover(self, left: "Autosaved") -> None:
        """Its folder is deleted only once all of its work is here, and is autosaved again."""
        from vizpar.document import autosave

        def take_over() -> None:
            slot = self._updated_slot(ended_well=False)

            def move(_: object) -> None:
                slot.write()
                forget([left])

            self._worker.start(move)

        def loaded() -> None:
            """Hand edits arrive only once the machine has replayed them, which may not happen."""
            if (opening := self._document.opening) and not opening.at.edits:
                take_over()

        self._context.restore(lambda: autosave.read(left.folder), take_over, loaded)

    def save_now(self, ended_well: bool = False) -> bool:
        try:
            self._updated_slot(ended_well).write()
        except VizparError as error:
            self._report(error)
            return False
        return True

    def close(self) -> bool:
        """Asks nothing, unless there is unsaved work and it cannot be kept."""
        if self._is_closed or self.save_now(ended_well=True) or self._may_lose_work():
            self._is_closed = True
            self._slot.lock.unlock()
        return self._is_closed

    def _replace_work(self, change: Callable[[], object]) -> bool:
        """Any unsaved work that `change` replaces stays in the old folder, and a new one begins."""
        before = self._document.unsaved_work()
        is_kept = not before or self.save_now(ended_well=True)
        if not (is_kept or self._may_lose_work()):
            return False
        change()
        remaining = self._document.work()
        if lost := [words for key, words in before.items() if key not in remaining]:
            self._slot.lock.unlock()
            self._slot = _Slot()
            if is_kept:
                self._context.notice.emit(
                    f"Your unsaved work ({_listed(lost)}) is kept under File > Recover work."
                )
        return True

    def _may_lose_work(self) -> bool:
        work = self._document.unsaved_work().values()
        return not work or may_discard(
            self._window,
            f"Autosave is not working, so this may lose your unsaved work: {_listed(work)}.",
        )

    def _save_soon(self) -> None:
        if not self._timer.isActive():  # Not restarted, so that steady typing is kept too.
            self._timer.start()

    def _save_in_background(self) -> None:
        if not self._is_closed:
            slot = self._updated_slot(ended_well=False)
            if slot.newest != slot.written:
                self._worker.start(lambda _: slot.write(), self._note_success)

    def _updated_slot(self, ended_well: bool) -> _Slot:
        document = self._document
        unsaved = tuple(document.unsaved_work().values())
        self._slot.newest = _Content(document.whole(), document.setup, unsaved, ended_well)
        return self._slot

    def _note_success(self, _: None) -> None:
        self._is_failing = False

    def _report(self, error: VizparError) -> None:
        """Once, and not at every change."""
        if not self._is_failing and self._document.unsaved_work():
            self._is_failing = True
            self._context.notice.emit(f"Your unsaved work is not being autosaved. {error}")


def left_work() -> list["Autosaved"]:
    """What closed windows have left, newest first. It deletes what is past the limits."""
    from vizpar.document import autosave

    found = autosave.find(_is_free)
    surplus = list(autosave.surplus(found))
    forget(surplus)
    return [each for each in found if each not in surplus]


def forget(unwanted: Iterable["Autosaved"]) -> None:
    from vizpar.document import autosave

    for each in unwanted:
        autosave.delete(each.folder)


def _lock_for(path: Path) -> QLockFile:
    """Qt breaks an old lock only if no process has it open, whichever computer made it."""
    return QLockFile(f"{path}.lock")


def _is_free(path: Path) -> bool:
    """On a full or read-only disk no lock can be made, but the work can still be read."""
    lock = _lock_for(path)
    return lock.tryLock(0) or lock.error() != QLockFile.LockError.LockFailedError


def _listed(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))
