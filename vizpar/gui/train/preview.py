"""Shows how a table was read and why, and lets the user overrule each guess."""

import re
from collections.abc import Sequence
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
from vizpar.gui.panels.inspector import Table
from vizpar.gui.train.dialog import TableDialog
from vizpar.gui.widgets.controls import (
    STRETCH,
    Action,
    Button,
    NumberBox,
    Picker,
    described,
    label,
    labelled,
    plain_tip,
    row,
)
from vizpar.gui.widgets.theme import look
from vizpar.support.errors import InputError
from vizpar.support.wording import counted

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
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "spaces": " ", "bar": "|"}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030")
# For a file that can be read in several ways: a field of DataChoice, its label, tooltip and values.
_FILE_OPTIONS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "separator": ("Separator", "What stands between the columns", _SEPARATORS),
    "decimal": ("Decimal mark", "How a half is written", {"0.5": ".", "0,5": ","}),
    "header": ("Header", "Whether a row names the columns", {"yes": True, "no": False}),
    "encoding": ("Encoding", "The file's character encoding", {name: name for name in _ENCODINGS}),
}
_TASKS = (("classes", "classes"), ("numbers", "regression"))
_FIRST_VALUES, _MAX_CLASSES_NAMED = 5, 6


class ReadResult(NamedTuple):
    """The result of each stage of reading, up to the one that failed."""

    table: DataTable | None = None
    reading: "Reading | None" = None
    problem: Problem | None = None
    error: InputError | None = None


