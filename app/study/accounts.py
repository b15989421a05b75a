"""A study's accounts. Their keys are in the key file, and their roles in the database."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.log import log, logged
from trailpen.app.study.rekeying import change_key, finish_key_change
from trailpen.app.study.roles import ROLES, checked_roles
from trailpen.app.study.study import Access, Study
from trailpen.app.study.swap import check_room_for_copy


def list_accounts(study: Study) -> dict[str, list[str]]:
    study.require("manage")
    return {
        name: json.loads(roles)
        for name, roles in study.db.run("SELECT name, roles FROM accounts ORDER BY name")
    }


def add_account(study: Study, user: str, passphrase: str, roles: Iterable[str]) -> None:
    name = keys.checked_name(user)
    with _changing(study, f"added the account {name}") as keyring:
        if name in list_accounts(study):
            raise InputError(f"There is an account {name!r} already. Choose another name.")
        study.db.put("accounts", {"name": name, "roles": json.dumps(checked_roles(roles))})
        keyring.accounts[name] = keys.account_slot(study.access.key, passphrase)


def set_roles(study: Study, user: str, roles: Iterable[str]) -> None:
    name, roles = _known(study, user), checked_roles(roles)
    with logged(study, "manage", f"made {name} {', '.join(roles)}"):
        study.db.run("UPDATE accounts SET roles = ? WHERE name = ?", json.dumps(roles), name)
        if not study.db.run("SELECT 1 FROM accounts, json_each(roles) WHERE value = 'administrator'"):
            raise InputError("A study needs an administrator. Give that role to another account first.")


def set_passphrase(study: Study, user: str, passphrase: str) -> None:
    """Anyone may set their own, and an administrator anyone's."""
    name = keys.account_name(user)
    with keys.changing(study.access.folder) as keyring:
        name = name if name == study.access.user else _known(study, user)
        keyring.accounts[name] = keys.account_slot(study.access.key, passphrase)
        log(study, f"set the passphrase of {name}", changes=True)


def check_removable(study: Study, user: str) -> None:
    """Refuse what `remove_account` would refuse at once, before anyone writes a recovery key down."""
    if _known(study, user) == study.access.user:
        raise InputError("You cannot remove your own account. Ask another administrator.")
    check_room_for_copy(study.db)


def remove_account(study: Study, user: str, recovery_key: str) -> None:
    """Remove an account. The study gets a new key and this recovery key, since the leaver may know both.

    Show the recovery key first. `study.access` changes. No other program may have the study open.
    """
    check_removable(study, user)
    change_key(study.db, study.access.user, keys.account_name(user), recovery_key)
    study.access = replace(study.access, key=study.db.key)


def key_in_force_text(folder: Path, new_recovery_key: str) -> str:
    """Say which recovery key to keep, after a change that failed on the way."""
    if keys.is_in_force(folder, new_recovery_key):
        return "The new recovery key is in force all the same. Keep it, and the old one for earlier backups."
    return "The new recovery key is not in force. Keep the old one."


def set_recovery_key(study: Study, recovery_key: str) -> None:
    with _changing(study, "made a new recovery key") as keyring:
        keyring.recovery = keys.Slot.wrap(study.access.key, keys.recovery_secret(recovery_key))


def recover(folder: Path, recovery_key: str, user: str, passphrase: str, add: bool = False) -> Access:
    """Sets an account's passphrase. With `add`, the account gets every role, and is made if there is none."""
    key = keys.Keyring.load(folder).recover(recovery_key, folder)
    access, slot = Access(folder.resolve(), keys.checked_name(user), key), keys.account_slot(key, passphrase)
    finish_key_change(access.folder, access.user, key)
    with Study(access) as study, keys.changing(folder) as keyring, study.db.transaction():
        if add:
            study.db.put("accounts", {"name": access.user, "roles": json.dumps([*ROLES])}, key="name")
        elif not study.roles:
            raise StudyError(f"{folder} has no user {user!r}. Choose one of: {', '.join(keyring.accounts)}.")
        keyring.accounts[access.user] = slot
        log(study, "set a passphrase with the recovery key", changes=True)
    return access


@contextmanager
def _changing(study: Study, action: str) -> Iterator[keys.Keyring]:
    """The key file is saved first: a key without an account opens nothing."""
    with logged(study, "manage", action), keys.changing(study.access.folder) as keyring:
        yield keyring


def _known(study: Study, user: str) -> str:
    if (name := keys.account_name(user)) not in (known := list_accounts(study)):
        raise InputError(f"There is no account {user!r}. Choose one of: {', '.join(known)}.")
    return name
