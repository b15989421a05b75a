"""The connection to a study's own database, which several programs share and which may be swapped."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from trailpen.app.errors import StudyError
from trailpen.app.study.database import Busy, Connection, Database, DiskFault

DATABASE_FILE = "study.db"
#: The copy that is being made ready to take the database's place.
NEXT_FILE = "study-next.db"
_LONGEST_SWAP_S, _CLOSING_S = 120, 1


class LiveDatabase(Database):
    """A database that is never opened during a swap, and can be read on a full disk.

    SQLite needs room for two files beside a database even to read it. Without that room no connection is
    kept, and each statement tries again. So the study can be written as soon as space is freed.
    """

    def __init__(self, folder: Path, key: bytes) -> None:
        self._gate = FileLock(folder / "opening.lock", mode=0o600, thread_local=False)
        super().__init__(folder / DATABASE_FILE, key)

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            self._connected()
        except DiskFault:
            return self._read_without_room(statement, values)
        return super().run(statement, *values)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep all other programs out, with the whole database in its one file.

        It is refused while another has the study open. Those that come meanwhile wait.
        """
        self._disconnect()  # or two programs that both wait for this would keep each other out
        with self._no_one_opening():
            self._connected()
            try:
                self.run("PRAGMA locking_mode = EXCLUSIVE")
                self._take_in_journal()
                yield
            finally:
                self._disconnect()
                with suppress(DiskFault):
                    self._connected()

    def replace_with(self, copy: Path, key: bytes) -> None:
        """Put a copy under this key in the database's place, in one step. Call it within `alone`."""
        try:
            for ending in ("-wal", "-shm"):  # they would be taken for the copy's
                Path(f"{self.path}{ending}").unlink(missing_ok=True)
            try:
                copy.replace(self.path)
            except PermissionError:  # Windows replaces no file that is open
                self._disconnect()
                copy.replace(self.path)
        except OSError as error:
            raise StudyError(
                f"{self.path} cannot be replaced: {error.strerror}. Close any program that is reading it, "
                "such as a virus scanner, and sign in again."
            ) from error
        self._disconnect()
        self.key = key

    def _open(self) -> None:
        self.run("SELECT 1")

    def _connect(self) -> Connection:
        """Only with a write-ahead log does an idle connection hold the lock by which `alone` notices it."""
        with self._no_one_opening(), ExitStack() as on_failure:
            connection = super()._connect()
            on_failure.callback(connection.close)
            with self._explained():
                if connection.execute("PRAGMA user_version").fetchall()[0][0]:  # or it is no study's
                    connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    connection.execute("PRAGMA user_version").fetchall()  # the first read takes the lock
            on_failure.pop_all()
        return connection

    def _take_in_journal(self) -> None:
        """SQLite allows it only to the sole connection, and does not wait for the others to close."""
        deadline = time.monotonic() + _CLOSING_S
        while time.monotonic() < deadline:
            with suppress(Busy):
                self.run("PRAGMA journal_mode = DELETE")
                return
            time.sleep(0.05)
        raise Busy(f"{self.path} is busy. Close the study in every other window and program, and try again.")

    def _read_without_room(self, statement: str, values: tuple[object, ...]) -> list[Any]:
        """Run a statement that only reads, on a connection of its own that makes no file."""
        with self._no_one_opening():
            if self._has_journal():  # an exclusive connection keeps the journal's index in memory
                connection = self._connection_to("mode=rw", "locking_mode = EXCLUSIVE", "query_only = ON")
            else:
                connection = self._connection_to("mode=ro&immutable=1", "query_only = ON")
            with closing(connection), self._explained():
                return list(connection.execute(statement, values).fetchall())

    def _has_journal(self) -> bool:
        """Whether a crash left part of the database in a file beside it."""
        journals = (Path(f"{self.path}{ending}") for ending in ("-wal", "-journal"))
        return any(journal.exists() and journal.stat().st_size for journal in journals)

    @contextmanager
    def _no_one_opening(self) -> Iterator[None]:
        """Hold the lock that each program needs to open the study, and clear away a swap that was killed."""
        with ExitStack() as held:
            try:
                held.enter_context(self._gate.acquire(timeout=_LONGEST_SWAP_S, poll_interval=0.005))
            except Timeout:
                raise Busy(
                    f"Another program is changing the key or format of {self.path}. Wait for it."
                ) from None
            except OSError:
                pass  # a disk with no room for an empty file has none for a swap either
            if self._gate.lock_counter == 1:
                remove_next(self.path.parent)
            yield


def remove_next(folder: Path) -> None:
    """Remove the copy that was to be swapped in, with its journals."""
    for ending in ("-wal", "-shm", "-journal", ""):
        with suppress(OSError):
            (folder / f"{NEXT_FILE}{ending}").unlink()
