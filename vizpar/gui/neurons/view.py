"""One copy of the network with its numbers, the current equation, and the PEs that hold them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter

from vizpar.data.problem import Problem
from vizpar.gui.inside.view import InsideView
from vizpar.gui.machine.node_info import placement_in
from vizpar.gui.machine.patterns import draw_pattern
from vizpar.gui.neurons.drawing import NetworkDrawing
from vizpar.gui.neurons.equations import BACKWARD, FORWARD, WEIGHT, Equation, Equations, figure
from vizpar.gui.neurons.pen import Box, EmPen, colour_of, ems_wide
from vizpar.gui.neurons.plan import Plan, is_small, room_for, units_to_draw
from vizpar.gui.neurons.sheet import draw_equation
from vizpar.gui.state.context import Context
from vizpar.gui.widgets.canvas import CENTRE, Canvas
from vizpar.gui.widgets.controls import Action, Button, column, holder, row
from vizpar.gui.widgets.theme import look
from vizpar.gui.widgets.visibility import in_sight
from vizpar.machines.backprop import NetworkValues, Part, Stage, stages_of
from vizpar.machines.job import TrainingMachine
from vizpar.support.wording import counted, network_shape
from vizpar.timeline.debugger import Debugger
from vizpar.timeline.snapshot import Snapshot

STAGES = {
    Stage.INPUTS: ("Inputs", FORWARD),
    Stage.SUM: ("Sum", FORWARD),
    Stage.SIGMOID: ("Sigmoid", FORWARD),
    Stage.OUTPUT: ("Output", FORWARD),
    Stage.ERROR: ("Error", BACKWARD),
    Stage.OUTPUT_DELTA: ("Output δ", BACKWARD),
    Stage.HIDDEN_DELTA: ("Hidden δ", BACKWARD),
    Stage.WANTED: ("Change", WEIGHT),
    Stage.TOTAL: ("Total", WEIGHT),
    Stage.UPDATE: ("Update", WEIGHT),
}
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_MARGIN, _HEAD, _HEADINGS, _FOOT, _SHEET = 0.7, 2.9, 1.5, 3.6, 26.5  # ems
_LEAST_PAGE = (68.0, 23.0)
Key = TypeVar("Key")


class Shown(NamedTuple):
    """All that the view draws at one moment."""

    values: NetworkValues
    plan: Plan
    equations: Equations
    equation: Equation | None
    drawing: NetworkDrawing


class Neurons(InsideView):
    title = "The network as neurons"
    page_ems = _LEAST_PAGE

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.picked = Part(1, 0)
        self._unit = 0  # of layer 1, around which a large network is drawn
        self._picked_at: int | None = None  # the step at which the part shows its own equation
        self._pointed: Part | None = None
        self._read: tuple[object, NetworkValues | None] = None, None
        self._shown: tuple[object, Shown | None] = None, None
        back, on = (partial(self.step, forwards) for forwards in (False, True))
        self.back = Action(self, "Previous equation", back, "Ctrl+Left", "chevron-left")
        self.next = Action(self, "Next equation", on, "Ctrl+Right", "chevron-right")
        self._buttons = holder(row(Button(self.back), Button(self.next, "Next equation"), gap=0.2))
        layout = column(margin=0.3)
        layout.addWidget(self._buttons, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self.setLayout(layout)
        context.picked.connect(self._follow_node)
        context.arrived.connect(self._start_again)
        context.player.loaded.connect(self._start_again)
        context.player.moved.connect(self._ask_for_phase_starts)
        context.player.state_changed.connect(self._ask_for_phase_starts)

    def shown(self) -> Shown | None:
        if (values := self._values()) is None:
            return None
        snapshot = self.context.player.snapshot
        is_own = snapshot is not None and snapshot.frame.step == self._picked_at
        key = values, self.picked, self._unit, is_own, self.size(), look.zoom
        if key != self._shown[0]:
            self._shown = key, self._compose(values, is_own)
        return self._shown[1]

    def facts(self) -> dict[str, Callable[[], object]]:
        """For captions: {equation.result}, and each term by its symbol, as in {equation.target}."""
        shown = self.shown()
        if not (shown and (equation := shown.equation)):
            return {}
        terms = {t.symbol: t.value for t in equation.terms} | {"result": equation.result.value}
        known = {name: value for name, value in terms.items() if not np.isnan(value)}
        return {f"equation.{name}": partial(figure, value) for name, value in known.items()}

    def pick(self, part: Part) -> None:
        """Shows the part's own equation, and picks the PE that holds it."""
        values, snapshot = self._values(), self.context.player.snapshot
        if values and snapshot:
            unit = self._unit
            self.context.pick(values.node_of(part))
            self.picked, self._picked_at = part, snapshot.frame.step
            self._unit = part.unit if part.layer == 1 else unit

    def step(self, forwards: bool, stage: Stage | None = None) -> None:
        """To the next equation that way, or to the next of this stage."""

        def move(debugger: Debugger) -> None:
            if isinstance(machine := debugger.machine, TrainingMachine):
                steps = machine.equation_steps(debugger.history, debugger.frame, forwards)
                if found := next((step for at, step in steps if stage in (None, at)), None):
                    debugger.seek(found)

        self.context.player.step_with(move, forwards)

    def draw(self, painter: QPainter) -> None:
        self._ask_for_phase_starts()
        shown, context = self.shown(), self.context  # It may change the size of the page.
        if Canvas.is_exporting:
            super().draw(painter)
            return
        key = self._shown[0] if shown else None, context.node, context.pointed_node, self._pointed
        self.draw_cached(painter, key, super().draw)
        if shown:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self.scale, self.scale)
            shown.drawing.draw_flow(EmPen(painter), self.motion.eased)

    def draw_page(self, painter: QPainter, snapshot: Snapshot) -> None:
        pen, (width, height) = EmPen(painter), self._page_size()
        if (shown := self.shown()) is None:
            pen.text(
                (0, 0, width, height),
                "The program has not laid out its networks yet.",
                1.2,
                "muted",
                CENTRE,
            )
            return
        values, left, head = shown.values, width - _SHEET - _MARGIN, self._head()
        for stage, box in self._stage_boxes(values).items():
            name, role = STAGES[stage]
            is_past = values.stage is not None and stage < values.stage
            pen.shape(
                box, 0.3, colour_of(role, 1 if stage is values.stage else 0.05 + 0.12 * is_past)
            )
            pen.text(box, name, 0.95, "panel" if stage is values.stage else role, CENTRE)
        on_node = (
            p for p in self._neurons(shown) if values.node_of(p) == self.context.pointed_node
        )
        pointed = [self._pointed] if self._pointed else on_node
        outlined = {*pointed, *([self.picked] if self._picked_at is not None else [])}
        shown.drawing.draw(pen, head, outlined)
        self._draw_processors(pen, shown, (_MARGIN, height - _FOOT, left - 2 * _MARGIN, _FOOT))
        pen.line((left - _MARGIN, head), (left - _MARGIN, height - _MARGIN), colour_of("line"))
        box = left + 0.3, head, _SHEET - 0.3, height - head - _MARGIN
        if shown.equation:
            draw_equation(pen, box, shown.equation)
        else:
            title, words = _without_equation(values, snapshot)
            pen.text((*box[:3], 1.9), title, 1.3, bold=True)
            pen.paragraph((box[0], head + 2, *box[2:]), words, 1.1, "muted")

    def node_at(self, point: QPointF) -> int | None:
        shown = self.shown()
        if shown and (part := self._part_at(point)):
            return shown.values.node_of(part)
        return _under(point, self._processor_boxes(shown)) if shown else None

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        part = self._part_at(a0.position() / self.scale) if a0 else None
        if part != self._pointed:
            self._pointed = part
            self.update()
        super().mouseMoveEvent(a0)

    def leaveEvent(self, a0: object) -> None:
        self.mouseMoveEvent(None)

    def mouseReleaseEvent(self, a0: QMouseEvent | None) -> None:
        if not (a0 and a0.button() == Qt.MouseButton.LeftButton and (shown := self.shown())):
            return
        point, now = a0.position() / self.scale, shown.values.stage
        if part := self._part_at(point):
            self.pick(part)
        elif (stage := _under(point, self._stage_boxes(shown.values))) is None:
            super().mouseReleaseEvent(a0)
        elif stage is not now:
            self.step(now is None or stage > now, stage)

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        if not (a0 and a0.key() in _ARROWS and (shown := self.shown())):
            super().keyPressEvent(a0)
            return
        (across, down), part, count = _ARROWS[a0.key()], self.picked, shown.values.shape[1]
        if down and part == Part(1, part.unit):  # This also reaches those that are not drawn.
            self.pick(Part(1, (part.unit + down) % count))
        else:
            self.pick(shown.plan.neighbour(part, across, down))

    def _values(self) -> NetworkValues | None:
        """Of the picked PE's network, or else of the first."""
        snapshot, node = self.context.player.snapshot, self.context.node
        if (snapshot, node) != self._read[0]:
            values = None
            if snapshot and (placement := placement_in(snapshot)):
                assert isinstance(snapshot.machine, TrainingMachine)
                network = 0 if node is None else max(int(placement.network[node]), 0)
                values = snapshot.machine.network_values(snapshot, network)
            self._read = (snapshot, node), values
        return self._read[1]

    def _compose(self, values: NetworkValues, is_own: bool) -> Shown:
        drawn = units_to_draw(values, self._unit)
        width, height = room_for(drawn)
        wanted = width + _SHEET + 3 * _MARGIN, height + _HEAD + _HEADINGS + _FOOT
        self.page_ems = max(wanted[0], _LEAST_PAGE[0]), max(wanted[1], _LEAST_PAGE[1])
        width, height = self._page_size()
        top = self._head() + _HEADINGS
        box = _MARGIN, top, width - _SHEET - 3 * _MARGIN, height - top - _FOOT
        problem = self._problem()
        names = problem.input_names if problem else [""] * values.shape[0]
        plan, equation = Plan(drawn, values.shape, box), None
        equations = Equations(values, drawn, names)
        if self.picked not in plan.places:  # Training has made other connections stronger.
            self.picked = Part(1, self._unit)
        has_work = values.pattern >= 0 or values.stage in (Stage.TOTAL, Stage.UPDATE)
        if values.stage is not None and has_work and not values.has_overflowed:
            write = equations.of_part if is_own else equations.of_stage
            equation = write(values.stage, self.picked)
        self.setAccessibleDescription(_spoken(equation) if equation else "")
        return Shown(
            values, plan, equations, equation, NetworkDrawing(values, plan, equations, equation)
        )

    def _draw_processors(self, pen: EmPen, shown: Shown, box: Box) -> None:
        values, context, boxes = shown.values, self.context, self._processor_boxes(shown)
        subject = shown.equation and shown.equation.result.key
        working = values.node_of(subject[1]) if subject else context.node
        for node, (left, top, width, height) in boxes.items():
            held = (p for p in self._neurons(shown) if values.node_of(p) == node)
            is_outlined = node in (context.node, context.pointed_node)
            fill = colour_of(FORWARD, 0.22) if node == working else colour_of("idle")
            pen.shape(boxes[node], 0.2, fill, colour_of("text") if is_outlined else None, 0.12)
            pen.text((left, top + 0.1, width, 1.2), f"PE {node}", 0.9, "muted", CENTRE)
            names = " ".join(map(shown.equations.symbol, held)) or "inputs"
            pen.text((left + 0.1, top + 1.3, width - 0.2, height - 1.4), names, 0.95, align=CENTRE)
        right = max(left + width for left, _, width, _ in boxes.values()) + 0.8
        if (problem := self._problem()) and problem.pictures is not None and values.pattern >= 0:
            draw_pattern(
                pen.painter, pen.rect((right, box[1] + 0.3, 2.8, 2.8)), problem, values.pattern
            )
            right += 3.4
        words = _about(values, shown.equations.symbol(Part(1, self._unit)))
        pen.paragraph((right, box[1] + 0.3, box[0] + box[2] - right, 0), words, 0.9, "muted")

    def _processor_boxes(self, shown: Shown) -> dict[int, Box]:
        boxes, left, top = {}, _MARGIN, self._page_size()[1] - _FOOT + 0.3
        for node in sorted({shown.values.node_of(part) for part in shown.plan.places}):
            held = (p for p in self._neurons(shown) if shown.values.node_of(p) == node)
            texts = f"PE {node}", " ".join(map(shown.equations.symbol, held))
            width = max(ems_wide(text, 0.95) for text in texts) + 0.7
            boxes[node] = left, top, width, 2.8
            left += width + 0.2
        return boxes

    def _stage_boxes(self, values: NetworkValues) -> dict[Stage, Box]:
        stages, room = stages_of(values.shape), self._page_size()[0] - 2 * _MARGIN
        if self.findChildren(Button)[0].isVisibleTo(self):  # An exported figure has no buttons.
            room -= self._buttons.sizeHint().width() / self.scale / look.em()
        each, top = room / len(stages), self._head() / 2 - 0.95
        return {s: (_MARGIN + n * each, top, each - 0.25, 1.7) for n, s in enumerate(stages)}

    def _head(self) -> float:
        """The height of the row of stages. The buttons beside it do not shrink with the page."""
        return max(_HEAD, (self._buttons.sizeHint().height() / look.em() + 0.5) / self.scale)

    def _problem(self) -> Problem | None:
        """None while the machine on show is still that of other data."""
        is_current = self.context.machine_is_current and not self.context.player.status
        return self.context.document.setup.problem if is_current else None

    def _neurons(self, shown: Shown) -> Iterable[Part]:
        return (part for part in shown.plan.places if part.layer and part.source is None)

    def _page_size(self) -> tuple[float, float]:
        return self.page.width() / look.em(), self.page.height() / look.em()

    def _part_at(self, point: QPointF) -> Part | None:
        shown, spot = self.shown(), point / look.em()
        return shown.plan.part_at((spot.x(), spot.y())) if shown else None

    def _follow_node(self) -> None:
        """Picking a PE picks the first neuron that it holds."""
        values, self._picked_at = self._values(), None
        if values:
            held = np.flatnonzero(values.layers[1].nodes[:, -1] == self.context.node)
            self._unit = int(held[0]) if len(held) else 0
            self.picked = Part(1, self._unit)

    def _start_again(self) -> None:
        self.picked, self._unit, self._pointed = Part(1, 0), 0, None
        self._picked_at = None
        if self.context.node is not None:
            self._follow_node()

    def _ask_for_phase_starts(self) -> None:
        """A small network's are cheap, so they are ready before the view is shown."""
        snapshot, layers = self.context.player.snapshot, self.context.document.setup.network.layers
        is_cheap = is_small(layers) and bool(snapshot and placement_in(snapshot))
        self.context.player.recall_phase_starts(is_cheap or in_sight(self))


