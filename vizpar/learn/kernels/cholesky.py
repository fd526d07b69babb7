"""LAPACK's Cholesky solve, in place and without the GIL.

NumPy's copies the matrix twice, which doubles the time; SciPy's holds the GIL, and stalls a window.
"""

import ctypes
import functools
import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

# The limit on BLAS threads is global, so solves on two threads would undo each other's.
_ONE_SOLVE = threading.Lock()


def solve_in_place(matrix: NDArray[np.float64], vector: NDArray[np.float64]) -> bool:
    """`vector` becomes the solution, and the symmetric `matrix` is spoilt. False if it has none."""
    if matrix.shape != (len(vector),) * 2 or not (matrix.flags.carray and vector.flags.carray):
        raise ValueError("LAPACK needs a contiguous square matrix, and a vector to match.")
    dposv, blas = _lapack()
    failed = ctypes.c_int()
    size, one, status = map(ctypes.byref, (ctypes.c_int(len(vector)), ctypes.c_int(1), failed))
    with _ONE_SOLVE, blas.limit(limits=1):  # A threaded factorisation rounds differently.
        dposv(b"L", size, one, matrix.ctypes.data, size, vector.ctypes.data, size, status)
    return not failed.value


@functools.cache
def _lapack() -> tuple[Callable[..., None], ThreadpoolController]:
    from numba.extending import get_cython_function_address  # SciPy is slow to import.

    address = get_cython_function_address("scipy.linalg.cython_lapack", "dposv")
    dposv = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(address)
    return dposv, ThreadpoolController().select(user_api="blas")
