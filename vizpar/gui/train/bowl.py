"""The error surface of a two-weight problem, with each rule's path down it."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PyQt6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF
from PyQt6.QtWidgets import QWidget

from vizpar.document.contents import Descent
from vizpar.gui.plots import drawing
from vizpar.gui.plots.drawing import Axes, Span, blend, channels
from vizpar.gui.plots.legend import LegendEntry, paint_legend
from vizpar.gui.train.driver import Driver, colour_of
from vizpar.gui.train.picture import Picture, PictureInputs, Probe
from vizpar.gui.widgets.canvas import RIGHT, pen, write
from vizpar.gui.widgets.controls import STRETCH, NumberBox, Segments, column, label, row
from vizpar.gui.widgets.painting import number
from vizpar.gui.widgets.theme import Theme, look
from vizpar.learn.rules import RULES
from vizpar.training.surface import SURFACES, SWEEPS, Path, Surface, descend

_LEVELS = 13
_NUDGES = {
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
}


class _Settings(NamedTuple):
    descent: Descent
    rules: tuple[tuple[str, str], ...]  # and their colours
    sweep: int


class Bowl(Picture):
    """It keeps step with the race: the same rules, and as many sweeps."""

    most_panels = 1

    changed = pyqtSignal()  # `descent`

    def __init__(self, name: str, driver: Driver) -> None:
        super().__init__(name, driver)
        self.descent = Descent()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("The arrow keys move the starting point.")

    def settings(self) -> _Settings:
        race = self.driver.race
        colours = {r.config.rule: colour_of(r) for r in reversed(race.runs) if r.config.shown}
        spare = (c for c in look.theme.series * 2 if c not in colours.values())
        for rule in ("batch", "pattern"):
            colours[rule] = colours.get(rule) or next(spare)
        rules = tuple((rule, colours[rule]) for rule in RULES if rule in colours)
        return _Settings(self.descent, rules, SWEEPS if race.is_over else min(race.sweep, SWEEPS))

    def scene(self) -> PictureInputs:
        """A subject only shows that the engine is loaded, so a newer one is no cause to repaint."""
        scene, painted = super().scene(), self._scene
        return replace(scene, subjects=painted.subjects) if painted and painted.subjects else scene

    def change(self, **fields: Any) -> None:
        self.descent = replace(self.descent, **fields)
        self.changed.emit()
        self.update()

    def axes(self) -> Axes:
        return _axes(QRectF(self.rect()), SURFACES[self.descent.output])

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self.axes().box.contains(a0.position()):
            self.change(start=self.axes().values(a0.position()))

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        inside = a0 and self.axes().box.contains(a0.position())
        self.setCursor(Qt.CursorShape.CrossCursor if inside else Qt.CursorShape.ArrowCursor)
        if a0 and a0.buttons() & Qt.MouseButton.LeftButton:
            self.mousePressEvent(a0)
        else:
            super().mouseMoveEvent(a0)

    def keyPressEvent(self, a0: QKeyEvent | None) -> None:
        if a0 and a0.key() in _NUDGES:
            axes, nudge = self.axes(), _NUDGES[Qt.Key(a0.key())] * look.em(0.6)
            self.change(start=axes.values(axes.point(*self.descent.start) + nudge))
        else:
            super().keyPressEvent(a0)

    def draw(self, painter: QPainter) -> None:
        """The handle is drawn here, so that it never lags behind the pointer."""
        super().draw(painter)
        if self._image:
            start, theme = self.axes().point(*self.descent.start), look.theme
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            rim = theme.accent if self.hasFocus() else theme.text
            drawing.dots(painter, QPolygonF([start]), theme.panel, look.em(0.9), rim)

    def paint(self, painter: QPainter, scene: PictureInputs) -> Probe:
        assert isinstance(scene.settings, _Settings)
        (descent, rules, sweep), theme = scene.settings, look.theme
        surface = SURFACES[descent.output]
        axes = _axes(scene.box, surface)
        size = (axes.box.size() * painter.deviceTransform().m11()).toSize()
        if min(size.width(), size.height()) < look.em(2):
            return lambda _: ""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(look.font(0.88))
        painter.drawImage(
            axes.box, _contours(surface, axes.x, axes.y, size.width(), size.height(), theme)
        )
        axes.paint(painter, "weight w", "bias b", grid=False)
        paths = [
            (
                rule,
                colour,
                _until(
                    descend(surface, descent.start, rule, descent.rate, descent.momentum), sweep
                ),
            )
            for rule, colour in rules
        ]
        side = QRectF(
            QPointF(axes.box.right() + look.em(0.8), axes.box.top()), scene.box.bottomRight()
        )
        _paint_side(painter, side.adjusted(0, 0, -look.em(0.6), -look.em(0.3)), descent, paths)
        painter.setClipRect(axes.box)
        for _, colour, path in reversed(paths):
            points = axes.points(*path.weights.T)
            drawing.stroke(
                painter, points, colour, (2.4 if len(points) <= sweep + 1 else 1.5) * look.zoom
            )
            whole = axes.points(*path.weights[path.sweeps % 1 == 0].T)
            drawing.dots(painter, whole, colour, look.em(0.42))
        for _, colour, path in reversed(paths):
            drawing.dots(
                painter, axes.points(*path.weights[-1:].T), colour, look.em(0.7), theme.panel
            )
        painter.setClipping(False)

        def probe(point: QPointF) -> str:
            w, b = axes.values(point)
            said = f"w = {number(w, 3)}, b = {number(b, 3)}\nE = {surface.error(w, b):.3g}"
            return f"{said}\nClick or drag to start here" if axes.box.contains(point) else ""

        return probe


class BowlPanel(QWidget):
    def __init__(self, bowl: Bowl) -> None:
        super().__init__()
        self.bowl = bowl
        self.output = Segments(
            {
                "linear": "A linear unit, whose error is a bowl: figure 7 of the MasPar paper",
                "sigmoid": "A sigmoid unit, whose error has plateaus where it saturates",
            }
        )
        self.rate = NumberBox("Rate on the surface", "The size of every rule's steps here", 0, 1e3)
        tip = "The share of each change that is repeated here"
        self.momentum = NumberBox("Momentum on the surface", tip, 0, 0.999, 0.1)
        self._labels = {
            self.rate: label("Rate", "muted"),
            self.momentum: label("Momentum", "muted"),
        }
        settings: list[QWidget] = []
        for box, name in self._labels.items():
            settings += [name, box]
            box.installEventFilter(self)
        layout = column(row(self.output, *settings, STRETCH, margin=0.4), bowl, gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.show_descent(bowl.descent)
        self.output.chosen.connect(self._choose_output)
        self.rate.edited.connect(lambda rate: bowl.change(rate=rate))
        self.momentum.edited.connect(lambda momentum: bowl.change(momentum=momentum))

    def show_descent(self, descent: Descent) -> None:
        self.output.choose(descent.output)
        self.rate.show_value(descent.rate)
        self.momentum.show_value(descent.momentum)
        self.bowl.change(**vars(descent))

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        """An exported figure leaves out the boxes, and their labels go with them."""
        shown_or_hidden = QEvent.Type.ShowToParent, QEvent.Type.HideToParent
        if isinstance(a0, NumberBox) and a1 and a1.type() in shown_or_hidden:
            self._labels[a0].setHidden(a0.isHidden())
        return False

    def _choose_output(self, output: str) -> None:
        surface = SURFACES[output]
        self.show_descent(Descent(surface.output, surface.start, surface.rate))


def _axes(whole: QRectF, surface: Surface) -> Axes:
    """Both weights are to one scale, so that steepest descent crosses the contours squarely."""
    outer = whole.adjusted(look.em(0.4), 0, -max(whole.width() * 0.3, look.em(13)), -look.em(0.3))
    box = Axes.inside(outer, (0, 1), (0, 1)).box
    box.setSize(box.size().expandedTo(QRectF(0, 0, 1, 1).size()))
    scale = surface.reach / min(box.width(), box.height() * 1.2)
    (w, b), across, up = surface.centre, box.width() * scale, box.height() * scale
    return Axes(box, (w - across, w + across), (b - up, b + up))


@functools.lru_cache(maxsize=2)
def _contours(surface: Surface, w: Span, b: Span, width: int, height: int, theme: Theme) -> QImage:
    errors = surface.error(np.linspace(*w, width), np.linspace(*b[::-1], height)[:, None])
    depth = np.sqrt((errors - errors.min()) / np.ptp(errors))
    levels = depth * _LEVELS + 0.6
    bands = blend(channels(theme.panel), channels(theme.muted), np.floor(levels) / _LEVELS * 0.36)
    return drawing.image_from(
        blend(bands, channels(theme.muted), drawing.contour_cover(levels) * 0.5)
    )


def _until(path: Path, sweep: int) -> Path:
    reached = path.sweeps <= sweep
    return Path(path.sweeps[reached], path.weights[reached], path.diverged and bool(reached.all()))


def _paint_side(
    painter: QPainter, box: QRectF, descent: Descent, paths: list[tuple[str, str, Path]]
) -> None:
    """The key, and what each rule's two weights make of the patterns."""
    surface = SURFACES[descent.output]
    theme, line = look.theme, QRectF(box.left(), box.top(), box.width(), look.em(1.35))
    for rule, colour, path in paths:
        error = float(surface.error(*path.weights[-1]))
        lost = path.diverged or error > 10 * surface.error(*path.weights[0]) + 1
        verdict = "diverges" if lost else f"E {error:.2g}"
        room = painter.fontMetrics().horizontalAdvance(verdict) + look.em(0.4)
        paint_legend(
            painter, line.adjusted(0, 0, -room, 0), [LegendEntry(RULES[rule].title, colour)]
        )
        write(painter, line, verdict, theme.bad if lost else theme.text, RIGHT)
        line.translate(0, line.height())
    formula = "w·x + b" if surface.output == "linear" else "σ(w·x + b)"
    for text, colour, step in (
        (f"Rate {descent.rate:g}, momentum {descent.momentum:g}", theme.muted, 1),
        ("● is a whole sweep.", theme.muted, 1),
        ("Drag ○ to start elsewhere.", theme.muted, 1.5),
        (f"The fit of {formula}", theme.text, 1),
    ):
        write(painter, line, text, colour)
        line.translate(0, line.height() * step)
    frame = QRectF(line.topLeft(), box.bottomRight()).adjusted(0, 0, 0, -look.em(2.5))
    if frame.height() < look.em(3):
        return
    frame.setHeight(min(frame.height(), frame.width() * 1.1))
    axes = Axes(frame, drawing.span_of(surface.x, 0.12), drawing.span_of(surface.d, 0.25))
    painter.setPen(pen(theme.line))
    painter.drawRect(frame)
    painter.setClipRect(frame)
    x = np.linspace(*axes.x, 40)
    for _, colour, path in reversed(paths):
        w, b = path.weights[-1]
        drawing.stroke(painter, axes.points(x, surface.outputs(w, b, x)), colour, 2 * look.zoom)
    drawing.dots(painter, axes.points(surface.x, surface.d), theme.text, look.em(0.5), theme.panel)
