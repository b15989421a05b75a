"""Pooling another study's changes with our own, and deciding which value is then in force."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from trailpen.app.study.aliases import add_aliases, own_id
from trailpen.app.study.database import Database
from trailpen.app.study.facts import Facts, Table, columns_of, facts_of, is_given
from trailpen.app.study.history import Change, by_field, latest, store_changes
from trailpen.app.study.participants import name_key
from trailpen.app.study.records import changes_of, find_row, get_row, update_row

#: The id of the entry for someone who had no consent when the study began to keep a history.
NO_EARLIER_CONSENT = "no consent"


def pool(db: Database, table: Table, subject: str, theirs: Iterable[Change]) -> bool:
    """Add their changes to a row's history, and say whether any was new. The row itself stays as it is."""
    held = changes_of(db, table, get_row(db, table, subject))
    new = unknown(held, theirs)
    if new:
        store_changes(db, [*held, *(replace(change, subject=subject, import_number=None) for change in new)])
    return bool(new)


def unknown(held: Iterable[Change], theirs: Iterable[Change]) -> list[Change]:
    """Their changes that we lack, or that we hold only without their account, time and reason."""
    times = {(change.field, change.id): change.at for change in held}
    return [
        change
        for change in theirs
        if (change.field, change.id) not in times or (change.at and not times[change.field, change.id])
    ]


def bring_into_force(db: Database, table: Table, subject: str) -> Counter[str]:
    """Give a row the values that its history now calls for, and note any disagreement.

    A participant's ID is left to the caller, since it may be taken. It counts `details`, which were empty,
    and `corrections`.
    """
    row = get_row(db, table, subject)
    old, (new, disputed) = facts_of(table, row), facts_in_force(db, table, subject)
    if table == "participants":
        new["id"] = old["id"]
        if new["pseudonym"] != old["pseudonym"]:
            add_aliases(db, subject, old["pseudonym"])
    if table == "visits":
        is_astray = find_row(db, "participants", new["participant"]) is None
        if is_astray:
            new["participant"] = old["participant"]
        if is_astray != row["astray"]:
            update_row(db, table, subject, {"astray": is_astray})
    columns = columns_of(table, new)
    new = facts_of(table, row | columns)
    if new != old:
        update_row(db, table, subject, columns)
    db.run("DELETE FROM disagreements WHERE subject = ?", subject)
    db.run_many("INSERT INTO disagreements VALUES (?, ?)", [(subject, field) for field in disputed])
    changed = [field for field in {*old, *new} - {"review", "pseudonym"} if old.get(field) != new.get(field)]
    return Counter("corrections" if field in old else "details" for field in changed)


def review_owners(db: Database) -> None:
    """Look again at each disagreement on whose a visit is, after a participant has gone."""
    for (visit_id,) in db.run("SELECT subject FROM disagreements WHERE field = 'participant'"):
        bring_into_force(db, "visits", visit_id)


def facts_in_force(db: Database, table: Table, subject: str) -> tuple[Facts, list[str]]:
    """The facts by the row's history, and the fields on which desks disagree.

    In a disagreement this study's value stays until someone chooses, but consent counts as not given.
    """
    row = get_row(db, table, subject)
    facts, disputed = facts_of(table, row), []
    for field, changes in by_field(changes_of(db, table, row)).items():
        values = [change.new for change in rivals(db, changes)]
        # Only the site that sent a pseudonymised record can say that its person consents.
        if len(values) > 1 and not (field == "consent" and row["coded"]):
            disputed.append(field)
        if field == "consent" and len(values) > 1:
            facts[field] = None
        elif len(values) == 1 or facts.get(field) not in values:
            facts[field] = values[-1]
    return facts, disputed


def rivals(db: Database, changes: list[Change]) -> list[Change]:
    """Of one fact's changes, those between which a person must choose; or the one that is in force.

    Every desk that has the same changes gets the same list.
    """
    field = changes[0].field
    standing = sorted(latest(changes) or changes, key=lambda change: (change.at, change.id))
    if field == "participant":
        standing = [replace(change, new=own_id(db, change.new)) for change in standing]
        standing = [change for change in standing if find_row(db, "participants", change.new)] or standing[
            -1:
        ]
    if len(standing) == 1:
        return standing
    if field in ("pseudonym", "joined", "id reused"):
        return standing[:1]
    if field == "consent":
        refusals = [change for change in standing if not is_given(change.new)]
        if withdrawals := [change for change in refusals if change.id != NO_EARLIER_CONSENT]:
            return withdrawals[-1:]
        return refusals + [change for change in standing if is_given(change.new)][-1:]
    if field == "born":  # a year gives way to a day in it
        days = {change.new[:4] for change in standing if change.new and len(change.new) > 4}
        standing = [change for change in standing if change.new not in days]
    distinct: list[Change] = []
    for change in standing:
        if all(_meaning(field, change.new) != _meaning(field, other.new) for other in distinct):
            distinct.append(change)
    return distinct


def _meaning(field: str, value: Any) -> Any:
    """The same for values that differ only in how they were typed."""
    if value and field == "name":
        return name_key(value)
    return value.casefold() if value and field in ("id", "group") else value
