"""Opening any file, and saving the experiment."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFileDialog

from vizpar.data.choice import DataChoice
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.dialogs import ask_where_to_save, may_go_on
from vizpar.support.errors import VizparError
from vizpar.training.experiment import MACHINE_FOR_SUFFIX

if TYPE_CHECKING:
    from vizpar.document.saved import Saved
    from vizpar.gui.shell.window import Window
    from vizpar.gui.train.unsaved import Unsaved


class Files(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self._name = "experiment.vizpar"
        self.writer = Worker(self, finishes=True)
        self.writer.failed.connect(window.context.report)

    def choose_and_open(self) -> None:
        title = "Open a table, a program, an experiment or a lesson"
        if path := QFileDialog.getOpenFileName(self._window, title)[0]:
            self.open(Path(path))

    def open(self, path: Path) -> None:
        from vizpar.document import (
            lessons,
            saved,  # The window starts without them.
        )
        from vizpar.mpi import record

        window, suffix = self._window, path.suffix.lower()
        if path.is_file():
            window.settings.add_recent(path)
        if suffix == saved.SUFFIX:
            window.keeper.restore(lambda: saved.load(path), lambda: self._opened(path))
        elif suffix == lessons.SUFFIX:
            window.lesson.open(path)
        elif suffix == record.SUFFIX:
            from vizpar.gui.shell.recorded import open_record

            open_record(window, window.context, path)
        else:
            window.tabs.choose("Debug" if suffix in MACHINE_FOR_SUFFIX else "Train")
            window.workspace.open(path)

    def choose_and_save(self) -> None:
        if path := self._ask_for_name():
            self.save(path)

    def save(self, path: Path) -> None:
        write, done = self._saving(path)
        self.writer.start(lambda _: write(), lambda _: done())

    def may_close(self) -> bool:
        unsaved, data = self._unsaved(), self._window.context.document.experiment.data
        return not unsaved or self._may_lose(unsaved.lost_by_closing(data))

    def may_show(self, saved: "Saved", data: DataChoice) -> bool:
        unsaved = self._unsaved()
        return not unsaved or self._may_lose(unsaved.lost_by_showing(data, saved.train is not None))

    def _opened(self, path: Path) -> None:
        """Only now, or the next save would offer to replace a file that was never opened."""
        self._name = str(path)
        self._window.lesson.close_lesson()

    def _unsaved(self) -> "Unsaved | None":
        train: Any = self._window.workspaces.get("Train")
        return train.driver.unsaved if train and not self._window.context.hurried else None

    def _may_lose(self, work: list[str]) -> bool:
        question = f"This would lose {', and '.join(work)}. Save the experiment first?"
        return not work or may_go_on(self._window, question, self._save_at_once)

    def _save_at_once(self) -> bool:
        """Not on the writer's thread: if it fails, the work must still be there."""
        if path := self._ask_for_name():
            write, done = self._saving(path)
            try:
                write()
            except VizparError as error:
                self._window.context.report(error)
                return False
            done()
        return path is not None

    def _ask_for_name(self) -> Path | None:
        self._window.context.player.pause()
        return ask_where_to_save(self._window, "Save the experiment", self._name, "Experiments")

    def _saving(self, path: Path) -> tuple[Callable[[], None], Callable[[], None]]:
        """The writing, which any thread may do, and what follows it on the window's."""
        from vizpar.document import saved

        window = self._window
        state, setup = window.keeper.captured(), window.context.document.setup

        def done() -> None:
            self._name = str(path)
            if unsaved := self._unsaved():
                unsaved.note_saved(setup.experiment.data)
            window.settings.add_recent(path)
            window.tell(f"Saved {path.name}.", briefly=True)

        return lambda: saved.save(path, saved.with_own_table(state, setup)), done
