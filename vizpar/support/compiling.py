"""The one way that a function becomes a numba kernel."""

import contextlib
import functools
import hashlib
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.sigutils import normalize_signature

from vizpar.support.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
_setting_the_folder = threading.Lock()  # Numba has one setting, and two threads may be importing.


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or on a full disk, costs only a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Two processes that compile at once can give one file name to different signatures.
        arguments, _ = normalize_signature(signature)
        return found if found and found.signature.args == arguments else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """For a function that Python calls: it releases the GIL, and is cached on disk."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        folder = _cache_for(Path(function.__code__.co_filename).parent)
        with _setting_the_folder, contextlib.suppress(RuntimeError):  # Nowhere writable: no cache.
            default, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
            try:
                cache = _Cache(function)
            finally:
                numba.config.CACHE_DIR = default
            # Numba's own second choices of folder would keep stale kernels after an upgrade.
            if Path(cache.cache_path).is_relative_to(folder):
                compiled._cache = cache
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
    # Unlike computers that share a home folder would also race for the same file names.
    processor = binding.get_host_cpu_name(), get_host_cpu_features()
    chosen = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    versions = numba.__version__, sys.implementation.cache_tag
    digest = hashlib.sha256(ascii((package, versions, processor, chosen)).encode())
    for source in sorted(package.glob("*.py")):
        digest.update(source.read_bytes())
    return str(cache_folder() / "kernels" / f"{package.name}-{digest.hexdigest()[:16]}")
