"""Erasing a participant, for good."""

import hashlib
from typing import NamedTuple

from trailpen.app.study.backups import list_backups
from trailpen.app.study.database import now
from trailpen.app.study.log import log
from trailpen.app.study.models import member_names
from trailpen.app.study.participants import REGISTERED, Participant
from trailpen.app.study.study import Study

_VISITS = "SELECT id FROM visits WHERE participant_id = ?1"
_BLOCKS = f"SELECT id FROM blocks WHERE visit_id IN ({_VISITS})"


class Erasure(NamedTuple):
    visits: int
    #: They had learnt from the person, and must be trained again.
    models_removed: int
    #: Those that still hold the person.
    backups: list[str]

    @property
    def text(self) -> str:
        lines = [f"The participant is erased, with all their visits ({self.visits})."]
        lines += ["A model that had learnt from them is removed too. Train it again."] * bool(
            self.models_removed
        )
        lines += (
            ["These backups still hold them, until they age out or you delete them:", *self.backups]
            if self.backups
            else []
        )
        return "\n".join([*lines, "Exports, bundles and PDFs that were made earlier are not changed."])


def erase_participant(study: Study, participant: Participant) -> Erasure:
    """Only the log's entries remain, under a code that now leads nowhere, and a mark against their return."""
    study.require("manage")
    db = study.db
    with study.not_recording(), db.transaction():
        query = "SELECT coalesce(min(id), 0) FROM log WHERE code = ? AND action = ?"
        first = db.run(query, participant.pseudonym, REGISTERED)[0][0]
        log(study, "erased a participant", participant.id, changes=True)
        members = f"member IN (?1, ?2, ?3) OR member IN ({_VISITS})"
        removing = (
            f"DELETE FROM models WHERE id IN (SELECT model_id FROM held_out WHERE {members}) RETURNING id"
        )
        models = db.run(removing, *member_names(participant))
        for table in ("chunks", "reviews"):
            db.run(f"DELETE FROM {table} WHERE block_id IN ({_BLOCKS})", participant.id)
        db.run(f"DELETE FROM blocks WHERE id IN ({_BLOCKS})", participant.id)
        visits = db.run("DELETE FROM visits WHERE participant_id = ? RETURNING id", participant.id)
        db.run("DELETE FROM participants WHERE id = ?", participant.id)
        for mark in (participant.id, _code_mark(study, participant.code), *(row[0] for row in visits)):
            db.put("erased", {"mark": mark, "erased_at": now()}, key="mark")
    db.run("PRAGMA wal_checkpoint(TRUNCATE)")  # the journal still holds the old pages
    holding = [backup.path for backup in list_backups(study) if backup.log_id >= first]
    return Erasure(len(visits), len(models), holding)


def was_erased(study: Study, code: str | None, *ids: str) -> bool:
    """By the ID that the person had, or by their own id or a visit's."""
    marks = [*ids, _code_mark(study, code)] if code else ids
    return any(study.db.run("SELECT 1 FROM erased WHERE mark = ?", mark) for mark in marks)


def _code_mark(study: Study, code: str) -> str:
    return hashlib.sha256(f"{study.id} {code.casefold()}".encode()).hexdigest()
