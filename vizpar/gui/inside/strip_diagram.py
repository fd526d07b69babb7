"""The left half of the array's inside view: one strip, drawn as the network that it is."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from vizpar.data.problem import Problem
from vizpar.gui.machine.patterns import (
    BEFORE_ANSWERING,
    class_name,
    draw_pattern,
    noun_for,
    phase_colour,
)
from vizpar.gui.machine.strip import Role, StepKind, Strip, tree_round
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, Canvas, image_of, pen, write
from vizpar.gui.widgets.lettering import letter, short_number, width_of
from vizpar.gui.widgets.painting import pixel, ramp_of
from vizpar.gui.widgets.shapes import Points, draw_lines
from vizpar.gui.widgets.theme import look, mixed
from vizpar.machines.job import TrainingMachine
from vizpar.machines.placement import Answers
from vizpar.machines.variable_roles import BY_INPUT, BY_OUTPUT, PLAIN_NAMES
from vizpar.support.wording import counted
from vizpar.timeline.frame import Plane
from vizpar.timeline.machine import Kind

Heights = NDArray[np.float64]
Number = TypeVar("Number", bound=np.generic)
_MAX_FAN, _MAX_FAINT, _MAX_NAMED, _MAX_NAME_LENGTH = 25, 10, 14, 16


def stroke(colour: str | QColor, width: float = 1) -> QPen:
    return QPen(QColor(colour), width * look.zoom, cap=Qt.PenCapStyle.RoundCap)


def hairline(colour: str | QColor) -> QPen:
    """One pixel paints much faster than a scaled pen, but would vanish in a large export."""
    return stroke(colour, 0.8) if Canvas.is_exporting else pen(colour)


def disc(painter: QPainter, x: float, y: float, radius: float, fill: str | QColor) -> None:
    painter.setBrush(QColor(fill))
    painter.drawEllipse(QPointF(x, y), radius, radius)


def role_colours(strip: Strip) -> tuple[str, ...]:
    """In the order of `Role`."""
    theme, shows_weights = look.theme, strip.step is StepKind.REST
    phase = "update" if shows_weights else strip.snapshot.frame.scope.phase
    return theme.idle, phase_colour(phase if strip.placement else ""), theme.traffic, theme.bad


class StripDiagram:
    """`box` has the headings at its top, and a line of words at its foot."""

    def __init__(self, strip: Strip, problem: Problem, box: QRectF) -> None:
        self.strip, self.problem, self.box, em = strip, problem, box, look.em
        machine = strip.snapshot.machine
        self.layers: tuple[int, ...] = ()  # none if the line is not a network
        if strip.network is not None and isinstance(machine, TrainingMachine):
            self.layers = machine.job.network.layers
        self.body = box.adjusted(0, em(1.6), 0, -em(1.9))
        self.tone, count = role_colours(strip)[1], len(strip.nodes)
        self.pitch = min(self.body.height() / count, em(3))
        self.inputs_x, self.outputs_x = self._x(0.215), self._x(0.765)
        top = self.body.center().y() - self.pitch * count / 2
        self.cells = QRectF(self._x(0.45), top, em(1.3), self.pitch * count)
        self.ys = top + self.pitch * (np.arange(count) + 0.5)
        self.input, self.output = self._subscript(BY_INPUT), self._subscript(BY_OUTPUT)

    def _x(self, share: float) -> float:
        return self.box.left() + share * self.box.width()

    def _column(self, count: int, pitch: float = 0) -> Heights:
        pitch = pitch or min(self.body.height() / count, look.em(3))
        return self.body.center().y() + pitch * (np.arange(count) - (count - 1) / 2)

    def _subscript(self, names: frozenset[str]) -> int | None:
        """The input or the output that this step is about."""
        calculation, is_input = self.strip.calculation, names is BY_INPUT
        if not (calculation and self.layers and (is_input or len(self.layers) > 2)):
            return None
        terms = (calculation.target, *calculation.value.leaves())
        found = next((t.element[-1] for t in terms if t.name in names and t.element), None)
        return found if found is not None and found < self.layers[0 if is_input else -1] else None

    def cell(self, place: int) -> QRectF:
        top = self.cells.top() + place * self.pitch
        return QRectF(self.cells.left(), top, self.cells.width(), self.pitch)

    def place_at(self, point: QPointF) -> int | None:
        near = self.cells.adjusted(-look.em(1), 0, look.em(1), -0.01).contains(point)
        return int((point.y() - self.cells.top()) / self.pitch) if near else None

    def draw_still(self, painter: QPainter) -> None:
        """All that stays the same through the hops of one instruction."""
        if self.layers:
            self._draw_network(painter)
        else:
            self._draw_values(painter)
        if self.strip.tree_distance:
            self._draw_tree(painter)
        elif not self.strip.placement and self.strip.calculation and self.strip.calculation.clocks:
            self._draw_clocks(painter, *self.strip.calculation.clocks)
        elif self.layers and len(self.strip.pairs) and self.strip.step is not StepKind.COPY:
            for start, end in self.ys[_thinned(self.strip.pairs, _MAX_FAN)].tolist():
                reach = min(abs(end - start) / 2 + 2, look.em(4))
                painter.setPen(stroke(look.theme.traffic, 1.5))
                arc = QRectF(self.cells.right() - reach, start, 2 * reach, end - start)
                painter.drawArc(arc.normalized(), -90 * 16, 180 * 16)

    def draw_moving(self, painter: QPainter, progress: float) -> None:
        strip, theme = self.strip, look.theme
        palette = np.array([*map(pixel, role_colours(strip))])
        colours = palette[strip.roles]
        if strip.step in (
            StepKind.LOCAL,
            StepKind.REST,
        ):  # The larger its value, the deeper a cell.
            sizes = np.abs(self._values(strip.shown.plane))
            levels = 90 + 165 * sizes / sizes.max() if sizes.any() else np.full(len(sizes), 255)
            shades = ramp_of((theme.idle, self.tone))[levels.astype(np.intp)]
            colours = np.where(strip.roles == Role.WORKING, shades, colours)
        painter.drawImage(self.cells, image_of(colours[:, None]))
        if self.pitch * painter.transform().m22() >= 2.6:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(pen(theme.panel, 1 if self.pitch < 9 else 2))
            edges = self.ys[1:] - self.pitch / 2
            draw_lines(painter, _at(self.cells.left(), edges), _at(self.cells.right(), edges))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if (
            not self.layers
            and strip.step in (StepKind.COPY, StepKind.SEND)
            and not strip.tree_distance
        ):
            self._draw_journey(painter, progress)
        if strip.step is StepKind.LOCAL and 0 < progress < 1:
            for start, end in self._lit_edges():
                painter.setPen(stroke(self.tone, 5))
                pulses = start + (end - start) * progress
                draw_lines(painter, pulses, pulses + 0.01)

    def _draw_journey(self, painter: QPainter, progress: float) -> None:
        """Where the values have got to, beside a line that is not a network."""
        strip, em, action = self.strip, look.em, self.strip.snapshot.action
        start, end = self.ys[_thinned(strip.pairs, _MAX_FAN).T]
        if strip.step is StepKind.COPY and crosses_networks(strip):
            self._draw_small_networks(painter)
        elif strip.step is StepKind.COPY:
            self._draw_bars(
                painter, self._values(strip.shown.plane) * (strip.roles == Role.WORKING)
            )
        if not (len(start) and action):
            return
        near = np.abs(end - start) <= (action.hops + 0.5) * self.pitch  # The others wrap round.
        start, end, x = start[near], end[near], self.cells.right() + em(0.7)
        now = _at(x, start + (end - start) * strip.travelled(progress))
        painter.setPen(stroke(look.theme.traffic, 1.5))
        draw_lines(painter, _at(x, start), now)
        painter.setPen(stroke(look.theme.traffic, 8 if len(start) < 9 else 4))
        draw_lines(painter, now, now + 0.01)
        foot = QRectF(self.box.left(), self.box.bottom() - em(1.5), self.box.width(), em(1.5))
        words = f"hop {strip.snapshot.frame.hop} of {action.hops}"
        letter(painter, foot, words, 1, self.tone, CENTRE, bold=True)

    def _draw_small_networks(self, painter: QPainter) -> None:
        """Some of the networks that the line crosses. Each lights up as the value reaches it."""
        strip, theme, em = self.strip, look.theme, look.em
        assert strip.placement
        places, pitch = _thinned(np.arange(len(self.ys)), 5).tolist(), self.body.height() / 5
        for place, y in zip(places, self._column(5, pitch).tolist(), strict=False):
            colour = self.tone if strip.roles[place] else theme.line
            xs = [self._x(share) for share in (0.23, 0.29, 0.35)]
            layers = [y + 0.19 * pitch * (np.arange(n) - (n - 1) / 2) for n in (3, 4, 2)]
            painter.setPen(hairline(colour))
            for at in (0, 1):
                _connect(painter, xs[at], layers[at], xs[at + 1], layers[at + 1])
            painter.drawLine(
                QPointF(xs[2] + em(0.5), y), QPointF(self.cells.left(), self.ys[place])
            )
            painter.setPen(stroke(colour, 5))
            neurons = np.vstack([_at(x, ys) for x, ys in zip(xs, layers, strict=True)])
            draw_lines(painter, neurons, neurons + 0.01)
            name = f"network {strip.placement.network[strip.nodes[place]]}"
            box = QRectF(self.box.left(), y - em(0.7), xs[0] - self.box.left() - em(0.6), em(1.4))
            letter(painter, box, name, 0.85, theme.muted, RIGHT)

    def _draw_clocks(self, painter: QPainter, plain: int, piped: int) -> None:
        """What this move costs, beside what the other kind of move would."""
        theme, em, is_plain = look.theme, look.em, self.strip.kind is Kind.XNET
        left = self.cells.right() + em(2)
        line = QRectF(left, self.body.center().y() - em(4.6), self.box.right() - left, em(1.4))
        letter(painter, line, "Time, in clock ticks", 1, bold=True)
        for name, clocks, is_used in (
            ("a whole word at each hop", plain, is_plain),
            ("bits streamed through", piped, not is_plain),
        ):
            line.translate(0, em(1.9))
            letter(painter, line, name, 0.92, "" if is_used else theme.muted)
            line.translate(0, em(1.4))
            width = max(0.5 * line.width() * clocks / max(plain, piped, 1), 2)
            bar = QRectF(left, line.top() + em(0.2), width, em(1))
            painter.fillRect(bar, QColor(theme.traffic if is_used else theme.line))
            words, ink = line.adjusted(width + em(0.4), 0, 0, 0), "" if is_used else theme.muted
            letter(painter, words, counted(clocks, "tick"), 0.92, ink, bold=is_used)

    def _lit_edges(self) -> list[tuple[Points, Points]]:
        """The connections that this step uses or changes, in the direction of its values."""
        strip, edges = self.strip, []
        ys = _thinned(self.ys[strip.roles > 0], _MAX_FAN)
        if strip.step is StepKind.COPY:
            ys = self.ys[strip.pairs[:, 0]]
        if self.input is not None:
            start = _at(self.inputs_x, np.full(len(ys), self._column(self.layers[0])[self.input]))
            edges.append((start, _at(self.cells.left(), ys)))
        if self.output is not None and strip.step in (StepKind.LOCAL, StepKind.COPY):
            end = _at(self.outputs_x, np.full(len(ys), self._column(self.layers[-1])[self.output]))
            edges.append((_at(self.cells.right(), ys), end))
        is_backward = strip.snapshot.frame.scope.phase == "backward"
        return [(end, start) for start, end in edges] if is_backward else edges

    def _heading(self, painter: QPainter, x: float, text: str, share: float) -> None:
        width = share * self.box.width()
        box = QRectF(x - width / 2, self.box.top(), width, look.em(1.3))
        letter(painter, box, text, 0.92, look.theme.muted, CENTRE)

    def _draw_network(self, painter: QPainter) -> None:
        strip, theme, layers, em = self.strip, look.theme, self.layers, look.em
        inputs, outputs = self._column(layers[0]), self._column(layers[-1])
        painter.setPen(hairline(mixed(theme.line, theme.panel, 0.45)))
        some = _thinned(self.ys, _MAX_FAINT + 4)
        _connect(painter, self.inputs_x, _thinned(inputs, _MAX_FAINT), self.cells.left(), some)
        if len(layers) > 2 and not strip.tree_distance:
            _connect(
                painter, self.cells.right(), some, self.outputs_x, _thinned(outputs, _MAX_FAINT)
            )
        elif len(layers) == 2 and len(outputs) == len(self.ys):
            draw_lines(painter, _at(self.cells.right(), self.ys), _at(self.outputs_x, outputs))
        for start, end in self._lit_edges():
            painter.setPen(hairline(self.tone) if len(start) > 12 else stroke(self.tone, 2))
            draw_lines(painter, start, end)
        self._heading(painter, self.inputs_x, counted(layers[0], "input"), 0.2)
        self._heading(painter, self.cells.center().x(), counted(layers[1], "neuron"), 0.3)
        self._heading(painter, self._x(0.86), counted(layers[-1], "output"), 0.28)
        self._draw_layer(painter, self.inputs_x, inputs, self.input)
        self._draw_layer(painter, self.outputs_x, outputs, self.output)
        foot = QRectF(self.box.left(), self.box.bottom() - em(1.5), self.box.width(), em(1.5))
        phase = strip.snapshot.frame.scope.phase if strip.snapshot.action else ""
        words = {"broadcast": "forward  →", "forward": "forward  →", "backward": "←  backward"}
        way = QRectF(foot.left(), foot.top(), 0.24 * foot.width(), foot.height())
        letter(painter, way, words.get(phase, ""), 1, phase_colour(phase), CENTRE, bold=True)
        foot.setLeft(self._x(0.27))
        answers, network, noun = strip.answers, strip.network or 0, noun_for(self.problem)
        if not (answers and network < len(answers.right)):
            letter(painter, foot, f"It has no {noun} now, and waits", 1, theme.muted, RIGHT)
            return
        side = 0.135 * self.box.width()
        picture = QRectF(self.box.left(), self.body.center().y() - side / 2, side, side)
        draw_pattern(painter, picture, self.problem, answers.first + network)
        above = QRectF(picture.left() - em(0.3), picture.top() - em(1.6), side + em(0.6), em(1.3))
        letter(painter, above, f"its {noun}", 0.92, theme.muted, CENTRE)
        if (pictures := self.problem.pictures) is not None and pictures[0].size != layers[0]:
            for number, line in enumerate(("described by", counted(layers[0], "number"))):
                under = above.translated(0, side + em(1.8 + 1.1 * number))
                letter(
                    painter, under.adjusted(-em(0.4), 0, em(0.5), 0), line, 0.8, theme.muted, CENTRE
                )
        self._draw_answer(painter, answers, network, outputs)
        ink = theme.good if answers.right[network] else theme.bad
        verdict = self._verdict(answers, network, phase in BEFORE_ANSWERING)
        letter(painter, foot, verdict, 1, ink, RIGHT, bold=True)

    def _draw_layer(self, painter: QPainter, x: float, ys: Heights, lit: int | None) -> None:
        theme, shown = look.theme, _thinned(ys, 64)
        radius = min(look.em(0.42 if len(ys) > 4 else 0.55), 0.42 * self.body.height() / len(shown))
        painter.setPen(stroke(theme.muted, min(radius / 4, 1)))
        for y in shown.tolist():
            disc(painter, x, y, radius, theme.panel)
        if lit is not None:
            painter.setPen(stroke(theme.panel))
            disc(painter, x, float(ys[lit]), look.em(0.55), self.tone)

    def _draw_answer(self, painter: QPainter, answers: Answers, network: int, ys: Heights) -> None:
        """A bar for each output, inside an outline that shows its target."""
        theme, em, problem = look.theme, look.em, self.problem
        outputs, targets = np.nan_to_num(answers.outputs[network]), answers.targets[network]
        if problem.classes is None:
            low, span = answers.targets.min(axis=0), np.ptp(answers.targets, axis=0)
            outputs, targets = (
                (each - low) / np.where(span, span, 1) for each in (outputs, targets)
            )
        left, pitch = self.outputs_x + em(0.9), min(self.body.height() / len(ys), em(3))
        height = min(em(1), 0.72 * pitch)
        names = problem.output_names if problem.classes and 1 < len(ys) <= _MAX_NAMED else ()
        room = max((width_of(name, 0.92) for name in names), default=0)
        if room > em(2):  # Long names go above their bars, if there is room.
            height, lift = min(height, 0.3 * pitch), min(em(1.1), 0.7 * pitch)
            painter.setFont(look.font(min(max(0.92 * (self.box.right() - left) / room, 0.68), 0.8)))
            for name, y in zip(names if pitch > em(1.35) else (), ys.tolist(), strict=False):
                write(
                    painter,
                    QRectF(left, y - height / 2 - lift, self.box.right() + em(0.9) - left, lift),
                    name,
                )
        elif names:
            for name, y in zip(names, ys.tolist(), strict=False):
                letter(painter, QRectF(left, y - em(0.6), room + 1, em(1.2)), name, 0.92)
            left += room + em(0.35)
        whole, ink = self.box.right() - left, theme.good if answers.right[network] else theme.bad
        chosen = int(outputs.argmax())
        for k in {*_thinned(np.arange(len(ys)), 64).tolist(), chosen, int(targets.argmax())}:
            got, wanted = (whole * min(max(float(each[k]), 0), 1) for each in (outputs, targets))
            bar = QRectF(left, float(ys[k]) - height / 2, max(got, 1), height)
            painter.fillRect(
                QRectF(left, bar.top(), whole * (len(ys) < 4), height), QColor(theme.idle)
            )
            is_answer = k == chosen or problem.classes is None
            painter.fillRect(
                bar, QColor(ink) if is_answer else mixed(theme.muted, theme.panel, 0.45)
            )
            if wanted or len(ys) == 1:
                painter.setPen(stroke(theme.good if problem.classes else theme.text))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(left, bar.top(), wanted, height))
                spare = QRectF(bar.right() + 2, bar.top(), wanted - got - 4, height)
                if (
                    problem.classes
                    and height > em(0.8)
                    and spare.width() > width_of("correct", 0.75)
                ):
                    letter(painter, spare, "correct", 0.75, theme.good, RIGHT)

    def _verdict(self, answers: Answers, network: int, is_to_come: bool) -> str:
        problem, says = self.problem, "It will say" if is_to_come else "It says"
        if not np.isfinite(answers.outputs[network]).all():
            return "Its answer is not a number"
        if problem.classes is None:
            both = np.stack([answers.outputs[network], answers.targets[network]])
            got, wanted = (short_number(x) for x in problem.encoding.in_units(both)[:, 0].tolist())
            return f"{says} {got}; the truth is {wanted}"
        got, wanted = (
            name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…"
            for name in (class_name(problem, answers, network, each) for each in (False, True))
        )
        is_right = answers.right[network]
        return f"{says} {got}: right ✓" if is_right else f"{says} {got}, not {wanted} ✗"

    def _values(self, plane: Plane | None) -> Heights:
        """Along the line, with 0 for those that are unset or not finite."""
        if not plane:
            return np.zeros(len(self.ys))
        values, known = (part.take(self.strip.nodes, mode="clip") for part in plane)
        return np.where(known & np.isfinite(values), values, 0).astype(np.float64)

    def _draw_values(self, painter: QPainter) -> None:
        """A bar for the value on each PE of a line that is not a network."""
        strip, plane = self.strip, self.strip.shown.plane
        if strip.calculation and strip.step in (StepKind.SEND, StepKind.ADD):
            plane = strip.calculation.value.plane or plane
        noun = "network" if crosses_networks(strip) else "processor"
        self._heading(
            painter, self.cells.center().x() + look.em(1), counted(len(self.ys), noun), 0.3
        )
        name = PLAIN_NAMES.get(strip.shown.name) if strip.placement else None
        if strip.step is StepKind.COPY and crosses_networks(strip):
            return
        self._heading(painter, self._x(0.17), f"each one's {name or 'value'}", 0.35)
        if strip.step is not StepKind.COPY:  # Then each bar is drawn as its copy arrives.
            self._draw_bars(painter, self._values(plane))

    def _draw_bars(self, painter: QPainter, values: Heights) -> None:
        theme = look.theme
        low, high = min(values.min(), 0), max(values.max(), 0)
        left, right = self._x(0.04), self._x(0.36)
        scale = (right - left) / (high - low or 1)
        zero = left - low * scale if high > low else right
        painter.setPen(stroke(theme.line))
        painter.drawLine(QPointF(zero, self.cells.top()), QPointF(zero, self.cells.bottom()))
        painter.setPen(QPen(QColor(self.tone), 0.8 * self.pitch, cap=Qt.PenCapStyle.FlatCap))
        ys, ends = self.ys[values != 0], zero + values[values != 0] * scale
        draw_lines(painter, _at(zero, ys), np.column_stack([ends, ys]))

    def _draw_tree(self, painter: QPainter) -> None:
        """Every round: those that are done, the one that is happening, and those to come."""
        theme, count, now = look.theme, len(self.ys), self.strip.tree_distance
        rounds, left = (count - 1).bit_length(), self.cells.right()
        right = self.outputs_x - look.em(1.6) if self.layers else self.box.right() - look.em(3.6)
        step, done = (right - left) / rounds, mixed(self.tone, theme.panel, 0.5)
        for number in range(rounds):
            distance, x = 1 << number, left + number * step
            senders, receivers = self.ys[tree_round(count, distance).T]
            width = min(0.35 * self.pitch * distance, 2.4 if distance == now else 1.3)
            other = done if distance < now else QColor(theme.line)
            painter.setPen(stroke(self.tone if distance == now else other, width))
            kept = self.ys[:: 2 * distance]
            draw_lines(painter, _at(x, kept), _at(x + step, kept))
            painter.setPen(stroke(theme.traffic if distance == now else other, width))
            draw_lines(painter, _at(x, senders), _at(x + step, receivers))
        root = QPointF(right, self.ys[0])
        painter.setPen(stroke(theme.line, 1.3))
        if self.output is not None:
            y = float(self._column(self.layers[-1])[self.output])
            painter.drawLine(root, QPointF(self.outputs_x - look.em(0.55), y))
        elif not self.layers:
            box = QRectF(right + look.em(0.6), root.y() - look.em(0.7), look.em(3), look.em(1.4))
            letter(painter, box, "total", 0.92, theme.muted)
            words = f"round {now.bit_length()} of {rounds}"
            foot = QRectF(left, self.box.bottom() - look.em(1.5), right - left, look.em(1.5))
            letter(painter, foot, words, 1, self.tone, CENTRE, bold=True)
        painter.setPen(Qt.PenStyle.NoPen)
        disc(
            painter,
            root.x(),
            root.y(),
            look.em(0.25),
            self.tone if 2 * now >= count else theme.line,
        )


def crosses_networks(strip: Strip) -> bool:
    """Whether the line holds the same neuron of one network after another."""
    placement = strip.placement
    if placement is None or strip.network is not None:
        return False
    return bool(
        (placement.network[strip.nodes] >= 0).all() and not np.ptp(placement.neuron[strip.nodes])
    )


def _at(x: float, ys: Heights) -> Points:
    return np.column_stack([np.full(len(ys), x), ys])


def _connect(painter: QPainter, left: float, starts: Heights, right: float, ends: Heights) -> None:
    draw_lines(painter, _at(left, starts.repeat(len(ends))), _at(right, np.tile(ends, len(starts))))


def _thinned(values: NDArray[Number], most: int) -> NDArray[Number]:
    if len(values) <= most:
        return values
    return values[np.linspace(0, len(values) - 1, most).round().astype(np.intp)]
