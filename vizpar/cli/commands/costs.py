"""List the clocks that the MP-1's model charges for each operation."""

import argparse

from vizpar.cli.output import add_json_option, print_json, table_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cost_option(parser)
    add_json_option(parser)


def add_cost_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cost",
        dest="clocks",
        action="append",
        type=_override,
        metavar="NAME=CLOCKS",
        help="change one of the costs that `vizpar costs` lists; may be repeated",
    )


def run(arguments: argparse.Namespace) -> int:
    from vizpar.simd.costs import CLOCK_SECONDS, COSTS, clock_table

    costs = dict(COSTS)
    for name, clocks in clock_table(arguments.clocks or ()).items():
        if clocks != COSTS[name].clocks:
            costs[name] = COSTS[name]._replace(clocks=clocks, basis="yours")
    if arguments.json:
        rows = [{"name": name, **cost._asdict()} for name, cost in costs.items()]
        print_json({"clock_seconds": CLOCK_SECONDS, "rows": rows})
        return 0
    print(f"Modelled clocks of {CLOCK_SECONDS * 1e9:.0f} ns. Change one with --cost NAME=CLOCKS.\n")
    lines = [(name, f"{n:g}", f"{what} ({basis})") for name, (n, what, basis) in costs.items()]
    print(*table_lines(lines, "<>"), sep="\n")
    return 0


def _override(text: str) -> tuple[str, float]:
    name, _, clocks = text.partition("=")
    try:
        return name.strip(), float(clocks)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like float_add=120") from None
