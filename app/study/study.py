"""A study: a folder with its keys and one encrypted database."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from trailpen.app.errors import USER_ERRORS, InputError, StudyError
from trailpen.app.files.disk import drafting
from trailpen.app.files.drafts import remove_drafts_in
from trailpen.app.study import keys
from trailpen.app.study.backups import check_place
from trailpen.app.study.database import Damaged, Database, new_id, now
from trailpen.app.study.formats import run_formats, upgrade
from trailpen.app.study.live import DATABASE_FILE
from trailpen.app.study.log import log, log_reading, logged
from trailpen.app.study.place import check_local
from trailpen.app.study.rekeying import finish_key_change, open_database
from trailpen.app.study.roles import RULES, Right
from trailpen.app.study.settings import Settings

#: The demo study's account. Everyone knows it, so the demo study protects nothing.
DEMO_USER, DEMO_PASSPHRASE = "demo", "not a secret"


@dataclass(frozen=True)
class Access:
    """What signing in gives. Another thread or process opens its own Study with it."""

    folder: Path
    user: str
    key: bytes = field(repr=False)


class Study:
    """For one thread. Opening it marks as interrupted any block that a crash left recording."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.db = open_database(access.folder, access.key)
        try:
            upgrade(self.db)
            row = self.db.run("SELECT id, name, demo FROM study")[0]
            rows = self.db.run("SELECT value FROM accounts, json_each(roles) WHERE name = ?", access.user)
            self.recover()
        except USER_ERRORS:
            self.close()
            raise
        self.id: str = row["id"]
        self.name: str = row["name"]
        self.is_demo = bool(row["demo"])
        self.roles: list[str] = [role for (role,) in rows]
        self._rights = {right for right, rule in RULES.items() if set(rule.roles) & set(self.roles)}

    def may(self, right: Right) -> bool:
        return right in self._rights

    def require(self, *rights: Right) -> None:
        for doing, roles in (RULES[right] for right in rights if not self.may(right)):
            raise StudyError(
                f"{doing} needs the role of {' or '.join(roles)}, which {self.access.user} lacks. "
                "Ask an administrator for it."
            )

    @property
    def settings(self) -> Settings:
        return Settings.from_json(self.db.run("SELECT settings FROM study")[0][0])

    def change_settings(self, settings: Settings) -> None:
        """Blocks keep the limit under which they were given."""
        if settings == self.settings:
            return
        with logged(self, "set up", "changed the settings"):
            if settings.test != self.settings.test:
                if self.db.run("SELECT 1 FROM blocks LIMIT 1"):
                    raise InputError("A study keeps to one test once it has visits. Create another study.")
                self.db.run("DELETE FROM own_sheets")
            self.db.run("UPDATE study SET settings = ?", settings.to_json())

    def recording_lock(self, wait_s: float = 0.5) -> FileLock:
        """Held until it is released, while a block is recorded. The system frees it after a crash."""
        lock = FileLock(self.access.folder / "recording.lock", mode=0o600, thread_local=False)
        try:
            lock.acquire(timeout=wait_s)
        except Timeout:
            raise StudyError(f"Another program is recording in {self.access.folder}. Wait for it.") from None
        except OSError as error:
            raise StudyError(f"{lock.lock_file} cannot be used: {error.strerror}. Delete it.") from error
        return lock

    @contextmanager
    def not_recording(self, wait_s: float = 0.5) -> Iterator[None]:
        lock = self.recording_lock(wait_s)
        try:
            yield
        finally:
            lock.release()

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def recover(self) -> None:
        """Mark as interrupted any block that a crash left recording."""
        if self.db.run("SELECT 1 FROM blocks WHERE status = 'recording'"):
            with suppress(StudyError), self.not_recording(0):  # it is still going on, or the disk is full
                self.db.run("UPDATE blocks SET status = 'interrupted' WHERE status = 'recording'")
                log(self, "recovered an interrupted block", changes=True)


def create_study(
    folder: Path,
    user: str,
    passphrase: str,
    test: str = "shape",
    norm: str | None = None,
    backups: Path | None = None,
    demo: bool = False,
    recovery_key: str | None = None,
) -> tuple[Access, str]:
    """Create a study. Give it a `recovery_key` that the user has been shown, or it makes one.

    Returns the first account's access, with every role, and the recovery key, which is not kept.
    """
    check_new_study(folder, user, passphrase, backups)
    settings = Settings.of(test, norm)
    access = Access(folder.resolve(), keys.checked_name(user), secrets.token_bytes(32))
    recovery_key = recovery_key or keys.new_recovery_key()
    keyring = keys.Keyring(
        demo=demo,
        accounts={access.user: keys.account_slot(access.key, passphrase)},
        recovery=keys.Slot.wrap(access.key, keys.recovery_secret(recovery_key)),
    )
    row = {"id": new_id(), "name": "Demo" if demo else access.folder.name, "settings": settings.to_json()}
    place = backups and str(check_place(backups, folder))
    with drafting(folder) as draft:
        (draft / DATABASE_FILE).touch(0o600)
        with closing(Database(draft / DATABASE_FILE, access.key)) as db:
            db.run("PRAGMA journal_mode = WAL")
            run_formats(db, 0, access.user)
            db.put("study", row | {"demo": demo, "created_at": now(), "backup_place": place})
        keyring.save(draft)
    folder.chmod(0o700)
    return access, recovery_key


def check_new_study(folder: Path, user: str, passphrase: str, backups: Path | None) -> None:
    """Refuse what `create_study` would refuse, before anyone writes a recovery key down."""
    check_free(folder)
    keys.checked_name(user)
    keys.check_passphrase(passphrase)
    if backups:
        check_place(backups, folder)


def is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def check_free(folder: Path) -> None:
    check_local(folder)
    if folder.is_dir():
        remove_drafts_in(folder)  # what a killed restore left
    if not is_free(folder):
        raise InputError(f"{folder} already holds something. Choose a new or empty folder.")


def is_demo_study(folder: Path) -> bool:
    return keys.Keyring.load(folder).demo


def sign_in(folder: Path, user: str, passphrase: str, logs: bool = True) -> Access:
    """Without `logs` nothing is written, for a study that may be damaged."""
    check_local(folder)
    keyring, name = keys.Keyring.load(folder), keys.account_name(user)
    wrong = StudyError(
        f"The user or passphrase is wrong for {folder}. Try again, ask an administrator for a new "
        "passphrase, or use the recovery key."
    )
    if (key := keyring.unlock(user, passphrase)) is None:
        raise wrong
    access = Access(folder.resolve(), name, key)
    finish_key_change(access.folder, name, key)
    try:
        study = Study(access)
    except Damaged:
        if keys.Keyring.load(folder) == keyring:
            raise
        return sign_in(folder, user, passphrase, logs)  # another program changed the key meanwhile
    with study:
        if not study.roles:
            raise wrong
        if logs:
            log_reading(study, "signed in")
        if keyring.format < keys.FORMAT or keyring.accounts[name].public is None:
            _upgrade_key_file(access, passphrase)
    return access


def _upgrade_key_file(access: Access, passphrase: str) -> None:
    """On a full disk it is left for the next sign-in."""
    with suppress(InputError, OSError), keys.changing(access.folder) as keyring:
        keyring.format = keys.FORMAT
        if keyring.accounts[access.user].public is None:  # format 1 wrapped the study's key itself
            keyring.accounts[access.user] = keys.account_slot(access.key, passphrase)
