"""Material Design icons, from the font that qtawesome installs.

Importing qtawesome itself, with qtpy and its eleven other fonts, would add a third to start-up.
"""

import functools
import importlib.util
import json
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

from vizpar.gui.widgets.theme import look

SIDE = 1.3  # ems
_FONT = "materialdesignicons6-webfont"


def icon(name: str, colour: str = "") -> QIcon:
    """Such as "play" or "play|mirrored"."""
    made, theme = QIcon(), look.theme
    for mode, ink in ((QIcon.Mode.Normal, colour or theme.text), (QIcon.Mode.Disabled, theme.line)):
        for density in (1, 3):
            made.addPixmap(_glyph(name, ink, density * look.em(SIDE)), mode)
    return made


@functools.lru_cache(maxsize=512)
def _glyph(name: str, colour: str, side: int) -> QPixmap:
    (family, codes), (name, _, mirrored) = _font(), name.partition("|")
    pixmap, font = QPixmap(side, side), QFont(family)
    pixmap.fill(Qt.GlobalColor.transparent)
    font.setPixelSize(round(0.9 * side))
    with QPainter(pixmap) as painter:
        if mirrored:
            painter.translate(side, 0)
            painter.scale(-1, 1)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    return pixmap


@functools.cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point."""
    package = importlib.util.find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(next(folder.glob(f"{_FONT}*.ttf"))))
    codes = json.loads(next(folder.glob(f"{_FONT}*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], codes
