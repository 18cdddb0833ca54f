"""Checks to make before Qt loads: it would abort the process, and often blame the wrong thing."""

import ctypes
import os
import sys

# Shared libraries that Qt needs on Linux, with the Debian or Ubuntu package of each.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
NO_DISPLAY = (
    "Start it from a desktop, or connect with 'ssh -X'. The command line needs no display: "
    "try 'lookalike --help', or 'python3 main.py --help' in a checkout."
)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries(*, x11: bool) -> str | None:
    """What to install, if anything."""
    needed = (_ALWAYS | (_X11 if x11 else {})) if sys.platform == "linux" else {}
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return None
    return (
        f"Lookalike's window needs system libraries that are missing: {', '.join(missing)}.\n"
        f"On Debian or Ubuntu: sudo apt install {' '.join(missing.values())}"
    )


def obstacle() -> str | None:
    """Why no window can open here and what to do about it, or None."""
    platform = os.environ.get("QT_QPA_PLATFORM")
    wayland = os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not (platform or wayland or os.environ.get("DISPLAY")):
        return f"Lookalike found no display to open its window on. {NO_DISPLAY}"
    return missing_libraries(x11=platform == "xcb" or not (platform or wayland))
