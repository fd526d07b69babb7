"""Guesses what a table's columns are for. Each guess has a reason to show the user."""

from collections.abc import Sequence

import numpy as np

from vizpar.data.column import Column, Doubles, words

MAX_CATEGORIES = 100
_HEAD = 2000  # Checking this many rows first rules out most guesses quickly.
_FEW_CLASSES = 10
_ENOUGH_ROWS = 20  # With fewer, patterns in a column are as likely to be chance.

CLASS_NAMES = ("class", "label", "species", "digit", "variety", "diagnosis", "survived")
_TARGET_NAMES = ("target", "outcome", "output", "response", *CLASS_NAMES)
_ID_WORDS = ("id", "uuid", "guid", "idx", "rownames", "rowid")
_REMARK_NAMES = ("remark", "comment", "note", "description")
_ROW_NAMES = ("index", "no", "nr", "row", "number", "unnamed 0", "")
_TIME_WORDS = ("year", "month", "week", "day", "date", "time", "timestamp", "t", "step", "period")

Reasons = dict[int, str]  # by column, counted from 0


def unusable_columns(columns: Sequence[Column]) -> Reasons:
    """The columns that would mislead a network, or that it cannot use."""
    reasons = {
        index: reason
        for index, column in enumerate(columns)
        if (reason := _why_unusable(column, index, len(columns)))
    }
    if _split_at_decimal_comma(columns):
        last = len(columns) - 1
        reasons[last] = "seems to be the decimals of the column before, split at a comma"
    usable = [index for index in range(len(columns)) if index not in reasons]
    times = [i for i in usable if is_time(columns[i]) and is_ordered(columns[i].values)]
    if len(usable) == 2 and times and all(columns[i].labels is None for i in usable):
        reasons[times[0]] = "the time of each row"
    return reasons


def guess_targets(columns: Sequence[Column], unusable: Reasons, named: bool) -> Reasons:
    """`named` says whether the file has a header."""
    usable = [index for index in range(len(columns)) if index not in unusable]
    if not usable:
        return {}
    for name in _TARGET_NAMES:
        called = [i for i in usable if words(columns[i].name) in ([name], [name, "name"])]
        if called:
            return {called[-1]: "its name says so"}
    for end in (usable[::-1], usable):
        if block := _one_hot_block(columns, end, named):
            return dict.fromkeys(sorted(block), "one column for each class")
    first, last = columns[usable[0]], columns[usable[-1]]
    if last.labels is None and len(usable) > 1:
        texts = sum(columns[index].labels is not None for index in usable)
        if not named and first.labels is not None and texts == 1:
            return {usable[0]: "the only column of labels"}
        if not named and holds_classes(first) and _is_grouped(first) and not holds_classes(last):
            return {usable[0]: "the rows are grouped by it"}
        if not named and holds_classes(first) and _ends_with_input(columns, usable):
            return {usable[0]: "it holds classes, and the last column does not"}
        ends_with_names = columns[-1].kind == "text" and usable[0] == 0
        if ends_with_names and holds_classes(last) and not _is_whole(first) and not first.labels:
            return {0: "the first column, as the rows' names come last"}
        if siblings := _last_siblings(columns, usable):
            return dict.fromkeys(siblings, "the last columns, named alike")
    return {usable[-1]: "the last usable column"}


def holds_classes(column: Column) -> bool:
    if column.labels is not None:
        return True
    if column.unit or len(np.unique(column.values[:_HEAD])) > 1000:
        return False
    count, rows = len(column.distinct), len(column.values)
    is_named = bool(set(words(column.name)) & set(CLASS_NAMES))
    if count <= 2:
        return rows > count
    if not _is_whole(column):  # Classes may be numbered like sections: 1.1, 1.2, 2.1.
        return is_named and count <= _FEW_CLASSES and count * 2 <= rows
    if is_named:
        return True
    if count <= _FEW_CLASSES:
        return count * 2 <= rows
    # Many classes are numbered from 0 or 1 and about equally common, unlike counts of things.
    sizes = np.unique(column.values[~np.isnan(column.values)], return_counts=True)[1]
    numbered = column.distinct[0] in (0, 1) and np.ptp(column.distinct) == count - 1
    return bool(numbered and count <= 50 and sizes.min() >= max(10, sizes.max() / 2))


def is_one_hot(columns: Sequence[Column], rows: int | None = None) -> bool:
    """In every row, one of these columns is 1 and the others are 0 or -1."""
    if len(columns) < 2 or any(column.labels is not None for column in columns):
        return False
    values = np.array([column.values[:rows] for column in columns])
    values = values[:, ~np.isnan(values).any(axis=0)]
    return bool(
        values.size and np.isin(values, (-1, 0, 1)).all() and ((values == 1).sum(0) == 1).all()
    )


def copies_labels(column: Column, labels: Column) -> bool:
    """Whether `column` is a copy of the class, perhaps under other names."""
    for rows in (slice(_HEAD), slice(None)):
        pairs = np.column_stack([column.values[rows], labels.values[rows]])
        pairs = pairs[~np.isnan(pairs).any(axis=1)]
        count = len(np.unique(pairs[:, 1]))
        if len(pairs) < max(_ENOUGH_ROWS, 2 * count) or len(np.unique(pairs[:, 0])) != count:
            return False
        if len(np.unique(pairs @ [1, 1j])) != count:
            return False
    return True


def is_time(column: Column) -> bool:
    return column.kind == "date" or bool(set(words(column.name)) & set(_TIME_WORDS))


