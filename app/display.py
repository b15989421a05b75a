"""Whether a window can be shown. Qt ends the program without a word if it cannot."""

import os
import sys

NO_DISPLAY = "There is no display to open a window on."


def has_display() -> bool:
    return sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    )
