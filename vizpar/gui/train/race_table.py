"""The runs side by side in figures, and the selected one's settings."""

from functools import partial
from itertools import product

from PyQt6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PyQt6.QtGui import QColor, QFontMetrics
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QInputDialog,
    QMenu,
    QSizePolicy,
    QTreeWidgetItem,
    QWidget,
)

from vizpar.gui.panels.inspector import Table
from vizpar.gui.train.driver import Driver, colour_of
from vizpar.gui.widgets.controls import (
    STRETCH,
    Action,
    Button,
    NumberBox,
    Toggle,
    column,
    described,
    holder,
    label,
    plain_tip,
    row,
)
from vizpar.gui.widgets.icons import icon
from vizpar.gui.widgets.theme import look
from vizpar.learn.rules import RULES
from vizpar.learn.stopping import Stop
from vizpar.support import wording
from vizpar.support.tables import Sheet
from vizpar.training.race_results import Result, baseline_result, results
from vizpar.training.racer import Racer

SHOWN, PINNED, NAME, ACCURACY, NOTE = 0, 1, 2, 9, 12
_COLUMNS = (  # heading, width and tooltip
    ("", 2.2, "Shown or hidden"),
    ("", 2.2, "A pinned run stays when the rate, the seed or the hidden size changes"),
    ("Run", 9, "Double-click a name to change it"),
    ("Hidden", 4.8, "Units in each hidden layer"),
    ("Rate", 4.4, "The size of its steps"),
    ("Momentum", 6.8, "The share of each change that is repeated"),
    ("Sweeps", 5, "Sweeps done"),
    ("Training E", 6.4, "The error on the patterns that it learns from"),
    ("Test E", 5.8, "The error on patterns that it has never seen"),
    ("Test accuracy", 10.2, "The share of patterns put in the right class"),
    ("To target", 7.4, "Sweeps until the training error first reached the target"),
    ("Real time", 6.2, "The time that those sweeps took, measured on this computer"),
    ("", 0, ""),
)
_REST_MILLISECONDS = 150
_LONGEST_NAME = 60
_MIN_ROWS, _MAX_ROWS = 3, 7  # in view, whatever the layout


