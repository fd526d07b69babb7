"""Plays a lesson: a captioned scene at a time, each one live."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QRectF, QSize, Qt, QTimer
from PyQt6.QtGui import QColor, QFontMetrics, QPainter
from PyQt6.QtWidgets import QInputDialog, QSizePolicy, QWidget

from vizpar.gui.panels.workspace import MachineWorkspace
from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.controls import Action, Button, column, label, row
from vizpar.gui.widgets.dialogs import ask_where_to_save
from vizpar.gui.widgets.keys import native_keys
from vizpar.gui.widgets.theme import look

if TYPE_CHECKING:
    from vizpar.document.lessons import Lesson, Scene
    from vizpar.gui.shell.window import Window

_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
_REFRESH_MILLISECONDS = 200
QUESTION, SCENE, TODAY = "Predict", "", "Today"


class LessonBar(QWidget):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._window = window
        self.beats: list[tuple[str, str, Scene | None]] = []  # kind, words, and the scene to set
        self.number = 0
        self.is_set = False  # whether the scene is on show yet
        self._has_begun = False  # whether any scene has been
        self._building = "my lesson.toml"
        self.caption, self._place = _Caption(), label(role="small")
        self._place.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.back = Action(
            self, "Previous scene", lambda: self.show_beat(self.number - 1), "PgUp", "chevron-left"
        )
        self.next = Action(
            self, "Next scene", lambda: self.show_beat(self.number + 1), "PgDown", "chevron-right"
        )
        self.again = Action(
            self, "Set this scene again", lambda: self.show_beat(self.number), picture="restore"
        )
        self.leave = Action(self, "Leave the lesson", self.close_lesson, picture="close")
        self.commands = [self.back, self.next, self.again, self.leave]
        buttons = row(
            Button(self.back),
            Button(self.next, role="primary"),
            *(Button(a, role="flat") for a in self.commands[2:]),
            gap=0.2,
        )
        layout = row(self.caption, column(buttons, self._place, gap=0.1), margin=0.25)
        self.setLayout(layout)
        self._refresh = QTimer(self)
        self._refresh.timeout.connect(self.refresh)
        self.close_lesson()

    def open(self, path: Path) -> None:
        from vizpar.document.lessons import load_lesson  # The window starts without it.

        self._window.context.guarded(lambda: self._begin(load_lesson(path)))

    def close_lesson(self) -> None:
        self.beats = []
        self._refresh.stop()
        self.hide()
        self._window.setWindowTitle("vizpar")
        for command in self.commands:
            command.setEnabled(False)

    def show_beat(self, number: int) -> None:
        """A question leaves the last scene on show, so that the picture does not give it away."""
        if not 0 <= number < len(self.beats):
            return
        before, going_on = self.number, number == self.number + 1
        scene = self.beats[number][2] or (None if going_on else self._scene_behind(number))
        self.is_set = scene is None
        if scene:
            self._window.keeper.restore(
                lambda: scene, lambda: self.act(scene), lambda: self._stay_at(before)
            )
        self._show_caption(number)

    def _scene_behind(self, number: int) -> "Scene | None":
        return next((scene for *_, scene in reversed(self.beats[: number + 1]) if scene), None)

    def _stay_at(self, number: int) -> None:
        """The scene was not set, so its caption would tell of something that is not on show."""
        if self._has_begun:
            self.is_set = True
            self._show_caption(number)
        else:
            self.close_lesson()

    def _show_caption(self, number: int) -> None:
        self.number = number
        for command, enabled in zip(
            self.commands, (number > 0, number < len(self.beats) - 1, True, True), strict=True
        ):
            command.setEnabled(enabled)
        # A question shares its scene's number, which is the one that `export --scene` takes.
        kinds = [kind for kind, *_ in self.beats]
        place = f"{kinds[:number].count(SCENE) + 1} of {kinds.count(SCENE)}"
        self._place.setText("The end" if kinds[number] == TODAY else place)
        self.refresh()

    def refresh(self) -> None:
        """The caption's numbers follow the run."""
        from vizpar.document import facts

        context = self._window.context
        setup, snapshot = context.document.setup, context.player.snapshot
        # The scene's own workspace: another may have a different figure under the same name.
        scene = self._scene_behind(self.number)
        workspace = self._window.workspaces.get(scene.view.workspace) if scene else None
        sources: list[Any] = [facts.setup_facts(setup), workspace.facts() if workspace else {}]
        if snapshot and not context.player.status:
            sources.append(
                facts.run_facts(
                    setup, snapshot.machine, snapshot.frame, snapshot.action, snapshot.sweep_seconds
                )
            )
        kind, words, _ = self.beats[self.number]
        self.caption.show_words(kind, native_keys(facts.filled(words, ChainMap(*sources))))

    def choose_and_add_scene(self) -> None:
        self._window.context.player.pause()
        prompt = (
            "Its caption. A name in braces, such as {nodes} or {time}, is filled in from the run."
        )
        caption, accepted = QInputDialog.getText(self._window, "Add this moment as a scene", prompt)
        title = "Add to a lesson, or name a new one"
        if accepted and (
            path := ask_where_to_save(self._window, title, self._building, "Lessons", confirm=False)
        ):
            self.add_scene(path, caption)

    def add_scene(self, path: Path, caption: str) -> None:
        from vizpar.document import lessons, saved

        window, self._building = self._window, str(path)
        state, setup = window.keeper.captured(every_workspace=False), window.context.document.setup

        def write(_: object) -> None:
            whole = saved.with_own_table(state, setup)
            parts = {part.name: getattr(whole, part.name) for part in fields(whole)}
            lessons.add_scene(path, lessons.Scene(**parts, caption=caption))

        def done(_: None) -> None:
            window.settings.add_recent(path)
            window.tell(f"Added a scene to {path.name}. File > Open plays it.", briefly=True)

        window.files.writer.start(write, done)

    def _begin(self, lesson: "Lesson") -> None:
        self.beats = []
        for scene in lesson.scenes:
            if scene.question:
                self.beats.append((QUESTION, scene.question, None if self.beats else scene))
            self.beats.append((SCENE, scene.caption, scene))
        if lesson.today:
            self.beats.append((TODAY, lesson.today, None))
        self._window.setWindowTitle(f"{lesson.title} – vizpar")
        self._window.stop_offering_the_tour()
        self.show()
        self.number, self._has_begun = 0, False
        self.show_beat(0)
        self._refresh.start(_REFRESH_MILLISECONDS)

    def act(self, scene: "Scene") -> None:
        workspace, context = self._window.workspace, self._window.context
        self.is_set = self._has_begun = True
        check: Callable[[], None] | None = getattr(workspace, "check_program", None)
        if scene.check and check:
            check()
        snapshot = context.player.snapshot
        if scene.trace and snapshot and isinstance(workspace, MachineWorkspace):  # noqa: SIM102
            if element := workspace.machine.value.element(snapshot):
                context.trace_requested.emit(*element)


