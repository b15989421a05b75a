"""Qt, for programs that draw but show no window."""

import sys

from PySide6.QtWidgets import QApplication


def ensure_application() -> None:
    """Fonts and plots need one, and Qt keeps it alive. Only on Linux has the offscreen platform fonts."""
    if QApplication.instance() is None:
        QApplication(["trailpen", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
