"""The manual, as Help shows it."""

import pytest
from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QTextDocument
from PyQt6.QtWidgets import QWidget

from vizpar.gui.shell.help import Manual
from vizpar.support.resources import manual_folder


@pytest.fixture
def manual(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    parent.resize(1366, 768)
    manual = Manual(parent)
    manual.show()
    yield manual
    manual.close()


def pictures(document):
    block = document.begin()
    while block.isValid():
        for run in block.textFormats():
            if run.format.isImageFormat():
                name = QUrl(run.format.toImageFormat().name())
                yield document.resource(QTextDocument.ResourceType.ImageResource.value, name)
        block = block.next()


def test_it_opens_on_the_contents_and_lists_every_page(manual):
    assert manual.text.toPlainText().startswith("The vizpar manual")
    opened = set()
    for number in range(manual.pages.count()):
        manual.pages.setCurrentRow(number)
        opened.add(manual.text.source().fileName())
    assert opened == {path.name for path in manual_folder().glob("*.md")}


def test_a_link_goes_to_its_heading_and_selects_its_page(manual):
    manual.text.setSource(QUrl("window.md#the-array"))
    assert manual.pages.currentItem().text() == "The window"
    top = manual.text.cursorForPosition(manual.text.viewport().rect().topLeft())
    assert top.block().text() == "The array"


def test_pictures_fill_the_width_of_the_page(manual):
    page = manual.text
    page.setSource(QUrl("window.md"))
    for width in (1200, 800, 1500):
        manual.resize(width, 600)
        room = page.viewport().width()
        widths = [picture.deviceIndependentSize().width() for picture in pictures(page.document())]
        assert widths
        assert all(0.9 * room < each <= room for each in widths)
        assert page.document().size().width() <= room
