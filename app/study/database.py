"""One connection to a study's SQLCipher database, with errors in the user's terms."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import sqlcipher3

from trailpen.app.errors import StudyError

# The cache is in kB, and large, since a page that is read again must be decrypted again.
_SETTINGS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
    "cache_size = -32000",
)
_WAIT_S, _PAUSE_S = 5, 0.01
#: A program that finds the database busy leaves this empty file beside it, so that long work gives way.
WAITING_FILE = "waiting"
_BUSY, _READ_ONLY, _IO_ERROR, _FULL, _CANNOT_OPEN = 5, 8, 10, 13, 14


class Busy(StudyError):
    """Another program is writing to the database."""


class Database:
    """For one thread. The file must exist."""

    def __init__(self, path: Path, key: bytes, read_only: bool = False) -> None:
        self.path, self._key = path, key
        uri = f"{path.as_uri()}?mode={'ro' if read_only else 'rw'}"
        with self._explained():
            self._connection = sqlcipher3.connect(uri, uri=True, isolation_level=None)
        self.ask_way(True)
        self._connection.row_factory = sqlcipher3.Row
        try:
            for setting in ("cipher_log_level = NONE", f"key = \"x'{key.hex()}'\"", *_SETTINGS):
                self.run(f"PRAGMA {setting}")
        except StudyError:
            self.close()
            raise

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return list(self._connection.execute(statement, values).fetchall())

    def run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(statement, rows)

    def ask_way(self, asks: bool) -> None:
        """Whether, on finding the database busy, this connection asks long work to give way or only waits."""
        marker = self.path.with_name(WAITING_FILE) if asks else None
        self._connection.set_busy_handler(partial(_wait, marker))

    def run_script(self, script: str) -> None:
        with self._explained():
            self._connection.executescript(script)

    def put(self, table: str, row: Mapping[str, object], key: str | None = None) -> None:
        """Inserts a row. With `key`, a row that has the same value in that column is updated instead."""
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        if key:
            statement += f" ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in row)}"
        self.run(statement, *row.values())

    @property
    def in_transaction(self) -> bool:
        return bool(self._connection.in_transaction)

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        """All or nothing; without `keep`, a rehearsal. Inside another transaction, it is part of that one."""
        if self.in_transaction and keep:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT" if keep else "ROLLBACK")
        finally:
            if self.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Refused while any other program has the study open, and keeps all others out."""
        self.run("PRAGMA locking_mode = EXCLUSIVE")
        try:
            self.run("PRAGMA journal_mode = DELETE")
            yield
        finally:
            self.run("PRAGMA locking_mode = NORMAL")
            self.run("PRAGMA journal_mode = WAL")

    def change_key(self, key: bytes) -> None:
        """Every page is written again, in one transaction. Call it within `alone`."""
        self.run(f"PRAGMA rekey = \"x'{key.hex()}'\"")
        self._key = key

    def copy_to(self, path: Path) -> None:
        """As it stands at one moment, under the same key. Every page is checked as it is read."""
        path.touch(0o600)
        with closing(Database(path, self._key)) as copy, copy._explained():
            self._connection.backup(copy._connection)

    def close(self) -> None:
        self._connection.close()

    def damaged(self) -> StudyError:
        return StudyError(
            f"{self.path} is damaged, or belongs to another study. Nothing in it was changed. "
            "Keep a copy of the study's folder, and restore the folder from a backup."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlcipher3.IntegrityError, sqlcipher3.ProgrammingError:
            raise
        except sqlcipher3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", _IO_ERROR) & 0xFF  # a failed copy has no code
            if code == _BUSY:
                raise Busy(f"{self.path} is busy. Wait for the other program that is using it.") from error
            remedy = {
                _READ_ONLY: "cannot be written. Check who may change it.",
                _IO_ERROR: "cannot be read or written. Check the disk and its free space.",
                _FULL: "cannot grow, because the disk is full. Free some space.",
                _CANNOT_OPEN: "is missing or cannot be opened. Check who may open it, or restore it.",
            }.get(code)
            raise (StudyError(f"{self.path} {remedy}") if remedy else self.damaged()) from error


def _wait(marker: Path | None, tries: int) -> bool:
    """Pause while the database is busy, and say whether to try again."""
    if marker:
        with suppress(OSError):  # on a full disk it can still wait
            marker.touch(0o600)
    time.sleep(_PAUSE_S)
    return tries * _PAUSE_S < _WAIT_S


def new_id() -> str:
    return str(uuid.uuid4())


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
