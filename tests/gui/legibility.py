"""Finds the text that a widget really paints, and fails if any of it cannot be read."""

from itertools import combinations
from unittest.mock import patch

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QFontMetricsF, QPaintDevice, QPaintEngine, QPainter

from vizpar.gui.widgets.canvas import Canvas


class _Engine(QPaintEngine):
    def __init__(self):
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.texts = []

    def type(self):
        return QPaintEngine.Type.User

    def _ignore(self, *_):
        return True

    begin = end = _ignore

    def _skip(self, *_):
        pass

    updateState = drawPath = drawPolygon = drawPixmap = drawImage = drawTiledPixmap = _skip
    drawRects = drawLines = drawEllipse = drawPoints = _skip

    def drawTextItem(self, at, item):
        if item.text().strip():
            metrics, words = QFontMetricsF(item.font()), item.text().strip()
            indent = metrics.horizontalAdvance(item.text().partition(words)[0])
            ink = metrics.tightBoundingRect(words).translated(at).translated(indent, 0)
            transform = self.painter().deviceTransform()  # It has the offset of a child widget.
            font = item.font()
            size = font.pixelSize() if font.pixelSize() > 0 else font.pointSizeF() * 96 / 72
            pixels = size * abs(transform.determinant()) ** 0.5
            self.texts.append((item.text(), transform.mapRect(ink), pixels))


class _Recorder(QPaintDevice):
    def __init__(self, size):
        super().__init__()
        self.engine, self._size = _Engine(), size

    def paintEngine(self):
        return self.engine

    def metric(self, metric):
        sizes = {"PdmWidth": self._size.width(), "PdmHeight": self._size.height(), "PdmDepth": 32}
        ratios = {"PdmDevicePixelRatio": 1, "PdmDevicePixelRatioScaled": 65536}
        return {**sizes, **ratios}.get(metric.name, 96)


def painted_text(widget):
    """(text, its box in the widget, its height in pixels) for each run of text."""
    recorder = _Recorder(widget.size())
    uncached = patch.object(Canvas, "draw_cached", lambda _, painter, __, draw: draw(painter))
    with uncached, QPainter(recorder) as painter:
        widget.render(painter)
    return recorder.engine.texts


def assert_legible(widget, smallest=8):
    """Nothing is clipped, elided, overlapping, tiny or missing. Returns the texts."""
    texts, room = painted_text(widget), QRectF(widget.rect()).adjusted(-1, -1, 1, 1)
    for text, box, pixels in texts:
        assert room.contains(box), f"{text!r} is clipped"
        assert not text.endswith("…") and " ?" not in text, f"{text!r} is incomplete"
        assert pixels >= smallest, f"{text!r} is only {pixels:.1f} pixels high"
    for (first, one, _), (second, other, _) in combinations(texts, 2):
        shared = one.intersected(other)
        assert min(shared.width(), shared.height()) <= 1, f"{first!r} overlaps {second!r}"
    return [text for text, _, _ in texts]
