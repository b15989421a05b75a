"""Making a study from a backup, on any computer."""

import shutil
from datetime import datetime
from pathlib import Path

from trailpen.app.errors import InputError, StudyError
from trailpen.app.files.disk import drafting
from trailpen.app.progress import Progress, quiet
from trailpen.app.study import keys
from trailpen.app.study.accounts import recover
from trailpen.app.study.backups import BACKUP_FILE, backup_place
from trailpen.app.study.log import last_change, log
from trailpen.app.study.study import DATABASE_FILE, Access, Study, check_free
from trailpen.app.study.verify import verify


def find_backup(path: Path) -> Path:
    """The backup itself, or the newest in a place that holds one study's."""
    found = sorted(
        file.parent for pattern in ("", "trailpen-*/") for file in path.glob(pattern + BACKUP_FILE)
    )
    if len({backup.name.rsplit("-", 3)[0] for backup in found}) != 1:
        cause = "the backups of several studies" if found else "no backup"
        raise InputError(f"{path} holds {cause}. Choose one of the folders whose names begin with trailpen-.")
    return found[-1]


def restore(
    backup: Path, folder: Path, recovery_key: str, user: str, passphrase: str, progress: Progress = quiet
) -> Access:
    """The user gets every role. The backup is only read, and the study appears only once it has verified."""
    backup = find_backup(backup)
    check_free(folder)
    keyring = keys.Keyring.load(backup)
    keyring.recover(recovery_key, backup)
    progress("Copying the backup", 0)
    with drafting(folder) as draft:
        (draft / DATABASE_FILE).touch(0o600)
        shutil.copyfile(backup / BACKUP_FILE, draft / DATABASE_FILE)
        keyring.save(draft)
        progress("Checking every page", 0.5)
        with Study(access := recover(draft, recovery_key, user, passphrase, add=True)) as study:
            if verify(study).problems:
                raise StudyError(f"{backup} is damaged. Try an earlier backup.")
            if not backup_place(study).is_dir():
                study.db.run("UPDATE study SET backup_place = NULL")
            # A backup lists only those before it, and erasure must be able to name them all.
            for other in sorted(backup.resolve().parent.glob(f"trailpen-{study.id[:8]}-*")):
                made = (
                    datetime.fromtimestamp(other.stat().st_mtime).astimezone().isoformat(timespec="seconds")
                )
                study.db.run(
                    "INSERT OR IGNORE INTO backups VALUES (?, ?, ?)", str(other), made, last_change(study)
                )
            study.db.run("UPDATE study SET name = ?", folder.resolve().name)
            log(study, "restored the study from a backup", changes=True)
    folder.chmod(0o700)
    return Access(folder.resolve(), access.user, access.key)
