"""Material Design icons, from the font that qtawesome installs.

qtawesome's own functions load qtpy and eleven other fonts, which adds a fifth to start-up. So its
files are read directly, and its functions are used only if a new version has moved them.
"""

import functools
import importlib.util
import json
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

from vizpar.gui.widgets.theme import look

SIDE = 1.3  # ems
_FONT = "materialdesignicons6-webfont"


def icon(name: str, colour: str = "") -> QIcon:
    """`name` is Material's, as in "play" or "play|mirrored"."""
    made, theme = QIcon(), look.theme
    for mode, ink in ((QIcon.Mode.Normal, colour or theme.text), (QIcon.Mode.Disabled, theme.line)):
        for density in (1, 3):
            made.addPixmap(_glyph(name, ink, density * look.em(SIDE)), mode)
    return made


@functools.lru_cache(maxsize=512)
def _glyph(name: str, colour: str, side: int) -> QPixmap:
    (family, character), (name, _, mirrored) = _font(), name.partition("|")
    pixmap, font = QPixmap(side, side), QFont(family)
    pixmap.fill(Qt.GlobalColor.transparent)
    font.setPixelSize(round(0.9 * side))
    with QPainter(pixmap) as painter:
        if mirrored:
            painter.translate(side, 0)
            painter.scale(-1, 1)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, character(name))
    return pixmap


@functools.cache
def _font() -> tuple[str, Callable[[str], str]]:
    """The font's family, and a function from an icon's name to its character."""
    package = importlib.util.find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    try:
        (font,), (names,) = folder.glob(f"{_FONT}*.ttf"), folder.glob(f"{_FONT}*.json")
        codes = json.loads(names.read_bytes())
        (family,) = QFontDatabase.applicationFontFamilies(
            QFontDatabase.addApplicationFont(str(font))
        )
    except ValueError:
        import qtawesome

        return qtawesome.font("mdi6", 1).family(), lambda name: qtawesome.charmap(f"mdi6.{name}")
    return family, lambda name: chr(int(codes[name], 16))
