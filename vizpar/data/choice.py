"""Which data to train on, and how to read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataChoice:
    """None means "work it out from the data"."""

    source: str = "digits7"  # a bundled name, or a path
    targets: tuple[str, ...] | None = None
    ignored: tuple[str, ...] | None = None
    task: str | None = None  # "classes" or "regression"
    test_share: float | None = None
    window: int | None = None  # past values of a series to forecast from
