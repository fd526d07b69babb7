"""The machine's own error, beside curves computed for comparison. All end where the machine is."""

import math
from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from vizpar.gui.machine.patterns import noun_for
from vizpar.gui.panels import machine_time
from vizpar.gui.panels.comparison import SEQUENTIAL, ReferenceRuns, accuracy_of
from vizpar.gui.plots.axis_scale import AxisScale
from vizpar.gui.plots.error_plot import Curve
from vizpar.gui.plots.learning_plot import EndLabel, Learning, LearningPlot
from vizpar.gui.plots.legend import Style
from vizpar.gui.state.coalescing import CoalescingWorker
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.controls import STRETCH, Segments, Toggle, column, row
from vizpar.gui.widgets.popup import PopupButton
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import VisibilityGate
from vizpar.learn.rules import RULES, Updates
from vizpar.machines.job import TrainingMachine
from vizpar.support.wording import count, counted, duration
from vizpar.timeline.snapshot import Snapshot
from vizpar.training.experiment import machine_rule
from vizpar.training.racer import RunStatus

SWEEPS, UPDATES, TIME = "sweeps", "updates", "machine-time"
_AXES = {
    SWEEPS: "Against passes through all the patterns",
    UPDATES: "Against changes of the weights",
    TIME: machine_time.TIP,
}
_AXIS_TITLES = {SWEEPS: "sweeps through the data", UPDATES: "updates", TIME: "modelled time"}
_MAX_RINGS = 32
_AHEAD = 2  # sweeps
_SHORTEST_AXIS = 10  # sweeps
_APART = 0.04  # of the first error. A machine that is further from its rule has gone wrong.
_SETTLED = 0.01  # The error has fallen by less than this share in the latter half of the run.


