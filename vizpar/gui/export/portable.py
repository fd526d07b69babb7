"""A paint device that corrects Qt's SVG output, so that other programs draw it properly.

Qt sets a plot's line widths with `vector-effect`, which few programs support. It also misplaces
the clipping of nested widgets, and names fonts that exist only on this computer.
"""

from typing import Any

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import (
    QFont,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPolygonF,
    QTextItem,
    QTransform,
)

from vizpar.gui.widgets.theme import look

_Dirty = QPaintEngine.DirtyFlag
_SHARP_PIXELS = 1024


def css_font(font: QFont) -> QFont:
    """The same font under CSS's generic family name, which every SVG viewer knows."""
    generic = QFont(font)
    is_monospaced = font.family() == look.font(mono=True).family()
    generic.setFamily("monospace" if is_monospaced else "sans-serif")
    return generic


class PortableSvg(QPaintDevice):
    def __init__(self, out: QPainter) -> None:
        super().__init__()
        self._out, self._engine = out, _SvgEngine(out)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        device: Any = self._out.device()
        return int(device.metric(metric))


class _SvgEngine(QPaintEngine):
    def __init__(self, out: QPainter) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._out, self._clip = out, QPainterPath()

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def begin(self, pdev: QPaintDevice | None) -> bool:
        return True

    def end(self) -> bool:
        return True

    def updateState(self, state: QPaintEngineState) -> None:
        out, dirty = self._out, state.state()
        if dirty & (_Dirty.DirtyClipPath | _Dirty.DirtyClipRegion):
            self._clip_to(state)
        elif dirty & _Dirty.DirtyClipEnabled:
            out.setClipping(state.isClipEnabled())
        out.setTransform(state.transform())
        out.setPen(state.pen())
        out.setBrush(state.brush())
        out.setOpacity(state.opacity())
        out.setRenderHints(out.renderHints(), False)
        out.setRenderHints(state.renderHints())

    def drawPath(self, path: QPainterPath) -> None:
        out, pen = self._out, self._out.pen()
        if pen.style() == Qt.PenStyle.NoPen or not pen.isCosmetic():
            out.drawPath(path)
            return
        transform, original = out.transform(), out.pen()
        if out.brush().style() != Qt.BrushStyle.NoBrush:
            out.fillPath(path, out.brush())
        pen.setWidthF(pen.widthF() or 1)
        pen.setCosmetic(False)
        out.resetTransform()
        out.strokePath(transform.map(path), pen)
        out.setTransform(transform)
        out.setPen(original)

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        path = QPainterPath()
        path.addPolygon(QPolygonF([QPointF(point) for point in points]))
        if mode != QPaintEngine.PolygonDrawMode.PolylineMode:
            path.closeSubpath()
            self.drawPath(path)
            return
        brush = self._out.brush()
        self._out.setBrush(Qt.BrushStyle.NoBrush)
        self.drawPath(path)
        self._out.setBrush(brush)

    def drawPixmap(self, r: Any, pm: Any, sr: Any) -> None:
        """A small picture of cells is enlarged first, since some programs would blur it."""
        factor = max(min(_SHARP_PIXELS // max(pm.width(), pm.height(), 1), 32), 1)
        part = pm.copy(sr.toAlignedRect())
        part = part.scaled(part.size() * factor)
        self._out.drawPixmap(r, part, QRectF(part.rect()))

    def drawTextItem(self, p: QPointF, textItem: QTextItem) -> None:
        """Text that fits is not clipped, since another program may set it a little wider."""
        out, clips = self._out, self._out.hasClipping()
        ends = map(out.transform().map, (p, p + QPointF(textItem.width() - 1, 0)))
        out.setClipping(clips and not all(map(self._clip.contains, ends)))
        out.setFont(css_font(textItem.font()))
        out.drawText(p, textItem.text())
        out.setClipping(clips)

    def _clip_to(self, state: QPaintEngineState) -> None:
        shape, operation = QPainterPath(), state.clipOperation()
        if state.state() & _Dirty.DirtyClipPath:
            shape = state.clipPath()
        else:
            shape.addRegion(state.clipRegion())
        shape = state.transform().map(shape)
        narrows = operation == Qt.ClipOperation.IntersectClip and self._out.hasClipping()
        self._clip = self._clip.intersected(shape) if narrows else shape
        self._out.setTransform(QTransform())
        self._out.setClipPath(self._clip)
        self._out.setClipping(operation != Qt.ClipOperation.NoClip)
