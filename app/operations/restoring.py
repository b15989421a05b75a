"""Making a study from a backup, on any computer."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from trailpen.app.errors import StudyError
from trailpen.app.files.disk import drafting
from trailpen.app.progress import Progress, quiet
from trailpen.app.study import keys
from trailpen.app.study.accounts import recover
from trailpen.app.study.backup_choice import RESTORED, choose_backup, newest_of_each_line, origin
from trailpen.app.study.backup_folders import BACKUP_FILE, BackupFolder, backups_in, name_prefix
from trailpen.app.study.backups import Backup, backup_place, record_backup, usual_place
from trailpen.app.study.database import Damaged
from trailpen.app.study.formats import format_of, run_formats
from trailpen.app.study.later_notices import apply_later_notices
from trailpen.app.study.link import link_of, store_link
from trailpen.app.study.live import DATABASE_FILE
from trailpen.app.study.log import last_change, log
from trailpen.app.study.place import check_room
from trailpen.app.study.rekeying import open_database
from trailpen.app.study.study import Access, Study, check_free
from trailpen.app.study.verify import verify


@dataclass(frozen=True)
class Restored:
    access: Access
    #: The backup that was taken.
    backup: Path
    #: What the user should know, in whole sentences.
    notes: list[str]


def restore(
    source: Path, folder: Path, recovery_key: str, user: str, passphrase: str, progress: Progress = quiet
) -> Restored:
    """Make a study from a backup, or from the newest in a place. The user gets every role.

    The backup is only read, and the study appears only once it has verified.
    """
    check_free(folder)
    backup = choose_backup(source.resolve(), recovery_key)
    keyring = keys.Keyring.load(backup.path)
    key = keyring.recover(recovery_key, backup.path)
    damaged = StudyError(f"{backup.path} is damaged. Try an earlier backup.")
    if not (backup.path / BACKUP_FILE).is_file():
        raise damaged
    progress("Copying the backup", 0)
    with drafting(folder) as draft:
        try:
            _copy_and_upgrade(backup.path, draft, keyring, key)
            access = recover(draft, recovery_key, user, passphrase, add=True)
        except Damaged as error:
            raise damaged from error
        progress("Checking every page", 0.5)
        with Study(access) as study:
            if verify(study).problems:
                raise damaged
            notes = _notes_on(backup, study.id) + _settle_in(study, backup, folder.resolve().name)
    folder.chmod(0o700)
    return Restored(Access(folder.resolve(), access.user, access.key), backup.path, notes)


def _copy_and_upgrade(backup: Path, draft: Path, keyring: keys.Keyring, key: bytes) -> None:
    """The draft is itself a copy, and so is upgraded as it lies, with no backup of its own."""
    check_room(draft.parent.parent, (backup / BACKUP_FILE).stat().st_size, "The restored study")
    (draft / DATABASE_FILE).touch(0o600)
    shutil.copyfile(backup / BACKUP_FILE, draft / DATABASE_FILE)
    keyring.format = keys.FORMAT
    keyring.save(draft)
    with closing(open_database(draft, key)) as db:
        if (found := format_of(db)) < keys.FORMAT:
            run_formats(db, found, next(iter(keyring.accounts)))


def _notes_on(backup: BackupFolder, study_id: str) -> list[str]:
    """Say which backup this is, and which beside it may hold later work."""
    notes = [f"The study is restored from {backup.path} ({origin(backup)})."]
    for other in newest_of_each_line(backups_in(backup.path.parent, name_prefix(study_id))):
        if other.path != backup.path:
            notes.append(f"Another backup may hold later work: {other.path} ({origin(other)}).")
    return notes


def _settle_in(study: Study, backup: BackupFolder, name: str) -> list[str]:
    """Give the study its name, its list of backups and a place for more. Returns notes for the user."""
    notes = []
    if backup.label:
        made_at = backup.label.made_at
    else:
        made = datetime.fromtimestamp(backup.path.stat().st_mtime).astimezone()
        made_at = made.isoformat(timespec="seconds")
    with study.db.transaction():
        record_backup(study.db, Backup(str(backup.path), made_at, last_change(study)))
        if (place := backup_place(study)) != usual_place() and not place.is_dir():
            study.db.run("UPDATE study SET backup_place = NULL")
            notes.append(
                f"{place} cannot be reached, so backups now go to {usual_place()}, on this computer. "
                "Choose a safer place."
            )
        study.db.run("UPDATE study SET name = ?", name)
        log(study, RESTORED, changes=True)
        if link_of(study):  # a trial copy must not send its changes to the other desks
            store_link(study, None)
            notes.append(
                "The study is no longer linked. Link it again, and it gains all that the other desks know."
            )
        notes += apply_later_notices(study, backup)
    study.db.run("PRAGMA wal_checkpoint(TRUNCATE)")  # so that a full disk is told of before the study appears
    return notes
