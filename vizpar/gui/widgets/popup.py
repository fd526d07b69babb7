"""A button that opens a panel of settings under itself."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QLayout

from vizpar.gui.widgets.controls import Action, Button


class PopupButton(Button):
    """The panel closes on Escape, or on a click outside it."""

    def __init__(self, name: str, contents: QLayout, text: str = "", role: str = "") -> None:
        popup = QFrame(flags=Qt.WindowType.Popup)
        super().__init__(Action(popup, name, self.open, picture="tune"), text, role)
        self.popup = popup
        popup.setParent(self, Qt.WindowType.Popup)
        popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # or a click here reopens it
        popup.setObjectName("floating")
        popup.setAccessibleName(name)
        popup.setLayout(contents)

    def open(self) -> None:
        self.popup.show()
        self.fit()
        if not self.popup.focusWidget():
            self.popup.focusNextChild()

    def fit(self) -> None:
        """Call this when the contents change. It keeps the panel on the screen."""
        popup, corner = self.popup, self.mapToGlobal(self.rect().bottomLeft())
        if layout := popup.layout():
            layout.activate()
        width = popup.sizeHint().width()
        popup.resize(width, max(popup.heightForWidth(width), popup.minimumHeight()))
        if screen := self.screen():
            room = screen.availableGeometry()
            corner.setX(max(min(corner.x(), room.right() - width), room.left()))
            corner.setY(max(min(corner.y(), room.bottom() - popup.height()), room.top()))
        popup.move(corner)
