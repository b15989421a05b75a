"""Withdrawals and erasures that are later than a backup, so that restoring it does not undo them.

A study keeps a small file up to date in each of its own backups. It holds only random ids, and needs no key.
"""

from contextlib import suppress
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from trailpen.app.errors import USER_ERRORS
from trailpen.app.files.disk import write_whole
from trailpen.app.study.aliases import own_id
from trailpen.app.study.backup_choice import RESTORED, newest_of_each_line
from trailpen.app.study.backup_folders import BACKUP_FILE, BackupFolder, backups_in, name_prefix, read_backup
from trailpen.app.study.backups import backup_place, list_backups, places_in_reach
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
    notes, own = [], _notices_in(backup.path)
    if own is None or backup.path.parent != backup_place(study):
        notes.append(
            "This backup may not know of every later withdrawal and erasure. Check your own records."
        )
    if own:
        notes += _sentences(apply_notices(study, own))
    places = {backup.path.parent, *places_in_reach(study)}
    newest = [newest_of_each_line(backups_in(place, name_prefix(study.id))) for place in sorted(places)]
    for other in chain.from_iterable(newest):
        if not (other.label and (theirs := _notices_in(other.path))):
            continue
        if backup.label and backup.label.line == other.label.line:  # this one may have been out of reach
            notes += _sentences(apply_notices(study, theirs))
        else:
            notes += _from_another_copy(study, theirs, other.label.folder)
    return list(dict.fromkeys(notes))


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


def _from_another_copy(study: Study, notices: Notices, folder: str) -> list[str]:
    """Consent can be recorded again, so its withdrawal is applied even if that copy was a trial."""
    notes, copy = [], f"Another copy of the study, in {folder},"
    refusals = Notices([], [change for change in notices.changes if change.field == "consent"])
    if codes := ", ".join(apply_notices(study, refusals).consent_withdrawn):
        notes.append(
            f"{copy} has withdrawn the consent of {codes}, and that holds here too. "
            "If it was only a trial, record their consent anew."
        )
    rows = (find_row(study.db, "participants", own_id(study.db, mark.mark)) for mark in notices.erased)
    if codes := ", ".join(sorted({row["code"] for row in rows if row})):
        notes.append(f"{copy} has erased {codes}. Unless that was only a trial, erase them here too.")
    return notes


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
