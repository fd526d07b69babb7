"""Measure this computer's latency, bandwidth and compute rate, as the link "calibrated"."""

import argparse
import sys
from dataclasses import asdict

from vizpar.cli.output import add_json_option, print_json, print_lines
from vizpar.support.wording import duration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from vizpar.machines import calibrated
    from vizpar.mpi.calibration import RANKS, calibrate
    from vizpar.mpi.world import check_installed

    check_installed()
    print(f"Timing {RANKS} ranks. Other busy programs will spoil the figures.", file=sys.stderr)
    found, worst_miss = calibrate()
    calibrated.save(found)
    if arguments.json:
        print_json(asdict(found) | {"worst_miss": worst_miss, "saved": str(calibrated.path())})
        return 0
    print_lines(
        f"Latency    {duration(found.latency)} a message (measured)",
        f"Bandwidth  {found.bandwidth / 1e9:.3g} GB/s (measured)",
        f"Compute    {found.speed / 1e9:.3g} G multiply-adds a second on each core "
        "(measured, counting three for a connection)",
        f"The fitted model is within {worst_miss:.0%} of every sweep that was timed.",
        f"Saved as {calibrated.path()}. Use it with: vizpar scale --link calibrated",
    )
    return 0
