"""Changing a study's key.

The key file and the database cannot be replaced in one step. So the key file goes first, and holds the
former key too until the database has followed. The two files open the study at every instant.
"""

import json
import secrets
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from trailpen.app.errors import USER_ERRORS
from trailpen.app.study import keys
from trailpen.app.study.backups import back_up_before_swap, record_backup
from trailpen.app.study.database import Damaged, Database, now
from trailpen.app.study.live import LiveDatabase
from trailpen.app.study.swap import check_room_for_copy, swap_in_copy


def open_database(folder: Path, key: bytes) -> LiveDatabase:
    """Open a study's database with its key, or with the former one if a change of key was cut short."""
    try:
        return LiveDatabase(folder, key)
    except Damaged:
        if former := keys.Keyring.load(folder).former(key):
            return LiveDatabase(folder, former)
        raise


def change_key(db: LiveDatabase, user: str, leaver: str, recovery_key: str) -> None:
    """Give the study a new key and this recovery key, and leave one account out."""
    folder, key = db.path.parent, secrets.token_bytes(32)
    with db.alone():
        check_room_for_copy(db)
        keyring = keys.Keyring.load(folder)
        staying = [name for (name,) in db.run("SELECT name FROM accounts WHERE name != ?", leaver)]
        keyring.change_key(db.key, key, staying, keys.recovery_secret(recovery_key))
        record_backup(db, back_up_before_swap(db))
        remove = partial(_remove_accounts, keyring, user, "removed the account {}")
        swap_in_copy(db, key, remove, once_verified=partial(keyring.save, folder))
        with suppress(*USER_ERRORS):  # the next sign-in tries again
            _forget_former_key(folder)


def finish_key_change(folder: Path, user: str, key: bytes) -> None:
    """Finish a change of key that was cut short. Without the room, or while others work, it is put off."""
    if not keys.Keyring.load(folder).former_key:
        return
    with suppress(*USER_ERRORS), closing(open_database(folder, key)) as db, db.alone():
        keyring = keys.Keyring.load(folder)
        if not keyring.former(key):  # another program came first
            return
        if db.key != key:
            remove = partial(_remove_accounts, keyring, user, "finished removing the account {}")
            swap_in_copy(db, key, remove)
        _forget_former_key(folder)


def _remove_accounts(keyring: keys.Keyring, user: str, action: str, copy: Database) -> None:
    """Remove and log the accounts that have no key."""
    with copy.transaction():
        removing = "DELETE FROM accounts WHERE name NOT IN (SELECT value FROM json_each(?)) RETURNING name"
        for (name,) in copy.run(removing, json.dumps(list(keyring.accounts))):
            copy.put("log", {"at": now(), "user": user, "action": action.format(name), "changes": True})


def _forget_former_key(folder: Path) -> None:
    with keys.changing(folder) as keyring:
        keyring.former_key = None
