"""Reading and writing whole files, with errors that name the file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trailpen.app.errors import InputError
from trailpen.app.files.drafts import DRAFT_PREFIX as DRAFT_PREFIX
from trailpen.app.files.drafts import new_draft, remove_drafts_in
from trailpen.app.files.syncing import sync_file, sync_folder, sync_tree

MAX_FILE_MB = 100
#: For a sheet or a plan. A real one takes a few kilobytes, and JSON grows a thousandfold if it is all wrong.
MAX_JSON_MB = 0.25


def read_bytes(path: Path, most_mb: float = MAX_FILE_MB) -> bytes:
    most = round(most_mb * 1_000_000)
    too_large = InputError(f"{path} is larger than {most_mb} MB. Split it, or leave out what is not needed.")
    try:
        if path.stat().st_size > most:
            raise too_large
        with path.open("rb") as file:
            data = file.read(most + 1)  # a pipe does not state its size
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(data) > most:
        raise too_large
    return data


def read_text(path: Path, most_mb: float = MAX_FILE_MB) -> str:
    """A UTF-8 file's text, with every line ending as a line feed."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, most_mb)), encoding="utf-8-sig").read()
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
    """Refuse a folder that holds something, unless it may be replaced. Abandoned drafts are removed first."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a new or empty folder.")
    remove_drafts_in(folder)
    if not replace and any(folder.glob("*")):
        raise InputError(f"{folder} already holds something. Choose a new folder, or give --overwrite.")


@contextmanager
def drafting(folder: Path, replace: bool = False) -> Iterator[Path]:
    """A private folder to fill, whose files then become this one's, or else vanish.

    With `replace`, files of the same names give way, and others stay.
    """
    with draft_for(folder, replace) as draft:
        yield draft
        sync_tree(draft)
        move_in(draft, folder)


@contextmanager
def draft_for(folder: Path, replace: bool = False) -> Iterator[Path]:
    """A private folder on the same disk as this one. What has not been moved in by the end vanishes."""
    check_folder(folder, replace)
    folder = folder.resolve()
    with _writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with new_draft(folder if folder.exists() else folder.parent) as draft:
            yield draft


def move_in(draft: Path, folder: Path) -> None:
    """Make a finished draft's files the folder's: in one step if the folder is new, or else one by one."""
    folder = folder.resolve()
    if not folder.exists():
        draft.rename(folder)
        sync_folder(folder.parent)
        return
    changed = {folder}
    for path in sorted((path for path in draft.rglob("*") if path.is_file()), reverse=True):
        name = path.relative_to(draft)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(folder / name)
        changed.update(folder / parent for parent in name.parents)
    for parent in changed:
        sync_folder(parent)


def write_whole(path: Path, data: bytes, replace: bool = False) -> None:
    with drafting_file(path, replace) as draft:
        draft.write_bytes(data)


@contextmanager
def drafting_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """An empty file to fill. It appears at `path` complete or not at all, and only its owner can read it."""
    check_writable(path, replace)
    with _writing(path), new_draft(path.parent) as folder:
        draft = folder / path.name
        draft.touch(0o600)
        yield draft
        sync_file(draft)
        draft.replace(path)
        sync_folder(path.parent)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
