"""The first step of a merge: who is erased, in the study or in the bundle."""

from trailpen.app.bundles import matching
from trailpen.app.bundles.bundle import Record
from trailpen.app.bundles.merged import Merged
from trailpen.app.study.database import Database
from trailpen.app.study.history import load_changes
from trailpen.app.study.marks import Mark, add_marks, all_marks, code_mark, is_erased
from trailpen.app.study.notices import due_for_erasure
from trailpen.app.study.records import get_row


def without_erased(db: Database, bundle: Database, people: list[Record], merged: Merged) -> list[Record]:
    """Take the bundle's marks of erasure, and return those of its people who are not erased.

    Our own erased people go last of all, once any visit that was not theirs has moved away.
    """
    new_codes = [mark for mark in all_marks(bundle) if mark.salt and not is_erased(db, mark.mark)]
    add_marks(db, all_marks(bundle))
    kept = []
    for theirs in people:
        ids = matching.all_ids(bundle, theirs)
        is_unknown = not matching.known_rows(db, bundle, theirs)
        if is_erased(db, *ids) or (is_unknown and matching.had_erased_visit(db, bundle, theirs)):
            add_marks(db, map(Mark, ids))
            merged.erased += 1
        else:
            kept.append(theirs)
    for person_id in due_for_erasure(db):
        merged.erased_here.append(get_row(db, "participants", person_id)["code"])
        add_marks(db, [Mark(person_id)])
        db.run("UPDATE participants SET code = id WHERE id = ?", person_id)  # a newcomer may have that ID
    merged.conflicts += _unsure_erasures(db, new_codes)
    return kept


def _unsure_erasures(db: Database, new_codes: list[Mark]) -> list[str]:
    """A sentence for each of our people who has an erased ID, but whom the erasing desk never saw."""
    sentences = []
    salts = {mark.salt for mark in new_codes if mark.salt}
    for person_id, code in db.run("SELECT id, code FROM participants") if salts else ():
        is_reused = load_changes(db, "subject = ? AND field = 'id reused'", person_id)
        if any(code_mark(code, salt) in new_codes for salt in salts) and not is_reused:
            sentences.append(
                f"{code}: someone with this ID was erased at the other desk, which did not know of this "
                "record. If it is the same person, erase them here too."
            )
    return sentences
