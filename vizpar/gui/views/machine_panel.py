"""The picture of the machine, with its colourings, legend, slices and readout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QLabel, QMenu, QSizePolicy, QStackedWidget, QWidget

from vizpar.gui.context import Context
from vizpar.gui.player import Moment
from vizpar.gui.theme import look
from vizpar.gui.views import painting
from vizpar.gui.views.array import ArrayView
from vizpar.gui.views.legend import Legend
from vizpar.gui.views.node_view import NodeView
from vizpar.gui.views.painting import Key, Painting
from vizpar.gui.views.slices import Slices, SliceStack, Thumbnails
from vizpar.gui.views.value_picker import PARTIAL_RESULT, ValuePicker
from vizpar.gui.views.whereabouts import describe_node, placement_in
from vizpar.gui.widgets import Action, Button, Segments, column, holder, label, row
from vizpar.machines.maspar.convention import Placement, layout_for
from vizpar.simd.grid import Grid
from vizpar.study.breakpoints import Breakpoint, spelt
from vizpar.support.errors import InputError
from vizpar.timeline.frame import Level, Plane
from vizpar.timeline.machine import Kind, Topology

# The view for each class of topology.
VIEWS: dict[type, Callable[[], NodeView]] = {Grid: ArrayView}

NETWORK, SLICE, ACTIVE, VALUE = "Network", "Slice", "Active", "Value"
_COLOURINGS = {
    NETWORK: "Colour each copy of the network",
    SLICE: "Show the virtual slices that the array does in turn",
    ACTIVE: "Show which processors obey this instruction",
    VALUE: "Colour by a variable, or by any expression",
}


class MachinePanel(QWidget):
    def __init__(self, context: Context, with_slices: bool = True) -> None:
        super().__init__()
        self._context, self._player = context, context.player
        self.colouring = Segments(_COLOURINGS)
        self.value = ValuePicker(self._player)
        self.legend, self.thumbnails, self.stack = Legend(), Thumbnails(), SliceStack()
        self.summary = label(role="small", wrap=True)
        self._views: dict[type, NodeView] = {}
        self._pages = QStackedWidget()
        self._pages.addWidget(QWidget())
        self._adopt(self.stack)
        self._slices: Slices | None = None
        self._had_networks = True
        self.readout, self.status = self._floating_label(), self._floating_label()
        self.status.setWordWrap(True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        zooms = (
            Action(self, "Zoom in", lambda: self._zoom(2), picture="magnify-plus-outline"),
            Action(self, "Zoom out", lambda: self._zoom(0.5), picture="magnify-minus-outline"),
            Action(self, "Show it all", lambda: self._zoom(0), picture="fit-to-screen-outline"),
        )
        top = row(self.colouring, self.value, row(*(Button(a, role="flat") for a in zooms), gap=0))
        top.setStretch(1, 1)
        self._side = holder(column(self.legend, self.thumbnails, self.summary))
        self._side.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.thumbnails.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self._with_slices = with_slices
        self.summary.setVisible(with_slices)
        self.setLayout(column(top, row(self._pages, self._side), margin=0.4))

        self.colouring.chosen.connect(self.refresh)
        self.value.changed.connect(self._paint_value)
        self.thumbnails.clicked.connect(self._go_to_slice)
        context.paint_requested.connect(self.value.choose)
        self._player.loaded.connect(self._suit_colouring)
        for signal in (
            self._player.moved,
            self._player.state_changed,
            context.picked,
            context.lit,
            look.changed,
        ):
            signal.connect(self.refresh)

    @property
    def view(self) -> NodeView | None:
        page = self._pages.currentWidget()
        return page if isinstance(page, NodeView) else None

    def showEvent(self, a0: QShowEvent | None) -> None:
        self.refresh()

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self._show_status(self.status.text())

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._side.setFixedWidth(look.em(12.5 if self._with_slices else 10.5))
        moment = None if self._player.status else self._player.moment
        if moment:
            self._show_moment(moment)
        else:
            self._show_plan()
        self._show_readout()

    def _show_moment(self, moment: Moment) -> None:
        frame, topology = moment.frame, moment.machine.topology
        placement, is_blur = placement_in(moment), moment.action is None
        networks = placement.network if placement else np.arange(topology.nodes, dtype=np.int32)
        active, complaint = networks >= 0 if is_blur else frame.active, ""
        if frame.transfers and frame.transfers.adds and PARTIAL_RESULT in frame.variables:
            active = frame.variables[PARTIAL_RESULT].plane().known
        view, colouring = self._view_for(topology, placement), self.colouring.choice
        wants_values = colouring == VALUE or view.shows_numbers() or view.pointed_at is not None
        plane, name = self.value.values(moment) if wants_values else (None, "")
        if colouring == VALUE and plane:
            picture = painting.by_value(plane, name, topology.nodes)
        elif colouring in (ACTIVE, VALUE):
            picture = painting.by_activity(active, networks >= 0)
            complaint = name if colouring == VALUE else ""
        else:
            picture = painting.by_network(networks, active)
        lit = self._context.highlight
        if frame.fault and len(frame.fault.nodes):
            lit = np.isin(np.arange(topology.nodes), frame.fault.nodes), "at fault"
        elif moment.culprits is not None and not lit:
            lit = moment.culprits, "caused this stop"
        picture = replace(
            picture,
            keys=picture.keys
            + ((Key((look.theme.traffic,), f"{lit[0].sum():,} {lit[1]}"),) if lit else ()),
            networks=placement.network if placement else None,
            numbers=plane and Plane(*(np.broadcast_to(part, topology.nodes) for part in plane)),
            numbers_name=name,
            lit=lit[0] if lit else None,
        )
        kind = moment.machine.listing.instructions[frame.pc].kind
        self._present(view, picture, placement, frame.scope.slice)
        view.present(topology, picture, None if is_blur else frame, kind)
        self._show_legend(view, picture)
        self._show_status(complaint)

    def _show_plan(self) -> None:
        """Until there is a machine, the layout that it is going to have."""
        setup = self._context.document.setup
        experiment = setup.experiment
        try:
            layout = layout_for(setup.job(), experiment.machine.grid)
        except InputError:
            layout = None
        if (
            layout
            and experiment.machine.kind == "mp1"
            and self._had_networks
            and not self._player.refusal
        ):
            grid, placement = Grid.square(layout.side), Placement(*layout.places(), layout.patterns)
            picture = painting.by_network(placement.network, placement.network >= 0)
            view = self._view_for(grid, placement)
            self._present(view, picture, placement, None)
            view.present(grid, picture, None, Kind.CONTROL)
            self._show_legend(view, picture)
        elif self._player.refusal or not self._player.moment:
            self._pages.setCurrentIndex(0)
            self.legend.show_keys((), None, "")
            self.thumbnails.present(None, None)
            self.summary.clear()
        # Rebuilding takes only a moment, too short to be worth a sign.
        is_brief = self._player.moment and self._player.status.startswith("Starting")
        self._show_status("" if is_brief else self._player.status)

    def _present(
        self, view: NodeView, picture: Painting, placement: Placement | None, slice_: int | None
    ) -> None:
        old = self._slices
        if placement is None:
            self._slices = None
            self.summary.clear()
        elif not old or old.theme is not look.theme or not _same(old.placement, placement):
            self._slices = Slices(placement)
            self.summary.setText(_summary(placement))
        self.stack.slices, self.stack.current = self._slices, slice_
        self.thumbnails.present(self._slices if self._with_slices else None, slice_)
        view.picked = self._context.node
        self._pages.setCurrentWidget(view)

    def _show_legend(self, view: NodeView, picture: Painting) -> None:
        named = view.shows_numbers() and picture.numbers and not picture.ramp
        keys = picture.keys + (view.keys() if picture.lit is None else ())
        self.legend.show_keys(
            keys, picture.ramp, f"numbers: {picture.numbers_name}" if named else ""
        )

    def _view_for(self, topology: Topology, placement: Placement | None) -> NodeView:
        if self.colouring.choice == SLICE and placement:
            return self.stack
        if type(topology) not in self._views:
            self._views[type(topology)] = self._adopt(VIEWS[type(topology)]())
        return self._views[type(topology)]

    def _adopt(self, view: NodeView) -> NodeView:
        self._pages.addWidget(view)
        view.hovered.connect(self.refresh)
        view.clicked.connect(self._pick)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._offer_menu)
        return view

    def _pick(self, node: int | None) -> None:
        """In the middle of a reduction, a click also shows what has gone into that node's sum."""
        context, moment = self._context, self._player.moment
        context.light(None)
        context.pick(node)
        folding = (
            moment and moment.frame.hop and moment.frame.transfers and moment.frame.transfers.adds
        )
        if node is not None and folding and not self._player.running:
            self._player.ask(
                lambda debugger: debugger.feeders(node),
                lambda fed: context.light(fed, "in this sum"),
            )

    def _offer_menu(self, point: QPoint) -> None:
        view, moment = self.view, self._player.moment
        node = view.pointed_at if view and view.pointed_at is not None else self._context.node
        if not (view and moment) or node is None:
            return
        self._player.pause()
        self._context.pick(node)
        menu, element = QMenu(self), self.value.element(moment)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if element and element[0] != PARTIAL_RESULT:
            name = spelt(*element)
            trace = partial(self._context.trace_requested.emit, *element)
            watch = partial(self._context.add_breakpoint, Breakpoint("change", name, node=node))
            menu.addAction(Action(menu, f"Where did {name} come from?", trace))
            menu.addAction(Action(menu, f"Stop when {name} changes here", watch))
        menu.addAction(Action(menu, "Clear the highlight", lambda: self._context.light(None)))
        menu.popup(view.mapToGlobal(point))

    def _suit_colouring(self) -> None:
        """A program with no networks is best seen by its values."""
        moment = self._player.moment
        assert moment
        is_placed = placement_in(moment) is not None
        has_networks = is_placed or not isinstance(moment.machine.topology, Grid)
        self.colouring.buttons[SLICE].setEnabled(is_placed)
        self.colouring.buttons[NETWORK].setEnabled(has_networks)
        chosen = self.colouring.buttons[self.colouring.choice]
        if has_networks != self._had_networks or not chosen.isEnabled():
            self.value.choose("")
            self.colouring.choose(NETWORK if has_networks else VALUE)
        self._had_networks = has_networks

    def _paint_value(self) -> None:
        self.colouring.choose(VALUE)
        self.refresh()

    def _zoom(self, factor: float) -> None:
        if self.view:
            self.view.zoom_by(factor) if factor else self.view.fit()
            self.refresh()

    def _go_to_slice(self, number: int) -> None:
        moment = self._player.moment
        starts = [
            m
            for m in (moment.marks if moment else ())
            if m.begins >= Level.SLICE and m.scope.slice == number
        ]
        if moment and starts:
            sweep = moment.frame.scope.sweep
            self._player.seek(next((m for m in starts if m.scope.sweep == sweep), starts[0]).step)

    def _floating_label(self) -> QLabel:
        floating = label()
        floating.setParent(self)
        floating.setObjectName("floating")
        floating.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        floating.hide()
        return floating

    def _show_status(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))
        if text:
            area = self._pages.geometry()
            width = min(look.em(28), area.width())
            self.status.resize(width, self.status.heightForWidth(width))
            self.status.move(area.center() - self.status.rect().center())
            self.status.raise_()

    def _show_readout(self) -> None:
        view, moment = self.view, self._player.moment
        node = view.pointed_at if view and moment and not self._player.status else None
        self.readout.setVisible(node is not None)
        if node is None or not (view and view.painting and moment):
            return
        slice_ = self.stack.pointed_slice if view is self.stack else moment.frame.scope.slice
        lines = describe_node(moment, self._context.document.setup.problem, node, slice_)
        if numbers := view.painting.numbers:
            value = (
                painting.number(numbers.values[node].item()) if numbers.known[node] else "never set"
            )
            lines.append(f"{view.painting.numbers_name}: {value}")
        self.readout.setText("\n".join(lines))
        self.readout.adjustSize()
        corner = view.mapTo(self, view.pointer.toPoint()) + QPoint(look.em(1.2), look.em(1.2))
        size = self.readout.size()
        x = (
            corner.x()
            if corner.x() + size.width() < self.width()
            else corner.x() - size.width() - look.em(2)
        )
        y = (
            corner.y()
            if corner.y() + size.height() < self.height()
            else corner.y() - size.height() - look.em(2)
        )
        self.readout.move(max(x, 0), max(y, 0))
        self.readout.raise_()


def _summary(placement: Placement) -> str:
    used, pes = int((placement.network >= 0).sum()), len(placement.network)
    busy = placement.patterns / (placement.slices * placement.networks) * used / pes
    return (
        f"{placement.networks:,} networks of {used // placement.networks} PEs\n"
        f"{pes - used:,} PEs never used\n{busy:.0%} utilisation"
    )


def _same(one: Placement, other: Placement) -> bool:
    return one.patterns == other.patterns and np.array_equal(one.network, other.network)
