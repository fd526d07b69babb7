"""Batch against per-pattern from the same weights, with the emulated machine's own error."""

import time
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PyQt6.QtCore import QPoint, QRectF, QSize
from PyQt6.QtGui import QPainter, QShowEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from vizpar.gui.context import Context
from vizpar.gui.theme import look
from vizpar.gui.views.canvas import Canvas, pen, write
from vizpar.gui.views.error_plot import Curve, ErrorPlot
from vizpar.gui.widgets import STRETCH, Segments, Toggle, column, plain_tip, row
from vizpar.gui.workers import Task, Worker
from vizpar.machines.job import Job
from vizpar.machines.maspar import timing
from vizpar.study import warm_up
from vizpar.study.setup import Setup
from vizpar.support import wording

if TYPE_CHECKING:
    from vizpar.study.runner import Trace

SWEEPS, UPDATES, TIME = "Sweeps", "Updates", "Machine time"
_AXES = {
    SWEEPS: "Against passes through all the patterns",
    UPDATES: "Against changes of the weights",
    TIME: "Against modelled time: this machine for batch, one serial processor for per-pattern",
}
_RULES = ("batch", "pattern")
_RACE_SECONDS = 12  # The kernels would finish in a blink, so they are held back to be watched.
_TICK_SECONDS = 1 / 30
_MOST_RINGS = 60


class Standing(NamedTuple):
    trace: "Trace"
    verdict: str


