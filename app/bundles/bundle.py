"""A bundle is a study's database with only some visits in it, under a random key that is shown once."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.database import Database


def database_key(key: str) -> bytes:
    """It is random and long, and so needs no stretching."""
    return hashlib.sha256(keys.recovery_secret(key).encode()).digest()


@contextmanager
def opened_bundle(path: Path, key: str) -> Iterator[Database]:
    """It is only read."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    try:
        db = Database(path.resolve(), database_key(key), read_only=True)
    except StudyError as error:
        raise InputError(
            f"That key does not open {path}. Check the key, and that the file is a bundle."
        ) from error
    with closing(db):
        if db.run("PRAGMA user_version")[0][0] > keys.FORMAT:
            raise InputError(f"{path} was made by a newer Trailpen. Update this one to merge it.")
        yield db
