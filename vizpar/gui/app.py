"""Starts Qt and the window."""

import gc
import signal
import sys
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication

from vizpar.gui.settings import Settings
from vizpar.gui.theme import look
from vizpar.gui.window import Window

_COLLECT_MILLISECONDS = 1000
_TALL_SCREEN = 950


def application() -> QApplication:
    app = QApplication.instance()
    app = app if isinstance(app, QApplication) else QApplication(["vizpar"])
    app.setStyle("Fusion")
    hints = app.styleHints()
    look.theme_name = "dark" if hints and hints.colorScheme() == Qt.ColorScheme.Dark else "light"
    look.apply()
    return app


def run(path: Path | None) -> int:
    app = application()
    # Each call into Qt gives up the GIL, and would wait this long for a busy worker to return it.
    sys.setswitchinterval(0.0002)
    screen, settings = app.primaryScreen(), Settings()
    is_tall = screen and screen.availableSize().height() > _TALL_SCREEN
    look.apply(settings.text("theme"), settings.number("zoom") or (1.15 if is_tall else 1))
    window = Window()
    sys.excepthook = window.report_bug
    signal.signal(signal.SIGINT, lambda *_: window.close())
    collector = _collect_on_this_thread()
    if (geometry := settings.layout("geometry")) and window.restoreGeometry(geometry):
        window.show()
    else:
        window.resize(screen.availableSize() * 0.9 if screen else window.sizeHint())
        window.showMaximized()
    QTimer.singleShot(0, window.start)
    if path:
        QTimer.singleShot(0, lambda: window.files.open(path))
    status = app.exec()
    collector.stop()
    return status


def _collect_on_this_thread() -> QTimer:
    """A collection on a worker's thread could destroy Qt objects there.

    Only the young generations are searched: a full search stalls the window once numba is loaded.
    """
    gc.disable()
    timer = QTimer()
    timer.timeout.connect(lambda: gc.collect(1))
    timer.start(_COLLECT_MILLISECONDS)
    return timer
