"""Text that floats over a picture."""

from collections.abc import Sequence

from PyQt6.QtCore import QPoint, QRect, Qt
from PyQt6.QtWidgets import QLabel, QWidget

from vizpar.gui.widgets.theme import look


class Readout(QLabel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName("floating")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def show_beside(self, point: QPoint, lines: Sequence[str]) -> None:
        """Shows the lines on whichever side of `point` they fit. With no lines, it hides."""
        if not lines:
            self.hide()
            return
        parent, gap = self.parentWidget(), look.em(1.2)
        assert parent
        self.setText("\n".join(lines))
        self.adjustSize()
        x, y = (
            at + gap if at + gap + size < room else max(at - size - gap, 0)
            for at, size, room in (
                (point.x(), self.width(), parent.width()),
                (point.y(), self.height(), parent.height()),
            )
        )
        self.move(x, y)
        self.show()
        self.raise_()

    def show_within(self, area: QRect, text: str) -> None:
        """Shows the text wrapped and centred. With no text, it hides."""
        self.setText(text)
        self.setVisible(bool(text))
        if text:
            self.setWordWrap(True)
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)
            width = min(look.em(28), area.width())
            self.resize(width, self.heightForWidth(width))
            self.move(area.center() - self.rect().center())
            self.raise_()
