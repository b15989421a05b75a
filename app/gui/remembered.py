"""What this computer remembers between runs. None of it is about a participant."""

from PySide6.QtCore import QSettings


def remembered() -> QSettings:
    return QSettings("trailpen", "trailpen")