class _Caption(Canvas):
    def __init__(self) -> None:
        super().__init__("Caption")
        self.kind, self.words = SCENE, ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def background(self) -> str:
        return look.theme.panel

    def sizeHint(self) -> QSize:
        return QSize(look.em(20), look.em(3.7))

    def show_words(self, kind: str, words: str) -> None:
        if (kind, words) != (self.kind, self.words):
            self.kind, self.words = kind, words
            self.setAccessibleDescription(words)
            self.update()

    def draw(self, painter: QPainter) -> None:
        box, theme = QRectF(self.rect()).adjusted(look.em(0.6), 0, 0, 0), look.theme
        if self.kind:
            painter.setFont(look.font(1.3, bold=True))
            painter.setPen(QColor(theme.accent))
            painter.drawText(box, _WRAPPED, self.kind)
            box.setLeft(
                box.left() + painter.fontMetrics().horizontalAdvance(self.kind) + look.em(0.9)
            )
        fonts = [look.font(size) for size in (1.35, 1.25, 1.15, 1.05, 0.95, 0.85)]
        fitting = (
            f
            for f in fonts
            if QFontMetrics(f).boundingRect(box.toRect(), _WRAPPED, self.words).height()
            <= box.height()
        )
        painter.setFont(next(fitting, fonts[-1]))
        painter.setPen(QColor(theme.text))
        painter.drawText(box, _WRAPPED, self.words)
