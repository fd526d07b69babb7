"""The options that choose the data and say how to read it, and the parsers of lists of numbers.

They are apart from the other options so that `data`, `predict` and `layout` import no machine.
"""

import argparse
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from vizpar.data.choice import TASKS, DataChoice

DATA_HELP = "a table, or a bundled problem (`vizpar data` lists them)"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
_DECIMALS = {"point": ".", "dot": ".", "comma": ","}


def add_source_option(parser: argparse.ArgumentParser) -> None:
    """`--data`, for commands whose first argument is something else."""
    parser.add_argument("--data", dest="source", metavar="DATA", help=DATA_HELP)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how the file is written (worked out if not given)")
    group.add_argument(
        "--separator",
        type=lambda text: _SEPARATORS.get(text, text),
        help="comma, semicolon, tab, space, bar or any one character",
    )
    group.add_argument(
        "--decimal",
        type=lambda text: _DECIMALS.get(text, text),
        help="point or comma: the decimal mark in numbers such as 1,234",
    )
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    group.add_argument("--encoding", help="such as cp1251 or shift_jis")
    group.add_argument("--sheet", help="the workbook's sheet, by name")
    group.add_argument(
        "--missing", action="append", metavar="VALUES", help="more values that stand for a gap"
    )


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """The data itself comes from an argument whose `dest` is "source"."""
    group = parser.add_argument_group("data (COLUMNS are names, or numbers such as 2 or 1-3,5)")
    for flag, field, help_text in (
        ("--target", "targets", "what to predict"),
        ("--ignore", "ignored", "leave these out"),
        ("--keep", "kept", "use these as inputs, though they would be set aside"),
        ("--categories", "categories", "read these as labels, exactly as typed"),
        ("--numbers", "numbers", "read these as numbers, even codes and values such as -999"),
    ):
        group.add_argument(flag, dest=field, action="append", metavar="COLUMNS", help=help_text)
    group.add_argument("--task", choices=TASKS, help="how to treat the target")
    group.add_argument("--test-share", type=float, metavar="SHARE", help="from 0 to below 1")
    group.add_argument("--window", type=int, metavar="N", help="forecast from N past values")
    group.add_argument(
        "--shape", type=three_numbers, metavar="P,I,O", help="made-up patterns, inputs and outputs"
    )
    add_file_options(parser)


def data_choice_from(arguments: argparse.Namespace) -> DataChoice:
    return DataChoice(**given_options(arguments, (field.name for field in fields(DataChoice))))


def hidden_layers(text: str) -> tuple[int, ...]:
    sizes = whole_numbers(text)
    return () if sizes == (0,) else sizes


def given_options(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that the command has and the user gave."""
    values = {name: getattr(arguments, name, None) for name in names}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if value is not None
    }


def whole_numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,12}([,x×]\d{1,12})*", text.replace(" ", "")):
        raise argparse.ArgumentTypeError(f"{text!r} is not whole numbers with commas between")
    return tuple(int(part) for part in re.findall(r"\d+", text))


def three_numbers(text: str) -> tuple[int, ...]:
    if len(numbers := whole_numbers(text)) != 3:
        raise argparse.ArgumentTypeError(f"{text!r} is not three numbers")
    return numbers
