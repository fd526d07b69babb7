"""Watch: the machine, the line that it is running, and the error curves."""

from PyQt6.QtCore import Qt

from vizpar.gui.machine.node_info import placement_in
from vizpar.gui.panels.machine_workspace import MachineWorkspace
from vizpar.gui.panels.origin import Origins
from vizpar.gui.panels.source import SourcePanel
from vizpar.gui.panels.variables import Variables
from vizpar.gui.panels.workspace import LEFT, RIGHT
from vizpar.gui.state.context import Context
from vizpar.gui.watch.flow import FlowCharts
from vizpar.gui.watch.neurons import Neurons
from vizpar.gui.widgets.controls import Action
from vizpar.gui.widgets.visibility import in_sight


class Watch(MachineWorkspace):
    key = "watch"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.source = SourcePanel(context)
        self.neurons, self.variables = Neurons(context), Variables(context)
        self._inside = "neurons"  # the panel that a click on a node brings up
        self.dock("machine", self.machine)
        self.dock("program", self.source)
        self.dock("error", self.curves)
        self.dock("neurons", self.neurons).setProperty("optional", True)
        self.dock("variables", self.variables)
        self.origins = Origins(context, self.isVisible)
        self.origins.traced.connect(lambda: self.reveal("origin"))
        self.dock("origin", self.origins)
        self.dock("flow", FlowCharts(context)).setProperty("optional", True)
        self.run_actions = [
            Action(self, "Run to the next breakpoint", context.player.resume, "F5"),
            Action(self, "Set or clear a breakpoint", self._toggle_breakpoint, "F9"),
        ]
        context.picked.connect(self._look_inside)
        context.player.loaded.connect(self._name_program)
        context.player.loaded.connect(self._offer_neurons)

    def arrange(self) -> None:
        self.addDockWidget(LEFT, self.docks["machine"])
        self.addDockWidget(RIGHT, self.docks["program"])
        self.addDockWidget(RIGHT, self.docks["error"])
        self.stack("error", "neurons", "variables", "origin", "flow")
        self.share(Qt.Orientation.Horizontal, machine=0.55, program=0.45)
        self.share(Qt.Orientation.Vertical, program=0.42, error=0.58)
        self._offer_neurons()

    def _offer_neurons(self) -> None:
        """Neurons and Flow are offered only while a program trains networks on an array."""
        snapshot = self.context.player.snapshot
        offered = snapshot is None or placement_in(snapshot) is not None
        self._inside = "neurons" if offered else "variables"
        for dock in (self.docks["neurons"], self.docks["flow"]):
            if (toggle := dock.toggleViewAction()) and not (offered and toggle.isVisible()):
                toggle.setVisible(offered)
                dock.setVisible(offered)

    def _toggle_breakpoint(self) -> None:
        self.source.toggle_breakpoint(self.source.code.cursor_line)

    def _look_inside(self) -> None:
        if self.context.node is not None and in_sight(self.curves):
            self.reveal(self._inside)

    def _name_program(self) -> None:
        if snapshot := self.context.player.snapshot:
            self.docks["program"].setWindowTitle(snapshot.machine.listing.name.replace("&", "&&"))
