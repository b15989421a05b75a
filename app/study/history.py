"""The changes made to each fact: old value, new value, who, when and why.

A change names all those that it replaces. So two studies that pool their changes can tell a correction, which
knew of the other value, from a disagreement, which did not. No clock is needed for that.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from trailpen.app.errors import InputError
from trailpen.app.study.database import Database

MAX_REASON_LENGTH = 4000
#: The id of a value that was entered before the study kept a history begins with this word.
EARLIER = "earlier"
#: Conditions for `load_changes`, each worded exactly as its index is.
WITHDRAWALS = "field IN ('consent', 'withdrawn')"
MOVES = "field = 'participant' AND follows != '[]'"
_COLUMNS = "subject, field, id, follows, old, new, account, at, reason, import_number"


@dataclass(frozen=True)
class Change:
    #: The id of a participant, a visit or a block.
    subject: str
    field: str
    id: str
    #: The ids of all the changes that this one replaces.
    follows: tuple[str, ...] = ()
    #: Anything that JSON can hold. None stands for an empty field.
    old: Any = None
    new: Any = None
    #: These three are empty if they were never kept, or were left out of a bundle.
    account: str = ""
    at: str = ""
    reason: str = ""
    import_number: int | None = None


class Cause(NamedTuple):
    reason: str = ""
    import_number: int | None = None
    #: Without a reason, a value may be entered, but none replaced.
    needs_reason: bool = False


class ReasonNeeded(InputError):
    """A value would be replaced, and nobody has said why."""


_cause: ContextVar[Cause | None] = ContextVar("cause", default=None)


@contextmanager
def because(reason: str, import_number: int | None = None, needs_reason: bool = False) -> Iterator[None]:
    """Keep this reason with every change that is made meanwhile."""
    if len(reason) > MAX_REASON_LENGTH:
        raise InputError(f"The reason is too long. Use at most {MAX_REASON_LENGTH} characters.")
    with _cause.set(Cause(reason.strip(), import_number, needs_reason)):
        yield


def current_cause() -> Cause:
    return _cause.get() or Cause()


def required_reason(reason: str) -> str:
    if not reason.strip():
        raise ReasonNeeded("Give a reason for the change.")
    return reason


def earlier_value(subject: str, field: str, value: Any) -> Change:
    """Stand in for the entry of a value that has no history. The same value has the same id at any desk."""
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
    return Change(subject, field, f"{EARLIER} {digest}", new=value)


def bare(change: Change) -> Change:
    """Without its old value, account, time and reason."""
    return Change(change.subject, change.field, change.id, change.follows, new=change.new)


def latest(changes: Sequence[Change]) -> list[Change]:
    """Of one fact's changes, those that no other replaces. There are several if desks worked unaware."""
    replaced = {earlier for change in changes for earlier in change.follows}
    return [change for change in changes if change.id not in replaced]


def by_field(changes: Iterable[Change]) -> dict[str, list[Change]]:
    found: dict[str, list[Change]] = {}
    for change in changes:
        found.setdefault(change.field, []).append(change)
    return found


def load_changes(db: Database, condition: str, *values: object) -> list[Change]:
    """The stored changes that meet a condition in SQL."""
    return [
        Change(subject, field, change_id, tuple(json.loads(follows)), json.loads(old), json.loads(new), *rest)
        for subject, field, change_id, follows, old, new, *rest in db.run(
            f"SELECT {_COLUMNS} FROM history WHERE {condition}", *values
        )
    ]


def store_changes(db: Database, changes: Iterable[Change]) -> None:
    db.run_many(
        f"INSERT OR REPLACE INTO history ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        map(_row, changes),
    )


def _row(change: Change) -> tuple[object, ...]:
    values = json.dumps(change.follows), json.dumps(change.old), json.dumps(change.new)
    cause = change.account, change.at, change.reason, change.import_number
    return change.subject, change.field, change.id, *values, *cause
