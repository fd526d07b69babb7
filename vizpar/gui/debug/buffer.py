"""One program being edited: its text, its file and its draft."""

from pathlib import Path

from PyQt6.QtCore import QTimer, pyqtSignal

from vizpar.gui.debug.drafts import Draft, DraftSlot
from vizpar.gui.widgets.code_view import CodeView
from vizpar.gui.widgets.dialogs import ask_where_to_save, may_go_on
from vizpar.support.errors import VizparError
from vizpar.support.files import replacing
from vizpar.training.experiment import Program

_REST_MILLISECONDS = 350


class Buffer(CodeView):
    rested = pyqtSignal()  # typing has paused
    failed = pyqtSignal(VizparError)

    def __init__(self, suffix: str) -> None:
        super().__init__(editable=True)
        self.suffix, self.name = suffix, f"program{suffix}"
        self.path: Path | None = None
        self._saved_text = ""
        self._slot = DraftSlot(suffix)
        self.was_recovered = self._slot.recovered is not None
        if draft := self._slot.recovered:
            self.name, self.path = draft.name, Path(draft.path) if draft.path else None
            self.setText(draft.text)
        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self._rested)
        self.textChanged.connect(self._typed)

    @property
    def program(self) -> Program:
        return Program(self.name, self.text().replace("\r\n", "\n").replace("\r", "\n"))

    @property
    def is_unsaved(self) -> bool:
        return self.text() != self._saved_text

    def hold(self, program: Program, path: Path | None = None) -> None:
        """Ask `may_replace` first."""
        self.name, self.path, self._saved_text = program.name, path, program.source
        self.was_recovered = False
        self.show_source(program.source)
        self.keep_draft()

    def may_replace(self) -> bool:
        question = f"{self.name}, in the editor, has changes that are not saved. Save them?"
        return not self.is_unsaved or may_go_on(self, question, self.save)

    def save(self, ask: bool = False) -> bool:
        path = self.path
        if ask or path is None:
            path = ask_where_to_save(self, "Save the program", str(path or self.name), "Programs")
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        try:
            with replacing(path) as file:
                file.write(self.program.source.encode())
        except VizparError as error:
            self.failed.emit(error)
            return False
        self.name, self.path, self._saved_text = path.name, path, self.text()
        self._rested()
        return True

    def keep_draft(self) -> bool:
        draft = Draft(self.name, str(self.path.resolve()) if self.path else None, self.text())
        try:
            self._slot.keep(draft if self.is_unsaved else None)
        except VizparError as error:
            if self.is_unsaved:
                self.failed.emit(type(error)(f"Unsaved text is not being kept safe. {error}"))
                return False
        return True

    def may_close(self) -> bool:
        """Asks nothing, unless the draft cannot be kept."""
        if not (self.keep_draft() or self.may_replace()):
            return False
        self._rest.stop()
        self._slot.release()
        return True

    def _typed(self) -> None:
        if not self._rest.isActive():  # Not restarted, so that steady typing is kept too.
            self._rest.start(_REST_MILLISECONDS)

    def _rested(self) -> None:
        self.keep_draft()
        self.rested.emit()
