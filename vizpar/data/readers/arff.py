"""Weka's ARFF files, dense or sparse."""

import re
from typing import NamedTuple

from vizpar.data.readers.grid import CellGrid, check_extent, grid_of_rows, listed_lines
from vizpar.support.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# A value, or the start of a comment.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}%]+")
_WEIGHT = re.compile(r",\s*\{[^{},]*\}\s*(%.*)?$")
_OPENING = re.compile(r"^[ \t]*@relation\b", re.IGNORECASE | re.MULTILINE)


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    default: str  # its value in a sparse row that leaves it out


def is_arff(text: str) -> bool:
    return bool(_OPENING.search(text, 0, 200_000))


def read_arff(text: str) -> CellGrid:
    attributes: list[_Attribute] = []
    rows, lines, weighted, in_data = [], [], [], False
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        if not in_data:
            in_data = content.lower().startswith("@data")
            if declared := _ATTRIBUTE.match(content):
                attributes.append(_attribute(declared[1], declared[2], line))
            if in_data:
                check_extent(text.count("\n") - line, len(attributes))
            continue
        if "{" in content[1:] and content[0] != "%" and (weight := _WEIGHT.search(content)):
            content = content[: weight.start()]
            weighted.append(line)
        sparse = content.startswith("{")
        if (values := _values(content)) or sparse:
            rows.append(_row(values, sparse, attributes, line))
            lines.append(line)
    names = [attribute.name for attribute in attributes]
    grid = grid_of_rows("ARFF", rows, lines, len(names))
    grid.names, grid.typed = names, True
    grid.text_columns = frozenset(i for i, each in enumerate(attributes) if not each.numeric)
    target = next((i for i, name in enumerate(names) if name.lower() == "class"), len(names) - 1)
    grid.targets = (target,)
    grid.task = None if target in grid.text_columns else "regression"
    if weighted:
        grid.notes.append(f"Instance weights are not used: {listed_lines(weighted)}.")
    return grid


def _attribute(name: str, kind: str, line: int) -> _Attribute:
    if kind.lower().startswith("relational"):
        raise InputError(f"Line {line} declares a relational attribute, which is not one column.")
    labels = _values(kind) if kind.startswith("{") else []
    numeric = kind.lower().startswith(("numeric", "real", "integer"))
    return _Attribute(_unquoted(name), numeric, labels[0] if labels else "0")


def _values(content: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(content) if token[0] != "%"]


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _row(values: list[str], sparse: bool, attributes: list[_Attribute], line: int) -> list[str]:
    if not sparse and len(values) != len(attributes):
        raise InputError(f"Line {line} has {len(values)} values for {len(attributes)} attributes.")
    if not sparse:
        return values
    row = [attribute.default for attribute in attributes]
    try:
        for index, value in zip(values[::2], values[1::2], strict=True):
            row[int(index)] = value
    except (ValueError, IndexError):
        raise InputError(f"Line {line} is not a list of attribute numbers and values.") from None
    return row
