"""Giving memory back to the system."""

import ctypes
import platform


def return_free_memory() -> None:
    """glibc keeps what many small blocks took, even once they are all freed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
