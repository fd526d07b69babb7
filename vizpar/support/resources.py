"""Finds the files that ship with vizpar."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """A path under `resources/`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    root = package if (package / "resources").is_dir() else package.parent
    return root.joinpath("resources", *parts)