def _why_unusable(column: Column, index: int, width: int) -> str | None:
    name, rows = words(column.name), len(column.values) - column.gaps
    if not rows:
        return "empty"
    if column.kind == "date":
        return "dates or times"
    if name and name[-1] in _ID_WORDS and name[0] not in ("target", "class", "label"):
        return "an identifier, by its name"
    if column.labels is not None and " ".join(name).removesuffix("s") in _REMARK_NAMES:
        return "remarks, by its name"
    if column.labels is not None:
        count = len(column.labels)
        many = count > MAX_CATEGORIES or (rows >= 10 and count > 0.6 * rows)
        is_class = bool(name) and name[0] in _TARGET_NAMES and count * 2 <= rows
        return f"names or free text: {count:,} different values" if many and not is_class else None
    nameless = name[:1] == ["column"] or " ".join(name) in _ROW_NAMES
    # In a table of two columns, a named 1, 2, 3... is the x of a curve.
    may_count = width > 2 or (width == 2 and index == 0 and nameless)
    enough = rows >= (5 if nameless else _ENOUGH_ROWS)
    if may_count and enough and _is_whole(column) and _counts_rows(column, index == 0, nameless):
        return None if not nameless and _may_be_setting(column) else "row numbers"
    return None


def _may_be_setting(column: Column) -> bool:
    """A column such as temperature 20, 21, 22 counts up, but row numbers would not start at 20."""
    start = np.fmin.reduce(column.values)
    numbering = {*_ROW_NAMES, *_TIME_WORDS, "num", "serial", "code"} & set(words(column.name))
    return bool(start < 1000 and start not in (0, 1, 100, 101) and not numbering)


def _is_whole(column: Column) -> bool:
    head = column.values[:_HEAD]
    return bool(np.all((head == np.round(head)) | np.isnan(head)))


def is_ordered(values: Doubles) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _counts_rows(column: Column, is_first: bool, nameless: bool) -> bool:
    head = column.values[:_HEAD]
    if len(np.unique(head)) < 0.9 * len(head):
        return False
    rows, distinct = len(column.values), column.distinct
    if len(distinct) == rows and np.ptp(distinct) == rows - 1:
        return is_first or is_ordered(column.values)
    if not is_first or rows < _ENOUGH_ROWS:
        return False
    # Filtered or shuffled row numbers still lie close together, and serial numbers are long.
    close = np.ptp(distinct) < (10 if nameless else 2) * rows
    if nameless:
        return bool((close and len(distinct) == rows) or np.median(distinct) > 1e5)
    return bool(close) and is_ordered(column.values)


def _split_at_decimal_comma(columns: Sequence[Column]) -> bool:
    """Unquoted decimal commas (4,1 and 12) make a last column of digits 1 to 9, and blanks."""
    last = columns[-1]
    if len(columns) < 3 or not 0.02 < last.gaps / len(last.values) < 0.25:
        return False
    if not all(column.labels is None and _is_whole(column) for column in columns):
        return False
    return np.array_equal(last.distinct, range(1, 10))


def _one_hot_block(columns: Sequence[Column], inward: list[int], named: bool) -> list[int]:
    """The run of columns that marks each row's class. `inward` starts at one end of the table."""
    block: list[int] = []
    for index in inward[:-1]:
        if not np.isin(columns[index].values[:_HEAD], (-1, 0, 1)).all():
            break
        block.append(index)
        chosen = [columns[i] for i in block]
        if is_one_hot(chosen, _HEAD) and is_one_hot(chosen):
            # One-hot inputs look the same, but usually have other columns of 0 and 1 beside them.
            alone = not np.isin(columns[inward[len(block)]].values[:_HEAD], (0, 1)).all()
            at_end = inward[0] > inward[-1]
            return block if (at_end and (alone or not named)) or (alone and not named) else []
        if (sum(column.values[:_HEAD] == 1 for column in chosen) > np.int_(1)).any():
            break
    return []


def _ends_with_input(columns: Sequence[Column], usable: list[int]) -> bool:
    """Whether the last column is constant, or one of many pixels with the same range."""
    tops = [np.fmax.reduce(columns[index].values[:_HEAD]) for index in usable]
    last = columns[usable[-1]]
    shared = tops[-1] != tops[0] and tops.count(tops[-1]) > max(4, len(tops) / 2)
    return len(last.distinct) == 1 or (shared and not holds_classes(last))


def _is_grouped(column: Column) -> bool:
    runs = np.count_nonzero(np.diff(column.values)) + 1
    return bool(1 < runs <= 2 * len(column.distinct) and len(column.values) >= 5 * runs)


def _last_siblings(columns: Sequence[Column], usable: list[int]) -> list[int]:
    """Such as Y1 and Y2, or a heating load and a cooling load that rise and fall together."""
    stems = [words(columns[index].name)[:1] for index in usable]
    run = [index for index, stem in zip(usable, stems, strict=True) if stem == stems[-1]]
    if not 2 <= len(run) <= len(usable) / 2 or run != usable[-len(run) :]:
        return []
    if any(columns[index].labels is not None or columns[index].gaps for index in run):
        return []
    if stems[-1] in (["y"], ["out"], ["output"], ["target"]):
        return run
    with np.errstate(all="ignore"):
        together = np.corrcoef([columns[index].values[:_HEAD] for index in run]).min() > 0.9
    return run if together and len(run) <= len(usable) / 4 else []
