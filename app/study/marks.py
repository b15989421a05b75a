"""What remains of an erased person, to keep them from coming back: random ids, and a hash of their ID."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from trailpen.app.study.database import Database, now
from trailpen.app.study.history import MOVES, load_changes


class Mark(NamedTuple):
    #: The id of a participant or a visit; or, with a salt, the hash of an ID.
    mark: str
    salt: str | None = None


def code_mark(code: str, salt: str) -> Mark:
    return Mark(hashlib.sha256(f"{salt} {code.casefold()}".encode()).hexdigest(), salt)


def all_marks(db: Database) -> list[Mark]:
    return [Mark(*row) for row in db.run("SELECT mark, salt FROM erased ORDER BY mark")]


def add_marks(db: Database, marks: Iterable[Mark], erased_at: str | None = None) -> None:
    """They are dated now, unless a time is given."""
    erased_at = now() if erased_at is None else erased_at
    statement = "INSERT OR IGNORE INTO erased (mark, salt, erased_at) VALUES (?, ?, ?)"
    db.run_many(statement, [(*mark, erased_at) for mark in marks])


def is_erased(db: Database, *marks: str) -> bool:
    return any(db.run("SELECT 1 FROM erased WHERE mark = ?", mark) for mark in marks)


def is_erased_visit(db: Database, holder: Database, visit_id: str) -> bool:
    """Whether it is marked in `db`, and was never moved as far as `holder` knows.

    A visit that was moved goes or stays with its owner, since the desk that erased it may not have known.
    """
    return is_erased(db, visit_id) and not load_changes(holder, f"subject = ? AND {MOVES}", visit_id)


def is_erased_code(db: Database, code: str) -> bool:
    """Whether someone with this ID was erased, in this study or at one of its other desks."""
    salts = db.run("SELECT DISTINCT salt FROM erased WHERE salt NOT NULL")
    return is_erased(db, *(code_mark(code, salt).mark for (salt,) in salts))
