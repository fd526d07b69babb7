"""Apply a saved model to the raw rows of a table, and write the results as CSV."""

import argparse
import sys
from pathlib import Path

from vizpar.cli.data_options import add_file_options, data_choice_from
from vizpar.cli.output import add_json_option, print_json, print_notes
from vizpar.support.files import check_destination


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from `vizpar train --save`")
    parser.add_argument("source", metavar="FILE", help="a table with the model's input columns")
    parser.add_argument("--out", type=Path, metavar="PATH", help="write here, not to the screen")
    add_json_option(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.support.tables import save_csv, write_csv
    from vizpar.training.model import load_model

    if arguments.out:
        check_destination(arguments.out, arguments.model, Path(arguments.source))
    predictions = load_model(arguments.model).predict(data_choice_from(arguments))
    print_notes(predictions.notes)
    if arguments.out:
        save_csv(arguments.out, predictions)
    if arguments.json:
        rows = list(predictions.rows())
        print_json({"columns": predictions.header, "rows": rows, "notes": predictions.notes})
    elif not arguments.out:
        write_csv(sys.stdout.buffer, predictions, line_end="\n")
    return 0
