import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """No test sees the user's settings and drafts, or another test's."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("VIZPAR_STATE", str(folder))
    return folder
