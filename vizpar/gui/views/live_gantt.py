"""The Gantt chart of the machine that is playing."""

import functools
from bisect import bisect_left

from PyQt6.QtGui import QShowEvent

from vizpar.gui.context import Context
from vizpar.gui.views.gantt import GanttChart
from vizpar.gui.views.latest import Latest
from vizpar.gui.views.sight import Sight
from vizpar.machines.gantt import Gantt, gantt_of
from vizpar.machines.job import TrainingMachine
from vizpar.machines.topologies import Pipeline
from vizpar.timeline.frame import Level
from vizpar.timeline.moment import Moment

_MOST_PATTERNS = 16


class LiveGantt(GanttChart):
    """A large machine's record takes a while to put together, so a worker does that."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self.worker = context, Latest(self, rest=3)
        self._sight = Sight(self, self._follow)
        self._asked: object = None
        self.clicked.connect(context.pick)
        context.player.loaded.connect(self._start_afresh)
        context.player.moved.connect(self._follow)
        context.picked.connect(self._follow)

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._follow()

    def _start_afresh(self) -> None:
        self.worker.cancel()
        self._asked = None
        self.clear()

    def _follow(self) -> None:
        moment = self._context.player.moment
        if not (moment and self._sight.is_seen()):
            return
        self.mark(moment.frame.seconds, self._context.node)
        if moment is not self._asked:
            self._asked = moment
            self.worker.ask(lambda _: _charted(moment), functools.partial(self._adopt, moment))

    def _adopt(self, moment: Moment, result: tuple[Gantt | None, str]) -> None:
        record, note = result
        if record:
            self.show(record, moment.machine.topology, _axis_end(moment, record), note)


def _charted(moment: Moment) -> tuple[Gantt | None, str]:
    topology = moment.machine.topology
    note = _pipeline_figures(topology) if isinstance(topology, Pipeline) else ""
    return gantt_of(moment.frame), note


def _axis_end(moment: Moment, record: Gantt) -> float:
    """The sweep's end, so that the chart fills from the left; a pipeline's may be too far off."""
    sweep = -1 if record.sweep is None else record.sweep
    ahead = moment.marks[bisect_left(moment.marks, (moment.frame.mark.step,)) :]
    later = (m for m in ahead if m.begins is Level.SWEEP and (m.scope.sweep or 0) > sweep)
    end = next((mark.seconds for mark in later), record.end)
    machine = moment.machine
    if isinstance(machine, TrainingMachine) and isinstance(machine.topology, Pipeline):
        return end if len(machine.job.X) <= _MOST_PATTERNS else record.end
    return end


@functools.lru_cache(maxsize=8)
def _pipeline_figures(pipeline: Pipeline) -> str:
    from vizpar.machines.fpga.costs import PipelineCosts  # It imports numba.

    steady = PipelineCosts((pipeline.inputs, pipeline.hidden, pipeline.outputs)).steady()
    return f"Pd {steady.parallelism:.0%}, speed-up {steady.speed_up:.2f} once full"
