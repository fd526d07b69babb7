"""The options that commands share, and the Experiment that they describe.

A command adds the groups that it needs; whatever it leaves out keeps its default.
"""

import argparse
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from vizpar.data.choice import TASKS, DataChoice
from vizpar.learn.rules import RULES
from vizpar.machines.choice import MachineChoice
from vizpar.machines.registry import MACHINES, all_options
from vizpar.support.errors import InputError
from vizpar.training.experiment import Experiment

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


def add_network_options(parser: argparse.ArgumentParser, rules: bool = True) -> None:
    """A user's program is its own rule, so its commands leave out the `rules`."""
    group = parser.add_argument_group("network and training (the defaults depend on the data)")
    group.add_argument("--hidden", type=hidden_layers, help="such as 100 or 20,20; 0 for none")
    group.add_argument("--rate", type=float, help="the learning rate")
    group.add_argument("--momentum", type=float, help="from 0 to below 1")
    group.add_argument("--sweeps", type=int, metavar="N", help="passes over the patterns")
    group.add_argument("--seed", type=int, help="for the starting weights and the shuffle")
    if rules:
        group.add_argument("--rule", help=f"{', '.join(RULES)} (the default is batch)")
        group.add_argument("--batch-size", type=int, metavar="N", help="patterns in a minibatch")


def add_program_options(parser: argparse.ArgumentParser, kinds: str) -> None:
    """A user's program, the array that it runs on, and what it trains on."""
    parser.add_argument("program", type=Path, metavar="PROGRAM", help=f"an {kinds} file")
    parser.add_argument("--grid", type=int, metavar="N", help="the MP-1 array's side (128)")
    add_source_option(parser)
    add_network_options(parser, rules=False)
    add_data_options(parser)


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("simulated machine")
    group.add_argument("--machine", dest="kind", choices=MACHINES)
    for name, by_machine in all_options().items():
        option = next(iter(by_machine.values()))
        if option.label:
            default = getattr(MACHINES[next(iter(by_machine))].options, name)
            text = f"{', '.join(by_machine)}: {option.help[:1].lower()}{option.help[1:]}"
            if option.type is str and isinstance(option.choices, Mapping):
                text += f": {', '.join(option.choices)}"
            if default is not None:
                text += f" (default {str(default).strip('()').replace(' ', '')})"
            group.add_argument(_flag(name), help=text.replace("%", "%%"), **_FLAGS[option.type])


def data_choice_from(arguments: argparse.Namespace) -> DataChoice:
    return DataChoice(**_given(arguments, (field.name for field in fields(DataChoice))))


def given_machine_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return _given(arguments, all_options())


def machine_choice_from(
    arguments: argparse.Namespace, default: MachineChoice | None = None
) -> MachineChoice:
    """With no --machine, it is the first machine that has the first option given."""
    given = given_machine_options(arguments)
    implied = [kind for name in given for kind in all_options()[name]]
    kind = getattr(arguments, "kind", None) or next(iter(implied), None)
    return MachineChoice(kind, **given) if kind else default or MachineChoice()


def refuse_unused_options(arguments: argparse.Namespace) -> None:
    """An option that would have no effect is a mistake."""
    given = given_machine_options(arguments)
    for name, value in given.items():
        by_machine = all_options()[name]
        if arguments.kind not in (*by_machine, value):  # --collective may name the machine itself.
            raise InputError(f"{_flag(name)} needs --machine {' or '.join(by_machine)}.")
        needed = by_machine[arguments.kind].needs if arguments.kind in by_machine else ""
        if needed and needed not in given:
            raise InputError(f"{_flag(name)} needs {_flag(needed)}.")


def experiment_from(arguments: argparse.Namespace) -> Experiment:
    """With no --rule, a machine trains by its default rule."""
    given = _given(arguments, (field.name for field in fields(Experiment)))
    machine = machine_choice_from(arguments)
    rule = given.setdefault("rule", machine.spec.rules[0])
    if (rate := getattr(arguments, "rate", None)) is not None:
        given["rates"] = ((rule, rate),)
    given.setdefault("early_stopping", False)  # Only `train` stops a run early.
    given.pop("program", None)  # A command's own argument of that name is a path.
    given.update(data=data_choice_from(arguments), machine=machine)
    return Experiment(**given)


def hidden_layers(text: str) -> tuple[int, ...]:
    sizes = whole_numbers(text)
    return () if sizes == (0,) else sizes


def _given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that the command has and the user gave."""
    values = {name: getattr(arguments, name, None) for name in names}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if value is not None
    }


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def whole_numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,12}([,x×]\d{1,12})*", text.replace(" ", "")):
        raise argparse.ArgumentTypeError(f"{text!r} is not whole numbers with commas between")
    return tuple(int(part) for part in re.findall(r"\d+", text))


def three_numbers(text: str) -> tuple[int, ...]:
    if len(numbers := whole_numbers(text)) != 3:
        raise argparse.ArgumentTypeError(f"{text!r} is not three numbers")
    return numbers


# How a machine's option is parsed, by its type.
_FLAGS: dict[object, dict[str, Any]] = {
    int: {"type": int, "metavar": "N"},
    float: {"type": float, "metavar": "X"},
    str: {"metavar": "NAME"},
    bool: {"action": argparse.BooleanOptionalAction},
    tuple[int, int, int]: {"type": three_numbers, "metavar": "X,Y,Z"},
}
