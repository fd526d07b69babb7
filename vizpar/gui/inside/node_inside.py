"""Inside one node of a cluster, a mesh or a pipeline: what it holds, and a few of its numbers."""

from typing import NamedTuple

from PyQt6.QtCore import QEvent, QPointF, QRectF
from PyQt6.QtGui import QMouseEvent, QPainter

from vizpar.gui.inside.holdings import NetworkSketch, PatternTiles, draw_stages, outline_tile
from vizpar.gui.inside.view import InsideView
from vizpar.gui.inside.worked_table import WorkedTable
from vizpar.gui.machine.patterns import noun_for
from vizpar.gui.widgets.lettering import letter
from vizpar.gui.widgets.theme import look
from vizpar.machines.close_up import NodeCloseUp, ShowsNodes
from vizpar.timeline.snapshot import Snapshot

_SHARES = 0.215, 0.245  # of the page's width, for the patterns and for the network or the stages


class NodePage(NamedTuple):
    """A close-up, laid out. A program without a network or patterns leaves those parts out."""

    key: object
    close_up: NodeCloseUp
    score: str
    tiles: PatternTiles | None
    sketch: NetworkSketch | None
    middle: QRectF
    table: WorkedTable


class NodeInside(InsideView):
    """It shows the node that is pointed at in another view, or else the one that is picked."""

    title = "Inside one node"
    page_ems = (58.0, 21.5)
    _page: NodePage | None = None
    _pointer: QPointF | None = None

    def suits(self, snapshot: Snapshot) -> bool:
        return isinstance(snapshot.machine, ShowsNodes) and super().suits(snapshot)

    def laid_out(self, snapshot: Snapshot) -> NodePage:
        machine, context, is_racing = snapshot.machine, self.context, snapshot.action is None
        topology, frame = machine.topology, snapshot.frame
        assert isinstance(machine, ShowsNodes)
        pointed = context.pointed_node if self._pointer is None else None
        choices = pointed, context.node, machine.followed(None if is_racing else frame)
        node = next(n for n in choices if n is not None and n < topology.nodes)
        moment = (machine, self.glance()) if is_racing else frame
        key = moment, node, self.page, look.zoom, context.document.setup.problem
        if self._page and self._page.key == key:
            return self._page
        problem, em = context.document.setup.problem, look.em
        close_up = machine.close_up(frame, snapshot.following, node, noun_for(problem), is_racing)
        rest, boxes = self.page.adjusted(em(0.8), em(2.1), -em(0.8), -em(0.2)), []
        parts = close_up.score, close_up.network or close_up.in_flight
        for share, part in zip(_SHARES, parts, strict=True):
            boxes.append(QRectF(rest.x(), rest.y(), share * self.page.width(), rest.height()))
            rest.setLeft(boxes[-1].right() + em(1.3) if part else rest.left())
        score, network = close_up.score, close_up.network
        wanted = next((row.pattern for row in close_up.worked.rows if row.pattern), None)
        self._page = NodePage(
            key,
            close_up,
            score.words(machine.job) if score else "",
            PatternTiles(score, boxes[0], problem, wanted) if score else None,
            NetworkSketch(network, boxes[1]) if network else None,
            boxes[1],
            WorkedTable(close_up.worked, rest),
        )
        return self._page

    def draw_page(self, painter: QPainter, snapshot: Snapshot) -> None:
        page, frame, theme = self.laid_out(snapshot), snapshot.frame, look.theme
        close_up, tiles, sketch, table = page.close_up, page.tiles, page.sketch, page.table
        weights = self._weights(page)

        def draw_still(onto: QPainter) -> None:
            line = QRectF(
                look.em(0.8), look.em(0.3), self.page.width() - look.em(1.6), look.em(1.6)
            )
            letter(onto, line, close_up.title, 1.1, bold=True)
            if tiles:
                tiles.draw(onto, close_up.share, page.score)
            if sketch:
                sketch.draw(onto, close_up.flow)
                sketch.draw_weights(onto, weights, theme.weight)
            table.draw_still(onto)

        self.draw_still(painter, page.key, draw_still)
        progress, pointer = self.motion.progress if snapshot.action else 1, self._pointer
        column = None if pointer is None else table.column_at(pointer)
        if sketch:
            sketch.draw_flow(painter, close_up.flow, progress)
            if column is not None:
                sketch.draw_weights(painter, weights[column : column + 1], theme.text)
        if close_up.in_flight:
            moved = self.motion.eased if frame.transfers and not frame.hop else 1
            problem = self.context.document.setup.problem
            draw_stages(painter, page.middle, close_up.in_flight, problem, moved)
        pointed_row = None if pointer is None else table.row_at(pointer)
        for row in close_up.worked.rows:
            if tiles and row.pattern is not None and row.pattern in tiles.shown:
                outline_tile(painter, tiles.tile(row.pattern), 3.5 if row is pointed_row else 1.6)
        table.draw_moving(painter, progress, self.context.pointed_node, column)

    def _weights(self, page: NodePage) -> range:
        """The weights that the table's columns are about."""
        worked = page.close_up.worked
        return range(worked.start, worked.start + page.table.columns * (worked.item == "weight"))

    def node_at(self, point: QPointF) -> int | None:
        if not self._page:
            return None
        row = self._page.table.row_at(point)
        return self._page.close_up.node if not row or row.node is None else row.node

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        self._pointer = a0.position() / self.scale if a0 else None
        super().mouseMoveEvent(a0)
        self.update()

    def leaveEvent(self, a0: QEvent | None) -> None:
        self._pointer = None
        super().leaveEvent(a0)
        self.update()
