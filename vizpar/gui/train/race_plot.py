"""The race's error curves, against sweeps, updates or time."""

from dataclasses import replace

import numpy as np
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from vizpar.gui.plots.error_plot import Curve, ErrorPlot
from vizpar.gui.plots.legend import LegendEntry
from vizpar.gui.state.workers import Worker
from vizpar.gui.train.driver import Driver, colour_of
from vizpar.gui.widgets.controls import STRETCH, Segments, Toggle, column, row
from vizpar.gui.widgets.theme import look
from vizpar.machines.job import Job
from vizpar.support import wording
from vizpar.support.errors import VizparError
from vizpar.training import warm_up
from vizpar.training.race_results import machine_sweep_seconds
from vizpar.training.run import Run, RunStatus
from vizpar.training.setup import Setup

SWEEPS, UPDATES, MACHINE, REAL = "Sweeps", "Updates", "Machine time", "Real time"
_AXES = {
    SWEEPS: "Against passes through all the patterns",
    UPDATES: "Against changes of the weights",
    MACHINE: "Against modelled time on the MP-1: the whole array for batch, and one of its "
    "processors for the rules that must take the patterns in turn",
    REAL: "Against the time that training took on this computer, without the pauses",
}
_MAX_IN_KEY = 8


class RacePlot(QWidget):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver, self.worker = driver, Worker(self)
        self._prices: dict[Setup, float | None] = {}  # modelled seconds for a sweep
        self.curves: list[Curve] = []
        self.axis = Segments(_AXES)
        self.test = Toggle("Test", "Also show the error on patterns kept out of training", True)
        self.log_x = Toggle("log x", "Stretch the start of the run", checked=True)
        self.log_y = Toggle("log E", "Show the error on a logarithmic scale", checked=True)
        self.plot = ErrorPlot()
        self.plot.hint = lambda curve: "Click to open the machine here" * _opens_machine(curve)
        top = row(self.axis, STRETCH, self.test, self.log_x, self.log_y, gap=0.3)
        self.setLayout(column(top, self.plot, margin=0.4, gap=0.1))
        self.plot.clicked.connect(self._click)
        toggles = (self.test.toggled, self.log_x.toggled, self.log_y.toggled)
        for signal in (driver.moved, self.axis.chosen, look.changed, *toggles):
            signal.connect(self._redraw)

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._redraw()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        race, axis = self._driver.race, self.axis.choice
        self.curves, key, paces = [], [], []
        for run, name in race.names().items():
            if not (standing := run.standing) or not run.entry.shown:
                continue
            pace = self._per_sweep(standing)
            key.append(LegendEntry(name + self._remark(standing, pace), colour_of(run)))
            if pace:
                paces.append((pace, pace * max(run.limit(race.sweeps), standing.sweeps)))
                self.curves += self._curves_of(run, standing, name, pace)
        if len(key) > _MAX_IN_KEY:
            key[_MAX_IN_KEY - 1 :] = [LegendEntry(f"and {len(key) - _MAX_IN_KEY + 1} more")]
        if any(curve.style == "dashed" for curve in self.curves):
            key.append(LegendEntry("on the test patterns", look.theme.muted, "dashed"))
        if not key:
            hidden = not any(run.entry.shown for run in race.runs)
            key.append(LegendEntry("Every run is hidden." if hidden else self._driver.waiting))
        self._set_axes(paces or [(1, race.sweeps)])
        self.plot.show_target(race.target)
        self.plot.show_curves(self.curves)
        self.plot.legend.show_entries(key)
        if axis == MACHINE and not self.worker.busy:
            setups = [run.standing.setup for run in race.runs if run.standing]
            if any(setup not in self._prices for setup in setups):
                self.worker.start(lambda _: _priced(setups), self._take_prices)

    def _set_axes(self, paces: list[tuple[float, float]]) -> None:
        """Given each run's length of a sweep along the axis, and of the whole run."""
        axis, (sweeps, wholes) = self.axis.choice, zip(*paces, strict=True)
        unit = {SWEEPS: 0.1, UPDATES: 1}.get(axis) or 10 ** np.floor(np.log10(min(sweeps)))
        end = max(wholes) if self.log_x.isChecked() or axis in (SWEEPS, REAL) else min(wholes)
        if axis == REAL:  # It is a forecast, which would otherwise jitter.
            end = 2 ** np.ceil(np.log2(end))
        times = {MACHINE: "modelled time on the MP-1", REAL: "measured time on this computer"}
        self.plot.set_axes(
            times.get(axis, axis.lower()),
            end,
            unit if self.log_x.isChecked() else None,
            self.log_y.isChecked(),
            wording.duration if axis in times else wording.count,
        )

    def _per_sweep(self, standing: RunStatus) -> float | None:
        if self.axis.choice == MACHINE:
            return self._prices.get(standing.setup)
        if self.axis.choice == REAL:
            return float(standing.clock[1][-1]) / max(standing.sweeps, 1)
        patterns = len(standing.setup.problem.X)
        return standing.rule.updates_per_sweep(patterns) if self.axis.choice == UPDATES else 1

    def _remark(self, standing: RunStatus, pace: float | None) -> str:
        if self.axis.choice != MACHINE:
            return ""
        if pace:
            where = "the array" if standing.rule.name == "batch" else "one PE"
            return f": {wording.duration(pace)} a sweep on {where}"
        return ": the MP-1 cannot run it" if standing.setup in self._prices else ": timing it…"

    def _curves_of(self, run: Run, standing: RunStatus, name: str, pace: float) -> list[Curve]:
        curves = [Curve(name, colour_of(run), *standing.trace, pace, owner=run)]
        if self.test.isChecked() and standing.test_error is not None:
            sweeps, errors = standing.test_trace
            test = np.append(sweeps, standing.sweeps), np.append(errors, standing.test_error)
            curves.append(Curve(f"{name} (test)", colour_of(run), *test, pace, "dashed", owner=run))
        if self.axis.choice == REAL:
            return [replace(curve, x=standing.seconds_at(curve.sweeps)) for curve in curves]
        return curves

    def _take_prices(self, prices: dict[Setup, float | None]) -> None:
        self._prices = prices
        self._redraw()

    def _click(self, curve: Curve, sweep: float) -> None:
        run, sweeps = curve.owner, self._driver.race.sweeps
        assert isinstance(run, Run)
        self._driver.select(run)
        if (standing := run.standing) and _opens_machine(curve):

            def job() -> Job:
                from vizpar.training.runner import job_at  # It imports numba.

                return job_at(standing.setup, int(sweep), standing.changes, sweeps)

            self._driver.open_machine_at(standing.setup, job)


def _opens_machine(curve: Curve) -> bool:
    return isinstance(curve.owner, Run) and curve.owner.entry.rule == "batch"


def _priced(setups: list[Setup]) -> dict[Setup, float | None]:
    prices: dict[Setup, float | None] = {}
    warm_up.load(warm_up.EMULATOR)
    for setup in setups:
        try:
            prices[setup] = machine_sweep_seconds(setup)
        except VizparError:  # The network does not fit the array.
            prices[setup] = None
    return prices
