"""Lets a view skip its work while it cannot be seen, even behind another tab."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QPoint, QRect, QTimer
from PyQt6.QtWidgets import QWidget


def in_sight(view: QWidget) -> bool:
    """Qt parks the tabs behind outside the window. `visibleRegion` leaves out opaque children."""
    window = view.window() or view
    place = QRect(view.mapTo(window, QPoint()), view.size())
    return view.isVisible() and place.intersects(window.rect())


class Sight(QObject):
    """A tab that comes to the front gets no show event, so `catch_up` follows its next paint."""

    def __init__(self, view: QWidget, catch_up: Callable[[], object]) -> None:
        super().__init__(view)
        self._view, self._soon = view, QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(catch_up)

    def is_seen(self) -> bool:
        if in_sight(self._view):
            return True
        self._view.installEventFilter(self)
        return False

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        if a0 and a1 and a1.type() == QEvent.Type.Paint:
            a0.removeEventFilter(self)
            self._soon.start(0)
        return False
