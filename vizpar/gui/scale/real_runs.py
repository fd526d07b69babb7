"""Scale's bar for real runs: it starts them on this computer, and keeps their results."""

from contextlib import suppress
from dataclasses import replace

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from vizpar.gui.scale.results import Results
from vizpar.gui.scale.words import size_of
from vizpar.gui.state.workers import Task, Worker
from vizpar.gui.widgets.controls import Action, Button, label, row, set_role
from vizpar.machines import calibrated
from vizpar.machines.calibrated import Calibration
from vizpar.machines.choice import MachineChoice
from vizpar.machines.links import CALIBRATED
from vizpar.machines.workload import Workload
from vizpar.mpi.calibration import calibrate
from vizpar.mpi.scaling import check_size, measured_points, on_this_computer
from vizpar.mpi.world import check_installed
from vizpar.scaling.curves import Point
from vizpar.support.errors import InputError, VizparError
from vizpar.support.wording import duration

_HINT = "Time this job with MPI, on up to one rank for each of this computer's cores."
_CALIBRATING = "Calibrating the model to this computer. This takes about 15 seconds…"

_Case = tuple[str | None, Workload, Calibration | None]


class RealRunsBar(QWidget):
    """Points are only shown over a model of this computer, and for the job that was timed."""

    edited = pyqtSignal(dict)  # the changed fields of ScaleSettings
    started = pyqtSignal()  # Other work should pause, to leave the cores free.
    measured = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._results: Results | None = None
        self._points: dict[_Case, tuple[Point, ...]] = {}
        self._failed_on: _Case | None = None
        self.worker = Worker(self)
        run = Action(self, "Time this job on real MPI ranks", self._run, picture="timer-outline")
        stop = Action(self, "End the real runs", self._stop, picture="stop")
        again = Action(self, "Measure this computer's speeds again", self._calibrate)
        self.run, self.stop = Button(run, "Run for real"), Button(stop, "Stop")
        self.calibrate = Button(again, "Calibrate")
        self.status = label(wrap=True)
        self.setLayout(row(self.run, self.stop, self.calibrate, self.status, grow=self.status))
        self.worker.failed.connect(self._failed)
        self._show_status(_HINT)

    def with_measurements(self, results: Results) -> Results:
        """Adds the measured points that match these results."""
        self._results, settings = results, results.settings
        choice = settings.machine
        fits = (settings.view, settings.axis) == ("curves", "processors") and bool(results.curves)
        fits = fits and choice.collective is not None
        self.setVisible(fits or self.worker.busy)
        case = _case(choice, results.workload)
        comparable = fits and choice.options.link == CALIBRATED and choice.options.straggler is None
        points = self._points.get(case, ()) if comparable else ()
        if not self.worker.busy and case != self._failed_on:
            self._show_status(_comparison(points[-1], results) if points else _HINT)
        return replace(results, measured=points)

    def _run(self) -> None:
        if results := self._results:
            self.started.emit()
            self.worker.start(lambda task: self._measure(task, results), self._finished)
            self._show_status("Starting…")

    def _calibrate(self) -> None:
        self.started.emit()
        self.worker.start(lambda task: self._use_calibration(task, None), self._finished)
        self._show_status(_CALIBRATING)

    def _stop(self) -> None:
        self.worker.cancel()
        self._finished()

    def _measure(self, task: Task, results: Results) -> None:
        check_installed()
        check_size(results.workload)
        known = None
        with suppress(InputError):  # Without a saved calibration, one is made below.
            known = calibrated.load()
        choice = on_this_computer(results.settings.machine, self._use_calibration(task, known))
        task.post(self._show_status, "Timing real runs, with one rank on each core…")
        points: tuple[Point, ...] = ()
        for point in measured_points(choice, results.workload):
            points += (point,)
            task.post(self._keep, _case(choice, results.workload), points)

    def _use_calibration(self, task: Task, known: Calibration | None) -> Calibration:
        if known is None:
            task.post(self._show_status, _CALIBRATING)
            known = calibrate().calibration
            calibrated.save(known)
        task.post(self._model_this_computer, known)
        return known

    def _model_this_computer(self, calibration: Calibration) -> None:
        if self._results and self._results.settings.machine.collective:
            machine = on_this_computer(self._results.settings.machine, calibration)
            self.edited.emit({"machine": machine})

    def _keep(self, case: _Case, points: tuple[Point, ...]) -> None:
        self._points[case] = points
        self.measured.emit()

    def _finished(self, _: object = None) -> None:
        self._failed_on = None
        self._show_status(_HINT)
        self.measured.emit()

    def _failed(self, error: VizparError) -> None:
        if self._results:
            self._failed_on = _case(self._results.settings.machine, self._results.workload)
        self._show_status(str(error), "bad")

    def _show_status(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)
        busy = self.worker.busy
        self.run.setVisible(not busy)
        self.stop.setVisible(busy)
        self.calibrate.setEnabled(not busy)


def _case(choice: MachineChoice, workload: Workload) -> _Case:
    return choice.collective, workload, choice.options.calibration if choice.collective else None


def _comparison(point: Point, results: Results) -> str:
    modelled = next(p for p in results.points if p.processors == point.processors)
    return (
        f"On {size_of(point)}: {duration(point.seconds)} a sweep measured, "
        f"{duration(modelled.seconds)} modelled ({modelled.seconds / point.seconds - 1:+.0%})."
    )
