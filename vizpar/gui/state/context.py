"""What the workspaces share: the experiment, the machine playing it, and what is picked out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from vizpar.document.breakpoints import Breakpoint, StopCache
from vizpar.gui.state.document import Document
from vizpar.gui.state.player import Player
from vizpar.machines.job import Job
from vizpar.support.errors import VizparError
from vizpar.timeline.frame import Mask
from vizpar.timeline.machine import Machine
from vizpar.training import warm_up
from vizpar.training.experiment import Experiment, machine_rule, program_in_use
from vizpar.training.setup import Setup

COMPILING = "Compiling for this computer. This happens once, and takes a little while…"


class Context(QObject):
    picked = pyqtSignal()  # `node`
    lit = pyqtSignal()  # `highlight`
    breakpoints_changed = pyqtSignal()
    paint_requested = pyqtSignal(str)  # an expression to colour the machine by
    trace_requested = pyqtSignal(str, tuple)  # a variable and index, on the picked node
    workspace_requested = pyqtSignal(str)
    failed = pyqtSignal(VizparError)
    notice = pyqtSignal(str)  # for the strip across the top of the window

    def __init__(self, parent: QObject, experiment: Experiment) -> None:
        super().__init__(parent)
        self.document = Document(self, experiment)
        self.player = Player(self)
        self.node: int | None = None
        self.highlight: tuple[Mask, str] | None = None  # nodes, and what they are
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self._stops = StopCache()
        self.hurried = False  # nobody is watching, so nothing is held back to be watched
        self.took_over = False  # whether the machine's job is not the setup's
        self._built_for: object = None
        self._is_shown = True
        self.player.stops_for = lambda machine: self._stops.stops(machine, self.breakpoints)
        self.document.changed.connect(self._follow_document)
        self.document.failed.connect(self.report)
        self.player.failed.connect(self.report)
        self.player.loaded.connect(self._forget_nodes)

    def report(self, error: VizparError) -> None:
        self.notice.emit(str(error))
        self.failed.emit(error)

    def guarded(self, do: Callable[..., object], *arguments: object) -> None:
        try:
            do(*arguments)
        except VizparError as error:
            self.report(error)

    def pick(self, node: int | None) -> None:
        """A node that this machine lacks is none: a panel may still be showing a larger one."""
        snapshot = self.player.snapshot
        exists = snapshot and node is not None and 0 <= node < snapshot.machine.topology.nodes
        self.node = node if exists else None
        self.picked.emit()

    def light(self, nodes: Mask | None, meaning: str = "") -> None:
        self.highlight = None if nodes is None else (nodes, meaning)
        self.lit.emit()

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        self.breakpoints = tuple(breakpoints)
        self.breakpoints_changed.emit()
        self.player.refresh_stops()

    def add_breakpoint(self, point: Breakpoint) -> None:
        self.set_breakpoints([*(b for b in self.breakpoints if b != point), point])

    def restart(self, job: Callable[[], Job] | None = None) -> None:
        """Builds the machine anew. `job`, called off the window's thread, replaces the setup's."""
        setup, player = self.document.setup, self.player
        self._built_for, self.took_over = _what_machines_use(setup), job is not None

        def build() -> Machine:
            needed = [warm_up.kernels_for(setup.experiment.machine.spec)] + [warm_up.ENGINE] * bool(
                job
            )
            warm_up.load(*needed, compiling=lambda: player.set_status(COMPILING))
            from vizpar.training.machine_setup import machine_for  # It imports numba.

            return machine_for(setup, job() if job else None)

        player.load(build, "Starting the machine…")

    def open_machine_at(self, setup: Setup, job: Callable[[], Job]) -> None:
        """Shows the machine taking over a run of this setup part-way."""
        shown = self.document.setup.experiment
        kept = replace(setup.experiment, machine=shown.machine, program=shown.program, rule="batch")
        self.document.adopt(replace(setup, experiment=kept))
        self.restart(job)
        self.workspace_requested.emit("Watch")
        self.player.play()

    @property
    def machine_is_current(self) -> bool:
        return _what_machines_use(self.document.setup) == self._built_for

    def show_machine(self, shown: bool) -> None:
        """While nobody can see the machine, it is not rebuilt for every change."""
        self._is_shown = shown
        if self._built_for is not None:
            self._follow_document()

    def _follow_document(self) -> None:
        if self._is_shown and not self.machine_is_current:
            was_playing = self.player.is_playing
            self.restart()
            if was_playing:
                self.player.play()

    def _forget_nodes(self) -> None:
        """Both go before any view hears of either."""
        snapshot, self.highlight = self.player.snapshot, None
        if snapshot and self.node is not None and self.node >= snapshot.machine.topology.nodes:
            self.pick(None)
        self.light(None)


def _what_machines_use(setup: Setup) -> object:
    """Changing another rule's rate, say, must not restart the machine."""
    experiment = setup.experiment
    network = setup.network.layers, experiment.seed
    rule, program = machine_rule(experiment), program_in_use(experiment)
    return setup.problem, network, setup.rule(rule), setup.sweeps(rule), experiment.machine, program
