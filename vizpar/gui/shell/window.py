"""The main window: bars above, a workspace in the middle, and the timeline below."""

import traceback
from functools import cached_property, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QPaintEvent
from PyQt6.QtWidgets import QMainWindow, QSizePolicy, QStackedWidget, QToolBar, QWidget

from vizpar.gui.panels.timeline import TimelinePanel
from vizpar.gui.panels.workspace import Workspace
from vizpar.gui.present.lesson_bar import LessonBar
from vizpar.gui.shell.experiment_bar import ExperimentBar
from vizpar.gui.shell.files import Files
from vizpar.gui.shell.focus import FocusRing, MenuKeys
from vizpar.gui.shell.machine_picker import MachinePicker
from vizpar.gui.shell.menus import Menus
from vizpar.gui.shell.settings import Settings
from vizpar.gui.shell.transport import Transport
from vizpar.gui.shell.workspaces import WORKSPACES, workspace_class
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.controls import Action, Button, Segments, column, holder, label, row
from vizpar.gui.widgets.theme import look
from vizpar.support.resources import resource
from vizpar.training import warm_up
from vizpar.training.experiment import Experiment

if TYPE_CHECKING:
    from vizpar.gui.shell.keeping import Keeper

_BRIEFLY_MILLISECONDS = 3000
_MIN_ROOM = 1240, 660  # pixels that the window needs at the usual size


class Window(QMainWindow):
    appeared = pyqtSignal()  # its first picture is being painted

    def __init__(self, experiment: Experiment | None = None, remembers: bool = True) -> None:
        super().__init__()
        self.settings, self._remembers = Settings(), remembers
        self._has_appeared = False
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
        self.files, self.lesson = Files(self), LessonBar(self)
        self._stack, self.focus_ring = QStackedWidget(), FocusRing(self)
        self._notice_timer = QTimer(self)
        self._notice_timer.setSingleShot(True)
        self._notice_timer.timeout.connect(lambda: self.tell(""))
        self.notice = label(wrap=True)
        self.notice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = Button(
            Action(self, "Dismiss", lambda: self.tell(""), picture="close"), role="flat"
        )
        self._notice_strip = holder(row(self.notice, dismiss, margin=0.4), "notice")
        self._body = column(self._notice_strip, self.lesson, self._stack, self.timeline, gap=0.3)
        self._body.setStretch(2, 1)
        self.setCentralWidget(holder(self._body, "bar"))
        self._add_bars()
        self.menus = Menus(self)
        MenuKeys(self)
        self._offer_the_tour()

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
        self.setFocus()  # So that Space and the arrows play and step.
        self.context.restart()
        self.context.player.play()

    @cached_property
    def keeper(self) -> "Keeper":
        from vizpar.gui.shell.keeping import Keeper  # The window starts without it.

        return Keeper(self)

    def workspace_named(self, name: str) -> Workspace:
        if name not in self.workspaces:
            workspace = self.workspaces[name] = workspace_class(name)(self.context)
            workspace.remembered = self.settings.layout(name) if self._remembers else None
            workspace.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._stack.addWidget(workspace)
        return self.workspaces[name]

    def is_idle(self) -> bool:
        return not (self.context.player.busy or any(w.busy for w in self.findChildren(Worker)))

    def tell(self, message: str, briefly: bool = False) -> None:
        self.notice.setText(message)
        self._notice_strip.setVisible(bool(message))
        self._notice_timer.start(_BRIEFLY_MILLISECONDS) if briefly else self._notice_timer.stop()

    def set_look(self, theme: str | None = None, zoom: float | None = None) -> None:
        """No larger than still fits on this screen."""
        screen = self.screen()
        if zoom and screen:
            room = screen.size()
            zoom = min(zoom, max(min(room.width() / _MIN_ROOM[0], room.height() / _MIN_ROOM[1]), 1))
        look.apply(theme, zoom)
        if self._remembers:
            self.settings.keep("theme" if theme else "zoom", theme or f"{look.zoom:.3f}")

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def stop_offering_the_tour(self) -> None:
        self._tour.hide()
        if self._remembers:
            self.settings.keep("toured", "yes")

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

    def _offer_the_tour(self) -> None:
        """Quietly, in the menu bar's spare corner, until it is taken or waved away."""
        tour = partial(self.lesson.open, resource("lessons", "00-tour.toml"))
        take = Action(self, "Take the two-minute tour", tour, picture="compass-outline")
        decline = Action(self, "No tour, thanks", self.stop_offering_the_tour, picture="close")
        buttons = (
            Button(take, "New here? Take the two-minute tour", "flat"),
            Button(decline, role="flat"),
        )
        self._tour = holder(row(*buttons, gap=0), "tour")
        if self._remembers and not self.settings.text("toured") and (bar := self.menuBar()):
            if bar.isNativeMenuBar():  # As on macOS, where it shows no corner widget.
                self._body.insertWidget(0, self._tour, 0, Qt.AlignmentFlag.AlignRight)
            else:
                bar.setCornerWidget(self._tour)

    def _show_workspace(self, name: str) -> None:
        workspace = self.workspace_named(name)
        for each in self.workspaces.values():  # A hidden one must not set the window's least size.
            policy = (
                QSizePolicy.Policy.Preferred if each is workspace else QSizePolicy.Policy.Ignored
            )
            each.setSizePolicy(policy, policy)
        for control in (*self._machine_controls, self.timeline, *self.transport.commands):
            if control:
                control.setVisible(workspace.plays_machine)
        self.experiment_bar.show_rule_settings(workspace.plays_machine)
        self.removeToolBarBreak(self.experiment_bar)
        if workspace.plays_machine:  # Otherwise there is room for it beside the tabs.
            self.insertToolBarBreak(self.experiment_bar)
        self._stack.setCurrentWidget(workspace)
        self.context.show_machine(workspace.plays_machine)
        self.menus.follow(workspace)
        if name != "Watch":
            self.context.player.pause()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        super().paintEvent(a0)
        if not self._has_appeared:
            self._has_appeared = True
            self.appeared.emit()

    def focusNextPrevChild(self, next: bool) -> bool:
        return self.focus_ring.move_focus(partial(super().focusNextPrevChild, next))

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
            self.files.open(path)

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        if not (self.files.may_close() and all(w.may_close() for w in self.workspaces.values())):
            if a0:
                a0.ignore()
            return
        if self._remembers:
            for name, workspace in self.workspaces.items():
                self.settings.keep(name, workspace.own_layout())
            self.settings.keep("geometry", self.saveGeometry())
        self.lesson.close_lesson()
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
