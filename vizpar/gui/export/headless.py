"""Drives a window that nobody sees, for `vizpar export`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QEventLoop, QSize, Qt, QTimer, qInstallMessageHandler

from vizpar.document.lessons import Scene
from vizpar.document.position import Position
from vizpar.document.saved import Saved
from vizpar.gui.app import application
from vizpar.gui.export.exporter import WINDOW, Exporter
from vizpar.gui.shell.window import Window
from vizpar.support.errors import InputError, VizparError
from vizpar.timeline.machine import Kind

DEFAULT_SIZE = QSize(1600, 900)
_SMALLEST_WINDOW = QSize(1366, 768)
# With nothing else to show: the first broadcast, part of the way down the strips.
FIRST_BROADCAST = Saved(at=Position(kind=Kind.XNETC, hop=60))


class HeadlessWindow:
    def __init__(self, window: Window) -> None:
        self.window, self.exporter = window, Exporter(window)
        self.errors: list[BaseException] = []

    def wait(self, done: Callable[[], bool] | None = None) -> None:
        """Until the window has nothing left to do, twice running. Raises what went wrong."""
        quiet = 0
        while quiet < 8 and not self.errors:
            loop = QEventLoop()
            QTimer.singleShot(2 if done else 20, loop.quit)
            loop.exec()
            quiet = quiet + 1 if (done or self.window.is_idle)() else 0
        if self.errors:
            raise self.errors[0]

    def show(self, saved: Saved) -> None:
        """Paused. A lesson's scene also does its check or its trace."""
        paused = replace(saved, view=replace(saved.view, playing=False))
        self.window.keeper.restore(lambda: paused)
        self.wait()
        if isinstance(saved, Scene):
            self.window.lesson.act(saved)
            self.wait()

    def export(self, path: Path, view: str | None, size: QSize, seconds: float) -> None:
        views = {name.lower(): name for name in self.exporter.views()}
        name = views.get((view or WINDOW).lower())
        if name is None:
            raise InputError(
                f"This workspace has no view “{view}”. Choose from {', '.join(views)}."
            )
        if name in self.window.workspace.docks:
            self.window.workspace.reveal(name)
        self.wait()
        ended: list[VizparError | None] = []
        connection = self.exporter.ended.connect(ended.append)
        self.exporter.export(path, name, size, seconds)
        self.wait(lambda: bool(ended))
        self.exporter.ended.disconnect(connection)
        if ended[0]:
            raise ended[0]


@contextmanager
def unseen_window(theme: str, size: QSize) -> Iterator[HeadlessWindow]:
    """In the picture's shape, and never smaller than the window is meant to be."""
    app = application(theme, 1)
    handler = qInstallMessageHandler(_print_if_it_matters)
    window = Window(remembers=False)
    window.context.hurried = True
    headless, hook = HeadlessWindow(window), sys.excepthook
    sys.excepthook = lambda _, error, __: headless.errors.append(error)
    window.context.failed.connect(headless.errors.append)
    window.context.player.refused.connect(headless.errors.append)
    fitted = size.scaled(_SMALLEST_WINDOW, Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    window.resize(
        fitted.expandedTo(
            size.scaled(DEFAULT_SIZE, Qt.AspectRatioMode.KeepAspectRatio).boundedTo(size)
        )
    )
    window.show()
    try:
        yield headless
    finally:
        window.close()
        app.processEvents()
        sys.excepthook = hook
        qInstallMessageHandler(handler)


def _print_if_it_matters(_: object, __: object, message: str | None) -> None:
    """Qt remarks on each thing that it cannot do for want of a screen."""
    if message and not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)
