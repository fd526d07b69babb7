"""Finds the files that ship with vizpar."""

from pathlib import Path


def resource(*parts: str) -> Path:
    return _root().joinpath("resources", *parts)


def manual_folder() -> Path:
    return _root() / "docs"


def _root() -> Path:
    """Those folders are inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package if (package / "resources").is_dir() else package.parent