class Preview(TableDialog):
    chosen = pyqtSignal(DataChoice, Problem)

    def __init__(self, parent: QWidget, choice: DataChoice, seed: int) -> None:
        super().__init__(parent, Path(choice.source).name, "Train on it")
        self.choice, self._seed, self.read = replace(choice, table=None), seed, ReadResult()
        path = Path(choice.source)
        if choice.table and not (path.is_absolute() and path.exists()):
            # The file is gone, so show the columns that the experiment holds.
            self.choice = DataChoice(path.name, test_share=choice.test_share, window=choice.window)
            self.read = ReadResult(choice.table)
        self._has_file = self.read.table is None
        headings = "Column", "Role", "Why", "Holds", "Gaps", "First values"
        self.columns = Table("The table's columns", *headings, stretching=5)
        self.columns.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.buttons = {
            key: Button(Action(self, tip, partial(do, key)), text)
            for keys, do in ((_ROLES, self._assign), (_TYPES, self._read_as))
            for key, (text, tip) in keys.items()
        }
        roles, types = (row(*map(self.buttons.get, keys), gap=0.2) for keys in (_ROLES, _TYPES))
        make, read_as = label("Make the selected columns", "muted"), label("Read them as", "muted")
        self.task = Picker("Predict", "Whether the target names a class, or is a quantity", _TASKS)
        self.share = NumberBox("Test %", "The share of rows kept out of training", 0, 99, 5)
        tip = "For a series: how many past values each forecast is made from. Otherwise 0."
        self.past = NumberBox("Window", tip, 0, MAX_WINDOW, 1)
        self.fill(
            row(*self._file_options(choice), STRETCH),
            self.columns,
            row(make, roles, STRETCH, read_as, types),
            row(*labelled(self.task, self.share, self.past), STRETCH),
        )
        self.task.picked.connect(lambda task: self.change(task=task))
        self.share.edited.connect(lambda percent: self.change(test_share=percent / 100))
        self.past.edited.connect(lambda window: self.change(window=int(window) or None, task=None))
        self.columns.itemSelectionChanged.connect(self._enable_buttons)
        self._enable_buttons()
        self.columns.setFocus()
        self.share.show_value(100 * (choice.test_share or 0))
        self.change()

    def _file_options(self, choice: DataChoice) -> list[QWidget]:
        controls: list[QWidget] = []
        for field, (name, tip, values) in _FILE_OPTIONS.items():
            controls.append(picker := Picker(name, tip, {"auto": None, **values}.items()))
            picker.show_value(getattr(choice, field))
            picker.picked.connect(partial(self._set_option, field))
        tip = "More values that stand for a gap, such as -1 or unknown, with commas between"
        self.missing = described(QLineEdit(",".join(choice.missing or ())), "Missing", tip)
        self.missing.setPlaceholderText("auto")
        self.missing.setFixedWidth(look.em(7))
        self.missing.editingFinished.connect(self._set_missing)
        controls.append(self.missing)
        if Path(choice.source).suffix.lower() in _WORKBOOKS:
            sheet = described(QLineEdit(choice.sheet or ""), "Sheet", "A workbook's sheet, by name")
            sheet.setPlaceholderText("the largest")
            sheet.editingFinished.connect(lambda: self._set_option("sheet", sheet.text() or None))
            controls.append(sheet)
        for control in controls:
            control.setEnabled(self._has_file)
        return labelled(*controls)

    def change(self, **fields: Any) -> None:
        self.choice = choice = replace(self.choice, **fields)
        table, seed = self.read.table, self._seed
        self.show_busy("Reading…")
        self.worker.start(lambda _: _read(choice, table, seed), self._show)

    def _assign(self, role: str) -> None:
        """The other columns keep the roles that they have."""
        choice, reading = self.choice, self.read.reading
        old = tuple(c.name for c in reading.having("target")) if reading else choice.targets
        is_target = role == "target"
        targets = self._with_selected(None if is_target else old, is_target)
        self.change(
            targets=targets,
            kept=self._with_selected(choice.kept, role == "input"),
            ignored=self._with_selected(choice.ignored, role == "ignored"),
            task=choice.task if targets == old else None,
        )

    def _read_as(self, kind: str) -> None:
        lists = {key: self._with_selected(getattr(self.choice, key), key == kind) for key in _TYPES}
        self._read_again(**lists, task=None)

    def _with_selected(self, names: Sequence[str] | None, include: bool) -> tuple[str, ...] | None:
        """`names`, with the selected columns either added or removed."""
        selected = [column.name for column in self._selected()]
        others = [name for name in names or () if name not in selected]
        return tuple(others + selected if include else others) or None

    def proceed(self) -> None:
        self.chosen.emit(self.choice, self.read.problem)
        self.accept()

    def _set_option(self, field: str, value: object) -> None:
        if value != getattr(self.choice, field):  # The columns may now be other ones.
            forgotten = dict.fromkeys(("targets", "ignored", "kept", "task", *_TYPES))
            self._read_again(**{field: value}, **forgotten)

    def _set_missing(self) -> None:
        text = self.missing.text().strip()
        if text != ",".join(self.choice.missing or ()):
            self._read_again(missing=(text,) if text else None)

    def _read_again(self, **fields: Any) -> None:
        self.read = ReadResult()
        self._enable_buttons()
        self.change(**fields)

    def _selected(self) -> list[Column]:
        places = sorted(map(self.columns.indexOfTopLevelItem, self.columns.selectedItems()))
        return [self.read.table.columns[place] for place in places] if self.read.table else []

    def _enable_buttons(self) -> None:
        selected = self._selected()
        for key, button in self.buttons.items():
            button.setEnabled(bool(selected) and (key in _ROLES or self._has_file))
        if not all(map(_has_digits, selected)):
            self.buttons["numbers"].setEnabled(False)

    def _show(self, read: ReadResult) -> None:
        self.read = table, reading, problem, error = read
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
        self._enable_buttons()
        if reading:
            self.task.show_value(reading.task)
            self.past.show_value(reading.window or 0)
        if problem and self.choice.test_share is None:
            tested = len(problem.X_test)
            self.share.show_value(round(100 * tested / (tested + len(problem.X))))
        if reading and problem:
            notes = [note for note in problem.notes if not re.match("Target:|Set aside:", note)]
            self.show_result(_summary(reading, problem), notes)
        else:
            self.show_error(error)


def _has_digits(column: Column) -> bool:
    return column.labels is None or any(label[:1].isdigit() for label in column.labels[:100])


def _read(choice: DataChoice, table: DataTable | None, seed: int) -> ReadResult:
    from vizpar.data.readers.table import read_table  # The readers are slow to import.
    from vizpar.data.reading import understand

    reading = None
    try:
        table = table or read_table(choice)
        reading = understand(choice, table)
        return ReadResult(table, reading, reading.problem(seed))
    except InputError as error:
        return ReadResult(table, reading, None, error)


def _summary(reading: "Reading", problem: Problem) -> str:
    targets = ", ".join(column.name for column in reading.having("target")[:_MAX_CLASSES_NAMED])
    kind = "a number" if len(problem.output_names) == 1 else "numbers"
    if classes := problem.classes:
        named = ", ".join(name[:24] for name in classes[:_MAX_CLASSES_NAMED])
        more = ", …" if len(classes) > _MAX_CLASSES_NAMED else ""
        kind = f"one of {len(classes)} classes: {named}{more}"
    return (
        f"{reading.rows:,} rows of {reading.table.form}: {len(problem.X):,} for training, and "
        f"{len(problem.X_test):,} for testing.\nFrom {counted(problem.X.shape[1], 'input')}, the "
        f"network will predict {targets[:120]}, as {kind}."
    )
