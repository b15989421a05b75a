"""One connection to a study's SQLCipher database, with errors in the user's terms."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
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


type Connection = Any  # the library has no types


class Busy(StudyError):
    """Another program is writing to the database."""


class DiskFault(StudyError):
    """The disk is full, or the file cannot be opened, read or written."""


class Damaged(StudyError):
    """The file is damaged, or the key is not its own."""


class Database:
    """For one thread. The file must exist.

    `frozen` is for reading a file that nothing will change, such as a backup. It makes no file beside it.
    """

    def __init__(self, path: Path, key: bytes, read_only: bool = False, frozen: bool = False) -> None:
        self.path, self.key = path, key
        self._mode = "mode=ro" if read_only else "mode=rw"
        if frozen:
            self._mode = "mode=ro&immutable=1"
        self._connection: Connection | None = None
        self._asks_way, self._is_closed = True, False
        self._open()

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return list(self._connected().execute(statement, values).fetchall())

    def run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connected().executemany(statement, rows)

    def ask_way(self, asks: bool) -> None:
        """Whether, on finding the database busy, this connection asks long work to give way or only waits."""
        self._asks_way = asks
        if self._connection:
            self._set_busy_handler(self._connection)

    def run_script(self, script: str) -> None:
        with self._explained():
            self._connected().executescript(script)

    def put(self, table: str, row: Mapping[str, object], key: str | None = None) -> None:
        """Inserts a row. With `key`, a row that has the same value in that column is updated instead."""
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        if key:
            statement += f" ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in row)}"
        self.run(statement, *row.values())

    @property
    def in_transaction(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)

    @property
    def size_bytes(self) -> int:
        """The size that a copy would have."""
        return int(self.run("PRAGMA page_count")[0][0]) * int(self.run("PRAGMA page_size")[0][0])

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

    def copy_to(self, path: Path, key: bytes | None = None) -> None:
        """Copy it as it stands at one moment, under its own key or another. Each page is checked as read."""
        try:
            path.touch(0o600)
        except OSError as error:
            raise DiskFault(f"{path} cannot be made: {error.strerror}. Check the disk.") from error
        with closing(Database(path, key or self.key)) as copy, copy._explained():
            self._connected().backup(copy._connected())

    def close(self) -> None:
        self._is_closed = True
        self._disconnect()

    def damaged(self) -> StudyError:
        return Damaged(
            f"{self.path} is damaged, or belongs to another study. Nothing in it was changed. "
            "Keep a copy of the study's folder, and restore the folder from a backup."
        )

    def _open(self) -> None:
        self._connected()

    def _connected(self) -> Connection:
        if self._is_closed:
            raise sqlcipher3.ProgrammingError("Cannot operate on a closed database.")
        if self._connection is None:
            self._connection = self._connect()
        return self._connection

    def _connect(self) -> Connection:
        return self._connection_to(self._mode)

    def _connection_to(self, mode: str, *first_settings: str) -> Connection:
        keying = ("cipher_log_level = NONE", f"key = \"x'{self.key.hex()}'\"")
        with self._explained(), ExitStack() as on_failure:
            connection = sqlcipher3.connect(f"{self.path.as_uri()}?{mode}", uri=True, isolation_level=None)
            on_failure.callback(connection.close)
            connection.row_factory = sqlcipher3.Row
            self._set_busy_handler(connection)
            for setting in (*keying, *first_settings, *_SETTINGS):
                connection.execute(f"PRAGMA {setting}").fetchall()
            on_failure.pop_all()
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _set_busy_handler(self, connection: Connection) -> None:
        marker = self.path.with_name(WAITING_FILE) if self._asks_way else None
        connection.set_busy_handler(partial(_wait, marker))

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
                _READ_ONLY: "cannot be written. Check that the disk is not full, and who may change it.",
                _IO_ERROR: "cannot be read or written. Check the disk and its free space.",
                _FULL: "cannot grow, because the disk is full. Free some space.",
                _CANNOT_OPEN: "is missing or cannot be opened. Check who may open it, or restore it.",
            }.get(code)
            raise (DiskFault(f"{self.path} {remedy}") if remedy else self.damaged()) from error


def _wait(marker: Path | None, tries: int) -> bool:
    """Pause while the database is busy, and say whether to try again."""
    if marker:
        with suppress(OSError):  # on a full disk it can still wait
            marker.touch(0o600)
    time.sleep(_PAUSE_S)
    return tries * _PAUSE_S < _WAIT_S


def new_id() -> str:
    return str(uuid.uuid4())


def now(timespec: str = "seconds") -> str:
    return datetime.now().astimezone().isoformat(timespec=timespec)
