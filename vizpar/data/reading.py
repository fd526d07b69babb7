"""Gives each column of a user's table a role, with the reason, and makes a problem from them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizpar.data import dates, inference, problem
from vizpar.data.choice import DataChoice
from vizpar.data.column import Column, find_columns
from vizpar.data.problem import Problem
from vizpar.data.readers.grid import listed_lines
from vizpar.data.readers.table import read_table
from vizpar.data.series import time_order
from vizpar.data.split import Split, count_test_rows, random_split, split_at
from vizpar.data.table import DataTable
from vizpar.support.errors import InputError

_CHOSEN = "chosen"
_DEFAULT_WINDOW = 12


@dataclass(frozen=True)
class ColumnRole:
    name: str
    kind: str  # as in Column
    role: str  # input, target or ignored
    reason: str
    gaps: int


@dataclass(frozen=True, eq=False)
class Reading:
    """A table, with the role of each of its columns."""

    choice: DataChoice
    table: DataTable
    columns: tuple[ColumnRole, ...]
    task: str  # classes or regression
    window: int | None
    notes: tuple[str, ...]

    @property
    def rows(self) -> int:
        return len(self.table.lines)

    def having(self, role: str) -> list[Column]:
        pairs = zip(self.table.columns, self.columns, strict=True)
        return [column for column, use in pairs if use.role == role]

    def preview(self, rows: int = 20) -> list[list[str]]:
        """The first rows as they were read, with "" for a gap."""
        return [
            [column.text(column.values[row]) for column in self.table.columns]
            for row in range(min(rows, self.rows))
        ]

    def classes(self) -> tuple[str, ...] | None:
        """Raises InputError if there is one class only, or too many."""
        if self.task != "classes":
            return None
        return problem.class_names(_merged_targets(self.having("target"), self.task)[0])

    def problem(self, seed: int = 0) -> Problem:
        """Raises InputError if the table cannot be trained on with these roles."""
        table, notes = self._table_in_use(), [*self._role_notes(), *self.notes]
        inputs = [c for index, c in enumerate(table.columns) if index not in table.targets]
        targets = _merged_targets([table.columns[index] for index in table.targets], self.task)
        if self.window is not None:
            if not np.array_equal(table.lines, self.table.lines):
                notes.append("The rows were put in order of time, oldest first.")
            inputs, targets = problem.windowed(inputs, targets, self.window)
        elif not inputs:
            raise InputError("No column is left as an input. Name some with --keep.")
        usable = np.flatnonzero(~_lacks_target(targets))
        if not len(usable):
            raise InputError("No row has a value for every target. Choose others with --target.")
        test_rows = count_test_rows(len(usable), self.choice.test_share)
        if self.window is not None:
            split = split_at(usable, test_rows, seed)
        else:
            classes = None
            if self.task == "classes":
                classes = np.searchsorted(targets[0].distinct, targets[0].values[usable])
            given, wanted = ((c.values[usable] for c in part) for part in (inputs, targets))
            split = random_split(given, wanted, classes, test_rows, seed)
            split = Split(usable[split.train], usable[split.test])
        if not len(split.test) and self.choice.test_share is None:
            notes.append("There are too few rows to keep some for testing, so all of them train.")
        encoding = replace(
            problem.fit_encoding(inputs, targets, self.task, split.train),
            window=self.window,
            table_columns=self.table.names,
            decimal=self.table.decimal,
        )
        made = problem.assemble(inputs, targets, encoding, split)
        name, hidden = Path(self.choice.source).name, problem.default_hidden(*made.D.shape)
        return replace(made, name=name, title=name, hidden=hidden, notes=(*notes,), table=table)

    def _table_in_use(self) -> DataTable:
        """The inputs and targets alone, with the rows of a series in order of time."""
        table = self.table
        used = [index for index, use in enumerate(self.columns) if use.role != "ignored"]
        roles = [self.columns[index].role for index in used]
        reorder = self.window is not None and not table.final
        order = time_order(table.columns) if reorder else slice(None)
        return replace(
            table,
            columns=tuple(table.columns[index].take(order) for index in used),
            lines=table.lines[order],
            notes=(),
            targets=tuple(index for index, role in enumerate(roles) if role == "target"),
            task=self.task,
            window=self.window,
            final=True,
        )

    def _role_notes(self) -> list[str]:
        return [
            f"{'Target' if use.role == 'target' else 'Set aside'}: {use.name!r} ({use.reason})."
            for use in self.columns
            if use.role != "input" and use.reason != _CHOSEN
        ]


def understand(choice: DataChoice, table: DataTable | None = None) -> Reading:
    """Pass a `table` from `read_table` to try other roles without reading the file again."""
    if choice.table:
        table = choice.table
        choice = DataChoice(choice.source, test_share=choice.test_share, window=choice.window)
    table = table or read_table(choice)
    if choice.shape is not None:
        raise InputError("Only made-up data has a choice of shape.")
    if len(table.lines) < 2:
        raise InputError(f"{Path(choice.source).name} has one row only, too few to learn from.")
    columns = table.columns
    targets, ignored, kept = (
        dict.fromkeys(find_columns(given or (), table.names), _CHOSEN)
        for given in (choice.targets, choice.ignored, choice.kept)
    )
    for index in (targets.keys() | kept.keys()) & ignored.keys() | targets.keys() & kept.keys():
        raise InputError(f"Column {table.names[index]!r} was given two different roles.")
    unusable = {} if table.final else inference.unusable_columns(columns)
    # A user who says how to read a column means it to be used.
    typed = find_columns([*(choice.categories or ()), *(choice.numbers or ())], table.names)
    unusable = {index: why for index, why in unusable.items() if index not in typed} | ignored
    if not targets:
        stated = [index for index in table.targets if index not in ignored | kept]
        targets = dict.fromkeys(stated, "the file's format says so")
        targets = targets or inference.guess_targets(columns, unusable | kept, table.has_header)
    if not targets:
        raise InputError("No column looks like a target. Name one with --target.")
    numeric = {*kept, *typed, *(() if choice.task == "classes" else targets)}
    table = _with_dates_as_numbers(table, numeric)
    declared = tuple(targets) == table.targets
    window = table.window if declared and choice.window is None else choice.window
    task = choice.task or (table.task if declared and window is None else None)
    task = _task([table.columns[index] for index in targets], task, window)
    if task == "classes" and len(targets) == 1 and not targets.keys() & typed:
        table = _with_classes_as_typed(table, next(iter(targets)), choice)
    columns, notes = table.columns, list(table.notes)
    set_aside = {index: unusable[index] for index in unusable.keys() - {*targets, *kept}}
    inputs = sorted(set(range(len(columns))) - {*targets, *set_aside})
    if task == "classes" and len(targets) == 1 and len(inputs) > 1 and not table.final:
        labels = columns[next(iter(targets))]
        for index in {*inputs, *set_aside} - {*kept, *ignored}:
            if inference.copies_labels(columns[index], labels):
                set_aside[index] = "repeats the target, and would give the answer away"
    if window is None and not inputs and task == "regression":
        window = max(1, min(_DEFAULT_WINDOW, len(table.lines) // 4))
        notes.append(f"With no inputs, each value is forecast from the {window} before it.")
    skipped = table.lines[_lacks_target([columns[index] for index in targets])]
    if len(skipped):
        notes.append(f"Rows with no target are left out: {listed_lines(skipped)}.")
    roles = []
    for index, column in enumerate(columns):
        role = "target" if index in targets else "ignored" if index in set_aside else "input"
        reason = targets.get(index) or set_aside.get(index) or _input_reason(column)
        roles.append(ColumnRole(column.name, column.kind, role, reason, column.gaps))
    return Reading(choice, table, tuple(roles), task, window, tuple(notes))


def _with_dates_as_numbers(table: DataTable, indices: set[int]) -> DataTable:
    columns, notes = list(table.columns), list(table.notes)
    for index in sorted(indices):
        if columns[index].kind == "date" and columns[index].labels:
            columns[index], doubtful = dates.as_numbers(columns[index])
            if doubtful:
                notes.append(
                    f"Column {table.names[index]!r} may have the day or the month first, and was "
                    "read day first. If that is wrong, write its dates as 2021-01-31."
                )
    return replace(table, columns=tuple(columns), notes=tuple(notes))


def _with_classes_as_typed(table: DataTable, target: int, choice: DataChoice) -> DataTable:
    """1.1 and 1.10 are two classes, so decimal labels are read again as text. 1 and 1.0 are one."""
    column = table.columns[target]
    if table.final or not (column.distinct % 1).any():
        return table
    if not Path(choice.source).is_file():  # A pipe can be read only once.
        note = "The classes were read as numbers. To tell 1.1 from 1.10, use --categories."
        return replace(table, notes=(*table.notes, note))
    again = read_table(replace(choice, categories=(*(choice.categories or ()), column.name)))
    if again.names != table.names or not np.array_equal(again.lines, table.lines):
        return table  # The file has changed.
    text = again.columns[target]
    if not any(re.search(r"[.,]\d*0$", label) for label in text.labels or ()):
        return table  # The numbers lost nothing.
    typed = replace(text, values=np.where(np.isnan(column.values), np.nan, text.values))
    return replace(table, columns=(*table.columns[:target], typed, *table.columns[target + 1 :]))


def _task(targets: list[Column], task: str | None, window: int | None) -> str:
    for target in targets:
        if target.gaps == len(target.values):
            raise InputError(f"The target {target.name!r} is empty. Choose another with --target.")
    texts = [target.name for target in targets if target.labels is not None]
    classes = (
        inference.holds_classes(targets[0]) if len(targets) == 1 else inference.is_one_hot(targets)
    )
    task = task or ("classes" if classes and window is None else "regression")
    if task == "classes" and window is not None:
        raise InputError("A window forecasts numbers, so it cannot be used with classes.")
    if task == "regression" and texts:
        raise InputError(
            f"The target {texts[0]!r} holds text, so it must be the only target, as classes."
        )
    if task == "classes" and len(targets) > 1 and not classes:
        raise InputError(
            "Several targets are classes only if each row has a 1 in just one of them."
        )
    return task


def _input_reason(column: Column) -> str:
    how = "scaled" if column.labels is None else f"{len(column.labels):,} categories"
    if column.unit:
        how = f"{'fractions of 1' if column.unit == '%' else column.unit}, {how}"
    return f"{how}; gaps filled from the training rows" if column.gaps else how


def _lacks_target(targets: Sequence[Column]) -> NDArray[np.bool_]:
    return np.asarray(np.any([np.isnan(target.values) for target in targets], axis=0))


def _merged_targets(targets: list[Column], task: str) -> list[Column]:
    """One-hot targets, with a column for each class, become one column of labels."""
    if task != "classes" or len(targets) == 1:
        return targets
    winners = np.argmax([target.values for target in targets], axis=0)
    values = np.where(_lacks_target(targets), np.nan, winners)
    return [Column("class", values, tuple(target.name for target in targets), "text")]
