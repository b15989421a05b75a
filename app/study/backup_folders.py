"""Backups as they lie in their place. Each is a folder with the database, the key file and a label."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from trailpen.app.errors import StudyError
from trailpen.app.files.disk import write_whole
from trailpen.app.files.syncing import sync_folder
from trailpen.app.study import keys
from trailpen.app.study.database import Database, now
from trailpen.app.study.lines import Line, line_of, new_line
from trailpen.app.study.place import LEAST_FREE_MB, check_room

#: Not the name that a live study's has, so that a backup is never worked in by mistake.
BACKUP_FILE = "backup.db"
LABEL_FILE = "backup.json"
#: Begins the name of a backup that is being written or removed.
UNFINISHED = ".unfinished-"
KEPT_NEWEST = 5
#: Numbers are counted off in runs of these lengths. The first backup of each of the latest runs is kept.
RUN_LENGTHS, KEPT_RUNS = (4, 16, 64), 4


class Label(BaseModel):
    """What can be known of a backup without a key."""

    line: str
    number: int
    #: The folder of the study that made it.
    folder: str
    made_at: str
    format: int
    #: The last change in the log that it holds; 0 if it was made before an upgrade.
    log_id: int


class BackupFolder(NamedTuple):
    path: Path
    #: None for a backup of release 0.2.0 or earlier.
    label: Label | None


def read_backup(path: Path) -> BackupFolder:
    try:
        return BackupFolder(path, Label.model_validate_json((path / LABEL_FILE).read_bytes()))
    except OSError, ValidationError:
        return BackupFolder(path, None)


def name_prefix(study_id: str) -> str:
    return f"trailpen-{study_id[:8]}-"


def backups_in(place: Path, prefix: str = "trailpen-") -> list[BackupFolder]:
    """The backups in a place whose names begin so, in the order of their names."""
    return [read_backup(path) for path in sorted(place.glob(f"{prefix}*")) if path.is_dir()]


def write_backup(db: Database, place: Path) -> tuple[Path, Label]:
    """Add the next backup to the study's line in this place, and thin that line out."""
    folder = db.path.parent
    prefix = name_prefix(db.run("SELECT id FROM study")[0][0])
    with _explained(place), FileLock(folder / "backup.lock", mode=0o600):
        line = _line_to_continue(folder, backups_in(place, prefix))
        draft = place / f"{UNFINISHED}{prefix}{line.name}"
        shutil.rmtree(draft, ignore_errors=True)
        _check_room(db, place)
        line.number += 1
        line.save(folder)
        try:
            label = _fill(draft, db, line)
            day = label.made_at[:10].replace("-", "")
            path = draft.rename(place / f"{prefix}{line.name}-{line.number:06}-{day}")
            sync_folder(place)
            _thin_out(_of_line(line, backups_in(place, prefix)), draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return path, label


def numbers_to_keep(labels: list[Label]) -> set[int]:
    """The newest few, ever fewer of the older ones, and the last of each format."""
    labels = sorted(labels, key=lambda label: label.number)
    numbers = [label.number for label in labels]
    last_of_format = {label.format: label.number for label in labels}
    kept = {*numbers[-KEPT_NEWEST:], *last_of_format.values()}
    for length in RUN_LENGTHS:
        first_of_run: dict[int, int] = {}
        for number in numbers:
            first_of_run.setdefault(number // length, number)
        kept.update(list(first_of_run.values())[-KEPT_RUNS:])
    return kept


def _of_line(line: Line, backups: list[BackupFolder]) -> dict[Path, Label]:
    return {path: label for path, label in backups if label and label.line == line.name}


def _line_to_continue(folder: Path, backups: list[BackupFolder]) -> Line:
    """A line that has gone on without this folder shows it to be a clone, or put back to an earlier day."""
    line = line_of(folder)
    if line and all(label.number <= line.number for label in _of_line(line, backups).values()):
        return line
    return new_line(folder)


def _check_room(db: Database, place: Path) -> None:
    """On the study's own disk, a backup leaves the room that a block needs to start."""
    is_same_disk = place.stat().st_dev == db.path.stat().st_dev
    spare_bytes = LEAST_FREE_MB * 1_000_000 if is_same_disk else 0
    check_room(place, db.size_bytes + spare_bytes, "A backup")


def _fill(draft: Path, db: Database, line: Line) -> Label:
    draft.mkdir(0o700)
    db.copy_to(draft / BACKUP_FILE)
    with closing(Database(draft / BACKUP_FILE, db.key, frozen=True)) as copy:
        found, log_id = copy.run("PRAGMA user_version")[0][0], 0
        if found == keys.FORMAT:
            log_id = copy.run("SELECT coalesce(max(id), 0) FROM log WHERE changes")[0][0]
    label = Label(
        line=line.name, number=line.number, folder=line.folder, made_at=now(), format=found, log_id=log_id
    )
    keys.Keyring.load(db.path.parent).save(draft)
    write_whole(draft / LABEL_FILE, label.model_dump_json(indent=1).encode())
    sync_folder(draft)
    return label


def _thin_out(own: dict[Path, Label], draft: Path) -> None:
    """Each is renamed before it is removed, so that half a backup never passes for a whole one."""
    kept = numbers_to_keep(list(own.values()))
    for path, label in own.items():
        if label.number not in kept:
            with suppress(OSError):  # the next backup tries again
                shutil.rmtree(path.rename(draft))


@contextmanager
def _explained(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StudyError(
            f"No backup can be written to {place}: {error.strerror}. Check the disk, or choose another place."
        ) from error