class RaceTable(QWidget):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver = driver
        self._runs: list[Racer] = []
        self._items: list[QTreeWidgetItem] = []
        self._cells: list[list[str]] = []
        self.table = Table("Runs", *(heading for heading, *_ in _COLUMNS), stretching=NOTE)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setAllColumnsShowFocus(True)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # A note ends with its advice.
        self.pin = Action(self, "Pin or unpin the run", self._pin, "Ctrl+K", "pin-outline")
        self.pin_all = Action(self, "Pin or unpin every run", self._pin_all, "Ctrl+Shift+K", "pin")
        self.conceal = Action(self, "Hide or show the run", self._conceal, "Ctrl+Shift+H")
        self.rename = Action(self, "Rename the run…", self._ask_name, "F2")
        self.remove = Action(self, "Remove the run", driver.remove, "Ctrl+Del", "trash-can-outline")
        self.commands = (self.pin, self.pin_all, self.conceal, self.rename, self.remove)
        self.table.addActions(self.commands)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.rules = QMenu(self)
        self.rules.setToolTipsVisible(True)
        for rule in RULES.values():
            action = Action(self, rule.title, partial(driver.add, rule.name))
            action.setToolTip(plain_tip(rule.sentence))
            self.rules.addAction(action)
        self.setLayout(column(self._controls(), self.table, margin=0.4, gap=0.1))

        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self._show)
        self.table.currentItemChanged.connect(self._select)
        self.table.itemClicked.connect(self._click)
        self.table.itemDoubleClicked.connect(self._double_click)
        driver.moved.connect(self._show_soon)
        driver.changed.connect(self._show)
        look.changed.connect(self._restyle)
        self._restyle()

    def sheet(self) -> Sheet:
        return Sheet.of_rows(Result._fields, results(self._driver.race).values())

    def _controls(self) -> QWidget:
        driver = self._driver
        now = " It takes effect in mid-run; a finished or pinned run is raced again."
        self.title = label(role="heading")
        self.title.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.rate = NumberBox("Rate", f"The size of the selected run's steps.{now}", 0, 1e6)
        tip = f"The share of each change that is repeated.{now}"
        self.momentum = NumberBox("Momentum", tip, 0, 0.999, 0.1)
        self.group = NumberBox("Group", "Patterns in each minibatch", 1, 1e8, 1)
        self.target = NumberBox("Target E", "The error that the runs are timed to", 0, 1e6)
        self.stop = Toggle("Stop there", "Race again, and stop each run at the target error")
        self._boxes = {
            box: holder(row(label(box.accessibleName(), "muted"), box, gap=0.4))
            for box in (self.rate, self.momentum, self.group, self.target)
        }
        self._add = Button(
            Action(self, "Add a run", self._offer_rules, picture="plus"), "Add a run"
        )
        self._pin_button = Button(self.pin_all, "Pin all")
        for control in (*self._boxes, self.stop):
            control.setEnabled(False)
        self.rate.edited.connect(lambda rate: driver.tune(rate=rate))
        self.momentum.edited.connect(lambda momentum: driver.tune(momentum=momentum))
        self.group.edited.connect(lambda size: driver.tune(batch_size=int(size)))
        self.target.edited.connect(self._aim)
        self.stop.clicked.connect(lambda: self._aim(driver.race.chosen_target))
        *settings, target = self._boxes.values()
        return holder(
            row(
                self._add, self._pin_button, label("  "), self.title, *settings,
                Button(self.remove, role="flat"), STRETCH, target, self.stop,
            )
        )  # fmt: skip

    def _aim(self, target: float | None) -> None:
        self._driver.edit(lambda: self._driver.race.aim(target, self.stop.isChecked()))

    def _offer_rules(self) -> None:
        self.rules.popup(self._add.mapToGlobal(self._add.rect().bottomLeft()))

    def _pin(self) -> None:
        run = self._driver.selected
        self._driver.mark([run], pinned=not run.config.pinned)

    def _pin_all(self) -> None:
        self._driver.mark(self._runs, pinned=not all(run.config.pinned for run in self._runs))

    def _conceal(self) -> None:
        run = self._driver.selected
        self._driver.mark([run], shown=not run.config.shown)

    def _ask_name(self) -> None:
        run, dialog = self._driver.selected, described(QInputDialog(self), "Rename the run")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Rename the run")
        dialog.setLabelText("Its name, or nothing to call it by its settings:")
        dialog.setTextValue(self._driver.race.names()[run])
        dialog.textValueSelected.connect(
            lambda name: self._driver.mark([run], name=name.strip()[:_LONGEST_NAME])
        )
        dialog.open()

    def _select(self, item: QTreeWidgetItem | None) -> None:
        if item and item is not self._items[-1]:
            self._driver.select(self._runs[self.table.indexOfTopLevelItem(item)])

    def _click(self, item: QTreeWidgetItem, place: int) -> None:
        action = {SHOWN: self.conceal, PINNED: self.pin}.get(place)
        if action and item is not self._items[-1]:
            action.trigger()

    def _double_click(self, item: QTreeWidgetItem, place: int) -> None:
        if place == NAME and item is not self._items[-1]:
            self._ask_name()
        self._click(item, place)

    def _restyle(self) -> None:
        header, headings = self.table.header(), self.table.headerItem()
        assert header and headings
        header.setMinimumSectionSize(look.em(2))
        self.table.setIconSize(QSize(look.em(1.25), look.em(1.25)))
        for place, (_, width, tip) in enumerate(_COLUMNS):
            headings.setToolTip(place, plain_tip(tip) if tip else "")
            if width:  # Fixed, so that nothing shifts as the figures run.
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
                header.resizeSection(place, look.em(width))
            if NAME < place < NOTE:
                headings.setTextAlignment(place, _RIGHT)
        self.title.setMaximumWidth(look.em(20))
        self._cells = []
        self._show()

    def _show_soon(self) -> None:
        if not self._rest.isActive():
            self._rest.start(_REST_MILLISECONDS)

    def _show(self) -> None:
        """Only what has changed is touched, since this happens many times a second."""
        race, table = self._driver.race, self.table
        lines, before = results(race), self._cells
        baseline = baseline_result(lines[self._driver.selected])
        self._runs, self._cells = list(lines), [*map(_cells, [*lines.values(), baseline])]
        with QSignalBlocker(table):
            if [cells[NAME] for cells in before] != [cells[NAME] for cells in self._cells]:
                self._items, before = table.show_rows(self._cells), self._cells
                self._fit()
            for item, old, new in zip(self._items, before, self._cells, strict=True):
                for place, text in enumerate(new):
                    if text != old[place]:
                        item.setText(place, text)
            for item, (run, line) in zip(self._items, lines.items(), strict=False):
                self._dress(item, run, line)
            table.setCurrentItem(self._items[self._runs.index(self._driver.selected)])
        table.setColumnHidden(ACCURACY, not race.setup.problem.classes)
        if headings := table.headerItem():
            rows = "Test" if len(race.setup.problem.X_test) else "Training"
            headings.setText(ACCURACY, f"{rows} accuracy")
        self._show_settings(lines[self._driver.selected])

    def _fit(self) -> None:
        table, names = self.table, (cells[NAME] for cells in self._cells)
        widest = max(map(QFontMetrics(look.font()).horizontalAdvance, names))
        table.setColumnWidth(NAME, min(max(widest, look.em(8)), look.em(28)) + look.em(1))
        self._items[-1].setFlags(Qt.ItemFlag.ItemIsEnabled)  # The baseline is no run to select.
        for place in range(NAME, NOTE + 1):
            self._items[-1].setForeground(place, QColor(look.theme.muted))
        for item, place in product(self._items, range(NAME + 1, NOTE)):
            item.setTextAlignment(place, _RIGHT)
        in_view = min(max(len(self._items), _MIN_ROWS), _MAX_ROWS)
        table.setMinimumHeight(in_view * table.sizeHintForRow(0) + look.em(2.4))

    def _dress(self, item: QTreeWidgetItem, run: Racer, line: Result) -> None:
        theme, config, status = look.theme, run.config, run.status
        trouble = run.refusal or (status and (status.notice or status.stopped is Stop.DIVERGED))
        state = theme.name, colour_of(run), config.shown, config.pinned, bool(trouble), line.note
        if item.data(NOTE, Qt.ItemDataRole.UserRole) == repr(state):
            return
        item.setData(NOTE, Qt.ItemDataRole.UserRole, repr(state))
        eye = ("eye", colour_of(run)) if config.shown else ("eye-off-outline", theme.muted)
        pin = ("pin", theme.text) if config.pinned else ("pin-outline", theme.muted)
        said = {
            SHOWN: (eye, "Shown: click to hide" if config.shown else "Hidden: click to show"),
            PINNED: (pin, "Pinned: click to unpin" if config.pinned else "Click to pin"),
        }
        for place, (picture, text) in said.items():
            item.setIcon(place, icon(*picture))
            item.setToolTip(place, text)
            item.setData(place, Qt.ItemDataRole.AccessibleTextRole, text)
        item.setToolTip(NAME, plain_tip(RULES[config.rule].sentence))
        item.setToolTip(NOTE, plain_tip(line.note) if line.note else "")
        item.setForeground(NOTE, QColor(theme.bad if trouble else theme.muted))

    def _show_settings(self, line: Result) -> None:
        race, rule = self._driver.race, self._driver.selected.rule
        self.title.setText(line.run.partition(",")[0])
        self._pin_button.setText(
            "Unpin all" if all(r.config.pinned for r in race.runs) else "Pin all"
        )
        self.remove.setEnabled(len(race.runs) > 1)
        boxes = {"rate": self.rate, "momentum": self.momentum, "batch_size": self.group}
        for setting, box in boxes.items():
            self._boxes[box].setVisible(setting in RULES[line.rule].settings)
        if rule:
            self.rate.show_value(rule.rate)
            self.momentum.show_value(rule.momentum)
            self.group.show_value(rule.group_size(len(race.setup.problem.X)))
        if race.target is not None:  # Until a run has started, there is nothing to show in them.
            for control in (*self._boxes, self.stop):
                control.setEnabled(True)
        self.target.show_value(race.target or 0)
        self.stop.setChecked(race.stop_at_target)


_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _cells(line: Result) -> list[str]:
    seconds, reached = line.measured_seconds_to_target, line.sweeps_to_target
    figures = (
        (line.hidden, ""),
        (line.rate, "g"),
        (line.momentum, "g"),
        (line.sweeps, ","),
        (line.training_error, ".3g"),
        (line.test_error, ".3g"),
        (line.accuracy, ".1%"),
        (None if reached is None else f"{reached:,} sweep{'s' * (reached != 1)}", ""),
        (None if seconds is None else wording.duration(seconds), ""),
    )
    texts = ("–" if value is None else format(value, form) for value, form in figures)
    return ["", "", line.run, *texts, f"   {line.note}"]
