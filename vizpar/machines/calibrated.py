"""This computer's calibration, kept between runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from vizpar.support.errors import InputError
from vizpar.support.files import read_bytes, replacing
from vizpar.support.folders import state_folder

_MAX_BYTES = 2**20
_MAX_COST = 1e18


@dataclass(frozen=True)
class Calibration:
    """What `vizpar calibrate` measured on one computer."""

    latency: float  # seconds a message
    bandwidth: float  # bytes a second
    speed: float  # multiply-adds a second, on one core
    # What each of a rule's `terms` costs with that rule, in multiply-adds.
    batch: tuple[float, float, float, float, float, float]
    lm: tuple[float, float, float, float, float, float, float]


class _CalibrationFile(msgspec.Struct):
    version: Literal[1]
    calibration: Calibration


def path() -> Path:
    return state_folder() / "calibration.json"


def save(calibration: Calibration) -> None:
    try:
        state_folder().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {state_folder()}: {error.strerror}.") from error
    with replacing(path()) as file:
        file.write(msgspec.json.format(msgspec.json.encode(_CalibrationFile(1, calibration))))


def load() -> Calibration:
    if not path().exists():
        raise InputError("This computer has not been calibrated. Run `vizpar calibrate` first.")
    try:
        stored = msgspec.json.decode(read_bytes(path(), _MAX_BYTES), type=_CalibrationFile)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InputError(
            f"{path()} is damaged, or is from a newer vizpar. Run `vizpar calibrate` again."
        ) from None
    return checked(stored.calibration)


def checked(calibration: Calibration) -> Calibration:
    rates = calibration.bandwidth, calibration.speed
    is_sound = 0 <= calibration.latency <= 1e3 and all(1 <= rate <= _MAX_COST for rate in rates)
    for costs in (calibration.batch, calibration.lm):
        is_sound &= all(0 <= cost <= _MAX_COST for cost in costs) and sum(costs) >= 1 / _MAX_COST
    if not is_sound:
        raise InputError("The calibration's costs are out of range. Run `vizpar calibrate`.")
    return calibration
