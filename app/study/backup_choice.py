"""Which backup in a place is the one to restore. Where that is not certain, the user is asked."""

from contextlib import closing
from pathlib import Path

from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.backup_folders import BACKUP_FILE, BackupFolder, backups_in, read_backup
from trailpen.app.study.database import Database

#: The log's entry that marks a restored study.
RESTORED = "restored the study from a backup"


class SeveralLines(InputError):
    """A place holds the backups of a study and of a copy of it, and only the user knows which is in use."""

    def __init__(self, newest: list[BackupFolder]) -> None:
        super().__init__(newest)
        self.newest = newest

    def __str__(self) -> str:
        question = (
            "These backups come from different copies of the study, as after a restore or a move. Each is "
            "the newest of its copy. Choose the one from the copy that was in use, and restore that folder:"
        )
        return "\n".join([question, *(f"  {backup.path}: {origin(backup)}" for backup in self.newest)])


def origin(backup: BackupFolder) -> str:
    """Where and when a backup was made, in words."""
    if (label := backup.label) is None:
        return "made by an earlier Trailpen"
    return (
        f"number {label.number} of the study in {label.folder}, made {label.made_at[:16].replace('T', ' ')}"
    )


def backups_at(path: Path) -> list[BackupFolder]:
    """The backup at this path, or all in a place that holds one study's."""
    if (path / BACKUP_FILE).exists():
        return [read_backup(path)]
    found = backups_in(path)
    if len({backup.path.name.split("-")[1] for backup in found}) != 1:
        cause = "the backups of several studies" if found else "no backup"
        raise InputError(f"{path} holds {cause}. Choose one of the folders whose names begin with trailpen-.")
    return found


def choose_backup(path: Path, recovery_key: str) -> BackupFolder:
    """The backup at this path, or the one in this place that comes after all the others."""
    found = backups_at(path)
    unlabelled = [backup for backup in found if backup.label is None]
    newest = newest_of_each_line(found)
    if unlabelled and len(found) > 1:
        earlier: set[str] = set()
        for backup in [*newest, *reversed(unlabelled)]:
            if backup.path.name not in earlier:
                earlier |= _names_before(backup, recovery_key)
        unlabelled = [backup for backup in unlabelled if backup.path.name not in earlier]
    choices = newest + unlabelled
    if len(choices) != 1:
        raise SeveralLines(choices)
    return choices[0]


def newest_of_each_line(backups: list[BackupFolder]) -> list[BackupFolder]:
    """By their numbers. Those without a label are left out."""
    numbered = sorted((label.number, label.line, path) for path, label in backups if label)
    last_of_line = {line: path for _, line, path in numbered}
    return [backup for backup in backups if backup.path in last_of_line.values()]


def _names_before(backup: BackupFolder, recovery_key: str) -> set[str]:
    """The backups that this one lists as made before it. That is the only order that unlabelled ones have.

    A study that was restored or copied speaks for no others, and nor does a backup that cannot be read.
    """
    try:
        key = keys.Keyring.load(backup.path).recover(recovery_key, backup.path)
        with closing(Database((backup.path / BACKUP_FILE).resolve(), key, frozen=True)) as db:
            was_restored = db.run("SELECT 1 FROM log WHERE action = ?", RESTORED)
            study_name = db.run("SELECT name FROM study")[0][0]
            paths = [path for (path,) in db.run("SELECT path FROM backups")]
    except StudyError:
        return set()
    was_copied = backup.label and _last_part(backup.label.folder) != study_name
    return set() if was_restored or was_copied else {_last_part(path) for path in paths}


def _last_part(path: str) -> str:
    """Of a path that may have been written on another system."""
    return path.replace("\\", "/").rpartition("/")[2]
