"""The base of the dialogs that read a table: a summary, a body, notes and two buttons."""

import re
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFileDialog, QLayout, QPlainTextEdit, QPushButton, QWidget

from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.controls import STRETCH, column, described, label, row, set_role
from vizpar.gui.widgets.theme import look

# The readers' notes name command-line options. These are the matching controls.
_CONTROLS = {
    "--decimal comma or --decimal point": "“Decimal mark”",
    "--decimal comma": "“Decimal mark” 0,5",
    "--decimal point": "“Decimal mark” 0.5",
    "--keep": "“Input”",
    "use --no-header": "set “Header” to no",
    "use --missing": "set “Missing” to",
} | {
    f"--{name}": f"“{name.title()}”"
    for name in ("target", "separator", "encoding", "sheet", "numbers", "categories")
}


class TableDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, action: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.worker = Worker(parent)  # It may outlive the dialog, so that Cancel need not wait.
        self.setStyleSheet(f"QTreeView::item {{ padding: {look.em(0.15)}px {look.em(0.4)}px; }}")
        self.summary = label(wrap=True)
        self.summary.setMinimumHeight(look.em(2.8))
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notes = described(QPlainTextEdit(), "Notes", "What else was done to the table")
        self.notes.setReadOnly(True)
        self.notes.setTabChangesFocus(True)
        self.ok = described(QPushButton(action), action)
        self.ok.setProperty("role", "primary")
        self.ok.setDefault(True)
        self.cancel = described(QPushButton("Cancel"), "Cancel", "Close this, and change nothing")
        self.ok.clicked.connect(self.proceed)
        self.cancel.clicked.connect(self.reject)
        self.finished.connect(self.worker.retire)
        self.worker.failed.connect(self.show_error)
        room = (parent.window() or parent).size() * 0.9
        self.resize(min(look.em(74), room.width()), min(look.em(44), room.height()))

    def proceed(self) -> None:
        raise NotImplementedError

    def fill(self, *body: QWidget | QLayout) -> None:
        buttons = row(STRETCH, self.cancel, self.ok)
        self.setLayout(column(self.summary, *body, self.notes, buttons, margin=1, gap=0.7))

    def show_busy(self, doing: str) -> None:
        self._show_status(doing, "muted")

    def show_result(self, summary: str, notes: Sequence[str]) -> None:
        self._show_status(summary, "heading", notes)
        self.ok.setEnabled(True)

    def show_error(self, error: Exception | None) -> None:
        self._show_status(_in_window_terms(str(error)), "bad")

    def _show_status(self, text: str, role: str, notes: Sequence[str] = ()) -> None:
        self.summary.setText(text)
        set_role(self.summary, role)
        self.notes.setPlainText(_in_window_terms("\n".join(notes)))
        self.notes.setFixedHeight(look.em(1.3 * min(len(notes) + 1, 5) + 0.6))
        self.notes.setVisible(bool(notes))
        self.ok.setEnabled(False)


def ask_for_file(parent: QWidget, title: str) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, title)
    return Path(path) if path else None


def _in_window_terms(text: str) -> str:
    return re.sub("|".join(_CONTROLS), lambda found: _CONTROLS[found[0]], text)
