"""Decides whether each column holds numbers, dates or labels, and reads its values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from vizpar.data import dates
from vizpar.data.choice import DataChoice
from vizpar.data.column import Column, Doubles, find_columns, words
from vizpar.data.encoding import Categories, Encoding, Scaling
from vizpar.data.inference import CLASS_NAMES, is_ordered
from vizpar.data.labels import BLANK, label_key
from vizpar.data.readers import parsing, spelling
from vizpar.data.readers.grid import CellGrid, listed_lines
from vizpar.support.errors import InputError

_MARKS = {".": "point", ",": "comma"}
_FEW_CODES = 12
_MAX_LABELS_TO_MERGE = 2000
_POSTCODE_NAME = re.compile(r"(^| )(zip|plz|post(al)?)( ?codes?)?$")
_DURATION_WORDS = {"duration", "elapsed", "lap", "pace", "runtime"}


@dataclass
class CellReader:
    """Reads the columns of one table, whose cells are trimmed and null where blank.

    When the rows are for a model, its `fields` say how to read each column, and nothing is guessed.
    """

    grid: CellGrid
    choice: DataChoice
    model: Encoding | None = None
    fields: Mapping[int, Scaling | Categories] = field(default_factory=dict)  # by column
    notes: list[str] = field(default_factory=list)
    decimal_used: str | None = None  # for cells that could be read in two ways

    def read(self, cells: Sequence[pl.Series]) -> list[Column]:
        """Each series is named for its column."""
        names = [series.name for series in cells]
        labels = set(find_columns(self.choice.categories or (), names))
        numbers = set(find_columns(self.choice.numbers or (), names))
        for index in labels & numbers:
            raise InputError(f"Column {names[index]!r} cannot be both numbers and categories.")
        if not self._legacy:
            labels |= {i for i, known in self.fields.items() if isinstance(known, Categories)}
        trained = {index for index, known in self.fields.items() if isinstance(known, Scaling)}
        text = (labels | self.grid.text_columns) - numbers - trained
        candidates = {}
        for index in sorted(set(range(len(cells))) - text):
            series = self._without_unit(_without(cells[index], self._gap_words))
            guessing = index not in numbers and not self.model and not self.grid.typed
            if index in numbers or (
                _mostly_numbers(series) and not (guessing and self._holds_codes(series))
            ):
                series = parsing.cast_if_whole(series)
                candidates[index] = series, parsing.marks_shown(series, self.grid.mark)
        shown = set().union(*(marks for _, marks in candidates.values()))
        columns = []
        for index, series in enumerate(cells):
            column = None
            if index in candidates:
                column = self._numbers(index, *candidates[index], shown, index in numbers)
            column = column or self._labels(index, series, index in labels)
            if index in numbers and column.kind == "text":
                raise InputError(f"Column {series.name!r} has no numbers in it.")
            guessing = not self.model and index not in numbers
            columns.append(self._with_blank_label(column, series) if guessing else column)
        return columns

    @property
    def _legacy(self) -> bool:
        return bool(self.model and self.model.legacy)

    @property
    def _gap_words(self) -> frozenset[str]:
        return spelling.GAPS | set(self.choice.missing_values)

    def _lines(self, rows: pl.Series | np.ndarray) -> str:
        return listed_lines(self.grid.lines[np.asarray(rows)])

    def _without_unit(self, cells: pl.Series) -> pl.Series:
        """Measurements that all end in one unit are numbers. A few such as "3 stars" are labels."""
        first = cells.head(1000).drop_nulls().head(1)
        if cells.dtype != pl.String or not first.str.contains(spelling.WITH_UNIT).any():
            return cells
        numbers, units = cells.str.extract_groups(spelling.WITH_UNIT).struct.unnest()
        measured = numbers.n_unique() > _FEW_CODES or numbers.str.contains("[.,]").any()
        if not measured or numbers.count() < cells.count() or units.drop_nulls().n_unique() > 1:
            return cells
        self.notes.append(f"Read column {cells.name!r} as numbers, in {units.drop_nulls()[0]!r}.")
        return numbers.alias(cells.name)

    def _holds_codes(self, cells: pl.Series) -> bool:
        """Postcodes, and digits with leading zeros, name things and do not measure them."""
        name = words(cells.name)
        if _POSTCODE_NAME.search(" ".join(name)):
            evidence = "its name is that of a postcode"
        elif cells.dtype == pl.String and cells.head(1000).str.contains(r"^[0-9]+$").all():
            padded = cells.filter(cells.str.starts_with("0"))
            padded = padded.filter(padded.str.contains(r"^0[0-9]+$"))
            # Minutes and bearings are padded too, but they are short and take many values.
            if padded.is_empty() or (
                len(padded[0]) <= 3
                and cells.n_unique() > _FEW_CODES
                and not set(name) & set(CLASS_NAMES)
            ):
                return False
            evidence = f"it has codes such as {padded[0]!r}"
        else:
            return False
        self.notes.append(
            f"Read column {cells.name!r} as categories, since {evidence}. "
            "If it holds quantities, use --numbers."
        )
        return True

    def _numbers(
        self, index: int, cells: pl.Series, own: set[str], shown: set[str], chosen: bool
    ) -> Column | None:
        """None if so many cells are words that the numbers among them are labels too.

        `own` and `shown` are the decimal marks that this column and the whole table show.
        """
        numbers = cells
        if cells.dtype == pl.String:
            mark = min(own, key=".,".index) if own else self._decimal_mark(cells, shown)
            numbers = parsing.to_numbers(cells, mark, accounting=not self._legacy)
            if numbers.null_count() > cells.null_count():
                unread = numbers.is_null() & _are_filled(cells)
                usable = numbers.count() and (chosen or _are_strays(cells.filter(unread), numbers))
                if not usable:
                    return None
                self._note_gaps(cells, unread)
        values: Doubles = numbers.to_numpy()
        ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if np.isinf(ends).any():
            self._note_gaps(cells, pl.Series(np.isinf(values)))
            values = np.where(np.isinf(values), np.nan, values)
        known = self.fields.get(index)
        missing = known.missing if isinstance(known, Scaling) else ()
        if not self.model and not chosen:
            missing = parsing.find_sentinels(values, *ends)
        if missing and (gaps := np.isin(values, missing)).any():
            codes = " or ".join(f"{code:g}" for code in missing)
            advice = "" if self.model else " If it is a real value, use --numbers."
            self.notes.append(
                f"In column {cells.name!r}, {codes} was read as a gap: {self._lines(gaps)}.{advice}"
            )
        if stated := self.choice.missing_values:
            missing += tuple(parsing.to_numbers(pl.Series(stated), ".").drop_nulls())
        if missing:
            values = np.where(np.isin(values, missing), np.nan, values)
        column = Column(cells.name, values, missing=missing)
        if np.isnan(ends[0]):
            return replace(column, kind="empty")
        if cells.dtype != pl.String or self._legacy:
            return column
        return self._as_fractions(column, cells)

    def _as_fractions(self, column: Column, cells: pl.Series) -> Column:
        """20% is 0.2, as in a spreadsheet. Cells without the sign are put on the same scale."""
        signed = cells.str.contains("[%％]").fill_null(False).to_numpy()
        values = column.values
        if not signed.any():
            return column
        plain = ~signed & ~np.isnan(values)
        are_per_cent = parsing.fits_better_scaled(values[plain], values[signed] / 100, 0.01)
        if plain.any():
            self.notes.append(
                f"Column {column.name!r} has some numbers without a per cent sign. They were read "
                f"as {'percentages' if are_per_cent else 'fractions of 1'}, which fits the "
                f"others: {self._lines(plain)}."
            )
        fractions = np.where(signed | are_per_cent, values / 100, values)
        return replace(column, values=fractions, unit="%")

    def _decimal_mark(self, cells: pl.Series, shown: set[str]) -> str:
        """For a column that does not show its mark, where 1,234 may be large or small."""
        if self.grid.typed and not self.choice.decimal:
            return "."
        trained = self.model.decimal if self.model else None
        pattern = spelling.AMBIGUOUS if self._legacy else spelling.AMBIGUOUS_WITH_SIGNS
        doubtful = cells.str.contains(pattern)
        if not self.choice.decimal and "," not in shown and trained != ",":
            with_commas = cells.str.contains(",", literal=True)
            doubtful = with_commas if self._legacy or with_commas.any() else doubtful
        rows = [row for row in doubtful.arg_true().head(100) if spelling.is_number(cells[row])]
        if not rows:
            return "."
        cell = cells[rows[0]]
        written = "," if "," in cell else "."
        where = f"{cell!r} on line {self.grid.lines[rows[0]]}, column {cells.name!r},"
        mark, reason = self.choice.decimal, None
        if mark is None and len(shown) == 1:
            mark = next(iter(shown))
            if "," in (mark, written):
                reason = f"since the decimal mark is a {_MARKS[mark]} elsewhere"
        elif mark is None and trained:
            mark, reason = trained, "as in training"
        elif mark is None:
            small = parsing.to_numbers(cells, written).to_numpy()
            marked = doubtful.fill_null(False).to_numpy()
            if not self._legacy and parsing.fits_better_scaled(small[marked], small[~marked], 1000):
                mark, reason = spelling.other_mark(written), "which fits the column's other numbers"
            elif written == ",":
                raise InputError(
                    f"{where} may have a decimal comma or a thousands mark. "
                    "Say which with --decimal comma or --decimal point."
                )
            else:
                mark, reason = ".", "though its point could mark thousands"
        if reason:
            value, other = parsing.to_numbers(pl.Series([cell]), mark)[0], spelling.other_mark(mark)
            advice = f"If that is wrong, use --decimal {_MARKS[other]}."
            self.notes.append(f"Read {where} as {value:g}, {reason}. {advice}")
        self.decimal_used = mark
        return mark

    def _note_gaps(self, cells: pl.Series, unread: pl.Series) -> None:
        if unread.any():
            example = str(cells.filter(unread)[0])[:40]
            self.notes.append(
                f"Column {cells.name!r} has cells that are not numbers, such as {example!r}. "
                f"They count as gaps: {self._lines(unread)}."
            )

    def _labels(self, index: int, cells: pl.Series, chosen: bool) -> Column:
        if cells.dtype != pl.String:
            cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        found = cells.drop_nulls().unique().sort()
        gaps = self._gap_labels(index, found, chosen)
        labels = found.filter(~found.is_in(list(gaps)))
        if labels.is_empty():
            return Column(cells.name, np.full(len(cells), np.nan), None, "empty")
        codes = cells.cast(pl.Enum(labels), strict=False).to_physical().cast(pl.Float64).to_numpy()
        column = Column(cells.name, codes, tuple(labels.to_list()), "text")
        head = labels.head(1000)
        if not chosen and head.str.contains(spelling.DATE).sum() >= 0.8 * len(head):
            column = replace(column, kind="date")
            if not self.model and head.str.contains(f"^{spelling.DURATION}$").all():
                return self._durations(column)
        return self._merged(column) if len(labels) <= _MAX_LABELS_TO_MERGE else column

    def _gap_labels(self, index: int, found: pl.Series, chosen: bool) -> frozenset[str]:
        """NA usually means "not available", but among codes it may be North America."""
        known = self.fields.get(index)
        if isinstance(known, Categories):
            return self._gap_words - set(known.labels)
        if self.grid.typed and index in self.grid.text_columns:
            return frozenset(["?", *self.choice.missing_values])
        gaps, stated = self._gap_words, self.choice.missing_values
        if self.model or len(found) > _MAX_LABELS_TO_MERGE or "NA" not in found or "NA" in stated:
            return gaps
        others = set(found) - gaps
        if chosen and not all(map(spelling.is_number, others)):
            return gaps - {"NA"}
        if len(others) > 1 and all(re.fullmatch("[A-Z]{2}", label) for label in others):
            self.notes.append(
                f"In column {found.name!r}, NA was read as a label, like {min(others)}. "
                "If it means a gap, use --missing NA."
            )
            return gaps - {"NA"}
        if any(re.fullmatch("[A-Z]{2,5}", label) for label in others):
            self.notes.append(
                f"In column {found.name!r}, NA was read as a gap. If it is a label, use "
                "--categories."
            )
        return gaps

    def _durations(self, column: Column) -> Column:
        """Seconds, unless the column could be the time of day at which each row was recorded."""
        seconds = dates.as_numbers(column)[0]
        longest = max(column.labels or (), key=lambda label: (label.count(":"), len(label), label))
        lead = int(longest.partition(":")[0])
        is_short = longest.count(":") == 2 and lead < 6
        if _DURATION_WORDS & set(words(column.name)) or (
            (is_short or lead > 24) and not is_ordered(seconds.values)
        ):
            return seconds
        return column

    def _merged(self, column: Column) -> Column:
        """Labels that differ only in how they were typed become the commonest whole word."""
        labels = column.labels or ()
        key = label_key(labels)
        if self.model or len(set(map(key, labels))) == len(labels):
            return column
        counts = Counter(column.values[~np.isnan(column.values)].astype(int).tolist())
        ranked = [labels[code] for code, _ in reversed(counts.most_common())]
        commonest = {key(label): label for label in sorted(ranked, key=lambda x: len(x) > 1)}
        kept = tuple(sorted(commonest.values()))
        other = next(label for label in labels if label not in kept)
        self.notes.append(
            f"Column {column.name!r} spells a label in several ways: "
            f"{other!r} was read as {commonest[key(other)]!r}."
        )
        respelt = replace(column, labels=tuple(commonest[key(label)] for label in labels))
        positions = respelt.positions_in(kept)
        return replace(column, values=np.where(positions < 0, np.nan, positions), labels=kept)

    def _with_blank_label(self, column: Column, cells: pl.Series) -> Column:
        """A column with one mark, such as "yes" or 1, and otherwise blank, has two values."""
        blanks, rows = cells.null_count(), len(cells)
        if not blanks or blanks != column.gaps or rows - blanks < max(2, rows / 50):
            return column
        lowest, highest = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
        if lowest != highest or column.kind == "date" or (column.labels is None and lowest != 1):
            return column
        mark = column.text(lowest)
        self.notes.append(f"Column {column.name!r} is {mark!r} or blank, so blank is a value too.")
        return Column(column.name, 1.0 * ~np.isnan(column.values), (BLANK, mark), "text")


def _without(cells: pl.Series, gaps: frozenset[str]) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    found = cells.is_in(list(gaps))
    return cells.set(found.fill_null(False), None) if found.any() else cells


def _are_filled(cells: pl.Series) -> pl.Series:
    """False for blank cells, and for words that stand for a gap among numbers."""
    return ~cells.str.to_lowercase().is_in(list(spelling.NUMBER_GAPS)).fill_null(True)


def _mostly_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return True
    some = parsing.sample(cells)
    given = some.filter(_are_filled(some))
    return parsing.to_numbers(given, ".").count() * 2 > len(given)


def _are_strays(texts: pl.Series, numbers: pl.Series) -> bool:
    """A few words among measurements are mistakes, but "2, 3, 4, more" is a set of categories."""
    measured = numbers.n_unique() > _FEW_CODES or bool((numbers != numbers.round()).any())
    if measured and texts.n_unique() <= 2:
        return True
    return len(texts) <= max(1, len(numbers) * (0.1 if measured else 0.01))
