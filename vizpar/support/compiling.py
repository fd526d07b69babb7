"""The one way that a function becomes a numba kernel."""

import contextlib
import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from vizpar.support.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
_setting_the_folder = threading.Lock()  # Numba has one setting, and two threads may be importing.


def kernel(**options: Any) -> Callable[[Function], Function]:
    """For a function that Python calls: it releases the GIL, and is cached on disk."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with _setting_the_folder, contextlib.suppress(RuntimeError):  # Nowhere writable: no cache.
            usual = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = _cache_for(Path(function.__code__.co_filename).parent)
            try:
                compiled.enable_caching()
            finally:
                numba.config.CACHE_DIR = usual
        return cast(Function, compiled)

    return decorate


def inner(**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call. Without Python wrappers it compiles sooner."""
    decorator = numba.njit(
        error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )
    return cast(Callable[[Function], Function], decorator)


def warmed_marker(package: Path) -> Path:
    """A file to leave once all of this folder's kernels are in the cache."""
    return Path(_cache_for(package), "warmed")


@functools.cache
def _cache_for(package: Path) -> str:
    """Numba keeps a stale caller when a callee in another file changes, so hash them all."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(package.glob("*.py")):
        digest.update(source.read_bytes())
    return str(cache_folder() / "kernels" / f"{package.name}-{digest.hexdigest()[:16]}")
