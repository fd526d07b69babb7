"""Offers autosaved work: a strip at start-up, and a menu that is always there."""

import time
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QMenu, QToolButton, QWidget

from vizpar.gui.shell.autosaver import Autosaver, forget, left_work
from vizpar.gui.shell.settings import Settings
from vizpar.gui.state.workers import Worker
from vizpar.gui.widgets.controls import STRETCH, Action, Button, label, row
from vizpar.gui.widgets.dialogs import may_discard
from vizpar.support.folders import state_folder

if TYPE_CHECKING:
    from vizpar.document.autosave import Autosaved

_MAX_LETTERS = 90


class Recovery(QWidget):
    def __init__(self, autosaver: Autosaver, settings: Settings) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._autosaver, self._settings, self._finder = autosaver, settings, Worker(self)
        self.offered: list[Autosaved] = []
        self.words, self._choices = label(), QMenu(self)
        self.words.setMinimumWidth(1)
        self.recover = Action(self, "Recover this work", self._recover_newest, picture="history")
        not_now = "Not now. It stays under File > Recover work"
        self.dismiss = Action(self, not_now, self._dismiss, picture="close")
        self._button = Button(self.recover, "Recover")
        self._button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        close = Button(self.dismiss, role="flat")
        self.setLayout(row(self.words, self._button, STRETCH, close, margin=0.4, gap=0.8))
        self.menu = QMenu("Recover &work", self)
        self.menu.aboutToShow.connect(self.fill_menu)
        self.hide()

    def look_for_work(self) -> None:
        if any((state_folder() / name).exists() for name in ("autosave", "drafts")):
            self._finder.start(lambda _: left_work(), self._offer)

    def fill_menu(self) -> None:
        found = left_work()
        self._list(self.menu, found)
        self.menu.addSeparator()
        words = "Delete all of these…" if found else "Nothing to recover"
        last = Action(self.menu, words, partial(self._forget, found))
        last.setEnabled(bool(found))
        self.menu.addAction(last)

    def _offer(self, found: list["Autosaved"]) -> None:
        since = self._settings.number("dismissed") or 0
        self.offered = [each for each in found if each.time > since and _is_worth_offering(each)]
        self.setVisible(bool(self.offered))
        self._list(self._choices, self.offered)
        self._button.setMenu(self._choices if len(self.offered) > 1 else None)
        if len(self.offered) > 1:
            self.words.setText(f"Work from {len(self.offered)} earlier windows was kept for you.")
        elif self.offered:
            self.words.setText(f"Your work was kept from {_described(self.offered[0])}.")

    def _list(self, menu: QMenu, found: list["Autosaved"]) -> None:
        menu.clear()
        for each in found:
            words = _described(each).replace("&", "&&")
            menu.addAction(Action(menu, words[0].upper() + words[1:], partial(self._take, each)))

    def _recover_newest(self) -> None:
        if self.offered:
            self._take(self.offered[0])

    def _take(self, chosen: "Autosaved") -> None:
        self.hide()
        self._autosaver.recover(chosen)

    def _dismiss(self) -> None:
        self.hide()
        self._settings.keep("dismissed", f"{time.time():.6f}")

    def _forget(self, found: list["Autosaved"]) -> None:
        if may_discard(self, "Delete all of the autosaved work in this menu, with its tables?"):
            self.hide()
            forget(found)


def _is_worth_offering(left: "Autosaved") -> bool:
    return bool(left.summary.unsaved) or not left.summary.ended_well


def _described(left: "Autosaved") -> str:
    """Such as "today at 14:05: life.mpl, breakpoints"."""
    then, now = time.localtime(left.time), time.localtime()
    day = "today" if then[:3] == now[:3] else f"{then.tm_mday} {time.strftime('%B %Y', then)}"
    what = " ".join((", ".join(left.summary.unsaved) or left.summary.title).split())
    what = what if len(what) <= _MAX_LETTERS else f"{what[:_MAX_LETTERS]}…"
    return f"{day} at {time.strftime('%H:%M', then)}: {what}"
