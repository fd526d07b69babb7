"""Writes an equation out: in words, in symbols, in numbers, and its result."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vizpar.gui.neurons.equations import FORWARD, WIDE_TIMES, Equation, Line, Term, figure
from vizpar.gui.neurons.pen import Box, EmPen, around, colour_of, ems_wide
from vizpar.gui.widgets.canvas import CENTRE, RIGHT

_SIZES = (1.3, 1.2, 1.1, 1.0, 0.9, 0.8)
_ROW, _PADDING = 1.7, 0.4  # in the text's own ems
_CURVE_REACH, _CURVE_HEIGHT = 6.0, 7.5


class _Word(NamedTuple):
    text: str
    term: Term | None = None
    is_number: bool = False

    def width(self, size: float) -> float:
        return ems_wide(self.text, size) + _PADDING * size * self.is_number


def draw_equation(pen: EmPen, box: Box, equation: Equation) -> None:
    left, top, width, height = box
    pen.text((left, top, width, 1.9), equation.title, 1.3, bold=True)
    y = pen.paragraph((left, top + 2), width, equation.meaning, 1.0, "muted") + 0.6
    bottom = top + height - 2.8 * equation.disagrees
    size = _best_size(equation, width, bottom - y)
    gutter, rows = _gutter(equation, size), list(_rows(equation, width, size))
    result, row_height = equation.result, _ROW * size
    pen.text((left, y, gutter, row_height), result.symbol, size, result.colour)
    for starts, row in (*rows, (True, [])):
        if starts:
            pen.text((left, y, gutter, row_height), "= ", size, align=RIGHT)
        _draw_row(pen, left + gutter, y + row_height / 2, row, size)
        y += row_height
    text = "to come" if math.isnan(result.value) else result.text
    place = (
        left + gutter,
        y - row_height * 0.95,
        ems_wide(text, size, True) + size,
        row_height * 0.9,
    )
    if math.isnan(result.value):
        pen.blank(place, text, size, result.colour)
    else:
        pen.pill(place, text, size, result.colour, True, is_result=True)
    if equation.disagrees:
        words = f"The program stored that, but the line comes to {figure(equation.expected)}."
        pen.paragraph((left, y + 0.1), width, words, 1.0, "bad")
    elif equation.net is not None and (room := min(bottom - y - 0.4, _CURVE_HEIGHT)) > 4:
        _draw_sigmoid(
            pen, (left + 2, y + 0.4, min(width - 4, 20), room), equation.net, result.value
        )


def _best_size(equation: Equation, width: float, height: float) -> float:
    """The largest that fits, or one a little smaller that needs fewer rows."""

    def cost(size: float) -> float:
        rows = [sum(word.width(size) for word in row) for _, row in _rows(equation, width, size)]
        too_wide = max(rows, default=0) + _gutter(equation, size) > width
        too_tall = (len(rows) + 1.2) * _ROW * size > height
        return 100 * size if too_wide or too_tall else 0.12 * len(rows) - size

    return min(_SIZES, key=cost)


def _gutter(equation: Equation, size: float) -> float:
    return ems_wide(f"{equation.result.symbol} = ", size)


def _rows(equation: Equation, width: float, size: float) -> Iterator[tuple[bool, list[_Word]]]:
    """Each with whether it starts with an equals sign."""
    lines, width = [_words(equation.line, False)], width - _gutter(equation, size)
    if len(equation.line) > 1:
        lines += [_words(equation.line, True), _words(equation.working, True)]
    for words in filter(None, lines):
        breaks = [n for n, word in enumerate(words) if word.text in (" + ", WIDE_TIMES)]
        starts, row = True, list[_Word]()
        for start, end in zip([0, *breaks], [*breaks, None], strict=True):
            if row and sum(word.width(size) for word in (*row, *words[start:end])) > width:
                yield starts, row
                starts, row = False, []
            row += words[start:end]
        yield starts, row


def _words(line: Line, in_numbers: bool) -> list[_Word]:
    words: list[_Word] = []
    for piece in line:
        if isinstance(piece, str):
            words.append(_Word(piece))
        elif not in_numbers or math.isnan(piece.value):
            words.append(_Word(piece.symbol, piece, in_numbers))
        else:
            follows_sign = piece.value < 0 and words and not words[-1].text.endswith("(")
            words.append(_Word(f"({piece.text})" if follows_sign else piece.text, piece, True))
    return words


def _draw_row(pen: EmPen, x: float, y: float, row: list[_Word], size: float) -> None:
    for word in row:
        box, term = (x, y - 0.7 * size, word.width(size), 1.4 * size), word.term
        if not (term and word.is_number):
            indent = ems_wide(" ", size) * (len(word.text) - len(word.text.lstrip()))
            pen.text(
                (x + indent, *box[1:]), word.text.strip(), size, term.colour if term else "text"
            )
        elif math.isnan(term.value):
            pen.blank(box, word.text, size, term.colour)
        else:
            pen.pill(box, word.text, size, term.colour, True)
        x += box[2]


def _draw_sigmoid(pen: EmPen, box: Box, net: float, value: float) -> None:
    left, top, width, height = box
    top, height = top + 0.6, height - 2.0

    def place(x: float, y: float) -> tuple[float, float]:
        across = (min(max(x, -_CURVE_REACH), _CURVE_REACH) / _CURVE_REACH + 1) / 2
        return left + width * across, top + height * (1 - min(max(y, 0), 1))

    for level in (0, 1):
        pen.line(place(-_CURVE_REACH, level), place(_CURVE_REACH, level), colour_of("line"))
        pen.text(around((left - 0.8, place(0, level)[1]), 1, 1), str(level), 0.9, "muted", CENTRE)
    for x, name in ((-5, "−5"), (0, "sum = 0"), (5, "5")):
        pen.text(around((place(x, 0)[0], top + height + 0.9), 5, 1), name, 0.9, "muted", CENTRE)
    pen.line(place(0, 0), place(0, 1), colour_of("line"))
    xs = np.linspace(-_CURVE_REACH, _CURVE_REACH, 41).tolist()
    pen.polygon([place(x, 1 / (1 + math.exp(-x))) for x in xs], colour_of("muted"), 0.14)
    if math.isfinite(net + value):
        spot = place(net, value)
        pen.polygon([place(net, 0), spot, (left, spot[1])], colour_of(FORWARD, 0.6), 0.1)
        pen.shape(around(spot, 0.8, 0.8), 0.4, colour_of(FORWARD))
