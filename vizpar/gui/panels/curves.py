"""The machine's rule against per-pattern from the same weights, with the machine's own error."""

import math
import time

import numpy as np
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QWidget

from vizpar.gui.panels.curve_race import SEQUENTIAL, CurveStatus, race, sweep_seconds
from vizpar.gui.plots.error_plot import Curve, ErrorPlot
from vizpar.gui.plots.legend import LegendEntry, Style
from vizpar.gui.state.context import Context
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.controls import STRETCH, Segments, Toggle, column, row
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import Sight
from vizpar.learn.rules import RULES
from vizpar.machines.job import Job
from vizpar.support import wording
from vizpar.training.experiment import machine_rule
from vizpar.training.setup import Setup

SWEEPS, UPDATES, TIME = "Sweeps", "Updates", "Machine time"
_AXES = {
    SWEEPS: "Against passes through all the patterns",
    UPDATES: "Against changes of the weights",
    TIME: "Against modelled time: on this machine, and for per-pattern on one of its processors",
}
_MAX_RINGS = 60


class Curves(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._worker, self.pricer = context, Worker(self), Worker(self)
        self._raced: object = None
        self._priced: Setup | None = None
        self._sight = Sight(self, self._catch_up)
        self._machine_state: object = None
        self._next_redraw = 0.0
        self.standings: dict[str, CurveStatus] = {}
        self.seconds: dict[str, float] = {}  # modelled, for a sweep by each rule
        self.axis = Segments(_AXES)
        self.log_x = Toggle("log x", "Stretch the start of the run", checked=True)
        self.log_y = Toggle("log E", "Show the error on a logarithmic scale", checked=True)
        self.plot = ErrorPlot()
        self.plot.legend.stacked = True
        self.plot.hint = lambda curve: "Click to open the machine here" * (curve.name == "Batch")
        top = row(self.axis, STRETCH, self.log_x, self.log_y, gap=0.3)
        self.setLayout(column(top, self.plot, margin=0.4, gap=0.1))
        self._worker.failed.connect(context.report)
        self.plot.clicked.connect(self._open_machine)
        context.player.moved.connect(self._follow_machine)
        for signal in (context.document.changed, self.axis.chosen):
            signal.connect(self._catch_up)
        for signal in (self.log_x.toggled, self.log_y.toggled, look.changed):
            signal.connect(self._redraw)

    @property
    def racing(self) -> bool:
        return self._worker.busy

    @property
    def rules(self) -> tuple[str, str]:
        return machine_rule(self._context.document.setup.experiment), SEQUENTIAL

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._catch_up()

    def hideEvent(self, a0: QHideEvent | None) -> None:
        if self.racing:
            self._worker.cancel()
            self._raced = None

    def _catch_up(self) -> None:
        if not self._sight.is_seen():
            return
        setup, rules = self._context.document.setup, self.rules
        wanted = (
            setup.problem,
            setup.network.layers,
            [*map(setup.rule, rules)],
            setup.sweeps(rules[0]),
        )
        if wanted != self._raced:
            self._raced, self.standings = wanted, {}
            self._worker.start(lambda task: race(task, setup, rules, self._show, self._needed))
        if self.axis.choice == TIME and setup is not self._priced:
            self._priced, self.seconds = setup, {}
            # If it refuses the job, so does the machine, which says why.
            self.pricer.start(lambda _: sweep_seconds(setup), self._adopt_seconds)
        self._redraw()

    def _needed(self) -> float:
        """Sweeps: the curves keep up with the machine's rings."""
        snapshot = self._context.player.snapshot
        reached = snapshot.frame.scope.sweep if snapshot else None
        return math.inf if self._context.hurried else reached or 0

    def _show(self, standings: dict[str, CurveStatus]) -> None:
        self.standings = standings
        self._redraw()

    def _adopt_seconds(self, seconds: dict[str, float]) -> None:
        self.seconds = seconds
        self._redraw()

    def _machine_errors(self) -> dict[int, float]:
        """Only as far as the machine has got."""
        snapshot = self._context.player.snapshot
        if snapshot is None or (sweep := snapshot.frame.scope.sweep) is None:
            return {}
        end = sweep + (snapshot.frame.mark.error is not None or snapshot.frame.finished)
        return {number: error for number, error in snapshot.errors.items() if number < end}

    def _follow_machine(self) -> None:
        snapshot = self._context.player.snapshot
        assert snapshot
        frame = snapshot.frame
        state = (
            snapshot.machine,
            frame.scope.sweep,
            frame.mark.error,
            len(snapshot.sweep_starts) > 1,
        )
        if state != self._machine_state and (
            snapshot.action or time.perf_counter() > self._next_redraw
        ):
            self._machine_state, self._next_redraw = state, time.perf_counter() + 0.1
            self._redraw()

    def _seconds_as_run(self) -> float:
        snapshot = self._context.player.snapshot
        return (snapshot.sweep_seconds if snapshot else None) or 0.0

    def _per_sweep(self, setup: Setup) -> dict[str, float]:
        """How far along the axis a sweep takes each rule; zero where that is not known."""
        own, patterns = self.rules[0], len(setup.problem.X)
        if self.axis.choice == TIME:
            seconds = self.seconds.get(own) or self._seconds_as_run()
            return {own: seconds, SEQUENTIAL: self.seconds.get(SEQUENTIAL, 0)}
        by_updates = self.axis.choice == UPDATES
        return {
            r: setup.rule(r).updates_per_sweep(patterns) if by_updates else 1 for r in self.rules
        }

    def _verdict(self, rule: str, per_sweep: float) -> str:
        if self.axis.choice != TIME:
            return self.standings[rule].verdict if rule in self.standings else "getting ready…"
        if not per_sweep:
            return "no machine is training"
        where = "on one processor" if rule == SEQUENTIAL else "on this machine"
        kind = "modelled, no retries" if RULES[rule].retries else "modelled"
        return f"{wording.duration(per_sweep)} a sweep {where} ({kind})"

    def _rings(self, per_sweep: float) -> tuple[Curve, str]:
        errors = np.array(sorted(self._machine_errors().items())).reshape(-1, 2)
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
        if not self._sight.is_seen():
            return
        setup, theme, own = self._context.document.setup, look.theme, self.rules[0]
        per_sweep, axis = self._per_sweep(setup), self.axis.choice
        curves, lines = [], []
        for rule, colour in zip(self.rules, theme.series, strict=False):
            name = setup.rule(rule).title
            # The pipeline's curve lies close to the sequential one, which must not hide it.
            style: Style = "dashed" if (own, rule) == ("pipelined", SEQUENTIAL) else "line"
            if rule in self.standings and per_sweep[rule]:
                trace = self.standings[rule].trace
                curves.append(Curve(name, colour, *trace, per_sweep[rule], style))
            lines.append(
                LegendEntry(f"{name}: {self._verdict(rule, per_sweep[rule])}", colour, style)
            )
        rings, said = self._rings(per_sweep[own])
        shortest = min(filter(None, per_sweep.values()), default=1.0)
        log_unit = (shortest if axis != SWEEPS else 0.1) if self.log_x.isChecked() else None
        longest = max(per_sweep.values()) if log_unit else per_sweep[own] or shortest
        title = "modelled machine time" if axis == TIME else axis.lower()
        text = wording.duration if axis == TIME else wording.count
        end = longest * setup.sweeps(own)
        self.plot.set_axes(title, end, log_unit, self.log_y.isChecked(), text)
        self.plot.show_curves([*curves, rings])
        self.plot.legend.show_entries([*lines, LegendEntry(said, theme.text, "ring")])

    def _open_machine(self, curve: Curve, sweep: float) -> None:
        setup = self._context.document.setup
        if curve.name != "Batch":
            return

        def job() -> Job:
            from vizpar.training.runner import job_at

            return job_at(setup, int(sweep))

        self._context.open_machine_at(setup, job)
