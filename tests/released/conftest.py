import shutil
from pathlib import Path

import pytest

from tests.gui.conftest import open_window  # noqa: F401


@pytest.fixture
def released():
    return Path(__file__).with_name("a3e4019")


@pytest.fixture
def released_state(released, state_folder):
    shutil.copytree(released / "state", state_folder, dirs_exist_ok=True)
