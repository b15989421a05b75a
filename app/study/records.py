"""Adding and changing participants, visits and blocks, always together with their history.

Callers check the right, and log the change, within the same transaction.
"""

from collections.abc import Collection, Mapping
from typing import Any

from trailpen.app.errors import InputError
from trailpen.app.study.database import Database, new_id, now
from trailpen.app.study.facts import Facts, Table, columns_of, facts_of
from trailpen.app.study.history import (
    EARLIER,
    Change,
    current_cause,
    earlier_value,
    load_changes,
    required_reason,
    store_changes,
)
from trailpen.app.study.study import Study

Row = dict[str, Any]


def find_row(db: Database, table: Table, subject: str) -> Row | None:
    rows = db.run(f"SELECT * FROM {table} WHERE id = ?", subject)
    return dict(rows[0]) if rows else None


def get_row(db: Database, table: Table, subject: str) -> Row:
    if (row := find_row(db, table, subject)) is None:
        raise InputError("That record was erased or joined to another meanwhile. Look the person up again.")
    return row


def table_of(db: Database, subject: str) -> Table | None:
    """The table that holds this id, if any does."""
    tables: tuple[Table, ...] = ("participants", "visits", "blocks")
    return next((table for table in tables if find_row(db, table, subject)), None)


def changes_of(db: Database, table: Table, row: Row) -> list[Change]:
    """A row's history. A value that was entered before any was kept gets a stand-in."""
    changes = load_changes(db, "subject = ?", row["id"])
    fields = {change.field for change in changes}
    facts = facts_of(table, row)
    return changes + [earlier_value(row["id"], field, facts[field]) for field in facts if field not in fields]


def add_row(study: Study, table: Table, row: Row) -> None:
    study.db.put(table, row)
    facts = facts_of(table, get_row(study.db, table, row["id"]))
    store_changes(study.db, [new_change(study, row["id"], field, facts[field]) for field in facts])


def change_row(
    study: Study, table: Table, subject: str, columns: Mapping[str, Any], affirmed: Collection[str] = ()
) -> bool:
    """Store these columns, and say whether any fact changed.

    A field in `affirmed` gets an entry even if its value stays, which settles any disagreement about it.
    """
    db = study.db
    row = get_row(db, table, subject)
    old, new = facts_of(table, row), facts_of(table, row | dict(columns))
    fields = [
        field
        for field in sorted({*old, *new, *affirmed})
        if field in affirmed or old.get(field) != new.get(field)
    ]
    if not fields:
        return False
    # Nobody need say why they withdraw consent.
    if current_cause().needs_reason and any(field in old and field != "consent" for field in fields):
        required_reason(current_cause().reason)
    earlier = [change for change in changes_of(db, table, row) if change.field in fields]
    entries = []
    for field in fields:
        follows = tuple(change.id for change in earlier if change.field == field)
        entries.append(new_change(study, subject, field, new.get(field), old.get(field), follows))
        if len(follows) > 1:
            db.run("DELETE FROM disagreements WHERE subject = ? AND field = ?", subject, field)
    stand_ins = [change for change in earlier if change.id.startswith(EARLIER)]
    store_changes(db, stand_ins + entries)
    update_row(db, table, subject, columns)
    return True


def change_facts(study: Study, table: Table, subject: str, facts: Facts) -> None:
    """Give these facts these values. Each gets an entry, even if its value stays."""
    held = facts_of(table, get_row(study.db, table, subject))
    change_row(study, table, subject, columns_of(table, held | facts), affirmed=facts)


def update_row(db: Database, table: Table, subject: str, columns: Mapping[str, Any]) -> None:
    """Without an entry in the history: for values that have theirs already."""
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.run(f"UPDATE {table} SET {assignments} WHERE id = ?", *columns.values(), subject)


def new_change(
    study: Study, subject: str, field: str, new: Any, old: Any = None, follows: tuple[str, ...] = ()
) -> Change:
    """A change by this account, now, for the reason that `because` has given."""
    reason, import_number, _ = current_cause()
    at = now("microseconds")  # so that a history lists one second's changes in their order
    return Change(subject, field, new_id(), follows, old, new, study.access.user, at, reason, import_number)
