"""A study's backups: where they go, when one is due, and which there are."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs

from trailpen.app.errors import USER_ERRORS, InputError, StudyError
from trailpen.app.files.disk import DRAFT_PREFIX
from trailpen.app.study.backup_folders import (
    BACKUP_FILE,
    UNFINISHED,
    BackupFolder,
    backups_in,
    name_prefix,
    write_backup,
)
from trailpen.app.study.database import Database
from trailpen.app.study.lines import line_of
from trailpen.app.study.log import last_change, logged

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

INTERVAL = timedelta(hours=4)
#: So many changes make a backup due, whatever the clock says.
MOST_CHANGES = 200


class Backup(NamedTuple):
    path: str
    made_at: str
    #: The last change in the log that it holds; 0 if it was made before an upgrade.
    log_id: int


def usual_place() -> Path:
    return platformdirs.user_data_path("trailpen", appauthor=False) / "backups"


def backup_place(study: Study) -> Path:
    return _chosen_place(study.db)


def check_place(place: Path, folder: Path) -> Path:
    """For the study in `folder`. Returns it in full, and made."""
    place = place.expanduser().resolve()
    if place.is_relative_to(folder.resolve()):
        raise InputError(
            f"{place} is inside the study's own folder. Choose a second place, best on another disk."
        )
    try:
        place.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{place} cannot be created: {error.strerror}. Choose another place.") from error
    return place


def set_backup_place(study: Study, place: Path) -> None:
    with logged(study, "manage", "changed the place of backups"):
        study.db.run("UPDATE study SET backup_place = ?", str(check_place(place, study.access.folder)))


def list_backups(study: Study) -> list[Backup]:
    """The backups that the study made or descends from, newest first. Their place is not looked at."""
    return [
        Backup(*row) for row in study.db.run("SELECT path, made_at, log_id FROM backups ORDER BY rowid DESC")
    ]


def places_in_reach(study: Study) -> list[Path]:
    """Every place that may hold backups of the study, and that is connected."""
    earlier = (Path(backup.path).parent for backup in list_backups(study))
    places = dict.fromkeys(place.resolve() for place in (backup_place(study), usual_place(), *earlier))
    return [place for place in places if place.is_dir()]


def other_backups(study: Study) -> list[BackupFolder]:
    """The backups in reach that the study does not list, such as those made by copies of it."""
    listed = {Path(backup.path).resolve() for backup in list_backups(study)}
    found = (
        backup for place in places_in_reach(study) for backup in backups_in(place, name_prefix(study.id))
    )
    return [backup for backup in found if backup.path not in listed]


def backups_holding(study: Study, first_log_id: int) -> list[str]:
    """Every backup that may hold a person who was first logged at this entry.

    Only one from the study's own past, made before that entry, is known not to. A copy has its own log.
    """
    holding = [
        backup.path
        for backup in list_backups(study)
        if not 0 < backup.log_id < first_log_id and not _is_gone(Path(backup.path))
    ]
    holding += [str(backup.path) for backup in other_backups(study)]
    for place in places_in_reach(study):  # what a crash left, in this release or an earlier one
        holding += [str(draft) for draft in place.glob(f"{UNFINISHED}{name_prefix(study.id)}*")]
        holding += [str(file.parents[1]) for file in place.glob(f"{DRAFT_PREFIX}*/draft/{BACKUP_FILE}")]
    return holding


def is_due(study: Study, interval: timedelta = INTERVAL) -> bool:
    """Whether something has changed since the last backup, and that backup is not recent.

    A backup is not recent if it is dated in the future, or if many changes have been made since.
    """
    last = next(iter(list_backups(study)), None)
    saved_log_id = last.log_id if last else 0
    if study.is_demo or last_change(study) <= saved_log_id:
        return False
    if last is None or line_of(study.access.folder) is None:
        return True
    changes = study.db.run("SELECT count(*) FROM log WHERE id > ? AND changes", saved_log_id)[0][0]
    return changes >= MOST_CHANGES or not timedelta(0) <= _age(last) < interval


def age_text(study: Study) -> str:
    if not (backups := list_backups(study)):
        return "none yet"
    minutes = int(_age(backups[0]).total_seconds() // 60)
    if minutes < 0:
        return "dated in the future"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} hours ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"


def back_up(study: Study) -> Path:
    """Make a backup in the study's place for them. Anyone may."""
    backup = _back_up_to(study.db, backup_place(study))
    record_backup(study.db, backup)
    return Path(backup.path)


def back_up_before_swap(db: Database) -> Backup:
    """Back up a database of any format. If its chosen place fails, the usual one stands in."""
    if (place := _chosen_place(db)) != usual_place():
        with suppress(*USER_ERRORS):
            return _back_up_to(db, place)
    try:
        return _back_up_to(db, usual_place())
    except USER_ERRORS as error:
        other_way = f" Or connect {place}, and see that it has room." if place != usual_place() else ""
        raise StudyError(
            f"The study must be backed up first, and is unchanged. {error}{other_way}"
        ) from error


def record_backup(db: Database, backup: Backup) -> None:
    """Add a backup to the study's list, and drop those that have gone from its place."""
    place = Path(backup.path).parent
    listed = [Path(path) for (path,) in db.run("SELECT path FROM backups")]
    gone = [(str(path),) for path in listed if path.parent == place and not path.exists()]
    with db.transaction():  # the place may be slow, and is not looked at while others wait to write
        db.run_many("DELETE FROM backups WHERE path = ?", gone)
        db.put("backups", backup._asdict(), key="path")


def _chosen_place(db: Database) -> Path:
    """The first format has no column for it."""
    return Path(dict(db.run("SELECT * FROM study")[0]).get("backup_place") or usual_place())


def _back_up_to(db: Database, place: Path) -> Backup:
    """A chosen place that has gone, such as an unplugged disk, is not made anew on the wrong one."""
    if place == usual_place():
        check_place(place, db.path.parent)
    elif not place.is_dir():
        raise StudyError(f"The backups' place, {place}, cannot be reached. Connect it, or choose another.")
    path, label = write_backup(db, place)
    return Backup(str(path), label.made_at, label.log_id)


def _is_gone(path: Path) -> bool:
    """Whether a backup was removed. A place that is missing or empty may only be unplugged."""
    return not path.exists() and any(path.parent.glob("*"))


def _age(backup: Backup) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(backup.made_at)
