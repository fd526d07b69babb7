"""What a picture of a machine's nodes offers the panel around it."""

from PyQt6.QtCore import QEvent, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QResizeEvent

from vizpar.document.contents import View
from vizpar.gui.widgets.canvas import Canvas
from vizpar.gui.widgets.painting import Key, Painting
from vizpar.timeline.frame import Frame
from vizpar.timeline.machine import Kind, Topology

_DRAG_PIXELS = 4


class NodeView(Canvas):
    hovered = pyqtSignal()
    resized = pyqtSignal()
    camera_moved = pyqtSignal()
    clicked = pyqtSignal(object)  # a node, or None

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.topology: Topology | None = None
        self.painting: Painting | None = None
        self.frame: Frame | None = None  # None while the machine starts or runs flat out
        self.kind = Kind.CONTROL  # of the frame's instruction
        self.picked: int | None = None
        self.pointed_at: int | None = None
        self.pointer = QPointF()
        self._pressed: QPointF | None = None
        self._dragging = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def present(
        self, topology: Topology, painting: Painting, frame: Frame | None, kind: Kind
    ) -> None:
        self.arrange_for(topology)
        self.painting, self.frame, self.kind = painting, frame, kind
        self.update()

    def arrange_for(self, topology: Topology) -> None:
        if topology != self.topology:
            self.topology, self.pointed_at, self.painting, self.frame = topology, None, None, None
            self.fit()

    def keys(self) -> tuple[Key, ...]:
        """Lines for the legend, about what the view itself adds."""
        return ()

    def shows_numbers(self) -> bool:
        return False

    def fit(self) -> None:
        """Undoes any zooming, panning or turning."""

    def with_camera(self, view: View) -> View:
        """Fills in the zoom or the angles, where they are worth saving."""
        return view

    def set_camera(self, view: View) -> None:
        pass

    def zoom_by(self, factor: float) -> None:
        """For a view that can be enlarged."""

    def node_at(self, point: QPointF) -> int | None:
        raise NotImplementedError

    def drag(self, by: QPointF) -> None:
        """The pointer has moved with its button down."""

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        is_left = a0 and a0.button() == Qt.MouseButton.LeftButton
        self._pressed, self._dragging = a0.position() if a0 and is_left else None, False

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        assert a0
        self.pointer = a0.position()
        if self._pressed is not None:
            moved = self.pointer - self._pressed
            self._dragging = self._dragging or moved.manhattanLength() > _DRAG_PIXELS
            if self._dragging:
                self._pressed = self.pointer
                self.drag(moved)
        self._point_at(None if self._dragging else self.node_at(self.pointer))

    def mouseReleaseEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and not self._dragging and a0.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.node_at(a0.position()))
        self._pressed, self._dragging = None, False

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self.resized.emit()

    def leaveEvent(self, a0: QEvent | None) -> None:
        self._point_at(None)

    def _point_at(self, node: int | None) -> None:
        self.pointed_at = node
        self.hovered.emit()
        self.update()
