"""The menu bar."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QFileDialog, QMenu, QMessageBox

import vizpar
from vizpar.data.problems import BUNDLED
from vizpar.gui.theme import THEMES, look
from vizpar.gui.widgets import Action
from vizpar.gui.workspace import Workspace
from vizpar.gui.workspaces import WORKSPACES

if TYPE_CHECKING:
    from vizpar.gui.window import Window

_ZOOM_STEP = 1.15


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        bar = window.menuBar()
        assert bar
        self.file, self.run, self.view, self.help = (
            QMenu(title, window) for title in ("&File", "&Run", "&View", "&Help")
        )
        for menu in (self.file, self.run, self.view, self.help):
            bar.addMenu(menu)
        self._open = Action(window, "&Open…", self._choose_file, "Ctrl+O")
        self._quit = Action(window, "&Quit", window.close, "Ctrl+Q")
        self._panels = QMenu("&Panels", window)
        for number, name in enumerate(WORKSPACES, 1):
            self.view.addAction(
                Action(window, name, partial(window.tabs.choose, name), f"Ctrl+{number}")
            )
        self.view.addSeparator()
        for name, theme in THEMES.items():
            self.view.addAction(Action(window, f"{theme.name} theme", partial(look.apply, name)))
        self.view.addSeparator()
        self.view.addActions(
            [
                Action(
                    window,
                    "&Larger",
                    lambda: look.apply(zoom=look.zoom * _ZOOM_STEP),
                    "Ctrl++ Ctrl+=",
                ),
                Action(
                    window, "&Smaller", lambda: look.apply(zoom=look.zoom / _ZOOM_STEP), "Ctrl+-"
                ),
                Action(window, "&Usual size", lambda: look.apply(zoom=1), "Ctrl+0"),
            ]
        )
        self.view.addSeparator()
        self.view.addMenu(self._panels)
        self.view.addAction(
            Action(window, "&Reset the layout", lambda: window.workspace.reset_layout())
        )
        self.help.addAction(Action(window, "&About vizpar", self._about))

    def follow(self, workspace: Workspace) -> None:
        for menu in (self.file, self.run, self._panels):
            for action in menu.actions():
                menu.removeAction(action)
        self.file.addActions([self._open, *workspace.file_actions, self._quit])
        self.file.insertSeparator(self._quit)
        self.run.addActions([*self._window.transport.commands, *workspace.run_actions])
        self._panels.addActions(
            filter(None, (d.toggleViewAction() for d in workspace.docks.values()))
        )

    def _choose_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self._window, "Open a table or a program")
        if path:
            self._window.open(Path(path))

    def _about(self) -> None:
        credits = {entry.credit for entry in BUNDLED.values() if "vizpar" not in entry.credit}
        text = (
            f"vizpar {vizpar.__version__}\n\nFree software under the GNU GPL, version 3, with no "
            "warranty.\n\nThe bundled data:\n\n" + "\n\n".join(sorted(credits))
        )
        QMessageBox.about(self._window, "About vizpar", text)
