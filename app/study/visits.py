"""A participant's visits, with the diagnosis and the examiner's notes at each."""

import json
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any

from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.trail.catalogue import FORMS
from trailpen.app.errors import InputError
from trailpen.app.study.database import new_id, now
from trailpen.app.study.study import Study

#: What can slow a person who is not impaired.
CONDITIONS = {
    "vision": "poor vision",
    "motor": "motor problems",
    "alphabet": "an unfamiliar alphabet",
    "practice": "a failed practice",
}
MAX_NOTE_LENGTH = 4000


@dataclass(frozen=True)
class Visit:
    id: str
    participant_id: str
    started_at: str
    examiner: str
    #: The clinic's own diagnosis, which a model learns from.
    diagnosis: str | None = None
    form: int = 1
    #: The conditions that were present, and whether each limited the test.
    conditions: dict[str, bool] = field(default_factory=dict)
    note: str = ""

    @property
    def day(self) -> date:
        return datetime.fromisoformat(self.started_at).date()

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.started_at):%Y-%m-%d %H:%M}"

    @property
    def is_today(self) -> bool:
        return self.day == datetime.fromisoformat(now()).date()

    @property
    def limited_by(self) -> list[str]:
        return [CONDITIONS[name] for name, limited in self.conditions.items() if limited]


def next_form(study: Study, participant_id: str) -> int:
    """The one after that of the person's last visit with a block, if the study rotates forms."""
    query = "SELECT form FROM visits WHERE participant_id = ? AND id IN (SELECT visit_id FROM blocks)"
    forms = study.db.run(f"{query} ORDER BY julianday(started_at), rowid", participant_id)
    return forms[-1][0] % FORMS + 1 if forms and study.settings.rotate_forms else 1


def add_visit(study: Study, participant_id: str) -> Visit:
    visit = Visit(new_id(), participant_id, now(), study.access.user, form=next_form(study, participant_id))
    study.db.put("visits", asdict(visit) | {"conditions": "{}"})
    return visit


def get_visit(study: Study, visit_id: str) -> Visit:
    return _visit(study.db.run("SELECT * FROM visits WHERE id = ?", visit_id)[0])


def visits_of(study: Study, participant_id: str) -> list[Visit]:
    """Oldest first."""
    query = "SELECT * FROM visits WHERE participant_id = ? ORDER BY julianday(started_at), rowid"
    return [_visit(row) for row in study.db.run(query, participant_id)]


def labelled_visits(study: Study) -> list[Visit]:
    return [
        _visit(row) for row in study.db.run("SELECT * FROM visits WHERE diagnosis NOT NULL ORDER BY rowid")
    ]


def set_diagnosis(study: Study, visit_id: str, diagnosis: str | None) -> None:
    if diagnosis is not None and diagnosis not in LABELS:
        raise InputError(f"No diagnosis is named {diagnosis!r}. Choose one of: {', '.join(LABELS)}.")
    study.db.run("UPDATE visits SET diagnosis = ? WHERE id = ?", diagnosis, visit_id)


def set_notes(study: Study, visit_id: str, conditions: dict[str, bool], note: str) -> None:
    if unknown := conditions.keys() - CONDITIONS:
        raise InputError(f"No condition is named {min(unknown)!r}. Choose among: {', '.join(CONDITIONS)}.")
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"The note is too long. Use at most {MAX_NOTE_LENGTH} characters.")
    study.db.run(
        "UPDATE visits SET conditions = ?, note = ? WHERE id = ?", json.dumps(conditions), note, visit_id
    )


def move_visit(study: Study, visit_id: str, participant_id: str) -> None:
    """For a visit filed under the wrong person. Its diagnosis was that person's, and so is cleared."""
    with study.db.transaction():
        if get_visit(study, visit_id).participant_id == participant_id:
            raise InputError("The visit is already filed under that participant. Choose another.")
        study.db.run(
            "UPDATE visits SET participant_id = ?, diagnosis = NULL WHERE id = ?", participant_id, visit_id
        )
        study.db.run("DELETE FROM held_out WHERE visit_id = ?", visit_id)


def _visit(row: Any) -> Visit:
    return Visit(**dict(row) | {"conditions": json.loads(row["conditions"])})
