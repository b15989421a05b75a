"""Making one record of two that belong to the same person."""

from trailpen.app.errors import InputError
from trailpen.app.study.aliases import add_aliases, aliases_of
from trailpen.app.study.database import Database
from trailpen.app.study.history import because, required_reason, store_changes
from trailpen.app.study.log import logged
from trailpen.app.study.models import code_member
from trailpen.app.study.participants import Participant
from trailpen.app.study.pooling import bring_into_force, pool, review_owners
from trailpen.app.study.records import change_facts, changes_of, get_row, new_change
from trailpen.app.study.study import Study


def join_participants(study: Study, other: Participant, kept: Participant, reason: str) -> None:
    """Give `kept` the other's visits and history, and any details that it lacks.

    Details that differ become disagreements, for someone to choose.
    """
    db = study.db
    if other.id == kept.id:
        raise InputError("Those are one record already. Choose two different IDs.")
    with logged(study, "names", "joined two records", kept.id), because(required_reason(reason)):
        if any(get_row(db, "participants", person.id)["coded"] for person in (other, kept)):
            raise InputError(
                "A record from a pseudonymised bundle has no true dates, and so cannot be joined here. "
                "Ask the site that sent it to join them."
            )
        absorb(db, kept.id, other.id)
        store_changes(db, [new_change(study, kept.id, "joined", other.code)])
        change_facts(study, "participants", kept.id, {"id": kept.code, "pseudonym": kept.pseudonym})
        bring_into_force(db, "participants", kept.id)


def absorb(db: Database, kept_id: str, other_id: str) -> None:
    """Move all that the other record has to the kept one, and remove it."""
    other = get_row(db, "participants", other_id)
    pool(db, "participants", kept_id, changes_of(db, "participants", other))
    for visit in db.run("SELECT * FROM visits WHERE participant_id = ?", other_id):
        store_changes(db, changes_of(db, "visits", dict(visit)))
    db.run("UPDATE visits SET participant_id = ? WHERE participant_id = ?", kept_id, other_id)
    db.run("UPDATE OR IGNORE held_out SET member = ? WHERE member = ?", kept_id, code_member(other["code"]))
    add_aliases(db, kept_id, other_id, other["pseudonym"], *aliases_of(db, other_id))
    for table in ("history", "disagreements"):
        db.run(f"DELETE FROM {table} WHERE subject = ?", other_id)
    db.run("DELETE FROM participants WHERE id = ?", other_id)
    review_owners(db)
