"""What the commands share in how they answer."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any

import msgspec


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def print_json(result: Mapping[str, Any]) -> None:
    """Prints strict JSON: NumPy values become plain ones, and NaN and infinity become null."""
    # A file's name may hold bytes that are not UTF-8.
    texts = {
        key: value.encode(errors="backslashreplace").decode()
        for key, value in result.items()
        if isinstance(value, str)
    }
    encoded = msgspec.json.encode({**result, **texts}, enc_hook=lambda value: value.tolist())
    sys.stdout.flush()
    sys.stdout.buffer.write(encoded + b"\n")
