"""Checks that Qt can start. Qt itself would abort the process, with no useful message."""

import ctypes
import os
import sys

from vizpar.support.errors import InputError

# Each library that Qt's wheels expect of the system, and Debian's package for it.
_ALWAYS = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
}
_NO_DISPLAY_HINT = "Other commands, such as `vizpar train` and `vizpar export`, need no display."


def prepare_headless() -> None:
    """Sets Qt up to draw without showing a window. Call it before Qt starts."""
    _require(_ALWAYS)
    # On Windows the offscreen platform finds no fonts, and would draw no text.
    os.environ["QT_QPA_PLATFORM"] = "windows" if sys.platform == "win32" else "offscreen"
    os.environ["QT_ENABLE_HIGHDPI_SCALING"] = "0"  # The picture must not depend on the monitor.


def require_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM")
    on_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    if sys.platform != "linux" or not on_x11:
        _require(_ALWAYS)
        return
    if not os.environ.get("DISPLAY"):
        raise InputError(f"There is no display to open a window on. {_NO_DISPLAY_HINT}")
    _require(_ALWAYS | _FOR_X11)
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    if failed:
        raise InputError(f"The display {os.environ['DISPLAY']} does not answer. {_NO_DISPLAY_HINT}")


def _require(libraries: dict[str, str]) -> None:
    missing = [name for name in libraries if sys.platform == "linux" and not _loads(name)]
    if missing:
        packages = " ".join(libraries[name] for name in missing)
        raise InputError(
            f"Qt needs system libraries that are missing here: {', '.join(missing)}.\n"
            f"On Debian or Ubuntu: sudo apt-get install {packages}"
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
