"""Lets a view skip its work while it cannot be seen, even behind another tab."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QPoint, QRect
from PyQt6.QtWidgets import QWidget

from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.controls import single_shot


def in_sight(view: QWidget) -> bool:
    """Qt counts a dock behind another tab as visible, but moves it outside the window.

    `visibleRegion` is no help, since it leaves out whatever opaque children cover.
    """
    window = view.window() or view
    place = QRect(view.mapTo(window, QPoint()), view.size())
    return view.isVisible() and place.intersects(window.rect())


class VisibilityGate(QObject):
    """Calls `catch_up` when a view that has skipped some work is next painted.

    It waits for a paint because a tab that comes to the front gets no show event.
    """

    def __init__(self, view: QWidget, catch_up: Callable[[], object]) -> None:
        super().__init__(view)
        self._view, self._timer = view, single_shot(self, catch_up)
        self._watched: list[QWidget] = []

    def is_open(self) -> bool:
        """Whether the view can be seen. If not, `catch_up` is called once it can."""
        if in_sight(self._view):
            return True
        if not self._watched:  # A view that its children cover is never painted itself.
            self._watched = [self._view, *self._view.findChildren(Canvas)]
            for widget in self._watched:
                widget.installEventFilter(self)
        return False

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        if a1 and a1.type() == QEvent.Type.Paint:
            while self._watched:
                self._watched.pop().removeEventFilter(self)
            self._timer.start()
        return False
