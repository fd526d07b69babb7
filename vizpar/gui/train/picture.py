"""The base of the race's pictures. They are painted on a worker's thread, and shown when ready."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PyQt6.QtCore import QElapsedTimer, QPointF, QRectF, QSize, QTimer
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter
from PyQt6.QtWidgets import QToolTip

from vizpar.data.problem import Problem
from vizpar.gui.plots.legend import LegendEntry, entry_boxes, paint_legend
from vizpar.gui.state.workers import Worker
from vizpar.gui.train.driver import Driver, colour_of
from vizpar.gui.widgets.canvas import CENTRE, RIGHT, Canvas, pen, write
from vizpar.gui.widgets.controls import plain_tip
from vizpar.gui.widgets.theme import look
from vizpar.learn.stopping import Stop
from vizpar.training.racer import RunStatus

Probe = Callable[[QPointF], str]  # says what lies under the pointer
_MAX_LEGEND_ROWS = 3
_SHORTEST_REST, _LONGEST_REST = 25, 250  # milliseconds: it rests for as long as it painted


class Subject(NamedTuple):
    name: str
    colour: str
    status: RunStatus


@dataclass(frozen=True)
class PictureInputs:
    """All that a picture depends on."""

    box: QRectF
    subjects: tuple[Subject, ...]
    settings: object
    style: object


class Picture(Canvas):
    """By default, a panel for each shown run. Painting must not touch the widget itself."""

    most_panels = 6
    panel_shape = 1.0  # the best width for a height of 1

    def __init__(self, name: str, driver: Driver) -> None:
        super().__init__(name)
        self.driver, self.worker = driver, Worker(self)
        self.setMouseTracking(True)
        self._scene: PictureInputs | None = None
        self._image: QImage | None = None
        self._probe: Probe = lambda _: ""
        self._began, self._rest = QElapsedTimer(), QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self.update)
        driver.moved.connect(self.refresh)

    @staticmethod
    def fits(problem: Problem) -> bool:
        return True

    @property
    def is_current(self) -> bool:
        return self._scene == self.scene() and not self.worker.busy

    def settings(self) -> object:
        """Whatever else the picture depends on."""

    def paint_panel(
        self, painter: QPainter, box: QRectF, subject: Subject, scene: PictureInputs
    ) -> Probe:
        raise NotImplementedError

    def legend(self, scene: PictureInputs) -> list[LegendEntry]:
        return []

    def readout(self, point: QPointF) -> str:
        return self._probe(point)

    def minimumSizeHint(self) -> QSize:
        return QSize(look.em(16), look.em(9))

    def refresh(self) -> None:
        if not self.worker.busy and not self._rest.isActive():
            self.update()

    def scene(self) -> PictureInputs:
        """The selected run is among the subjects, if it is shown at all."""
        names, problem = self.driver.race.names(), self.driver.race.setup.problem
        ready = [(run, s) for run in names if run.config.shown and (s := run.status)]
        chosen = sorted(ready, key=lambda pair: pair[0] is not self.driver.selected)
        subjects = (
            Subject(names[run], colour_of(run), status)
            for run, status in ready
            if (run, status) in chosen[: self.most_panels] and self.fits(problem)
        )
        style = look.theme, look.zoom, self.devicePixelRatioF()
        return PictureInputs(QRectF(self.rect()), tuple(subjects), self.settings(), style)

    def draw(self, painter: QPainter) -> None:
        scene, runs = self.scene(), self.driver.race.runs
        if scene.subjects and Canvas.is_exporting:  # The finished image is the wrong size for that.
            painter.save()
            self.paint(painter, scene)
            painter.restore()
            return
        if scene != self._scene and not self.worker.busy and not self._rest.isActive():
            self._scene, ratio = scene, self.devicePixelRatioF()
            if scene.subjects:
                self._began.start()
                self.worker.start(lambda _: self._render(scene, ratio), self._show)
        coming = any(run.config.shown and not run.refusal for run in runs)
        if self._image and coming:
            painter.drawImage(scene.box, self._image)  # After a resize, stretched for a moment.
        else:
            text = self.driver.waiting if coming else "Show a run to see it here."
            write(painter, scene.box, text, look.theme.muted, CENTRE)

    def paint(self, painter: QPainter, scene: PictureInputs) -> Probe:
        """On any thread, and to any device."""
        margin, line = look.em(0.6), look.em(1.6)
        area = scene.box.adjusted(margin, margin / 2, -margin, -margin / 2)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(look.font(0.88))
        entries = self.legend(scene)
        boxes = entry_boxes(painter.fontMetrics(), area, entries)
        foot = min(boxes[-1].bottom() - area.top() if boxes else 0, _MAX_LEGEND_ROWS * look.em(1.4))
        paint_legend(painter, area.adjusted(0, area.height() - foot, 0, 0), entries)
        area.adjust(0, 0, 0, -foot - margin / 2)
        probes = []
        for box, subject in zip(self._panels(area, scene.subjects), scene.subjects, strict=True):
            _paint_title(painter, QRectF(box.left(), box.top(), box.width(), line), subject)
            inside = box.adjusted(0, line, 0, 0)
            if min(inside.width(), inside.height()) > look.em(4):
                painter.save()
                probes.append((inside, self.paint_panel(painter, inside, subject, scene)))
                painter.restore()
        return lambda point: next((ask(point) for box, ask in probes if box.contains(point)), "")

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        if a0:
            text = self.readout(a0.position())
            QToolTip.showText(a0.globalPosition().toPoint(), plain_tip(text) if text else "", self)

    def _panels(self, area: QRectF, subjects: Sequence[Subject]) -> list[QRectF]:
        count, gap = len(subjects), look.em(1)

        def size(columns: int) -> tuple[float, float]:
            rows = math.ceil(count / columns)
            return (area.width() + gap) / columns - gap, (area.height() + gap / 3) / rows - gap / 3

        columns = max(
            range(1, count + 1),
            key=lambda n: min(size(n)[0] / self.panel_shape, size(n)[1] - look.em(1.6)),
        )
        width, height = size(columns)
        return [
            QRectF(n % columns * (width + gap), n // columns * (height + gap / 3), width, height)
            .translated(area.topLeft())
            for n in range(count)
        ]  # fmt: skip

    def _render(self, scene: PictureInputs, ratio: float) -> tuple[QImage, Probe]:
        image = QImage((scene.box.size() * ratio).toSize(), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        image.fill(QColor(look.theme.panel))
        with QPainter(image) as painter:
            return image, self.paint(painter, scene)

    def _show(self, result: tuple[QImage, Probe]) -> None:
        self._image, self._probe = result
        self._rest.start(min(max(self._began.elapsed(), _SHORTEST_REST), _LONGEST_REST))
        self.update()


def _paint_title(painter: QPainter, box: QRectF, subject: Subject) -> None:
    status, y = subject.status, box.center().y()
    verdict = "diverged" if status.stopped is Stop.DIVERGED else status.score_text()
    verdict = verdict.replace(" accuracy", "")
    painter.setPen(pen(subject.colour, look.em(0.3)))
    painter.drawLine(QPointF(box.left() + 2, y), QPointF(box.left() + look.em(0.8), y))
    painter.setFont(look.font(0.92, bold=True))
    text, room = box.adjusted(look.em(1.3), 0, 0, 0), painter.fontMetrics().horizontalAdvance
    name = subject.name
    if room(f"{name}  {verdict}") > text.width():  # The rows that were scored go first.
        verdict = verdict.partition(" ")[2] or verdict
    if room(f"{name}  {verdict}") > text.width():  # Then the rule.
        name = name.partition(", ")[2] or name
    write(painter, text, name)
    if room(f"{name}  {verdict}") <= text.width():
        write(painter, text, verdict, look.theme.muted, RIGHT)
    painter.setFont(look.font(0.88))
