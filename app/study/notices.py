"""What must reach every copy of a study: erasures, withdrawals, and visits that changed hands.

Notices hold only random ids, so they may go wherever a bundle or a backup goes.
"""

from dataclasses import dataclass, field, replace

from trailpen.app.study.aliases import aliases_of, own_id
from trailpen.app.study.database import Database
from trailpen.app.study.erasure import remove_participant, remove_visit
from trailpen.app.study.facts import facts_of, is_given
from trailpen.app.study.history import MOVES, WITHDRAWALS, Change, bare, latest, load_changes, store_changes
from trailpen.app.study.log import log
from trailpen.app.study.marks import Mark, add_marks, all_marks, is_erased, is_erased_code, is_erased_visit
from trailpen.app.study.pooling import bring_into_force, facts_in_force, pool, unknown
from trailpen.app.study.records import find_row, get_row, table_of
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class Notices:
    erased: list[Mark]
    changes: list[Change]


@dataclass
class Applied:
    """What notices did to a study."""

    #: The IDs of people who were erased, and of those whose consent was withdrawn.
    erased: list[str] = field(default_factory=list)
    consent_withdrawn: list[str] = field(default_factory=list)
    #: How many visits and blocks were withdrawn, put back or moved.
    visits_changed: int = 0


def notices_of(db: Database) -> Notices:
    """Without the hashes of erased IDs, which only a desk of the same clinic may have."""
    facts: dict[tuple[str, str], list[Change]] = {}
    for change in load_changes(db, WITHDRAWALS) + load_changes(db, MOVES):
        facts.setdefault((change.subject, change.field), []).append(change)
    notices = []
    for change in (change for changes in facts.values() for change in latest(changes)):
        if change.field != "consent":
            notices.append(bare(change))
        elif not is_given(change.new):
            for subject in (change.subject, *aliases_of(db, change.subject)):
                notices.append(Change(subject, change.field, change.id, change.follows))
    return Notices([mark for mark in all_marks(db) if mark.salt is None], notices)


def apply_notices(study: Study, notices: Notices) -> Applied:
    """Within the caller's transaction. Visits move first, so that none is erased with its former owner."""
    applied = Applied()
    add_marks(study.db, notices.erased)
    for change in notices.changes:
        _apply(study, replace(change, subject=own_id(study.db, change.subject)), applied)
    for participant_id in due_for_erasure(study.db):
        applied.erased.append(get_row(study.db, "participants", participant_id)["code"])
        log(study, "took an erasure from elsewhere", participant_id, changes=True)
        remove_participant(study, participant_id)
    for visit_id, is_astray in study.db.run(
        "SELECT id, astray FROM visits WHERE astray OR id IN (SELECT mark FROM erased)"
    ):
        owner_id = facts_in_force(study.db, "visits", visit_id)[0]["participant"]
        if is_erased_visit(study.db, study.db, visit_id) or (is_astray and is_erased(study.db, owner_id)):
            remove_visit(study, visit_id)
    return applied


def due_for_erasure(db: Database) -> list[str]:
    """The ids of people whom this study still holds, though it has marks against them."""
    by_id = db.run(
        "SELECT id FROM participants JOIN erased ON mark = id "
        "UNION SELECT participant_id FROM aliases JOIN erased ON mark = alias"
    )
    due = {row[0] for row in by_id}
    # Two desks that each registered someone may know them by different ids, but share their ID and a visit.
    for participant_id, code in db.run(
        "SELECT participant_id, code FROM erased JOIN visits ON visits.id = mark "
        "JOIN participants ON participants.id = participant_id"
    ):
        if is_erased_code(db, code):
            due.add(participant_id)
    return sorted(due)


def _apply(study: Study, change: Change, applied: Applied) -> None:
    db = study.db
    if (table := table_of(db, change.subject)) is None:
        # It is kept, in case an older bundle brings that person or visit later.
        if change.field == "participant" or not is_erased(db, change.subject):
            store_changes(db, unknown(load_changes(db, "subject = ?", change.subject), [change]))
        return
    before = get_row(db, table, change.subject)
    old = facts_of(table, before).get(change.field)
    if not pool(
        db, table, change.subject, [replace(change, old=old, reason="Made elsewhere, or after the backup")]
    ):
        return
    log(study, "took a withdrawal or a move from elsewhere", change.subject, changes=True)
    if change.field == "participant" and get_row(db, "participants", before["participant_id"])["coded"]:
        # Its date counts from its former owner's first visit, so it waits for a bundle that dates it anew.
        owner_id = facts_in_force(db, table, change.subject)[0]["participant"]
        db.run("UPDATE visits SET astray = participant_id != ? WHERE id = ?", owner_id, change.subject)
    else:
        bring_into_force(db, table, change.subject)
    after = find_row(db, table, change.subject)
    if after and table == "participants" and before["research_consent"] and not after["research_consent"]:
        applied.consent_withdrawn.append(after["code"])
    elif table != "participants" and after != before:
        applied.visits_changed += 1
