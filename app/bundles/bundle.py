"""A bundle is a study's database with only some people in it, under a random key."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.database import Database
from trailpen.app.study.facts import Table
from trailpen.app.study.formats import run_formats
from trailpen.app.study.history import Change
from trailpen.app.study.records import Row, changes_of


class Record(NamedTuple):
    """A participant, a visit or a block, with its history."""

    table: Table
    row: Row
    changes: list[Change]


def records(db: Database, table: Table, condition: str, *values: object) -> list[Record]:
    """The records that meet a condition in SQL, in the order in which they were added."""
    rows = map(dict, db.run(f"SELECT * FROM {table} WHERE {condition} ORDER BY rowid", *values))
    return [Record(table, row, changes_of(db, table, row)) for row in rows]


def database_key(key: str) -> bytes:
    """It is random and long, and so needs no stretching."""
    return hashlib.sha256(keys.recovery_secret(key).encode()).digest()


@contextmanager
def opened_bundle(path: Path, key: str) -> Iterator[Database]:
    """The file is only read. One of an earlier format is upgraded in a copy, which is encrypted as it is."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    try:
        db = Database(path.resolve(), database_key(key), read_only=True)
    except StudyError as error:
        raise InputError(
            f"That key does not open {path}. Check the key, and that the file is a bundle."
        ) from error
    with closing(db):
        found = db.run("PRAGMA user_version")[0][0]
        if found > keys.FORMAT:
            raise InputError(f"{path} was made by a newer Trailpen. Update this one to merge it.")
        if found == keys.FORMAT:
            yield db
            return
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(path, Path(scratch, "bundle"))
        with closing(Database(copy, database_key(key))) as db:
            run_formats(db, found)
            yield db
