"""The record of a real run, in the Gantt view."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget

from vizpar.gui.machine.gantt import GanttChart
from vizpar.gui.widgets.controls import column, label
from vizpar.gui.widgets.theme import look
from vizpar.machines.gantt import Activity
from vizpar.mpi import record
from vizpar.support.wording import duration


class RecordedRun(QDialog):
    def __init__(self, parent: QWidget, name: str, run: record.Record) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"A real run: {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.chart, self.shares = GanttChart(), label(_shares(run), wrap=True)
        hint = label("Point at a bar to see what the rank was doing, and for how long.", "small")
        heading = label(run.title, "sentence", wrap=True)
        self.setLayout(column(heading, self.shares, self.chart, hint, margin=0.8, grow=self.chart))
        self.chart.present(run.gantt, run.ranks, note="the end of the run")
        height = look.em(12 + 3 * run.ranks.nodes)
        self.resize(round(parent.width() * 0.9), min(height, round(parent.height() * 0.9)))


def _shares(run: record.Record) -> str:
    totals = run.gantt.totals().sum(axis=0)
    shares = totals / totals.sum()
    parts = ", ".join(f"{shares[activity]:.0%} {activity.name.lower()}" for activity in Activity)
    span = duration(run.gantt.end - run.gantt.start)
    return f"Over its last {span}, the ranks' time was {parts}."
