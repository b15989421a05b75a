"""Placing a pseudonymised bundle's days on the timeline that a study already has for a person.

Such a bundle counts days from the person's first visit, and that changes when an older visit is added. So its
days are shifted until the visits that both studies have fall on the same days.
"""

from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta

from trailpen.app.bundles.bundle import Record, records
from trailpen.app.bundles.matching import LeftOut, all_ids
from trailpen.app.study.aliases import aliases_of, own_id
from trailpen.app.study.database import Database
from trailpen.app.study.history import EARLIER, Change, latest, load_changes
from trailpen.app.study.records import Row


def check_knows_joins(db: Database, bundle: Database, theirs: Record, known: list[Row]) -> None:
    """A bundle from before two records were joined counts their days from two different visits."""
    ours = {name for row in known for name in (row["id"], *aliases_of(db, row["id"]))}
    if ours - {theirs.row["pseudonym"], *all_ids(bundle, theirs)}:
        raise LeftOut("they have since been joined to another record. Ask for a newer bundle")


def shift_of(db: Database, bundle: Database, their_id: str, our_id: str) -> timedelta:
    """What to add to the bundle's days for this person."""
    shifts: Counter[timedelta] = Counter()
    is_all_replaced = True
    for visit in own_visits(db, bundle, our_id):
        theirs = with_our_ids(visit.changes, dates_of(bundle, visit.row["id"]))
        for ours in latest([change for change in visit.changes if change.field == "date"]):
            for change in theirs:
                if change.id == ours.id:
                    shifts[datetime.fromisoformat(ours.new) - datetime.fromisoformat(change.new)] += 1
            if not any(ours.id in change.follows for change in theirs):
                is_all_replaced = False
    if shifts:
        return shifts.most_common(1)[0][0]
    their_visits = bundle.run("SELECT id FROM visits WHERE participant_id = ?", their_id)
    has_new_visit = any(not db.run("SELECT 1 FROM visits WHERE id = ?", row[0]) for row in their_visits)
    if has_new_visit and not is_all_replaced:
        raise LeftOut("their new visits cannot be placed among the earlier ones. Ask for a newer bundle")
    return timedelta(0)


def own_visits(db: Database, bundle: Database, our_id: str) -> list[Record]:
    """Our visits of a person, except those that the other study has withdrawn or given to someone else."""
    kept = []
    for visit in records(db, "visits", "participant_id = ? AND NOT withdrawn AND NOT astray", our_id):
        theirs = load_changes(bundle, "subject = ?", visit.row["id"])
        is_moved = any(one.field == "participant" and own_id(db, one.new) != our_id for one in theirs)
        if not is_moved and not any(one.field == "withdrawn" and one.new for one in theirs):
            kept.append(visit)
    return kept


def dates_of(bundle: Database, visit_id: str) -> list[Change]:
    """A bundle has these also for a visit that it does not hold. An early one has only the visit's row."""
    held = records(bundle, "visits", "id = ?", visit_id)
    changes = held[0].changes if held else load_changes(bundle, "subject = ?", visit_id)
    return [change for change in changes if change.field == "date"]


def with_our_ids(ours: list[Change], theirs: list[Change]) -> list[Change]:
    """A date or birth from before histories were kept is the same entry in both studies, whatever its value.

    So is any such value whose id the pseudonymiser has cut short.
    """
    earlier = {change.field: change.id for change in ours if change.id.startswith(EARLIER)}

    def our_id(field: str, change_id: str) -> str:
        is_same = change_id.startswith(EARLIER) if field in ("date", "born") else change_id == EARLIER
        return earlier.get(field, change_id) if is_same else change_id

    return [
        replace(
            change,
            id=our_id(change.field, change.id),
            follows=tuple(our_id(change.field, one) for one in change.follows),
        )
        for change in theirs
    ]


def shifted(changes: list[Change], shift: timedelta) -> list[Change]:
    moved = []
    for change in changes:
        if change.field == "date":
            moved.append(replace(change, new=shifted_moment(change.new, shift)))
        elif change.field == "born":
            moved.append(replace(change, new=shifted_birth(change.new, shift)))
        else:
            moved.append(change)
    return moved


def shifted_moment(stamp: str, shift: timedelta) -> str:
    return (datetime.fromisoformat(stamp) + shift).isoformat()


def shifted_birth(born: str | None, shift: timedelta) -> str | None:
    if not born or len(born) == len("1951"):
        return born or None
    return (date.fromisoformat(born) + shift).isoformat()