def _under(point: QPointF, boxes: dict[Key, Box]) -> Key | None:
    return next((k for k, box in boxes.items() if QRectF(*box).contains(point / look.em())), None)


def _about(values: NetworkValues, picked: str) -> str:
    pattern = f", on pattern {values.pattern}" if values.pattern >= 0 else ""
    if is_small(values.shape):
        holds = "processors (PEs) hold" if values.shape[1:] != (1,) else "processor (PE) holds"
        return f"The {holds} copy {values.network} of the network{pattern}."
    return (
        f"Copy {values.network} of the {network_shape(values.shape)} network{pattern}. Only "
        f"{picked} and its strongest connections are drawn."
    )


def _without_equation(values: NetworkValues, snapshot: Snapshot) -> tuple[str, str]:
    sweep = snapshot.frame.scope.sweep
    if values.has_overflowed:
        return "The numbers have overflowed", "They grew too large to hold. Try a lower rate."
    if snapshot.action is None and sweep is not None:
        return f"Sweep {sweep + 1:,}", (
            f"Each sweep works through {counted(values.patterns, 'pattern')}, and then moves every "
            "weight one step. Pause to see the equations."
        )
    if values.stage is not None:
        return "This copy is waiting", "The patterns ran out before it got one for this slice."
    return "A network of neurons", (
        "Each circle is a neuron, and each line has a weight. Learning means changing the weights "
        "until the output matches its target. Press Next equation to begin."
    )


def _spoken(equation: Equation) -> str:
    value = equation.result.value
    return f"{equation.title}: {'to come' if np.isnan(value) else figure(value)}"
