"""Withdrawals and erasures that are later than a backup, so that restoring it does not undo them.

A study keeps a small file up to date in each of its own backups. It holds only random ids, and needs no key.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from trailpen.app.errors import USER_ERRORS
from trailpen.app.files.disk import write_whole
from trailpen.app.study.aliases import own_id
from trailpen.app.study.backup_choice import RESTORED, newest_of_each_line
from trailpen.app.study.backup_folders import BACKUP_FILE, BackupFolder, backups_in, name_prefix, read_backup
from trailpen.app.study.backups import list_backups
from trailpen.app.study.lines import line_of
from trailpen.app.study.notices import Applied, Notices, apply_notices, notices_of
from trailpen.app.study.records import find_row
from trailpen.app.study.study import Study

NOTICES_FILE = "withdrawals.json"
_NOTICES = TypeAdapter(Notices)


def leave_notices(study: Study) -> None:
    """Bring the file up to date in every backup that is in reach. One that fails is tried again next time."""
    data = _NOTICES.dump_json(notices_of(study.db))
    for backup in _own_backups(study):
        path = backup / NOTICES_FILE
        with suppress(OSError, *USER_ERRORS):
            if not path.exists() or path.read_bytes() != data:
                write_whole(path, data, replace=True)


def apply_later_notices(study: Study, backup: BackupFolder) -> list[str]:
    """Apply them to a study that was just restored from this backup, and say what that did.

    Another copy of the study may have been only a trial, so its erasures are named and not applied.
    """
    notes, applied = [], Applied()
    if own := _notices_in(backup.path):
        applied = apply_notices(study, own)
    else:
        notes.append("It is not known who withdrew or was erased after this backup. Check your own records.")
    for other in newest_of_each_line(backups_in(backup.path.parent, name_prefix(study.id))):
        if not (other.label and (theirs := _notices_in(other.path))):
            continue
        is_own_line = backup.label is not None and backup.label.line == other.label.line
        if is_own_line:  # the backup itself may have been out of reach, or a copy
            more = apply_notices(study, theirs)
        else:
            more = apply_notices(
                study, Notices([], [one for one in theirs.changes if one.field == "consent"])
            )
            notes += _erased_elsewhere(study, theirs, other.label.folder)
        applied.erased += more.erased
        applied.consent_withdrawn += more.consent_withdrawn
        applied.visits_changed += more.visits_changed
    return notes + _sentences(applied)


def _own_backups(study: Study) -> list[Path]:
    """Those of the study's own line, and those that it made before backups had lines."""
    line = line_of(study.access.folder)
    was_restored = study.db.run("SELECT 1 FROM log WHERE action = ? LIMIT 1", RESTORED)
    own = []
    for path, label in (read_backup(Path(backup.path)) for backup in list_backups(study)):
        is_own = (line and label.line == line.name) if label else not was_restored
        if is_own and (path / BACKUP_FILE).exists():
            own.append(path)
    return own


def _notices_in(backup: Path) -> Notices | None:
    try:
        return _NOTICES.validate_json((backup / NOTICES_FILE).read_bytes())
    except OSError, ValidationError:
        return None


def _erased_elsewhere(study: Study, notices: Notices, folder: str) -> list[str]:
    rows = (find_row(study.db, "participants", own_id(study.db, mark.mark)) for mark in notices.erased)
    if not (codes := sorted({row["code"] for row in rows if row})):
        return []
    return [
        f"Another copy of the study, in {folder}, has erased {', '.join(codes)}. Unless that was only a "
        "trial, erase them here too."
    ]


def _sentences(applied: Applied) -> list[str]:
    notes = []
    if applied.erased:
        notes.append(f"Erased since this backup, and so erased again: {', '.join(applied.erased)}.")
    if codes := ", ".join(applied.consent_withdrawn):
        notes.append(f"Consent was withdrawn since this backup, and is so again: {codes}.")
    if count := applied.visits_changed:
        notes.append(
            f"Visits or blocks withdrawn, put back or moved since this backup, and so again: {count}."
        )
    return notes
