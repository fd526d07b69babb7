"""Whatever has happened to the cache, a kernel gives the right answer."""

import errno
import importlib.util

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = """
from vizpar.support.compiling import kernel

@kernel()
def doubled(x):
    return x + x
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Each call gives the kernel as a new process would have it."""
    monkeypatch.setenv("VIZPAR_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("mine", tmp_path / "mine.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.doubled

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_emptied_file_is_made_again(load, tmp_path, suffix):
    load()(1)
    next(tmp_path.rglob(f"*.{suffix}")).write_bytes(b"")
    assert load()(2) == 4
    assert (mended := load())(3) == 6 and mended.stats.cache_hits


def test_another_signatures_code_is_not_run(load, tmp_path):
    kernel = load()
    kernel(1), kernel(0.5)
    for_integers, for_reals = sorted(tmp_path.rglob("*.nbc"))
    for_reals.write_bytes(for_integers.read_bytes())
    assert load()(0.75) == 1.5


def test_a_full_disk(load, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", full)
    assert load()(2) == 4


def test_no_folder_for_the_cache(load, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert load()(2) == 4 and not list(tmp_path.rglob("*.nbc"))
