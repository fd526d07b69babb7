"""Where vizpar keeps things between runs. `VIZPAR_HOME` moves all of it."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For compiled kernels, which can be made again."""
    home = os.environ.get("VIZPAR_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path("vizpar", False)


def state_folder() -> Path:
    """For settings, calibrations and unsaved work."""
    home = os.environ.get("VIZPAR_HOME")
    return Path(home, "state") if home else platformdirs.user_data_path("vizpar", False)
