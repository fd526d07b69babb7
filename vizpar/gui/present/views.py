"""The views that the stage keeps for itself, since a workspace has them only inside a panel."""

from PyQt6.QtGui import QShowEvent

from vizpar.gui.machine.chunks import ChunkGrid
from vizpar.gui.machine.renderers import renderer_for
from vizpar.gui.state.context import Context
from vizpar.machines.topologies import contributions_of


class LiveChunks(ChunkGrid):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.clicked.connect(context.pick)
        self.pointed.connect(context.point_at)
        for signal in (context.player.moved, context.picked, context.pointed):
            signal.connect(self._follow)

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._follow()

    def _follow(self) -> None:
        context, snapshot = self._context, self._context.player.snapshot
        if snapshot and self.isVisible():
            ranks = renderer_for(snapshot.machine.topology).ranks()
            counts = contributions_of(snapshot.following or snapshot.frame) if ranks else None
            if ranks and counts is not None:
                self.present(ranks, counts, (context.node, context.pointed_node))
