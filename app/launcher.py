"""A way to start Trailpen from the desktop."""

import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

import platformdirs

from trailpen.app.errors import InputError
from trailpen.app.files.disk import write_whole


def add_launcher() -> Path:
    """On Linux, an entry in the menu of applications. Elsewhere, a small script on the desktop."""
    if (program := shutil.which("trailpen-window", path=sysconfig.get_path("scripts"))) is None:
        raise InputError("This copy of Trailpen is not installed. Install it, as the README says.")
    desktop, icon = platformdirs.user_desktop_path(), files("trailpen.resources") / "icon.svg"
    entry = (
        f'Type=Application\nName=Trailpen\nExec="{program}"\nIcon={icon}\nCategories=Science;MedicalSoftware;'
    )
    path, text = {
        "win32": (desktop / "Trailpen.cmd", f'@chcp 65001 >nul\r\n@start "" "{program}"\r\n'),
        "darwin": (desktop / "Trailpen.command", f'#!/bin/sh\nexec "{program}"\n'),
    }.get(
        sys.platform,
        (platformdirs.user_data_path("applications") / "trailpen.desktop", f"[Desktop Entry]\n{entry}\n"),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode(), replace=True)
    path.chmod(0o755)
    return path
