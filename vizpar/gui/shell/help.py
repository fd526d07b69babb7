"""The manual, the list of shortcuts and the About box."""

import html
import re
from collections.abc import Iterable, Mapping
from typing import Any

from PyQt6.QtCore import QSignalBlocker, Qt, QUrl
from PyQt6.QtGui import (
    QAction,
    QColor,
    QImage,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PyQt6.QtWidgets import QDialog, QListWidget, QMessageBox, QTextBrowser, QWidget

import vizpar
from vizpar.data.problems import BUNDLED
from vizpar.gui.widgets.controls import described, row
from vizpar.gui.widgets.keys import key_name
from vizpar.gui.widgets.theme import look
from vizpar.support.resources import manual_folder

_CONTENTS = "README.md"
_LINK = re.compile(r"\[(.+?)\]\(([\w-]+\.md)\)")
_PICTURE = QTextDocument.ResourceType.ImageResource.value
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
        contents = (manual_folder() / _CONTENTS).read_text(encoding="utf-8")
        titles = {_CONTENTS: "Contents"} | {file: title for title, file in _LINK.findall(contents)}
        self._files = list(titles)
        self.pages, self.text = described(QListWidget(), "Pages"), ManualPage()
        self.pages.addItems(titles.values())
        self.pages.setFixedWidth(look.em(16))
        self.pages.setSpacing(look.em(0.2))
        self.pages.currentRowChanged.connect(self._open)
        self.text.sourceChanged.connect(self._select_page)
        self.pages.setCurrentRow(0)
        self.setLayout(row(self.pages, self.text, margin=0.6))
        self.resize(parent.size() * 0.9)

    def _open(self, number: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(str(manual_folder() / self._files[number])))

    def _select_page(self, url: QUrl) -> None:
        if url.fileName() in self._files:
            with QSignalBlocker(self.pages):
                self.pages.setCurrentRow(self._files.index(url.fileName()))


class ManualPage(QTextBrowser):
    """Shows Markdown as GitHub does: spaced out, with linkable headings and pictures that fit."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The page")
        self.setOpenExternalLinks(True)
        # A scroll bar that came and went would change the width that the pictures are scaled to.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._document = QTextDocument(self)
        self._document.setDocumentMargin(look.em(1))
        self.setDocument(self._document)
        self._pictures: dict[QUrl, QImage] = {}
        self.sourceChanged.connect(self._format)

    def loadResource(self, type: int, name: QUrl) -> Any:
        if type != _PICTURE:
            return super().loadResource(type, name)
        self._pictures[name] = QImage.fromData(super().loadResource(type, name))
        return self._fitted(self._pictures[name])

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        for name, picture in self._pictures.items():
            self._document.addResource(_PICTURE, name, self._fitted(picture))
        super().resizeEvent(a0)

    def _fitted(self, picture: QImage) -> QImage:
        """Scaled here, in the screen's own pixels, because Qt's scaling blurs small text."""
        ratio = self.devicePixelRatioF()
        room = self.maximumViewportSize().width() - 2 * self._document.documentMargin()
        width = min(int(room * ratio), picture.width())
        fitted = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(ratio)
        return fitted

    def _format(self, url: QUrl) -> None:
        cursor, block = QTextCursor(self._document), self._document.begin()
        cursor.beginEditBlock()  # Otherwise each change would lay the whole page out again.
        while block.isValid():
            cursor.setPosition(block.position())
            _format_block(cursor)
            block = block.next()
        cursor.endEditBlock()
        self.scrollToAnchor(url.fragment())


def _format_block(cursor: QTextCursor) -> None:
    style = cursor.blockFormat()
    if table := cursor.currentTable():
        cells = table.format()
        cells.setCellPadding(look.em(0.4))
        cells.setCellSpacing(0)
        cells.setBorderCollapse(False)
        cells.setBorderStyle(cells.BorderStyle.BorderStyle_Solid)
        cells.setBorder(0.5)
        cells.setBorderBrush(QColor(look.theme.line))
        cells.setTopMargin(look.em(0.5))
        table.setFormat(cells)
    elif style.nonBreakableLines():  # A line of code.
        style.setBackground(QColor(look.theme.raised))
    else:
        style.setTopMargin(look.em(1.3 if style.headingLevel() > 1 else 0.6))
        style.setBottomMargin(look.em(0.6))
    cursor.setBlockFormat(style)
    if style.headingLevel():
        name = re.sub(r"[^\w -]", "", cursor.block().text()).lower().replace(" ", "-")
        anchor = QTextCharFormat()
        anchor.setAnchor(True)
        anchor.setAnchorNames([name])
        cursor.mergeBlockCharFormat(anchor)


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
