"""Plays a lesson: a captioned scene at a time, each one live."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PyQt6.QtCore import QRectF, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QInputDialog, QSizePolicy, QWidget

from vizpar.document.contents import LessonPlace, Saved, Scene, WholeDocument
from vizpar.gui.panels.machine_workspace import MachineWorkspace
from vizpar.gui.panels.workspace import Workspace
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.controls import Action, Button, column, label, row
from vizpar.gui.widgets.dialogs import ask_where_to_save
from vizpar.gui.widgets.keys import native_keys
from vizpar.gui.widgets.theme import look
from vizpar.support.errors import VizparError

_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
_REFRESH_MILLISECONDS = 200
QUESTION, SCENE, TODAY = "Predict", "", "Today"


class Beat(NamedTuple):
    """One press of Next."""

    kind: str  # QUESTION, SCENE or TODAY, which is also the caption's heading
    words: str
    scene: Scene | None  # None leaves the last one on show


class LessonBar(QWidget):
    scene_added = pyqtSignal(Path)

    def __init__(self, context: Context, workspaces: Mapping[str, Workspace]) -> None:
        """`workspaces` are those that the window has made so far."""
        super().__init__()
        self.setObjectName("lesson")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._context, self._document, self._workspaces = context, context.document, workspaces
        self._path = self._title = ""
        self._writer = Worker(self, finishes=True)
        self._writer.failed.connect(context.report)
        self.beats: list[Beat] = []
        self.number = 0
        self.is_set = False  # whether the scene is on show yet
        self._has_begun = False  # whether any scene has been
        self._last_added_to = "my lesson.toml"
        self.caption, self._place = _Caption(), label(role="small")
        self._place.setAlignment(Qt.AlignmentFlag.AlignCenter)
        back, again, on = (partial(self._move, by) for by in (-1, 0, 1))
        self.back = Action(self, "Previous scene", back, "PgUp", "chevron-left")
        self.next = Action(self, "Next scene", on, "PgDown", "chevron-right")
        self.again = Action(self, "Set this scene again", again, picture="restore")
        self.leave = Action(self, "Leave the lesson", self.close_lesson, picture="close")
        self.commands = [self.back, self.next, self.again, self.leave]
        flat = Button(self.again, role="flat"), Button(self.leave, role="flat")
        buttons = row(Button(self.back), Button(self.next, role="primary"), *flat, gap=0.2)
        self.setLayout(row(self.caption, column(buttons, self._place, gap=0.1), margin=0.25))
        self._refresh = QTimer(self)
        self._refresh.timeout.connect(self.refresh)
        self._document.loaded.connect(self._follow_document)
        self.close_lesson()

    def open(self, path: Path) -> None:
        if self._read(path):
            self.number, self._has_begun = 0, False
            self.show_beat(0)

    def close_lesson(self) -> None:
        self.beats = []
        self._refresh.stop()
        self.hide()
        self._document.lesson.set(None)
        for command in self.commands:
            command.setEnabled(False)

    def show_beat(self, number: int) -> None:
        """A question leaves the last scene on show, so that the picture does not give it away."""
        if not 0 <= number < len(self.beats):
            return
        before, going_on = self.number, number == self.number + 1
        scene = self.beats[number].scene or (None if going_on else self._scene_behind(number))
        self.is_set = scene is None
        self._show_caption(number)
        if scene:  # Work that it replaces is autosaved first, with the lesson that went with it.
            self._context.restore(
                lambda: scene, lambda: self.act(scene), self._record, lambda: self._stay_at(before)
            )
        else:
            self._record()

    def _move(self, by: int) -> None:
        self.show_beat(self.number + by)

    def _record(self) -> None:
        if self.beats:
            self._document.lesson.set(LessonPlace(self._path, self._title, self.number))

    def _scene_behind(self, number: int) -> Scene | None:
        return next((scene for *_, scene in reversed(self.beats[: number + 1]) if scene), None)

    def _stay_at(self, number: int) -> None:
        """The scene was not set, so its caption would describe something that is not on show."""
        if self._has_begun:
            self.is_set = True
            self._show_caption(number)
        else:
            self.close_lesson()

    def _show_caption(self, number: int) -> None:
        self.number = number
        for command in self.commands:
            command.setEnabled(True)
        self.back.setEnabled(number > 0)
        self.next.setEnabled(number < len(self.beats) - 1)
        # A question shares its scene's number, which is the one that `export --scene` takes.
        kinds = [beat.kind for beat in self.beats]
        place = f"{kinds[:number].count(SCENE) + 1} of {kinds.count(SCENE)}"
        self._place.setText("The end" if kinds[number] == TODAY else place)
        self.refresh()

    def refresh(self) -> None:
        """The caption's numbers follow the run."""
        from vizpar.document import facts

        context = self._context
        setup, snapshot = context.document.setup, context.player.snapshot
        # The scene's own workspace: another may have a different figure under the same name.
        scene = self._scene_behind(self.number)
        workspace = self._workspaces.get(scene.view.workspace) if scene else None
        sources: list[Any] = [facts.setup_facts(setup), workspace.facts() if workspace else {}]
        if snapshot and not context.player.status:
            sources.append(facts.run_facts(setup, snapshot))
        kind, words, _ = self.beats[self.number]
        self.caption.show_words(kind, native_keys(facts.filled(words, ChainMap(*sources))))

    def choose_and_add_scene(self) -> None:
        self._context.player.pause()
        prompt = "Its caption. A name in braces, such as {nodes} or {time}, is filled in."
        caption, accepted = QInputDialog.getText(self, "Add this moment as a scene", prompt)
        if not accepted:
            return
        title = "Add to a lesson, or name a new one"
        if path := ask_where_to_save(self, title, self._last_added_to, "Lessons", confirm=False):
            self.add_scene(path, caption)

    def add_scene(self, path: Path, caption: str) -> None:
        from vizpar.document import lessons, saved

        self._last_added_to = str(path)
        scene, setup = self._document.scene(caption), self._document.setup
        self._writer.start(
            lambda _: lessons.add_scene(path, saved.portable(scene, setup)),
            lambda _: self.scene_added.emit(path),
        )

    def _read(self, path: Path) -> bool:
        from vizpar.document.lessons import load_lesson  # The window starts without it.

        try:
            lesson = load_lesson(path)
        except VizparError as error:
            self._context.report(error)
            return False
        self.beats, self._path, self._title = [], str(path.absolute()), lesson.title
        for scene in lesson.scenes:
            if scene.question:
                self.beats.append(Beat(QUESTION, scene.question, None if self.beats else scene))
            self.beats.append(Beat(SCENE, scene.caption, scene))
        if lesson.today:
            self.beats.append(Beat(TODAY, lesson.today, None))
        self.show()
        self._refresh.start(_REFRESH_MILLISECONDS)
        return True

    def _follow_document(self, saved: Saved) -> None:
        """Recovered work keeps its own state, so its scene is not set again."""
        place = saved.lesson if isinstance(saved, WholeDocument) else None
        if place and self._read(Path(place.path)):
            self.is_set = self._has_begun = True
            self._show_caption(min(max(place.beat, 0), len(self.beats) - 1))
        elif not isinstance(saved, Scene):
            self.close_lesson()

    def act(self, scene: Scene) -> None:
        """Runs the check or the trace that a scene asks for, once it is on show."""
        workspace, context = self._workspaces[self._document.view.value.workspace], self._context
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
            width = painter.fontMetrics().horizontalAdvance(self.kind)
            box.setLeft(box.left() + width + look.em(0.9))
        for size in (1.35, 1.25, 1.15, 1.05, 0.95, 0.85):  # The largest that fits.
            painter.setFont(look.font(size))
            if painter.boundingRect(box, _WRAPPED, self.words).height() <= box.height():
                break
        painter.setPen(QColor(theme.text))
        painter.drawText(box, _WRAPPED, self.words)
