"""The experiment that the window is showing."""

from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from vizpar.data.choice import DataChoice
from vizpar.data.problems import Problem
from vizpar.gui.state.workers import Worker
from vizpar.support.errors import VizparError
from vizpar.training.experiment import Experiment
from vizpar.training.setup import Setup, prepare


class Document(QObject):
    """`setup` is always usable: a change that fails is reported, and undone."""

    changed = pyqtSignal()
    failed = pyqtSignal(VizparError)

    def __init__(self, parent: QObject, experiment: Experiment) -> None:
        super().__init__(parent)
        self.setup = prepare(experiment)
        self.experiment = experiment  # runs ahead of `setup` while data is being read
        self.worker = Worker(self)
        self.worker.failed.connect(self._undo)

    def change(self, **fields: Any) -> None:
        self.open(replace(self.experiment, **fields))

    def change_machine(self, kind: str) -> None:
        self.change(machine=self.experiment.machine.with_kind(kind))

    def change_data(self, choice: DataChoice, problem: Problem | None = None) -> None:
        """Settings that suited the old data may not suit the new, so they go back to the usual."""
        default = replace(self.experiment, hidden=None, rates=(), momentum=None, sweeps=None)
        self.open(replace(default, data=choice), problem)

    def change_rate(self, rule: str, rate: float) -> None:
        self.change(rates=tuple((dict(self.experiment.rates) | {rule: rate}).items()))

    def open(self, experiment: Experiment, problem: Problem | None = None) -> None:
        """Give `problem` if the experiment's data has been read already."""
        self.experiment = experiment
        if self.setup.has_data_of(experiment):
            problem = problem or self.setup.problem
        if problem is None:
            self.worker.start(lambda _: _checked(prepare(experiment)), self.adopt)
            return
        try:
            setup = _checked(prepare(experiment, problem))
        except VizparError as error:
            self._undo(error)
        else:
            self.adopt(setup)

    def adopt(self, setup: Setup) -> None:
        self.worker.cancel()
        self.setup, self.experiment = setup, setup.experiment
        self.changed.emit()

    def _undo(self, error: VizparError) -> None:
        self.worker.cancel()
        self.experiment = self.setup.experiment
        self.failed.emit(error)


def _checked(setup: Setup) -> Setup:
    setup.job()
    return setup
