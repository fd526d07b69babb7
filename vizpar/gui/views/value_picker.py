"""Which value to paint: the one that the program is working on, a variable, or any expression."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QSizePolicy

from vizpar.gui.player import Player
from vizpar.gui.theme import look
from vizpar.gui.views.latest import Latest
from vizpar.gui.widgets import described
from vizpar.gui.workers import Task, Worker
from vizpar.machines.job import TrainingMachine
from vizpar.machines.topologies import Pipeline
from vizpar.simd.program import COORDINATES
from vizpar.study import warm_up
from vizpar.study.breakpoints import element_named, spelt
from vizpar.support.diagnostics import SourceError
from vizpar.support.errors import InputError, VizparError
from vizpar.timeline.frame import (
    PARTIAL_RESULT,
    ArrayVariable,
    Frame,
    Index,
    Plane,
    Variable,
    is_element,
)
from vizpar.timeline.moment import Moment

if TYPE_CHECKING:
    from vizpar.mpl.question import Question

_MOST_NODES_AT_ONCE, _MOST_WORK_AT_ONCE = 8, 10_000_000
_FOLLOW = "whatever the program is writing"


class ValuePicker(QComboBox):
    changed = pyqtSignal()
    ready = pyqtSignal()  # values that had to be worked out first can now be had

    def __init__(self, player: Player) -> None:
        super().__init__()
        described(
            self, "Value to paint", "Pick a variable, or type any MPL expression, such as h > 0.9"
        )
        self._player, self._worker = player, Worker(self)
        self._working_out = Latest(self, rest=3)
        self._last: tuple[Plane | None, str] = None, ""
        self._machine: object = None
        self._followed: tuple[str, Index] | None = None
        self._question: Question | VizparError | None = None
        self.text = ""  # empty to follow the program
        self.setEditable(True)
        self.setCompleter(None)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(look.em(6))
        editor = self.lineEdit()
        assert editor
        editor.setPlaceholderText("a variable, or an expression")
        editor.returnPressed.connect(lambda: self.choose(self.currentText()))
        self.textActivated.connect(self.choose)
        self._worker.failed.connect(self._adopt)

    def choose(self, text: str) -> None:
        self.text, self._question = "" if text == _FOLLOW else text.strip(), None
        self._worker.cancel()
        self._working_out.cancel()
        self.setEditText(self.text)
        self.changed.emit()

    def showPopup(self) -> None:
        self.clear()
        self.addItem(_FOLLOW)
        if self._player.moment:
            plural = _plural(self._player.moment.frame)
            self.addItems([name + "[0]" * len(variable.shape) for name, variable in plural.items()])
        self.setEditText(self.text)
        super().showPopup()

    def element(self, moment: Moment) -> tuple[str, Index] | None:
        """What is painted, unless it is an expression."""
        if moment.machine is not self._machine:
            self._start_afresh(moment)
        try:
            name, index = element_named(self.text) if self.text else self._follow(moment)
        except InputError:
            return None
        variable = moment.frame.variables.get(name)
        if variable and index is None and set(variable.shape) == {1}:
            index = (0,) * len(variable.shape)
        return (name, index or ()) if variable and is_element(index or (), variable.shape) else None

    def values(self, moment: Moment) -> tuple[Plane | None, str]:
        """The plane and its name; or None, and why. While it is worked out, the last one."""
        element, question = self.element(moment), self._question
        names = [element[0]] if element else getattr(question, "names", ())
        if slow := _yet_to_work_out(moment, names):
            self._working_out.ask(
                lambda _: [v.array for v in slow], lambda _: self._catch_up(moment)
            )
        else:
            self._last = self._read(moment, element)
        return self._last

    def _catch_up(self, moment: Moment) -> None:
        self._last = self._read(moment, self.element(moment))
        self.ready.emit()

    def _read(self, moment: Moment, element: tuple[str, Index] | None) -> tuple[Plane | None, str]:
        if element:
            name = "partial results" if element[0] == PARTIAL_RESULT else spelt(*element)
            return moment.frame.variables[element[0]].plane(element[1]), name
        return self._ask(moment) if self.text else (None, "")

    def _follow(self, moment: Moment) -> tuple[str, Index]:
        frame = moment.frame
        if frame.transfers and frame.transfers.adds and PARTIAL_RESULT in frame.variables:
            return PARTIAL_RESULT, ()
        if frame.transfers and isinstance(moment.machine.topology, Pipeline):
            return "output", ()  # Its mailboxes show their own values.
        for write in moment.action.writes[:1] if moment.action else ():
            arriving = frame.transfers and write.place.name in frame.variables
            read = [operand.place for operand in write.operands if frame.transfers]
            # What a pipeline carries is in its sender until the last hop.
            in_order = [write.place, *read] if not arriving or frame.hop else [*read, write.place]
            for place in reversed(in_order):
                if place.plural and (variable := frame.variables.get(place.name)):
                    self._followed = place.name, place.index or (0,) * len(variable.shape)
        if self._followed and self._followed[0] in frame.variables:
            return self._followed
        return next(((name, (0,) * len(v.shape)) for name, v in _plural(frame).items()), ("", ()))

    def _ask(self, moment: Moment) -> tuple[Plane | None, str]:
        if self._question is None:
            if not self._worker.busy:
                text, topology = self.text, moment.machine.topology

                def prepare(task: Task) -> "Question | None":
                    if not warm_up.load(warm_up.EMULATOR, task.wanted, lambda: None):
                        return None
                    from vizpar.mpl.question import Question  # It imports numba.

                    return Question(text, topology)

                self._worker.start(prepare, self._adopt)
            return None, "Compiling the expression…"
        try:
            if isinstance(self._question, VizparError):
                raise self._question.with_traceback(None)
            return self._question.answer(moment.frame), self.text
        except VizparError as error:
            return None, error.message if isinstance(error, SourceError) else str(error)

    def _adopt(self, question: "Question | VizparError | None") -> None:
        self._question = question
        self.changed.emit()

    def _start_afresh(self, moment: Moment) -> None:
        self._machine = moment.machine
        self._worker.cancel()
        self._working_out.cancel()
        self._followed = self._question = None
        self._last = None, ""


def _yet_to_work_out(moment: Moment, names: Iterable[str]) -> list[ArrayVariable]:
    """A mesh makes its passes only when they are read. Many nodes or patterns take a while."""
    job = moment.machine.job if isinstance(moment.machine, TrainingMachine) else None
    work = job.network.connections * len(job.X) if job else 0
    is_slow = len(moment.frame.active) > _MOST_NODES_AT_ONCE or work > _MOST_WORK_AT_ONCE
    named = map(moment.frame.variables.get, names if is_slow else ())
    return [v for v in named if isinstance(v, ArrayVariable) and "array" not in vars(v)]


def _plural(frame: Frame) -> dict[str, Variable]:
    ordered = sorted(frame.variables.items(), key=lambda item: item[0] in COORDINATES)
    return {name: variable for name, variable in ordered if variable.plural}
