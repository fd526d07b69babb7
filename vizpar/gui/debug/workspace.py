"""Debug: an editor, the machine, and every way of asking what went wrong."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QMenu, QSplitter, QToolButton, QWidget

from vizpar.document.contents import Saved
from vizpar.document.examples import EXAMPLES
from vizpar.gui.debug.breakpoints import Stops
from vizpar.gui.debug.check import Check
from vizpar.gui.debug.editor import Editor
from vizpar.gui.debug.listing import ListingPanel
from vizpar.gui.debug.output import Output
from vizpar.gui.debug.profile import ProfilePanel
from vizpar.gui.debug.stacks import Stacks
from vizpar.gui.panels.machine_workspace import MachineWorkspace
from vizpar.gui.panels.narration import Narration
from vizpar.gui.panels.origin import Origins
from vizpar.gui.panels.variables import Variables
from vizpar.gui.panels.workspace import LEFT, RIGHT
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import (
    STRETCH,
    Action,
    Button,
    column,
    holder,
    label,
    plain_tip,
    row,
)
from vizpar.timeline.debugger import Unit

# Each has a twin that goes backwards, on the same key with Shift.
_MOVES = (
    ("Continue", "F5", "fast-forward", None),
    ("Step over", "F8", "debug-step-over", Unit.OVER),
    ("Step into", "F7", "debug-step-into", Unit.LINE),
    ("Step out", "F6", "debug-step-out", Unit.OUT),
    ("Run to the cursor", "F4", "ray-start-arrow", "cursor"),
)


class Debug(MachineWorkspace):
    key = "debug"

    def __init__(self, context: Context) -> None:
        super().__init__(context, with_slices=False)
        self.editor, self.listing, self.narration = (
            Editor(context),
            ListingPanel(context),
            Narration(context.player, 4.9),
        )
        self.variables = Variables(context)
        self.output, self.stops, self.check = (
            Output(context),
            Stops(context, self.editor),
            Check(context),
        )
        self.stacks, self.profile = Stacks(context), ProfilePanel(context)
        self.origins = Origins(context, self.isVisible)
        self._make_commands()
        for key, view in (
            ("program", self._program_panel()),
            ("output", self.output),
            ("breakpoints", self.stops),
            ("check", self.check),
            ("origin", self.origins),
            ("profile", self.profile),
            ("machine", self.machine),
            ("variables", self.variables),
            ("active-sets", self.stacks),
            ("error", self.curves),
        ):
            self.dock(key, view)
        self.editor.changed.connect(self._show_state)
        self.check.paint_requested.connect(self.machine.value.choose_plane)
        self.output.began.connect(lambda: self.reveal("output"))
        self.origins.traced.connect(lambda: self.reveal("origin"))
        for view in (self.stacks, self.profile):
            view.line_chosen.connect(self._show_line)

    def arrange(self) -> None:
        for area, keys in ((LEFT, ("program", "output")), (RIGHT, ("machine", "variables"))):
            for key in keys:
                self.addDockWidget(area, self.docks[key])
        self.stack("output", "breakpoints", "check", "origin", "profile")
        self.stack("variables", "active-sets")
        self.stack("machine", "error")
        self.share(Qt.Orientation.Horizontal, program=0.59, machine=0.41)
        self.share(Qt.Orientation.Vertical, program=0.69, output=0.31)
        self.share(Qt.Orientation.Vertical, machine=0.58, variables=0.42)

    def open(self, path: Path) -> None:
        self.editor.open(path)

    def restore(self, saved: Saved) -> None:
        self.editor.restore(saved)

    def _make_commands(self) -> None:
        editor = self.editor
        self.run = Action(self, "Run the program from its start", self._run, "Ctrl+R", "restart")
        self.check_serial = Action(
            self, "Check against serial", self.check_program, "Ctrl+K", "check-all"
        )
        self.moves: dict[tuple[str, bool], Action] = {}
        for name, key, picture, unit in _MOVES:
            for forwards in (True, False):
                words, keys = (name, key) if forwards else (f"{name}, backwards", f"Shift+{key}")
                move = partial(self._move, unit, forwards)
                self.moves[name, forwards] = Action(
                    self, words, move, keys, picture + "|mirrored" * (not forwards)
                )
        mark = Action(
            self,
            "Set or clear a breakpoint",
            lambda: editor.toggle_breakpoint(editor.view.cursor_line),
            "F9",
        )
        self.run_actions = [self.run, self.check_serial, *self.moves.values(), mark]
        self.save = Action(
            self,
            "&Save the program",
            lambda: editor.buffer and editor.buffer.save(),
            "Ctrl+S",
            "content-save-outline",
        )
        save_as = Action(
            self, "Save the program &as…", lambda: editor.buffer and editor.buffer.save(ask=True)
        )
        self.examples = QMenu("&Examples", self)
        self.examples.setToolTipsVisible(True)
        self.examples.addAction(
            Action(self, "This machine's own training program", editor.open_own_program)
        )
        self.examples.addSeparator()
        for example in EXAMPLES:
            action = Action(self, example.title, partial(editor.open_example, example))
            action.setToolTip(plain_tip(example.description))
            self.examples.addAction(action)
        self.file_actions = [*filter(None, [self.examples.menuAction()]), self.save, save_as]

    def _program_panel(self) -> QWidget:
        examples = Button(
            Action(self, "Open an example", lambda: None, picture="book-open-variant"), "Examples"
        )
        examples.setMenu(self.examples)
        examples.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        backwards, forwards = (
            [Button(self.moves[name, way], role="flat") for name, *_ in _MOVES]
            for way in (False, True)
        )
        tools = row(
            examples,
            Button(self.save),
            Button(self.run, "Run", "primary"),
            Button(self.check_serial, "Check"),
            STRETCH,
            row(*backwards, gap=0),
            label("back | forward", "small"),
            row(*reversed(forwards), gap=0),
            margin=0.3,
            gap=0.3,
        )
        code = QSplitter()
        code.addWidget(self.editor)
        code.addWidget(self.listing)
        code.setSizes([7500, 2500])
        panel = column(tools, code, self.narration, gap=0)
        panel.setStretch(1, 1)
        return holder(panel)

    def _run(self) -> None:
        self.editor.load()
        self.context.player.resume()

    def check_program(self) -> None:
        self.context.player.pause()
        self.editor.load()
        self.reveal("check")
        self.check.start()

    def _move(self, unit: Unit | str | None, forwards: bool) -> None:
        """Going on with edited text starts it afresh, since the old run no longer matches it."""
        player, line = self.context.player, self.editor.view.cursor_line
        if forwards and not self.editor.is_running and not player.starting:
            self.editor.load()
        if isinstance(unit, Unit):
            player.step(forwards, unit)
        elif unit is None:
            player.resume(forwards)
        else:
            player.do(lambda debugger: debugger.run_to_line(line, forwards), open_ended=True)

    def _show_line(self, line: int) -> None:
        self.editor.view.setCursorPosition(line - 1, 0)
        self.editor.view.reveal(line)

    def _show_state(self) -> None:
        editor, buffer = self.editor, self.editor.buffer
        edited = buffer and not editor.is_running and self.context.player.snapshot
        state = "has a mistake" if editor.problem else "edited: press Run" if edited else ""
        conflict = "changed on disk" if buffer and buffer.in_conflict else ""
        title = "  ·  ".join(filter(None, [editor.title, conflict, state]))
        self.docks["program"].setWindowTitle(title.replace("&", "&&"))
        self.save.setEnabled(buffer is not None)
