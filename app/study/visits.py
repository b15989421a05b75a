"""A participant's visits, with the diagnosis and the examiner's notes at each."""

import json
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.trail.catalogue import FORMS
from trailpen.app.errors import InputError
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.database import new_id, now
from trailpen.app.study.log import log, logged
from trailpen.app.study.study import Study

#: What can slow a person who is not impaired.
CONDITIONS = {
    "vision": "poor vision",
    "motor": "motor problems",
    "alphabet": "an unfamiliar alphabet",
    "practice": "a failed practice",
}
MAX_NOTE_LENGTH = 4000
DAYS_IN_MONTH = 365.25 / 12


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
    assessment: Assessment = field(default_factory=Assessment)

    @property
    def day(self) -> date:
        return datetime.fromisoformat(self.started_at).date()

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.started_at):%Y-%m-%d %H:%M}".removesuffix(
            " 00:00"
        )  # as imported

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


def add_visit(study: Study, participant_id: str, started_at: str | None = None) -> Visit:
    form = next_form(study, participant_id)
    visit = Visit(new_id(), participant_id, started_at or now(), study.access.user, form=form)
    with logged(study, "enter", "added a visit", participant_id):
        study.db.put("visits", vars(visit) | {"conditions": "{}", "assessment": "{}"})
    return visit


def get_visit(study: Study, visit_id: str) -> Visit:
    return _visit(study, study.db.run("SELECT * FROM visits WHERE id = ?", visit_id)[0])


def visits_of(study: Study, participant_id: str) -> list[Visit]:
    """Oldest first."""
    query = "SELECT * FROM visits WHERE participant_id = ? ORDER BY julianday(started_at), rowid"
    return [_visit(study, row) for row in study.db.run(query, participant_id)]


def all_visits(study: Study, diagnosis: str | None = None) -> list[Visit]:
    """Oldest first. With a diagnosis, only those that have it."""
    study.require("results")
    query = "SELECT * FROM visits WHERE ?1 IS NULL OR diagnosis = ?1 ORDER BY julianday(started_at), rowid"
    return [_visit(study, row) for row in study.db.run(query, diagnosis)]


def set_diagnosis(study: Study, visit_id: str, diagnosis: str | None) -> None:
    if diagnosis is not None and diagnosis not in LABELS:
        raise InputError(f"No diagnosis is named {diagnosis!r}. Choose one of: {', '.join(LABELS)}.")
    with logged(study, "results", "set a diagnosis", visit_id):
        study.db.run("UPDATE visits SET diagnosis = ? WHERE id = ?", diagnosis, visit_id)


def set_assessment(study: Study, visit_id: str, assessment: Assessment) -> None:
    with logged(study, "results", "entered scores", visit_id):
        study.db.run("UPDATE visits SET assessment = ? WHERE id = ?", assessment.to_json(), visit_id)


def set_notes(study: Study, visit_id: str, conditions: dict[str, bool], note: str) -> None:
    if unknown := conditions.keys() - CONDITIONS:
        raise InputError(f"No condition is named {min(unknown)!r}. Choose among: {', '.join(CONDITIONS)}.")
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"The note is too long. Use at most {MAX_NOTE_LENGTH} characters.")
    with logged(study, "names", "changed a visit's notes", visit_id):
        study.db.run(
            "UPDATE visits SET conditions = ?, note = ? WHERE id = ?", json.dumps(conditions), note, visit_id
        )


def move_visit(study: Study, visit_id: str, participant_id: str) -> None:
    """For a visit filed under the wrong person. What came from that person's file is cleared."""
    with logged(study, "names", "moved a visit away", get_visit(study, visit_id).participant_id):
        log(study, "moved a visit here", participant_id)
        if get_visit(study, visit_id).participant_id == participant_id:
            raise InputError("The visit is already filed under that participant. Choose another.")
        study.db.run(
            "UPDATE visits SET participant_id = ?, diagnosis = NULL, assessment = "
            "json_remove(assessment, '$.group', '$.month', '$.apoe', '$.medications') WHERE id = ?",
            participant_id,
            visit_id,
        )


def _visit(study: Study, row: Any) -> Visit:
    """Without what this account may not see."""
    values = dict(row)
    values["conditions"] = json.loads(row["conditions"])
    values["note"] = row["note"] if study.may("names") else ""
    values["diagnosis"] = row["diagnosis"] if study.may("results") else None
    values["assessment"] = Assessment.model_validate_json(row["assessment"] if study.may("results") else "{}")
    return Visit(**values)