class Curves(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._scorer = context, CoalescingWorker(self, rest=2)
        self.times, self.comparison = machine_time.MachineTimes(self), ReferenceRuns(self)
        self._visibility = VisibilityGate(self, self._redraw)
        self._motion = context.player.motion
        self._followed: object = None
        self._scored: object = None
        self._scored_machine: object = None
        self._grows_from = self._done = 0  # sweeps
        self._awaits_comparison = True
        self._accuracy: float | None = None  # the machine's
        self.axis = Segments(_AXES)
        tip = "Draw the lines to the end of the run. Click on one to start the machine there."
        self.whole_run = Toggle("Whole run", tip)
        self.log_x = Toggle("log x", "Stretch the start of the run")
        self.log_y = Toggle("log E", "Show the error on a logarithmic scale")
        self.plot = LearningPlot()
        self.plot.hint = lambda c: "Click to open the machine here" * bool(self._resumable(c))
        choices = column(
            self.axis, row(self.whole_run, STRETCH, self.log_x, self.log_y), margin=0.6
        )
        self.options = PopupButton(
            "Choose the axes, or show the whole run", choices, "Axes", "flat"
        )
        layers = QGridLayout(self)
        layers.setContentsMargins(0, 0, 0, 0)
        layers.addWidget(self.plot, 0, 0)
        layers.addWidget(
            self.options, 0, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
        )
        self.comparison.worker.failed.connect(context.report)
        self.plot.clicked.connect(self._open_machine)
        context.document.changed.connect(self._redraw)
        context.player.moved.connect(self._follow_machine)
        self._motion.ticked.connect(self._follow_motion)
        self.comparison.changed.connect(self._follow_comparison)
        for signal in (self.axis.chosen, self.whole_run.toggled):
            signal.connect(self._choose_scales)
        for signal in (
            *(context.player.refused, look.changed),
            *(self.log_x.toggled, self.log_y.toggled, self.times.changed),
        ):
            signal.connect(self._redraw)

    @property
    def rules(self) -> tuple[str, str]:
        return machine_rule(self._context.document.setup.experiment), SEQUENTIAL

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._redraw()

    def hideEvent(self, a0: QHideEvent | None) -> None:
        self.comparison.pause()

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self.plot.corner = self.options.sizeHint().width()

    def _choose_scales(self) -> None:
        """Plain scales are easier to read, but a whole run spans too many decades for them."""
        self.log_x.setChecked(self.whole_run.isChecked() or self.axis.choice != SWEEPS)
        self.log_y.setChecked(self.whole_run.isChecked())
        self._redraw()

    def _snapshot(self) -> Snapshot | None:
        """None while the machine on show is not the experiment's."""
        player = self._context.player
        return None if player.status or not self._context.machine_is_current else player.snapshot

    def _follow_machine(self) -> None:
        if snapshot := self._snapshot():
            frame, is_timed = snapshot.frame, len(snapshot.sweep_starts) > 1
            phase = frame.mark if snapshot.action else frame.scope.sweep
            state = snapshot.machine, phase, frame.finished, snapshot.edits, is_timed
            if state != self._followed:
                self._followed = state
                self._redraw()

    def _follow_motion(self) -> None:
        if (snapshot := self._context.player.snapshot) and not snapshot.action:
            self._redraw()

    def _follow_comparison(self) -> None:
        if self._awaits_comparison:
            self._redraw()

    def _score(self, snapshot: Snapshot) -> None:
        machine, problem = snapshot.machine, self._context.document.setup.problem
        if machine is not self._scored_machine:
            self._scorer.cancel()
            self._scored_machine, self._accuracy = machine, None
        if self._scored != self._followed and problem.classes:
            assert isinstance(machine, TrainingMachine)
            self._scored = self._followed
            self._scorer.ask(
                lambda _: accuracy_of(machine, snapshot.frame, problem), self._show_score
            )

    def _show_score(self, accuracy: float | None) -> None:
        if accuracy != self._accuracy:
            self._accuracy = accuracy
            self._redraw()

    def _redraw(self) -> None:
        if not self._visibility.is_open():
            return
        snapshot, setup = self._snapshot(), self._context.document.setup
        trains = snapshot is not None and self._context.player.job is not None
        if snapshot and trains:
            self._score(snapshot)
        else:
            self._scorer.cancel()
            self._accuracy = self._scored = self._scored_machine = None
        done, own = _sweeps_done(snapshot), self.rules[0]
        if done != self._done:
            self._grows_from, self._done = min(self._done, done), done
        last = max(setup.sweeps(own), done) if self.whole_run.isChecked() else done
        if trains or self.whole_run.isChecked():
            # It keeps a little ahead, so that it is ready when the machine gets there.
            self.comparison.reach(setup, last + _AHEAD)
            self._awaits_comparison = not self.comparison.has_reached(last)
            self.plot.present(self._learning(snapshot if trains else None, done, last))
        else:
            title = "This program trains no network" if snapshot else "The machine has not started"
            self.plot.present(Learning((title,)))

    def _learning(self, snapshot: Snapshot | None, done: int, last: int) -> Learning:
        setup, axis, own = self._context.document.setup, self.axis.choice, self.rules[0]
        statuses, theme = self.comparison.statuses, look.theme
        if last or axis == TIME:
            modelled = (s for rule, s in statuses.items() if not self._is_timed_by_program(rule))
            self.times.request(setup.experiment.machine, modelled)
        per_sweep = {rule: self._per_sweep(rule, statuses.get(rule)) for rule in self.rules}
        # While whole sweeps go by, the curves grow smoothly through the latest ones.
        behind = 1 - self._motion.progress if snapshot and not snapshot.action else 0
        now = done - behind * (done - self._grows_from)
        drawn, lines = last if self.whole_run.isChecked() else now, {}
        for rule, colour in zip(self.rules, (theme.working, theme.muted), strict=True):
            if (status := statuses.get(rule)) and per_sweep[rule]:
                style: Style = "line" if rule == own else "dotted"
                line = Curve(
                    RULES[rule].title, colour, *status.trace, per_sweep[rule], style, owner=rule
                )
                lines[rule] = line.up_to(drawn * per_sweep[rule])
        errors = _machine_errors(snapshot)
        rings = self._rings([each for each in errors if each[0] <= now], per_sweep[own], last)
        shortest = min(filter(None, per_sweep.values()), default=1.0)
        is_log = self.log_x.isChecked()
        longest = (max(per_sweep.values()) if is_log else per_sweep[own]) or shortest
        end = longest * max(drawn, min(_SHORTEST_AXIS, setup.sweeps(own)), 1)
        if not is_log:  # A slower rule would run off the plot.
            lines = {rule: line.up_to(end) for rule, line in lines.items()}
        finished = snapshot is not None and snapshot.frame.finished
        return Learning(
            _verdicts([error for _, error in errors])
            if snapshot
            else ("The error, sweep by sweep",),
            self._notes(),
            [*lines.values(), rings] if lines or len(rings.sweeps) else [],
            self._labels(snapshot, lines, rings, done),
            _AXIS_TITLES[axis],
            duration if axis == TIME else count,
            AxisScale(is_log, (shortest if axis != SWEEPS else 0.1) if is_log else None),
            AxisScale(self.log_y.isChecked()),
            end,
            now * per_sweep[own],
            f"finished: {counted(done, 'sweep')}" if finished else f"now: sweep {done + 1:,}",
        )

    def _notes(self) -> tuple[str, ...]:
        problem = self._context.document.setup.problem
        key = "Rings: errors that this machine reported. Lines: computed on your computer."
        tested = f" Scores are on {len(problem.X_test):,} unseen {noun_for(problem)}s."
        tested *= bool(problem.classes and len(problem.X_test))
        timed = " Times are modelled."
        return key + tested + timed, key + timed, "Rings: this machine. Lines: your computer."

    def _labels(
        self, snapshot: Snapshot | None, lines: dict[str, Curve], rings: Curve, done: int
    ) -> list[EndLabel]:
        own, line = self.rules[0], lines.get(self.rules[0])
        rule, other = RULES[own].title, RULES[SEQUENTIAL].title
        nodes = counted(snapshot.machine.topology.nodes, "processor") if snapshot else "the machine"
        if self.whole_run.isChecked():
            return [
                self._label(rule, f"on {nodes}, by the end", own, line),
                self._label(
                    other, "on one processor, by the end", SEQUENTIAL, lines.get(SEQUENTIAL)
                ),
            ]
        detail = f"{other.lower()} rule, for comparison"
        labels = [self._label("One processor", detail, SEQUENTIAL, lines.get(SEQUENTIAL))]
        at = line.end if line else None
        # A rule that updates within a sweep sums its error as it goes, so the two may differ.
        if len(rings.sweeps) and (RULES[own].updates is Updates.SWEEP or not line):
            expected = np.interp(rings.sweeps[-1], line.sweeps, line.errors) if line else math.nan
            if not abs(expected - rings.errors[-1]) <= _APART * rings.errors[0]:
                at = rings.end
                if line and line.sweeps[-1] >= rings.sweeps[-1]:
                    labels.append(self._label(rule, "as it should have gone", own, line))
        error = rings.errors[-1] if len(rings.sweeps) else at[1] if at else None
        name = "This machine" + _score_words(self._accuracy, error) + self._time_words(own, done)
        return [EndLabel(name, f"{rule.lower()} rule, on {nodes}", look.theme.working, at), *labels]

    def _label(self, name: str, detail: str, rule: str, line: Curve | None) -> EndLabel:
        if line is None:
            refusal = self.comparison.refusal(rule) and "it cannot run with these settings"
            return EndLabel(name, refusal or detail, look.theme.muted, None)
        sweeps = math.ceil(line.sweeps[-1])
        name += _score_words(self.comparison.accuracy(rule, sweeps), line.errors[-1])
        return EndLabel(name + self._time_words(rule, sweeps), detail, line.colour, line.end)

    def _time_words(self, rule: str, sweeps: int) -> str:
        seconds = sweeps * self._seconds(rule, self.comparison.statuses.get(rule))
        if 120 <= seconds < 20_000:  # `duration` keeps to seconds here, as the papers do.
            return f" in {seconds / 60:.0f} min"
        return f" in {duration(seconds)}" if seconds else ""

    def _rings(self, errors: Sequence[tuple[int, float]], per_sweep: float, last: int) -> Curve:
        """Evenly spaced along the axis, and always the latest."""
        sweeps, heights = np.array(errors).reshape(-1, 2).T
        if self.log_x.isChecked():
            wanted = sweeps[:1, None] - 1 + np.geomspace(1, last + 1, 2 * _MAX_RINGS).round()
        else:  # Doubling the spacing now and then keeps the rings from crawling.
            wanted = np.arange(0, last + 1, 1 << (last // _MAX_RINGS).bit_length())
        places = np.minimum(np.searchsorted(sweeps, [*wanted.flat, math.inf]), len(sweeps) - 1)
        kept = np.unique(places)[: len(sweeps)]
        name, colour = "The emulated machine", look.theme.working
        return Curve(name, colour, sweeps[kept], heights[kept], per_sweep, "ring")

    def _per_sweep(self, rule: str, status: RunStatus | None) -> float:
        """How far along the axis one sweep takes a rule, or zero if that is not known."""
        if self.axis.choice == UPDATES:
            return status.rule.updates_per_sweep(status.patterns) if status else 0
        return 1 if self.axis.choice == SWEEPS else self._seconds(rule, status)

    def _seconds(self, rule: str, status: RunStatus | None) -> float:
        if self._is_timed_by_program(rule):
            return ((snapshot := self._snapshot()) and snapshot.sweep_seconds) or 0
        return (status and self.times.seconds(status)) or 0

    def _is_timed_by_program(self, rule: str) -> bool:
        """If the machine runs a program, the user may have edited it, so no cost model applies."""
        machine = self._context.document.setup.experiment.machine
        return bool(machine.spec.program_suffix) and rule == self.rules[0]

    def _resumable(self, curve: Curve) -> RunStatus | None:
        status = self.comparison.statuses.get(str(curve.owner))
        machine = self._context.document.setup.experiment.machine
        return status if status and status.can_resume_on(machine) else None

    def _open_machine(self, curve: Curve, sweep: float) -> None:
        if status := self._resumable(curve):
            setup, sweeps = self._context.document.setup, status.setup.sweeps()
            self._context.open_machine_at(setup, lambda: status.job_at(int(sweep), sweeps))


def _sweeps_done(snapshot: Snapshot | None) -> int:
    if snapshot is None or not isinstance(snapshot.machine, TrainingMachine):
        return 0
    sweep = snapshot.frame.scope.sweep
    return snapshot.machine.job.first_sweep if sweep is None else sweep + snapshot.frame.finished


def _machine_errors(snapshot: Snapshot | None) -> list[tuple[int, float]]:
    """The sweep and the error, for each sweep whose error the machine has added up."""
    if snapshot is None or (sweep := snapshot.frame.scope.sweep) is None:
        return []
    end = sweep + (snapshot.frame.mark.error is not None or snapshot.frame.finished)
    return sorted(item for item in snapshot.errors.items() if item[0] < end)


def _score_words(accuracy: float | None, error: float | None) -> str:
    if error is not None and not math.isfinite(error):
        return ": diverged"
    if accuracy is not None:
        return f": {accuracy:.0%} right"
    return "" if error is None else f": error {error:.3g}"


def _verdicts(errors: Sequence[float]) -> tuple[str, str]:
    """Whether the machine is learning, from its own errors: in full, and in brief."""
    if len(errors) < 2:
        early = "Is it learning? Too early to say"
        return f"{early}: each sweep through the data adds one point", early
    first, last = errors[0], errors[-1]
    change = f"from {first:.3g} to {last:.3g}"
    if not math.isfinite(last):
        answer, reason = "No", "has blown up"
    elif last >= first:
        answer, reason = "No", f"has gone {change}"
    elif len(errors) > _SHORTEST_AXIS and last > (1 - _SETTLED) * errors[len(errors) // 2]:
        answer, reason = "Not any more", f"fell {change}, and has settled"
    else:
        answer, reason = "Yes", f"has fallen {change}"
    return f"Is it learning? {answer}: its error {reason}", f"Is it learning? {answer}"
