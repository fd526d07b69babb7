"""Standard questions: where to save, and whether to save first."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from vizpar.gui.widgets.controls import plain_tip

_Button = QMessageBox.StandardButton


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


def may_go_on(parent: QWidget, question: str, save: Callable[[], bool]) -> bool:
    """Offers to save work that is about to be lost."""
    answer = _ask(parent, question, _Button.Save)
    return save() if answer == _Button.Save else answer == _Button.Discard


def may_discard(parent: QWidget, question: str) -> bool:
    return _ask(parent, question, _Button.Cancel) == _Button.Discard


def _ask(parent: QWidget, question: str, default: _Button) -> _Button:
    choices = default | _Button.Discard | _Button.Cancel
    return QMessageBox.question(parent, "Unsaved work", plain_tip(question), choices, default)
