"""The manual, the list of shortcuts and the About box."""

import html
from collections.abc import Iterable, Mapping
from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QAction, QTextCursor
from PyQt6.QtWidgets import QDialog, QListWidget, QMessageBox, QTextBrowser, QWidget

import vizpar
from vizpar.data.problems import BUNDLED
from vizpar.gui.widgets.controls import described, row
from vizpar.gui.widgets.keys import key_name
from vizpar.gui.widgets.theme import look
from vizpar.support.resources import manual_folder

_FIRST_PAGE = "window.md"
_OTHER_KEYS = {
    "Outside text fields": (
        ("Play or pause", "Space"),
        ("Step back, step forward", "Left, Right"),
        ("Stop, clear the highlight, or leave the editor", "Esc"),
        ("Go to the next control", "Tab"),
    ),
    "On the picture of the machine": (
        ("Pick a PE", "Shift+arrows"),
        ("Zoom", "+ and -, or the wheel"),
        ("Open the picked PE's menu", "Menu key, or right-click"),
    ),
}


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The vizpar manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        paths = manual_folder().glob("*.md")
        self._paths = sorted(paths, key=lambda path: (path.name != _FIRST_PAGE, _title(path)))
        self.pages = described(QListWidget(), "Pages")
        self.text = described(QTextBrowser(), "The page")
        self.text.setToolTip("")
        self.text.setOpenExternalLinks(True)
        self.pages.addItems(map(_title, self._paths))
        self.pages.setFixedWidth(look.em(17))
        self.pages.setWordWrap(True)
        self.pages.setSpacing(look.em(0.2))
        self.text.sourceChanged.connect(self._space_out)
        self.pages.currentRowChanged.connect(self._open)
        self.pages.setCurrentRow(0)
        self.setLayout(row(self.pages, self.text, margin=0.6))
        self.resize(parent.size() * 0.85)

    def _open(self, number: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(str(self._paths[number])))

    def _space_out(self) -> None:
        """Adds margins, since Qt leaves almost none between Markdown paragraphs."""
        document = self.text.document()
        assert document
        block = document.begin()
        while block.isValid():
            cursor, style = QTextCursor(block), block.blockFormat()
            if cursor.currentTable() is None and not style.nonBreakableLines():
                style.setTopMargin(look.em(1.3 if style.headingLevel() > 1 else 0.6))
                style.setBottomMargin(look.em(0.6))
                cursor.setBlockFormat(style)
            block = block.next()


class Shortcuts(QDialog):
    def __init__(self, parent: QWidget, groups: Mapping[str, Iterable[QAction]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        listed = {title: _keys_of(actions) for title, actions in groups.items()}
        rows = []
        for title, pairs in {**_OTHER_KEYS, **listed}.items():
            rows.append(f"<tr><td colspan=2><h3>{title}</h3></td></tr>")
            for name, key in pairs:
                cells = f"<td><b>{html.escape(key)}</b></td><td>{html.escape(name)}</td>"
                rows.append(f"<tr>{cells}</tr>")
        self.text = described(QTextBrowser(), "Keys")
        self.text.setHtml(f"<table cellpadding=3>{''.join(rows)}</table>")
        self.setLayout(row(self.text, margin=0.6))
        self.resize(look.em(44), round(parent.height() * 0.85))


def show_about(parent: QWidget) -> None:
    credits = {data.credit for data in BUNDLED.values() if "vizpar" not in data.credit}
    text = (
        f"vizpar {vizpar.__version__}\n\nFree software under the GNU GPL, version 3, with no "
        "warranty.\n\nThe bundled data:\n\n" + "\n\n".join(sorted(credits))
    )
    QMessageBox.about(parent, "About vizpar", text)


def _keys_of(actions: Iterable[QAction]) -> list[tuple[str, str]]:
    with_keys = (action for action in actions if not action.shortcut().isEmpty())
    return [(each.text().replace("&", ""), key_name(each.shortcut())) for each in with_keys]


def _title(path: Path) -> str:
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