class Curves(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._worker = context, Worker(self)
        self._raced: object = None
        self._machine_state: object = None
        self._next_redraw = 0.0
        self.standings: dict[str, Standing] = {}
        self.axis = Segments(_AXES)
        self.log_x = Toggle("log x", "Stretch the start of the run", checked=True)
        self.log_y = Toggle("log E", "Show the error on a logarithmic scale", checked=True)
        self.plot, self._key = ErrorPlot(), _Key()
        self.plot.hint = lambda curve: "Click to open the machine here" * (curve.name == "Batch")
        top = row(self.axis, STRETCH, self.log_x, self.log_y, gap=0.3)
        self.setLayout(column(top, self.plot, self._key, margin=0.4, gap=0.1))
        self._worker.failed.connect(context.report)
        self.plot.clicked.connect(self._open_machine)
        context.document.changed.connect(self._race)
        context.player.moved.connect(self._follow_machine)
        for signal in (self.axis.chosen, self.log_x.toggled, self.log_y.toggled, look.changed):
            signal.connect(self._redraw)

    @property
    def racing(self) -> bool:
        return self._worker.busy

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._race()
        self._redraw()

    def _race(self) -> None:
        setup = self._context.document.setup
        wanted = (
            setup.problem,
            setup.network.layers,
            [*map(setup.rule, _RULES)],
            setup.sweeps("batch"),
        )
        if self.isVisible() and wanted != self._raced:
            self._raced = wanted
            self._show({})
            self._worker.start(lambda task: self._train(task, setup))

    def _train(self, task: Task, setup: Setup) -> None:
        """On the worker's thread."""
        if not task.sleep(0.05) or not warm_up.load(warm_up.ENGINE, task.wanted, lambda: None):
            return
        from vizpar.learn.patterns import Patterns
        from vizpar.learn.trainer import Trainer
        from vizpar.study.runner import Runner

        problem, total = setup.problem, setup.sweeps("batch")
        runners = {
            r: Runner(Trainer(setup.network, problem.X, problem.D, setup.rule(r), threads=1))
            for r in _RULES
        }
        test = Patterns(setup.network, problem.X_test, problem.D_test, threads=1)
        began, done, stride = time.perf_counter(), 0, 1
        while done < total and task.sleep(_TICK_SECONDS):
            # The pace grows steadily, which looks even on the logarithmic axis.
            now = time.perf_counter()
            due = min(int((total + 1) ** min((now - began) / _RACE_SECONDS, 1)), total)
            count = min(due - done, stride)
            if count <= 0:
                continue
            standings = {}
            for rule, runner in runners.items():
                runner.run(count)
                trainer = runner.trainer
                verdict = f"E {trainer.errors_from(trainer.sweeps_done)[0]:.3g}"
                if problem.classes and len(test):
                    verdict += f", {test.score(trainer.weights).accuracy:.1%} right in testing"
                standings[rule] = Standing(
                    runner.trace(), trainer.stopped or trainer.notice or verdict
                )
            done += count
            stride = 2 * count if time.perf_counter() - now < _TICK_SECONDS else max(count // 2, 1)
            task.post(self._show, standings)

    def _show(self, standings: dict[str, Standing]) -> None:
        self.standings = standings
        self._redraw()

    def _machine_errors(self) -> dict[int, float]:
        """Only as far as the machine has got."""
        moment = self._context.player.moment
        if moment is None or (sweep := moment.frame.scope.sweep) is None:
            return {}
        end = sweep + (moment.frame.mark.error is not None or moment.frame.finished)
        return {number: error for number, error in moment.errors.items() if number < end}

    def _follow_machine(self) -> None:
        moment = self._context.player.moment
        assert moment
        frame = moment.frame
        state = moment.machine, frame.scope.sweep, frame.mark.error, len(moment.sweep_starts) > 1
        if state != self._machine_state and (
            moment.action or time.perf_counter() > self._next_redraw
        ):
            self._machine_state, self._next_redraw = state, time.perf_counter() + 0.1
            self._redraw()

    def _per_sweep(self, setup: Setup) -> dict[str, float]:
        patterns, moment = len(setup.problem.X), self._context.player.moment
        if self.axis.choice != TIME:
            return {"batch": 1, "pattern": patterns if self.axis.choice == UPDATES else 1}
        starts = [m for m in moment.marks if m.step in moment.sweep_starts[:2]] if moment else []
        batch = (
            (starts[1].seconds - starts[0].seconds)
            / ((starts[1].scope.sweep or 0) - (starts[0].scope.sweep or 0) or 1)
            if len(starts) > 1
            else 0.0
        )
        serial = timing.serial_sweep_seconds(
            setup.network.layers, patterns, setup.experiment.machine
        )
        return {"batch": batch, "pattern": serial}

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        setup, theme = self._context.document.setup, look.theme
        per_sweep, axis = self._per_sweep(setup), self.axis.choice
        curves, lines = [], []
        for rule, colour in zip(_RULES, theme.series, strict=False):
            name = setup.rule(rule).title
            standing = self.standings.get(rule)
            if standing and per_sweep[rule]:
                curves.append(Curve(name, colour, *standing.trace, per_sweep[rule]))
            said = standing.verdict if standing else "getting ready…"
            if axis == TIME:
                where = "on this machine" if rule == "batch" else "on one processor"
                said = (
                    f"{wording.duration(per_sweep[rule])} a sweep {where} (modelled)"
                    if per_sweep[rule]
                    else "no machine is training"
                )
            lines.append((colour, "line", f"{name}: {said}"))
        own_rule = setup.rule().name if setup.rule().name in per_sweep else "batch"
        errors = np.array(sorted(self._machine_errors().items())).reshape(-1, 2)
        # Evenly spaced along the axis, and always the latest.
        chosen = np.unique(np.geomspace(1, len(errors) or 1, _MOST_RINGS).round().astype(int) - 1)[
            : len(errors)
        ]
        curves.append(
            Curve(
                "The emulated machine",
                theme.text,
                errors[chosen, 0],
                errors[chosen, 1],
                per_sweep[own_rule],
                "rings",
            )
        )
        latest = (
            f"E {errors[-1, 1]:.3g} in sweep {errors[-1, 0] + 1:,.0f}"
            if len(errors)
            else "a ring for each sweep it finishes"
        )
        lines.append((theme.text, "rings", f"The emulated machine: {latest}"))
        shortest = min(filter(None, per_sweep.values()))
        log_unit = (shortest if axis != SWEEPS else 0.1) if self.log_x.isChecked() else None
        longest = max(per_sweep.values()) if log_unit else per_sweep["batch"] or shortest
        title, text = (
            ("modelled machine time", wording.duration)
            if axis == TIME
            else (axis.lower(), wording.count)
        )
        self.plot.set_axes(
            title, longest * setup.sweeps("batch"), log_unit, self.log_y.isChecked(), text
        )
        self.plot.show_curves(curves)
        self._key.show_lines(lines)

    def _open_machine(self, curve: Curve, sweep: float) -> None:
        setup = self._context.document.setup
        if curve.name != "Batch":
            return

        def job() -> Job:
            from vizpar.study.runner import job_at

            return job_at(setup, int(sweep))

        self._context.open_machine_at(job)
        self._context.player.play()


class _Key(Canvas):
    def __init__(self) -> None:
        super().__init__("What the curves are")
        self.lines: list[tuple[str, str, str]] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_lines(self, lines: list[tuple[str, str, str]]) -> None:
        self.lines = lines
        self.setToolTip(plain_tip("\n".join(text for *_, text in lines)))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(look.em(20), look.em(3.9))

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, (colour, style, text) in enumerate(self.lines):
            line = QRectF(
                look.em(4.6), number * look.em(1.3), self.width() - look.em(4.6), look.em(1.3)
            )
            x, y = look.em(3.2), round(line.center().y())
            painter.setPen(pen(colour, 1.5 if style == "rings" else 3))
            if style == "rings":
                painter.drawEllipse(QPoint(x, y), look.em(0.3), look.em(0.3))
            else:
                painter.drawLine(x - look.em(0.7), y, x + look.em(0.7), y)
            write(painter, line, text)
