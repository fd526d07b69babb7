"""Decides whether each column holds numbers, dates or text, and reads its values."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from vizpar.data.column import Column, Doubles, Rows, folded
from vizpar.data.readers import spelling
from vizpar.data.readers.grid import listed_lines
from vizpar.support.errors import InputError

_SAMPLE = 1000
_MARKS = {".": "point", ",": "comma"}
_FEW_CODES = 12
_MAX_LABELS_TO_MERGE = 2000


@dataclass
class CellReader:
    """Reads the columns of one table, whose cells are trimmed and null where blank."""

    lines: Rows
    notes: list[str]
    decimal: str | None  # settles cells that could be read two ways
    default_decimal: str | None = None  # settles them if the file itself does not
    parsed_mark: str = "."  # the mark of the columns that are already numbers
    settled_by: str | None = None  # the mark that did settle some

    def read(self, cells: list[pl.Series], text_columns: frozenset[int]) -> list[Column]:
        """Each series is named for its column."""
        cells = [_without(series, spelling.GAPS) for series in cells]
        cells = [
            series if index in text_columns else self._without_unit(series)
            for index, series in enumerate(cells)
        ]
        numeric = {
            index: _marks_shown(series, self.parsed_mark)
            for index, series in enumerate(cells)
            if index not in text_columns and _mostly_numbers(series)
        }
        shown = set().union(*numeric.values())
        columns = []
        for index, series in enumerate(cells):
            column = None
            if series.null_count() == len(series):
                column = Column(series.name, np.full(len(series), np.nan), None, "empty")
            elif index in numeric:
                column = self._numbers(series, numeric[index], shown)
            columns.append(column or self._text(series))
        return columns

    def _without_unit(self, cells: pl.Series) -> pl.Series:
        """Measurements that all end in one unit. A few such as "3 stars" are labels."""
        first = cells.head(_SAMPLE).drop_nulls().head(1)
        if cells.dtype != pl.String or not first.str.contains(spelling.WITH_UNIT).any():
            return cells
        numbers, units = cells.str.extract_groups(spelling.WITH_UNIT).struct.unnest()
        measured = numbers.n_unique() > _FEW_CODES or numbers.str.contains("[.,]").any()
        if not measured or numbers.count() < cells.count() or units.drop_nulls().n_unique() > 1:
            return cells
        self.notes.append(f"Read column {cells.name!r} as numbers, in {units.drop_nulls()[0]!r}.")
        return numbers.alias(cells.name)

    def _numbers(self, cells: pl.Series, own: set[str], shown: set[str]) -> Column | None:
        """None if so many cells are words that the numbers among them are categories too."""
        numbers = cells
        if cells.dtype == pl.String:
            mark = min(own, key=".,".index) if own else self._settle(cells, shown)
            numbers = _parse(cells, mark)
            if numbers.null_count() > cells.null_count():
                unread = numbers.is_null() & _without(cells, spelling.NUMBER_GAPS).is_not_null()
                if not _are_strays(cells.filter(unread), numbers):
                    return None
                self._note_gaps(cells, unread)
        if not np.isfinite(float(numbers.sum())):
            self._note_gaps(cells, numbers.is_infinite().fill_null(False))
            numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
        return Column(cells.name, numbers.to_numpy())

    def _settle(self, cells: pl.Series, shown: set[str]) -> str:
        """The decimal mark of a column that does not show it: 1,234 may be large or small."""
        if not self.decimal and "," not in shown and self.default_decimal != ",":
            doubtful = cells.str.contains(",", literal=True)
        else:
            doubtful = cells.str.contains(spelling.TWO_WAYS)
        rows = [row for row in doubtful.arg_true().head(100) if spelling.is_number(cells[row])]
        if not rows:
            return "."
        cell = cells[rows[0]]
        where = f"{cell!r} on line {self.lines[rows[0]]}, column {cells.name!r},"
        mark = self.decimal or (next(iter(shown)) if len(shown) == 1 else self.default_decimal)
        if mark is None and "," in cell:
            raise InputError(
                f"{where} may have a decimal comma or a thousands mark. "
                "Say which with --decimal comma or --decimal point."
            )
        mark = self.settled_by = mark or "."
        if not self.decimal and shown != set(_MARKS):
            self.notes.append(
                f"Read {where} as {_parse(pl.Series([cell]), mark)[0]:g}, since the decimal mark "
                f"is a {_MARKS[mark]} elsewhere. If that is wrong, use "
                f"--decimal {_MARKS[spelling.other_mark(mark)]}."
            )
        return mark

    def _note_gaps(self, cells: pl.Series, unread: pl.Series) -> None:
        if unread.any():
            example = str(cells.filter(unread)[0])[:40]
            self.notes.append(
                f"Column {cells.name!r} has cells that are not numbers, such as {example!r}. "
                f"They count as gaps: {listed_lines(self.lines[unread.to_numpy()])}."
            )

    def _text(self, cells: pl.Series) -> Column:
        labels = cells.drop_nulls().unique().sort()
        codes = cells.cast(pl.Enum(labels)).to_physical().cast(pl.Float64).to_numpy()
        dates = labels.head(_SAMPLE).str.contains(spelling.DATE).arg_true()
        kind = "date" if len(dates) >= 0.8 * min(len(labels), _SAMPLE) else "text"
        column = Column(cells.name, codes, tuple(labels.to_list()), kind)
        return self._merged(column) if len(labels) <= _MAX_LABELS_TO_MERGE else column

    def _merged(self, column: Column) -> Column:
        """Labels that differ only in how they were typed become the commonest spelling."""
        labels = column.labels or ()
        if len(set(map(folded, labels))) == len(labels):
            return column
        counts = Counter(column.values[~np.isnan(column.values)].astype(int).tolist())
        default = {folded(labels[code]): labels[code] for code, _ in reversed(counts.most_common())}
        kept = tuple(sorted(default.values()))
        other = next(label for label in labels if label not in kept)
        self.notes.append(
            f"Column {column.name!r} spells a label in several ways: "
            f"{other!r} was read as {default[folded(other)]!r}."
        )
        positions = column.positions_in(kept)
        values: Doubles = np.where(positions < 0, np.nan, positions)
        return Column(column.name, values, kept, column.kind)


def _without(cells: pl.Series, gaps: frozenset[str]) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    found = (cells if gaps is spelling.GAPS else cells.str.to_lowercase()).is_in(list(gaps))
    return cells.set(found.fill_null(False), None) if found.any() else cells


def _sample(cells: pl.Series) -> pl.Series:
    given = cells.drop_nulls()
    return given.gather_every(len(given) // _SAMPLE + 1)


def _plain(cells: pl.Series) -> pl.Series:
    text = cells.str.normalize("NFKC").str.replace("−", "-", literal=True)
    return text.str.replace_all(spelling.ORNAMENT, "")


def _mostly_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return True
    sample = _without(_sample(cells), spelling.NUMBER_GAPS).drop_nulls()
    return _parse(sample, ".").count() * 2 > len(sample)


def _marks_shown(cells: pl.Series, parsed_mark: str) -> set[str]:
    """The decimal marks that some of these cells must have."""
    if cells.dtype != pl.String:
        values = cells.head(_SAMPLE).to_numpy()
        return {parsed_mark} if (np.modf(values)[0] ** 2 > 0).any() else set()

    def shown_in(part: pl.Series) -> set[str]:
        text = _plain(part)
        point, comma = (text.str.contains(spelling.number_pattern(mark)) for mark in ".,")
        counts = {".": (point & ~comma).sum(), ",": (comma & ~point).sum()}
        return {max(counts, key=counts.__getitem__)} if any(counts.values()) else set()

    return shown_in(_sample(cells)) or shown_in(cells.filter(cells.str.contains("[.,]")))


def _parse(cells: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is no number."""
    simple = cells
    if mark == ",":  # A point is then a thousands mark, which the quick way must not accept.
        simple = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = simple.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    text = pl.lit(_plain(cells.gather(rest)))
    readings = [
        pl.when(text.str.contains(spelling.number_pattern(each))).then(
            text.str.replace_all(f"[{spelling.other_mark(each)} '’]", "")
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
        )
        for each in (mark, spelling.other_mark(mark))
    ]
    return numbers.scatter(rest, pl.select(pl.coalesce(readings)).to_series())


def _are_strays(words: pl.Series, numbers: pl.Series) -> bool:
    """A few words among measurements are mistakes; "2, 3, 4, more" is a set of categories."""
    measured = numbers.n_unique() > _FEW_CODES or bool((numbers != numbers.round()).any())
    if measured and words.n_unique() <= 2:
        return True
    return len(words) <= max(1, len(numbers) * (0.1 if measured else 0.01))
