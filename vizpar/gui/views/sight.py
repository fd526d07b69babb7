"""Lets a view skip its work while it cannot be seen, even behind another tab."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtWidgets import QWidget


class Sight(QObject):
    """A tab that comes to the front gets no show event, so `catch_up` follows its next paint."""

    def __init__(self, view: QWidget, catch_up: Callable[[], object]) -> None:
        super().__init__(view)
        self._view, self._soon = view, QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(catch_up)

    def is_seen(self) -> bool:
        if self._view.isVisible() and not self._view.visibleRegion().isEmpty():
            return True
        self._view.installEventFilter(self)
        return False

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        if a0 and a1 and a1.type() == QEvent.Type.Paint:
            a0.removeEventFilter(self)
            self._soon.start(0)
        return False
