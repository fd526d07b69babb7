"""Compare an MPL training program with serial backpropagation, phase by phase."""

import argparse
from dataclasses import asdict
from pathlib import Path

from vizpar.cli import options
from vizpar.cli.output import add_json_option, print_json
from vizpar.cli.report import print_error, printable
from vizpar.support.diagnostics import SourceError
from vizpar.support.errors import InputError

_SWEEPS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", type=Path, metavar="PROGRAM", help="an .mpl or .vizpar file")
    options.add_source_option(parser)
    parser.add_argument("--hidden", type=options.hidden_layers, help="neurons; 0 for none")
    parser.add_argument("--grid", type=int, metavar="N", help="the array's side (128)")
    parser.add_argument("--sweeps", type=int, default=_SWEEPS, help=f"to compare ({_SWEEPS})")
    parser.add_argument("--rate", type=float, help="the learning rate")
    parser.add_argument("--momentum", type=float, help="by default some, if the program has any")
    parser.add_argument("--seed", type=int, help="for the starting weights and the shuffle")
    add_json_option(parser)
    options.add_data_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.grading.check import Verdict, check
    from vizpar.grading.headless import exercising_momentum, machine_for_file
    from vizpar.machines.maspar.machine import MasParMachine

    if arguments.program.suffix.lower() == ".tao":
        raise InputError("Only MPL programs can be checked. `vizpar run` runs TAO.")
    compile_error = None
    try:
        machine = machine_for_file(arguments.program, options.experiment_from(arguments))
    except SourceError as error:
        verdict = Verdict(False, compile_error := str(error))
    else:
        if not isinstance(machine, MasParMachine):
            reason = "it uses none of the host's sizes, such as INPUTS, HIDDEN and SWEEPS"
            verdict = Verdict(False, f"The program never trains: {reason}.")
        elif arguments.momentum is None:
            verdict = check(exercising_momentum(machine), arguments.sweeps)
        else:
            verdict = check(machine, arguments.sweeps)
    if arguments.json:
        print_json({**asdict(verdict), "error": compile_error})
    if not verdict.ok:
        print_error(verdict.message)
    elif not arguments.json:
        print(printable(verdict.message))
    return 0 if verdict.ok else 1
