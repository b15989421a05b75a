"""Bringing a database to this version's format, one step at a time."""

import json
from functools import partial
from importlib.resources import files

from trailpen.app.errors import StudyError
from trailpen.app.study import keys
from trailpen.app.study.backups import Backup, back_up_before_swap, record_backup
from trailpen.app.study.database import Busy, Database
from trailpen.app.study.live import LiveDatabase
from trailpen.app.study.roles import ROLES
from trailpen.app.study.swap import check_room_for_copy, swap_in_copy


def format_of(db: Database) -> int:
    """The database's format. A later one than this version's is refused."""
    found: int = db.run("PRAGMA user_version")[0][0]
    if found > keys.FORMAT:
        raise StudyError(f"{db.path.parent} was made by a newer Trailpen. Update this one to open it.")
    if not found:
        raise db.damaged()
    return found


def upgrade(db: LiveDatabase) -> None:
    """Back up a study of an earlier format, and swap in an upgraded copy."""
    if format_of(db) == keys.FORMAT:
        return
    try:
        with db.alone():
            if format_of(db) < keys.FORMAT:
                _swap_in_upgrade(db)
    except Busy:
        if format_of(db) < keys.FORMAT:  # otherwise the program that has it open has just upgraded it
            raise


def _swap_in_upgrade(db: LiveDatabase) -> None:
    check_room_for_copy(db)
    first_user = next(iter(keys.Keyring.load(db.path.parent).accounts))
    backup = back_up_before_swap(db)
    swap_in_copy(db, db.key, partial(_upgrade_copy, first_user, backup))


def _upgrade_copy(first_user: str, backup: Backup, copy: Database) -> None:
    run_formats(copy, format_of(copy), first_user)
    record_backup(copy, backup)


def run_formats(db: Database, found: int, first_user: str | None = None) -> None:
    """All or nothing. A study that has no roles yet gives them all to its first user."""
    scripts = (files("trailpen.app.study") / f"sql/{n}.sql" for n in range(found + 1, keys.FORMAT + 1))
    steps = "".join(script.read_text(encoding="utf-8") for script in scripts)
    db.run_script(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {keys.FORMAT};")
    if first_user and not db.run("SELECT 1 FROM accounts"):
        db.put("accounts", {"name": first_user, "roles": json.dumps([*ROLES])})
    db.run("COMMIT")
