"""Standard questions: where to save, and whether to save first."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from vizpar.gui.widgets.controls import plain_tip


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
    buttons = QMessageBox.StandardButton
    choices = buttons.Save | buttons.Discard | buttons.Cancel
    answer = QMessageBox.question(
        parent, "Unsaved work", plain_tip(question), choices, buttons.Save
    )
    return save() if answer == buttons.Save else answer == buttons.Discard


def may_discard(parent: QWidget, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    choices = buttons.Discard | buttons.Cancel
    answer = QMessageBox.question(
        parent, "Unsaved work", plain_tip(question), choices, buttons.Cancel
    )
    return answer == buttons.Discard
