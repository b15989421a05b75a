"""Where a user's output may not go, even with --overwrite: over an input, or into a study or a backup."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from trailpen.app.errors import InputError
from trailpen.app.files.disk import check_writable, write_whole

#: The files that a command reads. None stands for an option that was not given.
Inputs = Sequence[Path | None]

#: A folder with one of each is a study or a backup.
_KEY_FILES = ("keys.json", "keys-spare.json")
_DATABASES = ("study.db", "backup.db")


def write_output(path: Path, data: bytes, replace: bool = False, inputs: Inputs = ()) -> None:
    """Write a whole file to a path that the user chose."""
    check_output(path, replace, inputs)
    write_whole(path, data, replace)


def check_output(path: Path, replace: bool = False, inputs: Inputs = ()) -> None:
    """Refuse a path that the user chose for a file, if it may not or cannot be written."""
    check_not_input(path, inputs)
    check_outside_studies(path)
    check_writable(path, replace)


def check_not_input(path: Path, inputs: Inputs) -> None:
    if is_among(path, inputs):
        raise InputError(
            f"{path} is an input of this work, and is never replaced. Choose another place for the output."
        )


def is_among(path: Path, files: Iterable[Path | None]) -> bool:
    """Whether it is one of these files, under any spelling or link."""
    for file in files:
        with suppress(OSError):  # what does not exist is no other file
            if file and path.samefile(file):
                return True
    return False


def check_outside_studies(path: Path) -> None:
    if folder := study_around(path):
        raise InputError(
            f"{path} is inside {folder}, the folder of a study or a backup, which holds nothing else. "
            "Choose another place."
        )


def study_around(path: Path) -> Path | None:
    """The study or backup that holds this path, or that it leads into through a link."""
    target = path.resolve()
    folders = [target, *target.parents]
    if path.is_symlink():
        folders += (path.parent.resolve() / path.name).parents
    for folder in folders:
        if _holds_any(folder, _KEY_FILES) and _holds_any(folder, _DATABASES):
            return folder
    return None


def _holds_any(folder: Path, names: Iterable[str]) -> bool:
    return any((folder / name).exists() for name in names)


def source_file(source: str) -> Path:
    """The file that a pen source such as replay:FILE reads. For other sources, a path that does not exist."""
    return Path(source.partition(":")[2] or source)
