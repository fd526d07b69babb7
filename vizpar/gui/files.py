"""Opening any file, and saving the experiment."""

from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFileDialog, QWidget

from vizpar.gui.workers import Worker
from vizpar.study.experiment import MACHINE_FOR_SUFFIX

if TYPE_CHECKING:
    from vizpar.gui.window import Window


def ask_where_to_save(
    parent: QWidget, title: str, name: str, kind: str, confirm: bool = True
) -> Path | None:
    """The dialog adds the suffix itself, so that it can warn before a file is replaced."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, "", f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not confirm)
    dialog.setDefaultSuffix(suffix[1:])
    dialog.selectFile(name)
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return Path(chosen[0]) if chosen else None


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
        from vizpar.study import lessons, saved  # The window starts without them.
        from vizpar.study.mpi import record

        window, suffix = self._window, path.suffix.lower()
        if path.is_file():
            window.settings.add_recent(path)
        if suffix == saved.SUFFIX:
            self._name = str(path)
            window.keeper.restore(lambda: saved.load(path), window.lesson.close_lesson)
        elif suffix == lessons.SUFFIX:
            window.lesson.open(path)
        elif suffix == record.SUFFIX:
            from vizpar.gui.real_runs.recorded import open_record

            open_record(window, window.context, path)
        else:
            window.tabs.choose("Debug" if suffix in MACHINE_FOR_SUFFIX else "Train")
            window.workspace.open(path)

    def choose_and_save(self) -> None:
        self._window.context.player.pause()
        if path := ask_where_to_save(
            self._window, "Save the experiment", self._name, "Experiments"
        ):
            self.save(path)

    def save(self, path: Path) -> None:
        from vizpar.study import saved

        window = self._window
        state, setup = window.keeper.captured(), window.context.document.setup

        def done(_: None) -> None:
            self._name = str(path)
            window.settings.add_recent(path)
            window.tell(f"Saved {path.name}.", briefly=True)

        self.writer.start(lambda _: saved.save(path, saved.with_own_table(state, setup)), done)
