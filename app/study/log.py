"""The append-only log. It knows participants by their random codes alone, and holds no free text."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from trailpen.app.errors import StudyError
from trailpen.app.study.database import now
from trailpen.app.study.roles import Right

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

#: A participant's random code, from their own id, a visit's or a block's.
_CODE = """
    SELECT pseudonym FROM participants WHERE id IN (
        ?1,
        (SELECT participant_id FROM visits WHERE id IN (?1, (SELECT visit_id FROM blocks WHERE id = ?1)))
    )
"""


class Entry(NamedTuple):
    at: str
    user: str
    action: str
    code: str | None
    #: The ID of whoever has that code today.
    participant: str | None


def log(study: Study, action: str, about: str | None = None, changes: bool = False) -> None:
    """`about` is the id of a participant, a visit or a block. `changes` makes a backup due."""
    statement = f"INSERT INTO log (at, user, action, code, changes) VALUES (?2, ?3, ?4, ({_CODE}), ?5)"
    study.db.run(statement, about, now(), study.access.user, action, changes)


def log_reading(study: Study, action: str, about: str | None = None) -> None:
    """A full disk must not keep a result from a clinician."""
    with suppress(StudyError):
        log(study, action, about)


@contextmanager
def logged(study: Study, right: Right, action: str, about: str | None = None) -> Iterator[None]:
    """A change: it needs the right, and is made together with its entry or not at all."""
    study.require(right)
    with study.db.transaction():
        yield
        log(study, action, about, changes=True)


def last_change(study: Study) -> int:
    """Its place in the log; 0 if there is none."""
    return next(
        (row[0] for row in study.db.run("SELECT id FROM log WHERE changes ORDER BY id DESC LIMIT 1")), 0
    )


def log_entries(study: Study, most: int = -1) -> list[Entry]:
    """Newest first."""
    study.require("manage")
    query = "SELECT at, user, action, log.code, participants.code FROM log"
    query += " LEFT JOIN aliases ON alias = log.code"
    query += " LEFT JOIN participants ON pseudonym = log.code OR participants.id = participant_id"
    query += " ORDER BY log.id DESC LIMIT ?"
    return [Entry(*row) for row in study.db.run(query, most)]
