"""Keeps one window's document on disk as it changes, and brings back those of earlier windows."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QLockFile, QObject, QTimer
from PyQt6.QtWidgets import QWidget

from vizpar.document.contents import WholeDocument
from vizpar.document.document import Work
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.dialogs import may_discard
from vizpar.support.errors import InputError, VizparError

if TYPE_CHECKING:  # The window starts without it, so the methods here import it as they need it.
    from vizpar.document.autosave import Autosaved

DELAY_MILLISECONDS = 1000
_WHILE_PLAYING_MILLISECONDS = 15_000


class Autosaver(QObject):
    """A window locks the folder that it writes to, so that no other offers it or deletes it."""

    def __init__(self, window: QWidget, context: Context) -> None:
        super().__init__(window)
        self._window, self._context, self._document = window, context, context.document
        self._folder: Path | None = None
        self._lock: QLockFile | None = None
        self._written: tuple[WholeDocument, Work] | None = None
        self._is_failing = self._is_closed = False
        # Only the newest write is made, and one at a time, whichever thread gets to it first.
        self._waiting: list[Callable[[], None]] = []
        self._writing = threading.Lock()
        self._worker, self._timer = Worker(self, finishes=True), QTimer(self)
        self._worker.failed.connect(self._report)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._save_in_background)
        playback = QTimer(self)  # Playback moves the position on, and announces no edit.
        playback.timeout.connect(self._save_soon)
        playback.start(_WHILE_PLAYING_MILLISECONDS)
        self._document.edited.connect(self._save_soon)
        context.keep_work = self._keep_before_opening

    def find(self) -> list["Autosaved"]:
        """What closed windows have left, newest first. Any thread may call it."""
        from vizpar.document import autosave

        found = autosave.find(lambda path: _locked(path) is not None)
        surplus = list(autosave.surplus(found))
        self.forget(surplus)
        return [each for each in found if each not in surplus]

    def forget(self, unwanted: list["Autosaved"]) -> None:
        from vizpar.document import autosave

        for each in unwanted:
            if lock := _locked(each.folder):
                autosave.delete(each.folder)
                lock.unlock()

    def recover(self, left: "Autosaved") -> None:
        """This window then carries on in that folder."""
        from vizpar.document import autosave

        if not (lock := _locked(left.folder, wait_milliseconds=200)):
            self._context.report(InputError("That work is now open in another window."))
            return

        def carry_on() -> None:
            with self._writing:
                old, old_lock = self._folder, self._lock
                self._folder, self._lock = left.folder, lock
                self._queue(ended_well=False)

            def move(_: object) -> None:
                """Any work that the old folder held is in the new document too."""
                self._write()
                if old and old_lock:
                    autosave.delete(old)

            self._worker.start(move)

        self._context.restore(lambda: autosave.read(left.folder), loaded=carry_on)

    def close(self) -> bool:
        """Asks nothing, unless there is unsaved work and it cannot be kept."""
        if self._is_closed or self._save_now() or self._may_lose_work():
            self._is_closed, self._lock = True, None
        return self._is_closed

    def _keep_before_opening(self) -> Callable[[], None] | None:
        """None to call the opening off. Otherwise, what to do once the document has changed."""
        before = self._document.unsaved_work()
        if before and not self._save_now():
            return (lambda: None) if self._may_lose_work() else None

        def afterwards() -> None:
            remaining = self._document.work()
            if lost := [words for key, words in before.items() if key not in remaining]:
                self._folder = self._lock = self._written = None
                self._worker.start(lambda _: self.find())  # It keeps the folder within its limits.
                self._context.notice.emit(
                    f"Your unsaved work ({_listed(lost)}) is kept under File > Recover work."
                )

        return afterwards

    def _may_lose_work(self) -> bool:
        work = list(self._document.unsaved_work().values())
        return not work or may_discard(
            self._window,
            f"Autosave is not working, so this may lose your unsaved work: {_listed(work)}.",
        )

    def _save_soon(self) -> None:
        if not self._timer.isActive():  # Not restarted, so that steady typing is kept too.
            self._timer.start(DELAY_MILLISECONDS)

    def _save_in_background(self) -> None:
        now = self._document.whole(), self._document.unsaved_work()
        if now != self._written and not self._is_closed:
            self._queue(ended_well=False)
            self._worker.start(lambda _: self._write(), lambda _: self._succeed())

    def _save_now(self) -> bool:
        self._queue(ended_well=True)
        self._written = None  # If the window stays open, the next write marks it as such.
        try:
            self._write()
        except VizparError as error:
            self._report(error)
            return False
        return True

    def _queue(self, ended_well: bool) -> None:
        whole, unsaved = self._written = self._document.whole(), self._document.unsaved_work()
        setup = self._document.setup

        def write() -> None:
            from vizpar.document import autosave, in_force

            self._folder = self._folder or autosave.new_folder()
            with suppress(OSError):  # Writing will say what is wrong.
                self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = self._lock or _locked(self._folder)
            settled = in_force.with_settings_in_force(whole, setup)
            autosave.write(self._folder, settled, unsaved.values(), ended_well)

        self._waiting[:] = [write]

    def _write(self) -> None:
        with self._writing:
            if self._waiting:
                self._waiting.pop()()

    def _succeed(self) -> None:
        self._is_failing = False

    def _report(self, error: VizparError) -> None:
        """Once, and not at every change."""
        self._written = None
        if not self._is_failing and self._document.unsaved_work():
            self._is_failing = True
            self._context.notice.emit(f"Your unsaved work is not being autosaved. {error}")


def _locked(path: Path, wait_milliseconds: int = 0) -> QLockFile | None:
    """The lock lasts as long as the result is kept."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Only a dead process's lock is stale.
    return lock if lock.tryLock(wait_milliseconds) else None


def _listed(words: list[str]) -> str:
    return ", ".join(dict.fromkeys(words))
