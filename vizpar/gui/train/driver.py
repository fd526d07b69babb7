"""Plays a race on a worker's thread, at a pace that can be watched."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from vizpar.gui.state.context import COMPILING, Context
from vizpar.gui.state.workers import Task, Worker
from vizpar.gui.train.unsaved import Unsaved
from vizpar.gui.widgets.theme import look
from vizpar.machines.job import Job
from vizpar.support.cancellation import sleep
from vizpar.support.errors import InputError
from vizpar.training import warm_up
from vizpar.training.race import Race, check_race
from vizpar.training.run import Run
from vizpar.training.run_config import RunConfig, SavedRace
from vizpar.training.setup import Setup

_RACE_SECONDS = 16  # The kernels would finish in a blink.
_HEAD_START = 4  # sweeps: the pace is proportional to those done, plus these
_TICK_SECONDS = 1 / 30
_LONGEST_ROUND = 0.12  # seconds between two showings, when training cannot keep up


def colour_of(run: Run) -> str:
    series = look.theme.series
    return series[run.entry.colour % len(series)]


class Driver(QObject):
    """Views read `race`, and alter it only through here."""

    moved = pyqtSignal()  # the runs' standings, or anything else
    changed = pyqtSignal()  # anything but the standings

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self.context = context
        self.race = Race(context.document.setup)
        self.selected = self.race.runs[0]
        self.unsaved = Unsaved()
        self.flat_out = False
        self.waiting = "Getting ready…"
        self.worker = Worker(self)
        self._playing, self._awake, self._stepped_to = True, False, 0
        self.changed.connect(self.moved)
        self.worker.failed.connect(context.report)
        context.document.changed.connect(self._follow_document)

    @property
    def running(self) -> bool:
        return self._playing and not self.race.is_over

    def wake(self, awake: bool) -> None:
        """Nothing is trained while nobody can see it."""
        self._awake = awake
        self._follow_document()
        self._drive()

    def play(self, playing: bool = True) -> None:
        self._playing, self._stepped_to = playing, 0
        self._drive()

    def toggle(self) -> None:
        if self.race.is_over:
            self.edit(self.race.restart, play=True)
        else:
            self.play(not self._playing)

    def step(self) -> None:
        self._playing, self._stepped_to = False, max(self._stepped_to, self.race.sweep) + 1
        self._drive()

    def restart(self) -> None:
        self.edit(self.race.restart)

    def select(self, run: Run) -> None:
        if run is not self.selected:
            self.selected = run
            self.changed.emit()

    def line_up(self, entries: str | Iterable[RunConfig]) -> None:
        self.edit(lambda: self.race.line_up(entries), play=True)

    def add(self, rule: str) -> None:
        self.edit(lambda: self.race.add(RunConfig(rule)))

    def remove(self) -> None:
        self.edit(lambda: self.race.remove(self.selected))

    def tune(self, **settings: Any) -> None:
        self.edit(lambda: self.race.tune(self.selected, **settings))

    def mark(self, runs: Iterable[Run], **fields: Any) -> None:
        for run in runs:
            self.race.mark(run, **fields)
        if fields.keys() & {"pinned", "name"}:
            self.unsaved.note_marks(self.race)
        self.changed.emit()

    def set_sweeps(self, sweeps: int) -> None:
        self.race.chosen_sweeps = sweeps
        self._drive()

    def open_machine_at(self, setup: Setup, job: Callable[[], Job]) -> None:
        """The experiment takes on that run's rate and momentum, which must not restart the rest."""
        old, new = self.race.setup.experiment, setup.experiment
        for run in self.race.runs:
            if run.standing and (old.rates, old.momentum) != (new.rates, new.momentum):
                first = run.standing.setup.rule()
                self.race.mark(run, rate=first.rate, momentum=first.momentum)
        self.context.open_machine_at(setup, job)

    def saved(self) -> SavedRace:
        self._catch_up()
        return self.race.saved()

    def restore(self, saved: SavedRace) -> None:
        """It comes up paused, unless none of its runs had started."""
        check_race(saved)
        self._catch_up()  # It puts away the runs that are pinned on other data.
        self.worker.cancel()
        self.race.restore(saved, self.context.document.setup)
        self.unsaved.note_saved(self.race.setup.experiment.data)
        self.selected = self.race.runs[0]
        self.play(not any(entry.sweeps_done for entry in saved.runs))

    def edit(self, alter: Callable[[], object], play: bool = False) -> None:
        """If `alter` returns a run, that one is selected."""
        self.worker.cancel()  # First, or it might carry the new runs to the old ones' sweep.
        place = self.race.runs.index(self.selected)
        try:
            result = alter()
        except InputError as error:
            self.context.report(error)
            result = None
        runs = self.race.runs
        self.unsaved.note_edit(self.race)
        if isinstance(result, Run):
            self.selected = result
        elif self.selected not in runs:
            self.selected = runs[min(place, len(runs) - 1)]
        self.play(play or self._playing)

    def _follow_document(self) -> None:
        if self._awake:
            self._catch_up()

    def _catch_up(self) -> None:
        setup = self.context.document.setup
        if setup is not self.race.setup:
            self.edit(
                lambda: self.race.follow(setup),
                play=setup.problem.name != self.race.setup.problem.name,
            )

    def _drive(self) -> None:
        if self._awake:
            last = self.race.sweeps if self._playing else self._stepped_to
            self.worker.start(lambda task: self._train(task, last), lambda _: self.changed.emit())
        else:
            self.worker.cancel()
        self.changed.emit()

    def _wait(self, reason: str) -> None:
        self.waiting = reason
        self.changed.emit()

    def _train(self, task: Task, last: int) -> None:
        """On the worker's thread."""
        warm_up.load(warm_up.ENGINE, compiling=lambda: task.post(self._wait, COMPILING))
        race, show = self.race, self.moved.emit
        task.post(self._wait, "Getting ready…")
        race.advance(0, task.give_way)
        growth = math.log1p(race.sweeps / _HEAD_START) / _RACE_SECONDS
        due, stride, began = race.sweep + 1.0, 1, time.perf_counter()
        while not race.is_over and (sweep := race.sweep) < last:
            paced = self._playing and not (self.flat_out or self.context.hurried)
            until = min(sweep + stride, int(due) if paced else last, last)
            if until > sweep:
                race.advance(until, task.give_way)
                task.post(show)
                spent = (time.perf_counter() - began) or _TICK_SECONDS
                stride = max(1, min(2 * stride, round((until - sweep) * _LONGEST_ROUND / spent)))
            if paced:
                sleep(began + _TICK_SECONDS - time.perf_counter())
            elapsed, began = time.perf_counter() - began, time.perf_counter()
            due = (max(due, until) + _HEAD_START) * math.exp(growth * min(elapsed, 1)) - _HEAD_START
