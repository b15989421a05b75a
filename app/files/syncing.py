"""Waiting until what was written is on the disk, where a power cut cannot undo it."""

import os
from contextlib import suppress
from pathlib import Path


def sync_file(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make its list of names last. Windows and some network drives cannot, and are passed over."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sync_tree(folder: Path) -> None:
    """The folder and everything in it."""
    for parent, _, names in folder.walk():
        for name in names:
            sync_file(parent / name)
        sync_folder(parent)
