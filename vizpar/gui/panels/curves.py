"""Error curves of the machine's rule and of per-pattern, with rings for the machine's own error."""

import math
import time

import numpy as np
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QWidget

from vizpar.gui.panels import machine_time
from vizpar.gui.plots.error_plot import Curve, ErrorPlot
from vizpar.gui.plots.legend import LegendEntry, Style
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Task, Worker
from vizpar.gui.widgets.controls import STRETCH, Segments, Toggle, column, row
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import VisibilityGate
from vizpar.learn.rules import RULES
from vizpar.support import wording
from vizpar.support.cancellation import sleep
from vizpar.training import warm_up
from vizpar.training.experiment import machine_rule
from vizpar.training.race import Race
from vizpar.training.racer import RunStatus
from vizpar.training.run_config import RunConfig

SWEEPS, UPDATES, TIME = "sweeps", "updates", "machine-time"
_AXES = {
    SWEEPS: "Against passes through all the patterns",
    UPDATES: "Against changes of the weights",
    TIME: machine_time.TIP,
}
_MAX_RINGS = 60
_SEQUENTIAL = "pattern"


class Curves(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._worker = context, Worker(self)
        self.times = machine_time.MachineTimes(self)
        self._race: Race | None = None
        self._raced: object = None
        self._visibility = VisibilityGate(self, self._catch_up)
        self._machine_state: object = None
        self._next_redraw = 0.0
        self.axis = Segments(_AXES)
        self.log_x = Toggle("log x", "Stretch the start of the run", checked=True)
        self.log_y = Toggle("log E", "Show the error on a logarithmic scale", checked=True)
        self.plot = ErrorPlot()
        self.plot.legend.stacked = True
        self.plot.hint = lambda c: "Click to open the machine here" * bool(self._resumable(c))
        top = row(self.axis, STRETCH, self.log_x, self.log_y, gap=0.3)
        self.setLayout(column(top, self.plot, margin=0.4, gap=0.1))
        self._worker.failed.connect(context.report)
        self.plot.clicked.connect(self._open_machine)
        context.player.moved.connect(self._follow_machine)
        for signal in (context.document.changed, self.axis.chosen):
            signal.connect(self._catch_up)
        for signal in (self.log_x.toggled, self.log_y.toggled, self.times.changed, look.changed):
            signal.connect(self._redraw)

    @property
    def racing(self) -> bool:
        return self._worker.busy

    @property
    def rules(self) -> tuple[str, str]:
        return machine_rule(self._context.document.setup.experiment), _SEQUENTIAL

    @property
    def statuses(self) -> dict[str, RunStatus]:
        """By rule, for the runs that have started."""
        runs = self._race.runs if self._race else ()
        return {run.config.rule: run.status for run in runs if run.status}

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._catch_up()

    def hideEvent(self, a0: QHideEvent | None) -> None:
        if self.racing:
            self._worker.cancel()
            self._raced = None

    def _catch_up(self) -> None:
        if not self._visibility.is_open():
            return
        setup, rules = self._context.document.setup, self.rules
        last = setup.sweeps(rules[0])
        wanted = setup.problem, setup.network.layers, [*map(setup.rule, rules)], last
        if wanted != self._raced:
            self._raced, self._race = wanted, (race := Race(setup, beside_machine=True))
            race.line_up(map(RunConfig, rules))
            race.chosen_sweeps = last
            self._worker.start(lambda task: self._play(task, race, last), lambda _: self._redraw())
        self._redraw()

    def _play(self, task: Task, race: Race, last: int) -> None:
        """On the worker's thread."""
        sleep(0.05)  # The window is drawn first.
        warm_up.load(warm_up.ENGINE)
        race.play(last, lambda: task.post(self._redraw), self._sweeps_needed, task.give_way)

    def _sweeps_needed(self) -> float:
        """How many sweeps the curves need, to keep up with the machine's rings."""
        snapshot = self._context.player.snapshot
        reached = snapshot.frame.scope.sweep if snapshot else None
        return math.inf if self._context.hurried else reached or 0

    def _machine_errors(self) -> list[tuple[int, float]]:
        """The sweep and the error, for each sweep that the machine has finished."""
        snapshot = self._context.player.snapshot
        if snapshot is None or (sweep := snapshot.frame.scope.sweep) is None:
            return []
        end = sweep + (snapshot.frame.mark.error is not None or snapshot.frame.finished)
        return sorted(item for item in snapshot.errors.items() if item[0] < end)

    def _follow_machine(self) -> None:
        snapshot = self._context.player.snapshot
        assert snapshot
        frame, is_timed = snapshot.frame, len(snapshot.sweep_starts) > 1
        state = snapshot.machine, frame.scope.sweep, frame.mark.error, is_timed
        is_due = snapshot.action or time.perf_counter() > self._next_redraw
        if state != self._machine_state and is_due:
            self._machine_state, self._next_redraw = state, time.perf_counter() + 0.1
            self._redraw()

    def _per_sweep(self, rule: str, status: RunStatus | None) -> float:
        """How far along the axis one sweep takes a rule, or zero if that is not known."""
        if self.axis.choice == SWEEPS:
            return 1
        if self.axis.choice == UPDATES:
            return status.rule.updates_per_sweep(status.patterns) if status else 0
        if self._is_timed_by_program(rule):
            snapshot = self._context.player.snapshot
            return (snapshot and snapshot.sweep_seconds) or 0
        return (status and self.times.seconds(status)) or 0

    def _is_timed_by_program(self, rule: str) -> bool:
        """If the machine runs a program, the user may have edited it, so no cost model applies."""
        machine = self._context.document.setup.experiment.machine
        return bool(machine.spec.program_suffix) and rule == self.rules[0]

    def _verdict(self, status: RunStatus | None, per_sweep: float) -> str:
        if status is None:
            refusals = (run.refusal for run in (self._race.runs if self._race else ()))
            return next(filter(None, refusals), "getting ready…")
        if self.axis.choice == TIME:
            return self.times.text(status, per_sweep)
        error = f"E {status.error:.3g}, " * bool(status.accuracy or status.test_error)
        return status.notice or status.stopped or error + status.score_text()

    def _rings(self, per_sweep: float) -> tuple[Curve, str]:
        errors = np.array(self._machine_errors()).reshape(-1, 2)
        # Evenly spaced along the axis, and always the latest.
        since = errors[:, 0] - errors[:1, 0] + 1
        places = np.searchsorted(since, np.geomspace(1, since.max(initial=1), _MAX_RINGS).round())
        sweeps, heights = errors[np.unique(places)[: len(errors)]].T
        latest = "a ring for each sweep it finishes"
        if len(errors):
            latest = f"E {heights[-1]:.3g} in sweep {sweeps[-1] + 1:,.0f}"
        name = "The emulated machine"
        return Curve(name, look.theme.text, sweeps, heights, per_sweep, "ring"), f"{name}: {latest}"

    def _redraw(self) -> None:
        if not self._visibility.is_open():
            return
        setup, theme, own = self._context.document.setup, look.theme, self.rules[0]
        statuses, axis = self.statuses, self.axis.choice
        if axis == TIME:
            modelled = (s for rule, s in statuses.items() if not self._is_timed_by_program(rule))
            self.times.request(setup.experiment.machine, modelled)
        per_sweep = {rule: self._per_sweep(rule, statuses.get(rule)) for rule in self.rules}
        curves, lines = [], []
        for rule, colour in zip(self.rules, theme.series, strict=False):
            name, status = RULES[rule].title, statuses.get(rule)
            # A pipeline's curve lies close to the sequential one, which must not hide it.
            style: Style = "dashed" if RULES[own].delays_hidden and rule != own else "line"
            if status and per_sweep[rule]:
                curve = Curve(name, colour, *status.trace, per_sweep[rule], style, owner=rule)
                curves.append(curve)
            verdict = self._verdict(status, per_sweep[rule])
            lines.append(LegendEntry(f"{name}: {verdict}", colour, style))
        rings, caption = self._rings(per_sweep[own])
        shortest = min(filter(None, per_sweep.values()), default=1.0)
        log_unit = (shortest if axis != SWEEPS else 0.1) if self.log_x.isChecked() else None
        longest = (max(per_sweep.values()) if log_unit else per_sweep[own]) or shortest
        title = self.times.axis_title if axis == TIME else axis
        text = wording.duration if axis == TIME else wording.count
        end = longest * setup.sweeps(own)
        self.plot.set_axes(title, end, log_unit, self.log_y.isChecked(), text)
        self.plot.show_curves([*curves, rings])
        self.plot.legend.show_entries([*lines, LegendEntry(caption, theme.text, "ring")])

    def _resumable(self, curve: Curve) -> RunStatus | None:
        status = self.statuses.get(str(curve.owner))
        machine = self._context.document.setup.experiment.machine
        return status if status and status.can_resume_on(machine) else None

    def _open_machine(self, curve: Curve, sweep: float) -> None:
        if status := self._resumable(curve):
            setup, sweeps = self._context.document.setup, status.setup.sweeps()
            self._context.open_machine_at(setup, lambda: status.job_at(int(sweep), sweeps))
