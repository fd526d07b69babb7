"""Gets kernels ready without taking the GIL from the window: another process compiles them."""

import functools
import importlib
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import vizpar

# Each folder of kernels, and the module whose `warm_up` calls them.
_WARMERS = {"learn": "vizpar.learn.trainer", "simd/kernels": "vizpar.study.warm_up"}
ENGINE, EMULATOR = _WARMERS
_locks = {kernels: threading.Lock() for kernels in _WARMERS}
_loaded: set[str] = set()


def is_loaded(kernels: str) -> bool:
    return kernels in _loaded


def load(kernels: str, wanted: Callable[[], bool], compiling: Callable[[], None]) -> bool:
    """Returns False if `wanted` turned false first. Calls `compiling` if there will be a wait."""
    with _locks[kernels]:
        if kernels in _loaded:
            return True
        from vizpar.support.compiling import is_cached

        if not is_cached(Path(vizpar.__file__).parent / kernels):
            compiling()
            while _compiler(kernels).poll() is None:
                if not wanted():
                    return False
                threading.Event().wait(0.05)
        # If the cache could not be written after all, this compiles them here.
        importlib.import_module(_WARMERS[kernels]).warm_up()
        _loaded.add(kernels)
        return True


def warm_up() -> None:
    from vizpar.mpl.compiler import compile_program
    from vizpar.mpl.source import Source
    from vizpar.simd.costs import clock_table
    from vizpar.simd.grid import Grid
    from vizpar.simd.machine import ArrayMachine

    machine = ArrayMachine(compile_program(Source("", "main() {}"), Grid(4, 4)), clock_table())
    machine.advance(machine.start(), 1)


_started: list[subprocess.Popen[bytes]] = []


@functools.cache
def _compiler(kernels: str) -> "subprocess.Popen[bytes]":
    # -P keeps the current folder, which may hold anyone's files, off the module path.
    command = [sys.executable, "-P", "-c", f"import {_WARMERS[kernels]} as k; k.warm_up()"]
    quiet = subprocess.DEVNULL
    _started.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
    return _started[-1]


def stop_compiling() -> None:
    while _started:
        process = _started.pop()
        process.kill()
        process.wait()
    _compiler.cache_clear()
