"""The main window: bars above, a workspace in the middle, and the timeline below."""

import importlib
import traceback
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PyQt6.QtWidgets import QMainWindow, QSizePolicy, QStackedWidget, QToolBar, QWidget

from vizpar.gui.context import Context
from vizpar.gui.experiment_bar import ExperimentBar
from vizpar.gui.machine_picker import MachinePicker
from vizpar.gui.menus import Menus
from vizpar.gui.transport import Transport
from vizpar.gui.views.timeline import TimelinePanel
from vizpar.gui.widgets import Action, Button, Segments, column, holder, label, row
from vizpar.gui.workers import Worker
from vizpar.gui.workspace import Workspace
from vizpar.gui.workspaces import WORKSPACES
from vizpar.study import warm_up
from vizpar.study.experiment import MACHINE_FOR_SUFFIX, Experiment


class Window(QMainWindow):
    def __init__(self, experiment: Experiment | None = None) -> None:
        super().__init__()
        self.setWindowTitle("vizpar")
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.context = context = Context(self, experiment or Experiment())
        self.workspaces: dict[str, Workspace] = {}
        self.tabs = Segments(WORKSPACES)
        self.tabs.setObjectName("workspaces")
        self.machine_picker = MachinePicker(context.document)
        self.transport = Transport(context.player)
        self.experiment_bar = ExperimentBar(context)
        self.timeline = TimelinePanel(context)
        self._stack = QStackedWidget()
        self.notice = label(wrap=True)
        self.notice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = Button(
            Action(self, "Dismiss", lambda: self.tell(""), picture="close"), role="flat"
        )
        self._notice_strip = holder(row(self.notice, dismiss, margin=0.4), "notice")
        body = column(self._notice_strip, self._stack, self.timeline, gap=0.3)
        body.setStretch(1, 1)
        self.setCentralWidget(holder(body, "bar"))
        self._add_bars()
        self.menus = Menus(self)

        self.tabs.chosen.connect(self._show_workspace)
        context.workspace_requested.connect(self.tabs.choose)
        context.notice.connect(self.tell)
        context.document.changed.connect(lambda: self.tell(""))
        self.tell("")
        self._show_workspace(self.tabs.choice)

    @property
    def workspace(self) -> Workspace:
        return self.workspaces[self.tabs.choice]

    def start(self) -> None:
        """Call once the window is up: this is what loads or compiles the kernels."""
        self.context.restart()
        self.context.player.play()

    def open(self, path: Path) -> None:
        self.tabs.choose("Debug" if path.suffix.lower() in MACHINE_FOR_SUFFIX else "Train")
        self.workspace.open(path)

    def tell(self, message: str) -> None:
        self.notice.setText(message)
        self._notice_strip.setVisible(bool(message))

    def report_bug(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        """PyQt would abort on an exception in a slot, and the user's work with it."""
        traceback.print_exception(error)
        self.tell(
            f"Something went wrong inside vizpar ({type(error).__name__}: {error}). "
            "Your work is kept. The details are in the terminal."
        )

    def _add_bars(self) -> None:
        top, spacer = QToolBar("Machine"), QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        top.addWidget(self.tabs)
        self._machine_controls = [
            top.addWidget(w) for w in (self.machine_picker, spacer, self.transport)
        ]
        for bar in (top, self.experiment_bar):
            bar.setMovable(False)
            self.addToolBar(bar)
            self.addToolBarBreak()

    def _show_workspace(self, name: str) -> None:
        if name not in self.workspaces:  # Built on first use, so that the window starts sooner.
            module = importlib.import_module(f"vizpar.gui.workspaces.{name.lower()}")
            self.workspaces[name] = getattr(module, name)(self.context)
            self._stack.addWidget(self.workspaces[name])
        workspace = self.workspaces[name]
        for each in self.workspaces.values():  # A hidden one must not set the window's least size.
            policy = (
                QSizePolicy.Policy.Preferred if each is workspace else QSizePolicy.Policy.Ignored
            )
            each.setSizePolicy(policy, policy)
        for control in (*self._machine_controls, self.timeline, *self.transport.commands):
            if control:
                control.setVisible(workspace.plays_machine)
        self.experiment_bar.show_rule_settings(workspace.plays_machine)
        self._stack.setCurrentWidget(workspace)
        self.menus.follow(workspace)
        if name != "Watch":
            self.context.player.pause()

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        """Plain keys arrive here only if the control in focus has no use for them."""
        transport, key = self.transport, Qt.Key
        commands = {
            key.Key_Space: transport.toggle,
            key.Key_Left: transport.back,
            key.Key_Right: transport.forward,
        }
        if a0 and a0.key() in commands and self.workspace.plays_machine:
            commands[key(a0.key())].trigger()
        elif a0 and a0.key() == key.Key_Escape:
            self.context.player.pause()
            self.context.light(None)
        else:
            super().keyPressEvent(a0)

    def dragEnterEvent(self, a0: QDragEnterEvent | None) -> None:
        if a0 and _dropped_file(a0):
            a0.acceptProposedAction()

    def dropEvent(self, a0: QDropEvent | None) -> None:
        if a0 and (path := _dropped_file(a0)):
            self.open(path)

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        if not all(workspace.may_close() for workspace in self.workspaces.values()):
            if a0:
                a0.ignore()
            return
        workers = self.findChildren(Worker)
        for worker in workers:  # All are told first, since one may be waiting for another.
            worker.cancel()
        self.context.player.close()
        for worker in workers:
            worker.close()
        warm_up.stop_compiling()
        super().closeEvent(a0)


def _dropped_file(event: QDropEvent) -> Path | None:
    urls = data.urls() if (data := event.mimeData()) else []
    return Path(urls[0].toLocalFile()) if urls and urls[0].isLocalFile() else None
