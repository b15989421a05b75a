"""Bringing a database to this version's format, one step at a time."""

import json
from importlib.resources import files
from pathlib import Path

from trailpen.app.errors import StudyError
from trailpen.app.study import keys
from trailpen.app.study.backups import copy_study, usual_place
from trailpen.app.study.database import Database, now
from trailpen.app.study.roles import ROLES


def upgrade(db: Database) -> None:
    """A study of an earlier format is backed up first. One of a later format is left untouched."""
    found, folder = db.run("PRAGMA user_version")[0][0], db.path.parent
    if found > keys.FORMAT:
        raise StudyError(f"{folder} was made by a newer Trailpen. Update this one to open it.")
    if not found:
        raise db.damaged()
    if found < keys.FORMAT:
        place = dict(db.run("SELECT * FROM study")[0]).get("backup_place")
        with keys.changing(folder) as keyring, db.alone():
            path = copy_study(db, Path(place or usual_place()))
            run_formats(db, db.run("PRAGMA user_version")[0][0], next(iter(keyring.accounts)))
            db.put("backups", {"path": str(path), "made_at": now(), "log_id": 0})
            keyring.format = keys.FORMAT


def run_formats(db: Database, found: int, first_user: str | None = None) -> None:
    """All or nothing. A study that has no roles yet gives them all to its first user."""
    scripts = (files("trailpen.app.study") / f"sql/{n}.sql" for n in range(found + 1, keys.FORMAT + 1))
    steps = "".join(script.read_text(encoding="utf-8") for script in scripts)
    db.run_script(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {keys.FORMAT};")
    if first_user and not db.run("SELECT 1 FROM accounts"):
        db.put("accounts", {"name": first_user, "roles": json.dumps([*ROLES])})
    db.run("COMMIT")
