"""Where vizpar keeps things between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For compiled kernels, which can be made again."""
    return Path(os.environ.get("VIZPAR_CACHE") or platformdirs.user_cache_dir("vizpar", False))


def state_folder() -> Path:
    """For settings, calibrations and unsaved work."""
    return Path(os.environ.get("VIZPAR_STATE") or platformdirs.user_data_dir("vizpar", False))
