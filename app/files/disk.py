"""Reading and writing whole files, with errors that name the file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trailpen.app.errors import InputError

MAX_FILE_MB = 100
DRAFT_PREFIX = ".writing-"


def read_bytes(path: Path) -> bytes:
    with _reading(path):
        return path.read_bytes()


def read_text(path: Path) -> str:
    with _reading(path):
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_FILE_MB * 1_000_000:
            raise InputError(
                f"{path} is larger than {MAX_FILE_MB} MB. Split it, or leave out what is not needed."
            )
        yield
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


def check_folder(folder: Path, replace: bool = False) -> None:
    """An empty one may be filled."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a new or empty folder.")
    if not replace and any(folder.glob("*")):
        raise InputError(f"{folder} already holds something. Choose a new folder, or give --overwrite.")


@contextmanager
def drafting(folder: Path, replace: bool = False) -> Iterator[Path]:
    """A private folder to fill, whose files then become this one's, or else vanish.

    With `replace`, files of the same names give way, and others stay.
    """
    check_folder(folder, replace)
    folder = folder.resolve()
    with _writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        beside = folder if folder.exists() else folder.parent
        with tempfile.TemporaryDirectory(dir=beside, prefix=DRAFT_PREFIX) as scratch:
            (draft := Path(scratch, "draft")).mkdir(0o700)
            yield draft
            if not folder.exists():
                draft.rename(folder)
            for path in sorted((path for path in draft.rglob("*") if path.is_file()), reverse=True):
                (target := folder / path.relative_to(draft)).parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)


def write_whole(path: Path, data: bytes, replace: bool = False) -> None:
    with drafting_file(path, replace) as draft:
        draft.write_bytes(data)


@contextmanager
def drafting_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """An empty file to fill. It appears at `path` complete or not at all, and only its owner can read it."""
    check_writable(path, replace)
    with (
        _writing(path),
        tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=DRAFT_PREFIX) as folder,
    ):
        (draft := Path(folder, path.name)).touch(0o600)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
