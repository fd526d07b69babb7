"""Standard questions: where to save, and whether to discard unsaved work."""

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


def may_discard(parent: QWidget, question: str) -> bool:
    discard, cancel = QMessageBox.StandardButton.Discard, QMessageBox.StandardButton.Cancel
    text = plain_tip(question)
    return QMessageBox.question(parent, "Unsaved work", text, discard | cancel, cancel) == discard
