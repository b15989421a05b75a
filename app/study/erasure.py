"""Erasing a participant, for good."""

import json
from typing import NamedTuple

from trailpen.app.study.aliases import aliases_of
from trailpen.app.study.backups import backups_holding
from trailpen.app.study.history import MOVES, bare, load_changes, store_changes
from trailpen.app.study.labels import drop_unused_labels
from trailpen.app.study.link import clear_erased
from trailpen.app.study.log import log
from trailpen.app.study.marks import Mark, add_marks, code_mark
from trailpen.app.study.models import member_names
from trailpen.app.study.participants import Participant, find_participant
from trailpen.app.study.pooling import review_owners
from trailpen.app.study.records import get_row
from trailpen.app.study.study import Study


class Erasure(NamedTuple):
    visits: int
    #: They had learnt from the person, and must be trained again.
    models_removed: int
    #: Those that still hold the person.
    backups: list[str]

    @property
    def text(self) -> str:
        lines = [f"The participant is erased, with all their visits ({self.visits})."]
        if self.models_removed:
            lines.append("A model that had learnt from them is removed too. Train it again.")
        if self.backups:
            lines += ["These backups may still hold them. Delete any that you do not need:", *self.backups]
        lines.append(
            "Linked desks erase them at their next exchange, and other studies with the next bundle."
        )
        return "\n".join([*lines, "Exports, bundles and PDFs that were made earlier are not changed."])


def erase_participant(study: Study, participant: Participant) -> Erasure:
    """Only the log's entries remain, under a code that now leads nowhere, and marks against their return."""
    study.require("manage")
    db = study.db
    with study.not_recording(), db.transaction():
        codes = json.dumps([participant.pseudonym, *aliases_of(db, participant.id)])
        query = "SELECT coalesce(min(id), 0) FROM log WHERE code IN (SELECT value FROM json_each(?))"
        first = db.run(query, codes)[0][0]
        visits = db.run("SELECT id FROM visits WHERE participant_id = ? AND NOT astray", participant.id)
        add_marks(db, [Mark(row[0]) for row in visits])
        add_marks(db, [code_mark(code, study.id) for code in _all_codes(study, participant)])
        log(study, "erased a participant", participant.id, changes=True)
        models_removed = remove_participant(study, participant.id)
    finish_erasing(study)
    holding = backups_holding(study, first)
    return Erasure(len(visits), models_removed, holding)


def remove_participant(study: Study, participant_id: str) -> int:
    """Delete all that the study has of them, and count the models that go too.

    Their visits get no marks here: another desk may know that one was really someone else's.
    """
    db = study.db
    row = get_row(db, "participants", participant_id)
    add_marks(db, map(Mark, [participant_id, *aliases_of(db, participant_id)]))
    models_removed = _remove_models(study, member_names(db, participant_id, row["code"], row["pseudonym"]))
    for (visit_id,) in db.run("SELECT id FROM visits WHERE participant_id = ?", participant_id):
        models_removed += remove_visit(study, visit_id)
    _remove_history(study, participant_id)
    db.run("DELETE FROM participants WHERE id = ?", participant_id)
    in_use = "SELECT sheet_id FROM blocks UNION SELECT sheet_id FROM own_sheets"
    db.run(f"DELETE FROM sheets WHERE id NOT IN ({in_use})")  # one may have been named after them
    drop_unused_labels(study)
    review_owners(db)
    return models_removed


def remove_visit(study: Study, visit_id: str) -> int:
    """Delete it with its blocks, and count the models that go too.

    If it was ever moved, the random ids of its owners stay, so that no older bundle brings it back as theirs.
    """
    db = study.db
    moves = load_changes(db, f"subject = ? AND {MOVES}", visit_id)
    for (block_id,) in db.run("SELECT id FROM blocks WHERE visit_id = ?", visit_id):
        for table in ("chunks", "reviews"):
            db.run(f"DELETE FROM {table} WHERE block_id = ?", block_id)
        _remove_history(study, block_id)
    db.run("DELETE FROM blocks WHERE visit_id = ?", visit_id)
    _remove_history(study, visit_id)
    store_changes(db, map(bare, moves))
    db.run("DELETE FROM visits WHERE id = ?", visit_id)
    return _remove_models(study, [visit_id])


def finish_erasing(study: Study) -> None:
    """After the commit, clear what lies outside the database's own pages."""
    study.db.run("PRAGMA wal_checkpoint(TRUNCATE)")  # the journal still holds the old pages
    clear_erased(study)


def _all_codes(study: Study, participant: Participant) -> list[str]:
    """Their ID, and those that they once had and nobody else has now."""
    changes = load_changes(study.db, "subject = ? AND field = 'id'", participant.id)
    return [participant.code, *(one.new for one in changes if not find_participant(study, one.new))]


def _remove_history(study: Study, subject: str) -> None:
    for table in ("history", "disagreements"):
        study.db.run(f"DELETE FROM {table} WHERE subject = ?", subject)


def _remove_models(study: Study, members: list[str]) -> int:
    learnt = "SELECT model_id FROM held_out WHERE member IN (SELECT value FROM json_each(?))"
    return len(study.db.run(f"DELETE FROM models WHERE id IN ({learnt}) RETURNING id", json.dumps(members)))
