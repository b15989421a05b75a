"""Reading and writing whole files, with errors that name the file."""

import os
import tempfile
from pathlib import Path

from trailpen.app.errors import InputError

MAX_FILE_MB = 100


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_MB * 1_000_000:
            raise InputError(
                f"{path} is larger than {MAX_FILE_MB} MB. Split it, or leave out what is not needed."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from error


def check_writable(path: Path, replace: bool = False) -> None:
    """For refusing before long work rather than after it."""
    if path.exists() and not replace:
        raise InputError(f"{path} already exists. Choose another name, or give --overwrite.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(
            f"{path} cannot be written: its folder is missing or closed to you. Choose another place."
        )


def write_whole(path: Path, data: bytes, replace: bool = False) -> None:
    """The file appears complete or not at all, and only its owner can read it."""
    check_writable(path, replace)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
