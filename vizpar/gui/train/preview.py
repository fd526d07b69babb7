"""Shows how a table was read and why, and lets the user overrule each guess."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from vizpar.data.choice import DataChoice
from vizpar.data.column import Column
from vizpar.data.problem import MAX_WINDOW, Problem
from vizpar.data.table import DataTable
from vizpar.gui.panels.inspector import Table as TableView
from vizpar.gui.train.dialog import Dialog
from vizpar.gui.widgets.controls import (
    STRETCH,
    Action,
    Button,
    NumberBox,
    Picker,
    described,
    label,
    plain_tip,
    row,
)
from vizpar.gui.widgets.theme import look
from vizpar.support.errors import InputError

if TYPE_CHECKING:
    from vizpar.data.reading import Reading

_ROLES = {
    "input": ("Input", "The network is given the selected columns"),
    "target": ("Target", "The network learns to predict the selected columns, and no others"),
    "ignored": ("Ignore", "The selected columns are set aside"),
}
_TYPES = {
    "numbers": ("Numbers", "Read the selected columns as quantities, even a value such as -999"),
    "categories": ("Categories", "Read the selected columns as labels, exactly as typed"),
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030")
_FIRST_VALUES, _MAX_CLASSES_NAMED = 5, 6


class Understood(NamedTuple):
    """The result of each stage of reading, up to the one that failed."""

    table: DataTable | None = None
    reading: "Reading | None" = None
    problem: Problem | None = None
    refusal: str = ""


class Preview(Dialog):
    chosen = pyqtSignal(DataChoice, Problem)

    def __init__(self, parent: QWidget, choice: DataChoice, seed: int) -> None:
        super().__init__(parent, Path(choice.source).name, "Train on it")
        self.choice, self._seed, self.understood = replace(choice, table=None), seed, Understood()
        path = Path(choice.source)
        if choice.table and not (path.is_absolute() and path.exists()):
            # The file is gone, so show the columns that the experiment holds.
            self.choice = DataChoice(path.name, test_share=choice.test_share, window=choice.window)
            self.understood = Understood(choice.table)
        headings = "Column", "Role", "Why", "Holds", "Gaps", "First values"
        self.columns = TableView("The table's columns", *headings, stretching=5)
        self.columns.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.roles = {
            role: Action(self, tip, partial(self.assign, role)) for role, (_, tip) in _ROLES.items()
        }
        self.types = {
            kind: Action(self, tip, partial(self.read_as, kind))
            for kind, (_, tip) in _TYPES.items()
        }
        tip = "More values that stand for a gap, such as -1 or unknown, with commas between"
        self.missing = described(QLineEdit(",".join(choice.missing or ())), "Missing", tip)
        self.missing.setPlaceholderText("the usual")
        self.missing.setFixedWidth(look.em(7))
        self.task = Picker(
            "Predict",
            "Whether the target names a class, or is a quantity",
            [("classes", "classes"), ("numbers", "regression")],
        )
        self.share = NumberBox("Test %", "The share of rows kept out of training", 0, 99, 5)
        tip = "For a series: how many past values each forecast is made from. Otherwise 0."
        self.past = NumberBox("Window", tip, 0, MAX_WINDOW, 1)
        self.sheet = described(
            QLineEdit(choice.sheet or ""), "Sheet", "A workbook's sheet, by name"
        )
        self.sheet.setPlaceholderText("the largest")
        is_workbook = Path(choice.source).suffix.lower() in _WORKBOOKS
        roles = [Button(self.roles[role], text) for role, (text, _) in _ROLES.items()]
        types = [Button(self.types[kind], text) for kind, (text, _) in _TYPES.items()]
        options = *self._form_options(choice), *_named(self.missing, *[self.sheet] * is_workbook)
        self._has_file = self.understood.table is None
        for option in options:
            option.setEnabled(self._has_file)
        self.fill(
            row(*options, STRETCH),
            self.columns,
            row(
                label("Make the selected columns", "muted"),
                row(*roles, gap=0.2),
                STRETCH,
                label("Read them as", "muted"),
                row(*types, gap=0.2),
            ),
            row(*_named(self.task, self.share, self.past), STRETCH),
        )
        self.missing.editingFinished.connect(self._set_missing)
        self.task.picked.connect(lambda task: self.change(task=task))
        self.share.edited.connect(lambda percent: self.change(test_share=percent / 100))
        self.past.edited.connect(lambda window: self.change(window=int(window) or None, task=None))
        self.sheet.editingFinished.connect(lambda: self._reread("sheet", self.sheet.text() or None))
        self.columns.itemSelectionChanged.connect(self._offer_roles)
        self._offer_roles()
        self.columns.setFocus()
        self.share.show_value(100 * (choice.test_share or 0))
        self.change()

    def _form_options(self, choice: DataChoice) -> list[QWidget]:
        """What settles a file that can be read in two ways."""
        options: dict[str, tuple[str, str, dict[str, Any]]] = {
            "separator": (
                "Separator",
                "What stands between the columns",
                {"comma": ",", "semicolon": ";", "tab": "\t", "spaces": " ", "bar": "|"},
            ),
            "decimal": ("Decimal mark", "How a half is written", {"0.5": ".", "0,5": ","}),
            "header": ("Header", "Whether a row names the columns", {"yes": True, "no": False}),
            "encoding": (
                "Encoding",
                "How the file's bytes stand for letters",
                {name: name for name in _ENCODINGS},
            ),
        }
        self.form = {}
        for field, (name, tip, values) in options.items():
            picker = self.form[field] = Picker(name, tip, {"auto": None, **values}.items())
            picker.show_value(getattr(choice, field))
            picker.picked.connect(partial(self._reread, field))
        return _named(*self.form.values())

    def change(self, **fields: Any) -> None:
        self.choice = choice = replace(self.choice, **fields)
        table, seed = self.understood.table, self._seed
        self.begin("Reading…")
        self.worker.start(lambda _: _understand(choice, table, seed), self._show)

    def assign(self, role: str) -> None:
        """The other columns keep the roles that they have."""
        reading = self.understood.reading
        picked = self._selected_names()
        targets = (
            tuple(c.name for c in reading.having("target")) if reading else self.choice.targets
        )

        def others(names: tuple[str, ...] | None) -> tuple[str, ...]:
            return tuple(name for name in names or () if name not in picked)

        new_targets = picked if role == "target" else others(targets)
        self.change(
            targets=new_targets or None,
            kept=others(self.choice.kept) + picked * (role == "input") or None,
            ignored=others(self.choice.ignored) + picked * (role == "ignored") or None,
            task=self.choice.task if new_targets == targets else None,
        )

    def read_as(self, kind: str) -> None:
        picked = self._selected_names()
        self._read_cells_again(
            **{
                each: (
                    *(n for n in getattr(self.choice, each) or () if n not in picked),
                    *picked * (each == kind),
                )
                or None
                for each in _TYPES
            },
            task=None,
        )

    def proceed(self) -> None:
        self.chosen.emit(self.choice, self.understood.problem)
        self.accept()

    def _reread(self, field: str, value: object) -> None:
        if value != getattr(self.choice, field):  # The columns may now be other ones.
            forgotten = dict.fromkeys(("targets", "ignored", "kept", "task", *_TYPES))
            self._read_cells_again(**{field: value}, **forgotten)

    def _set_missing(self) -> None:
        text = self.missing.text().strip()
        if text != ",".join(self.choice.missing or ()):
            self._read_cells_again(missing=(text,) if text else None)

    def _read_cells_again(self, **fields: Any) -> None:
        self.understood = Understood()
        self._offer_roles()
        self.change(**fields)

    def _selected_names(self) -> tuple[str, ...]:
        assert self.understood.table
        places = sorted(map(self.columns.indexOfTopLevelItem, self.columns.selectedItems()))
        return tuple(self.understood.table.names[place] for place in places)

    def _offer_roles(self) -> None:
        table = self.understood.table
        selected = self.columns.selectedItems() if table else []
        for action in self.roles.values():
            action.setEnabled(bool(selected))
        self.types["categories"].setEnabled(bool(selected) and self._has_file)
        columns = (
            [table.columns[self.columns.indexOfTopLevelItem(x)] for x in selected] if table else []
        )
        self.types["numbers"].setEnabled(
            bool(selected) and self._has_file and all(map(_has_digits, columns))
        )

    def _show(self, understood: Understood) -> None:
        self.understood = table, reading, problem, refusal = understood
        theme, lines = look.theme, []
        table = reading.table if reading else table  # Its dates may have become numbers.
        for place, column in enumerate(table.columns if table else ()):
            use = reading.columns[place] if reading else None
            first = (column.text(value) or "–" for value in column.values[:_FIRST_VALUES])
            part = (use.role, use.reason) if use else ("", "")
            gaps = f"{column.gaps:,}" if column.gaps else ""
            lines.append((column.name[:40], *part, column.kind, gaps, ",  ".join(first)[:200]))
        for item, (_, role, reason, *_) in zip(self.columns.show_rows(lines), lines, strict=True):
            item.setToolTip(2, plain_tip(reason))
            colour = {"target": theme.accent, "ignored": theme.muted}.get(role)
            if colour or item.data(0, Qt.ItemDataRole.ForegroundRole):  # Plain rows can be many.
                for place in range(self.columns.columnCount()):
                    item.setForeground(place, QColor(colour or theme.text))
                    item.setFont(place, look.font(bold=role == "target" and place < 2))
        self._offer_roles()
        if reading:
            self.task.show_value(reading.task)
            self.past.show_value(reading.window or 0)
        if problem and self.choice.test_share is None:
            tested = len(problem.X_test)
            self.share.show_value(round(100 * tested / (tested + len(problem.X))))
        if reading and problem:
            notes = [note for note in problem.notes if not re.match("Target:|Set aside:", note)]
            self.end(_summary(reading, problem), notes)
        else:
            self.refuse(refusal)


def _has_digits(column: Column) -> bool:
    return column.labels is None or any(label[:1].isdigit() for label in column.labels[:100])


def _named(*controls: QWidget) -> list[QWidget]:
    return [part for each in controls for part in (label(each.accessibleName(), "muted"), each)]


def _understand(choice: DataChoice, table: DataTable | None, seed: int) -> Understood:
    from vizpar.data.readers.table import read_table  # The readers are slow to import.
    from vizpar.data.reading import understand

    reading = None
    try:
        table = table or read_table(choice)
        reading = understand(choice, table)
        return Understood(table, reading, reading.problem(seed))
    except InputError as error:
        return Understood(table, reading, None, str(error))


def _summary(reading: "Reading", problem: Problem) -> str:
    targets = ", ".join(column.name for column in reading.having("target")[:_MAX_CLASSES_NAMED])
    kind = "a number" if len(problem.output_names) == 1 else "numbers"
    if classes := problem.classes:
        named = ", ".join(name[:24] for name in classes[:_MAX_CLASSES_NAMED])
        kind = (
            f"one of {len(classes)} classes: {named}{', …' * (len(classes) > _MAX_CLASSES_NAMED)}"
        )
    inputs = problem.X.shape[1]
    return (
        f"{reading.rows:,} rows of {reading.table.form}: {len(problem.X):,} train, and "
        f"{len(problem.X_test):,} test.\nFrom {inputs:,} input{'s' * (inputs > 1)}, the network "
        f"will predict {targets[:120]}, as {kind}."
    )
