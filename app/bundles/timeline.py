"""Placing a pseudonymised bundle's days on the timeline that a study already has for a person.

Such a bundle counts days from the person's first visit, and that changes when an older visit is added. So its
days are shifted until the visits that both studies have fall on the same days.
"""

from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta

from trailpen.app.bundles.bundle import Record, records
from trailpen.app.bundles.matching import LeftOut, all_ids
from trailpen.app.exports.pseudonymiser import FIRST_DAY
from trailpen.app.study.aliases import aliases_of, own_id
from trailpen.app.study.database import Database
from trailpen.app.study.history import EARLIER, Change, by_field, latest, load_changes
from trailpen.app.study.pooling import unknown
from trailpen.app.study.records import Row, get_row


def check_knows_joins(db: Database, bundle: Database, theirs: Record, known: list[Row]) -> None:
    """A bundle from before two records were joined counts their days from two different visits."""
    ours = {name for row in known for name in (row["id"], *aliases_of(db, row["id"]))}
    if ours - {theirs.row["pseudonym"], *all_ids(bundle, theirs)}:
        raise LeftOut("they have since been joined to another record. Ask for a newer bundle")


def visits_by_person(bundle: Database) -> dict[str, list[str]]:
    """By a person's id in the bundle, the visits that it dates for them, whether it holds them or not."""
    owners = dict(map(tuple, bundle.run("SELECT id, participant_id FROM visits")))
    mentioned = "field = 'participant' AND subject IN (SELECT subject FROM history WHERE field = 'date')"
    for change in load_changes(bundle, mentioned):
        owners.setdefault(change.subject, own_id(bundle, change.new))
    visits: dict[str, list[str]] = {}
    for visit_id, person_id in owners.items():
        visits.setdefault(person_id, []).append(visit_id)
    return visits


def shift_of(db: Database, bundle: Database, our_id: str, their_visits: list[str]) -> timedelta:
    """What to add to the bundle's days for this person."""
    shifts: Counter[timedelta] = Counter()
    for visit in records(db, "visits", "participant_id = ? AND NOT withdrawn AND NOT astray", our_id):
        if visit.row["id"] not in their_visits:
            continue
        theirs = with_our_ids(visit.changes, place_of(bundle, visit.row["id"]))
        for ours in latest([change for change in visit.changes if change.field == "date"]):
            for change in theirs:
                if (change.field, change.id) == ("date", ours.id) and not was_moved_since(
                    visit.changes, theirs
                ):
                    shifts[datetime.fromisoformat(ours.new) - datetime.fromisoformat(change.new)] += 1
    if shifts:
        return shifts.most_common(1)[0][0]
    if not _may_continue(bundle, their_visits) and _leaves_a_visit_undated(db, bundle, our_id, their_visits):
        raise LeftOut("their visits cannot be placed among those here. Ask for a newer bundle")
    return timedelta(0)


def _may_continue(bundle: Database, their_visits: list[str]) -> bool:
    """Whether these are later visits from a bundle of an earlier format, which mentions no others."""
    if bundle.run("SELECT 1 FROM history WHERE field = 'date' LIMIT 1"):
        return False
    days = [get_row(bundle, "visits", visit_id)["started_at"] for visit_id in their_visits]
    return all(datetime.fromisoformat(day).date() > FIRST_DAY for day in days)


def _leaves_a_visit_undated(db: Database, bundle: Database, our_id: str, their_visits: list[str]) -> bool:
    """Whether one of our visits would keep its day. If none would, the bundle's timeline can replace ours."""
    for visit in records(db, "visits", "participant_id = ? AND NOT withdrawn AND NOT astray", our_id):
        theirs = with_our_ids(visit.changes, load_changes(bundle, "subject = ?", visit.row["id"]))
        news = unknown(visit.changes, theirs)
        standing = {field: latest(changes) for field, changes in by_field(visit.changes + news).items()}
        replacing = [change for change in news if change in standing[change.field]]
        if visit.row["id"] in their_visits:
            is_replaced = any(change.field == "date" for change in replacing)
        else:
            is_replaced = any(
                change.field in ("participant", "withdrawn") and change.new for change in replacing
            )
        if not is_replaced:
            return True
    return False


def place_of(bundle: Database, visit_id: str) -> list[Change]:
    """A visit's entries for its date and its owner. An earlier format has only the visit's row."""
    held = records(bundle, "visits", "id = ?", visit_id)
    changes = held[0].changes if held else load_changes(bundle, "subject = ?", visit_id)
    return [change for change in changes if change.field in ("date", "participant")]


def was_moved_since(ours: list[Change], theirs: list[Change]) -> bool:
    """Whether we know of a later move of this visit than the bundle does."""
    replaced = {one for change in ours if change.field == "participant" for one in change.follows}
    return all(change.id in replaced for change in theirs if change.field == "participant")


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
