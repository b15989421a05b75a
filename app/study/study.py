"""A study: a folder with its keys and one encrypted database."""

import secrets
from contextlib import closing, suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.database import Database, new_id, now
from trailpen.app.study.settings import Settings

DATABASE_FILE = "study.db"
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
        self.db = Database(access.folder / DATABASE_FILE, access.key)
        try:
            if self.db.run("PRAGMA user_version")[0][0] > keys.FORMAT:
                raise StudyError(f"{access.folder} was made by a newer Trailpen. Update this one to open it.")
            row = self.db.run("SELECT name, demo FROM study")[0]
            self._recover()
        except StudyError:
            self.close()
            raise
        self.name: str = row["name"]
        self.is_demo = bool(row["demo"])

    @property
    def settings(self) -> Settings:
        return Settings.from_json(self.db.run("SELECT settings FROM study")[0][0])

    def change_settings(self, settings: Settings) -> None:
        """Blocks keep the limit under which they were given."""
        with self.db.transaction():
            if settings.test != self.settings.test:
                if self.db.run("SELECT 1 FROM blocks LIMIT 1"):
                    raise InputError("A study keeps to one test once it has visits. Create another study.")
                self.db.run("DELETE FROM own_sheets")
            self.db.run("UPDATE study SET settings = ?", settings.to_json())

    def recording_lock(self) -> FileLock:
        """Held while a block is recorded. The system frees it if the program dies."""
        return FileLock(self.access.folder / "recording.lock", timeout=0, mode=0o600, thread_local=False)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _recover(self) -> None:
        if self.db.run("SELECT 1 FROM blocks WHERE status = 'recording'"):
            with suppress(Timeout), self.recording_lock():
                self.db.run("UPDATE blocks SET status = 'interrupted' WHERE status = 'recording'")


def create_study(
    folder: Path, user: str, passphrase: str, test: str = "shape", demo: bool = False
) -> tuple[Access, str]:
    """Returns the first account's access, and the recovery key, which is not kept anywhere."""
    check_free(folder)
    settings = Settings.of(test)
    if not keys.account_name(user):
        raise InputError("The user name is empty. Give the first account a name.")
    access = Access(folder.resolve(), keys.account_name(user), secrets.token_bytes(32))
    recovery_key = keys.new_recovery_key()
    keyring = keys.Keyring(
        demo=demo,
        accounts={access.user: keys.account_slot(access.key, passphrase)},
        recovery=keys.Slot.wrap(access.key, keys.recovery_secret(recovery_key)),
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        (folder / DATABASE_FILE).touch(0o600, exist_ok=False)
    except OSError as error:
        raise InputError(f"{folder} cannot be created: {error.strerror}. Choose another place.") from error
    try:
        _create_tables(access, settings, demo)
        keyring.save(folder)
    except BaseException:
        for name in (DATABASE_FILE, keys.SPARE_FILE):
            (folder / name).unlink(missing_ok=True)
        raise
    return access, recovery_key


def is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def check_free(folder: Path) -> None:
    if not is_free(folder):
        raise InputError(f"{folder} already holds something. Choose a new or empty folder.")


def is_demo_study(folder: Path) -> bool:
    return keys.Keyring.load(folder).demo


def sign_in(folder: Path, user: str, passphrase: str) -> Access:
    key = keys.Keyring.load(folder).unlock(user, passphrase)
    if key is None:
        raise StudyError(
            f"The user or passphrase is wrong for {folder}. Try again, or use the recovery key with "
            "`trailpen reset-passphrase`."
        )
    return Access(folder.resolve(), keys.account_name(user), key)


def _create_tables(access: Access, settings: Settings, demo: bool) -> None:
    schema = files("trailpen.app.study").joinpath("schema.sql").read_text(encoding="utf-8")
    with closing(Database(access.folder / DATABASE_FILE, access.key)) as db:
        db.run_script(
            f"PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {keys.FORMAT}; COMMIT;"
        )
        name = "Demo" if demo else access.folder.name
        db.put(
            "study",
            {"id": new_id(), "name": name, "settings": settings.to_json(), "demo": demo, "created_at": now()},
        )
