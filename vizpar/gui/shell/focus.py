"""The keyboard's focus: where Tab takes it, how it shows, and which keys go to the menus."""

from collections.abc import Callable

from PyQt6.Qsci import QsciScintilla
from PyQt6.QtCore import QEvent, QObject, QPoint, QRect, Qt, pyqtSlot
from PyQt6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QRegion
from PyQt6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QWidget,
)

from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import in_sight

_WIDTH = 2
_MENU_KEYS = Qt.Key.Key_E, Qt.Key.Key_K, Qt.Key.Key_Slash, Qt.Key.Key_Plus, Qt.Key.Key_Minus


class FocusRing(QWidget):
    """For the views that show no focus of their own."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.hide()

    def move_focus(self, step: Callable[[], bool]) -> bool:
        """Qt's own `step` would also stop on the controls of the tabs behind."""
        passed: list[QWidget] = []
        while step():
            reached = self._window.focusWidget()
            if reached is None or reached in passed:
                break
            if in_sight(reached):
                if isinstance(reached, Canvas | QAbstractScrollArea):
                    reached.installEventFilter(self)
                    self._surround(reached)
                return True
            passed.append(reached)
        return False

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        kind = a1.type() if a1 else None
        if isinstance(a0, QWidget) and kind in (QEvent.Type.Resize, QEvent.Type.Move):
            self._surround(a0)
        elif a0 and kind in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            a0.removeEventFilter(self)
            self.hide()
        return False

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.theme.accent))

    def _surround(self, view: QWidget) -> None:
        self.setGeometry(QRect(view.mapTo(self._window, QPoint()), view.size()))
        inside = self.rect().adjusted(_WIDTH, _WIDTH, -_WIDTH, -_WIDTH)
        self.setMask(QRegion(self.rect()).subtracted(QRegion(inside)))
        self.show()
        self.raise_()


class MenuKeys(QObject):
    """Gives the menus some Ctrl keys that text fields and the editor would otherwise take."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._follow)

    @pyqtSlot(QWidget, QWidget)
    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if old is not None:
            old.removeEventFilter(self)
        if isinstance(new, QLineEdit | QAbstractSpinBox | QComboBox | QsciScintilla):
            new.installEventFilter(self)

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        return (
            isinstance(a1, QKeyEvent)
            and a1.type() == QEvent.Type.ShortcutOverride
            and bool(a1.modifiers() & Qt.KeyboardModifier.ControlModifier)
            and a1.key() in _MENU_KEYS
        )
