"""Encrypted copies of a study in a second place. Each is a folder with the database and the key file."""

import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs

from trailpen.app.errors import InputError, StudyError
from trailpen.app.files.disk import DRAFT_PREFIX, drafting
from trailpen.app.study import keys
from trailpen.app.study.database import Database, now
from trailpen.app.study.log import last_change, logged

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

#: Not the name that a live study's has, so that a backup is never worked in by mistake.
BACKUP_FILE = "backup.db"
INTERVAL = timedelta(hours=4)
KEPT_NEWEST, KEPT_DAYS, KEPT_MONTHS = 5, 7, 6


class Backup(NamedTuple):
    path: str
    made_at: str
    #: The last change in the log that it holds; 0 if it was made before an upgrade.
    log_id: int


def usual_place() -> Path:
    return platformdirs.user_data_path("trailpen", appauthor=False) / "backups"


def backup_place(study: Study) -> Path:
    return Path(study.db.run("SELECT backup_place FROM study")[0][0] or usual_place())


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
    """Newest first."""
    return [
        Backup(*row) for row in study.db.run("SELECT path, made_at, log_id FROM backups ORDER BY rowid DESC")
    ]


def is_due(study: Study, interval: timedelta = INTERVAL) -> bool:
    """Something has changed since the last one, which is older than `interval`."""
    last = next(iter(list_backups(study)), None)
    return (
        last_change(study) > (last.log_id if last else 0)
        and not study.is_demo
        and (last is None or _age(last) >= interval)
    )


def age_text(study: Study) -> str:
    if not (backups := list_backups(study)):
        return "none yet"
    minutes = int(_age(backups[0]).total_seconds() // 60)
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} hours ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"


def back_up(study: Study) -> Path:
    """Anyone may. Kept are the newest few, the last of each recent day and month, and any from an upgrade."""
    place = backup_place(study)
    log_id = last_change(study)
    path = copy_study(study.db, place)
    study.db.put("backups", {"path": str(path), "made_at": now(), "log_id": log_id})
    for draft in place.glob(f"{DRAFT_PREFIX}*"):  # left by a crash, and unknown to erasure
        if time.time() - draft.stat().st_mtime > INTERVAL.total_seconds():
            shutil.rmtree(draft, ignore_errors=True)
    here = [backup for backup in list_backups(study) if Path(backup.path).parent == place]
    kept = {*here[:KEPT_NEWEST], *(backup for backup in here if not backup.log_id)}
    for digits, count in ((len("2024-01-31"), KEPT_DAYS), (len("2024-01"), KEPT_MONTHS)):
        kept.update([*{backup.made_at[:digits]: backup for backup in reversed(here)}.values()][-count:])
    for backup in set(here) - kept:
        shutil.rmtree(backup.path, ignore_errors=True)
        if not Path(backup.path).exists():
            study.db.run("DELETE FROM backups WHERE path = ?", backup.path)
    return path


def copy_study(db: Database, place: Path) -> Path:
    """A chosen place that has gone, such as an unplugged disk, is not made anew on the wrong one."""
    if place != usual_place() and not place.is_dir():
        raise StudyError(f"The backups' place, {place}, cannot be reached. Connect it, or choose another.")
    study_id = db.run("SELECT id FROM study")[0][0]
    path = place / f"trailpen-{study_id[:8]}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    with drafting(path) as draft:
        db.copy_to(draft / BACKUP_FILE)
        keys.Keyring.load(db.path.parent).save(draft)
    return path


def _age(backup: Backup) -> timedelta:
    return abs(datetime.now(UTC) - datetime.fromisoformat(backup.made_at))
