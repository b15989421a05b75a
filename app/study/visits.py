"""A participant's visits, with the diagnosis and the examiner's notes at each."""

import json
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.trail.catalogue import FORMS
from trailpen.app.errors import InputError
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.clock import check_clock, today
from trailpen.app.study.database import new_id, now
from trailpen.app.study.history import because, required_reason
from trailpen.app.study.log import log, logged
from trailpen.app.study.records import add_row, change_row, get_row
from trailpen.app.study.study import Study

#: What can slow a person who is not impaired.
CONDITIONS = {
    "vision": "poor vision",
    "motor": "motor problems",
    "alphabet": "an unfamiliar alphabet",
    "practice": "a failed practice",
}
MOVING_ADVICE = (
    "All that the visit holds moves with it. A clinician should check any diagnosis, group, APOE and "
    "medications, which may have been taken from the other person's file."
)
MAX_NOTE_LENGTH = 4000
DAYS_IN_MONTH = 365.25 / 12
#: How long a visit stays open past midnight, from its start.
_LONGEST_VISIT = timedelta(hours=4)
_EARLIEST_YEAR = 1940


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
    def is_open(self) -> bool:
        """Whether more blocks may be added: it is today's, or it began shortly before midnight."""
        age = datetime.fromisoformat(now()) - datetime.fromisoformat(self.started_at)
        return self.day == today() or timedelta(0) <= age <= _LONGEST_VISIT

    @property
    def limited_by(self) -> list[str]:
        return [CONDITIONS[name] for name, limited in self.conditions.items() if limited]


def next_form(study: Study, participant_id: str) -> int:
    """The one after that of the person's last visit with a block, if the study rotates forms."""
    query = (
        "SELECT form FROM standing_visits WHERE participant_id = ? AND id IN (SELECT visit_id FROM blocks)"
    )
    forms = study.db.run(f"{query} ORDER BY julianday(started_at), place", participant_id)
    return forms[-1][0] % FORMS + 1 if forms and study.settings.rotate_forms else 1


def add_visit(study: Study, participant_id: str, started_at: str | None = None) -> Visit:
    """Without a time, it is dated by the clock, which must be plausible."""
    form = next_form(study, participant_id)
    visit = Visit(new_id(), participant_id, started_at or now(), study.access.user, form=form)
    with logged(study, "enter", "added a visit", participant_id):
        if started_at is None:
            check_clock(study)
        add_row(study, "visits", vars(visit) | {"conditions": "{}", "assessment": "{}"})
    return visit


def add_past_visit(study: Study, participant_id: str, day: date) -> Visit:
    """Its time of day is not known."""
    _check_day(study, participant_id, day)
    return add_visit(study, participant_id, start_of(day))


def start_of(day: date) -> str:
    """Midnight, which stands for a time of day that is not known."""
    return datetime.combine(day, time()).astimezone().isoformat()


def get_visit(study: Study, visit_id: str) -> Visit:
    return _visit(study, get_row(study.db, "visits", visit_id))


def visits_of(study: Study, participant_id: str) -> list[Visit]:
    """Oldest first."""
    query = "SELECT * FROM standing_visits WHERE participant_id = ? ORDER BY julianday(started_at), place"
    return [_visit(study, row) for row in study.db.run(query, participant_id)]


def all_visits(study: Study, diagnosis: str | None = None) -> list[Visit]:
    """Oldest first. With a diagnosis, only those that have it."""
    if diagnosis:
        study.require("results")
    query = "SELECT * FROM standing_visits WHERE ?1 IS NULL OR diagnosis = ?1"
    query += " ORDER BY julianday(started_at), place"
    return [_visit(study, row) for row in study.db.run(query, diagnosis)]


def is_standing(study: Study, visit_id: str) -> bool:
    """False once it has been withdrawn or erased."""
    return bool(study.db.run("SELECT 1 FROM standing_visits WHERE id = ?", visit_id))


def check_unchanged(study: Study, shown: Visit) -> None:
    """Before saving a form that was filled from this visit."""
    if not is_standing(study, shown.id) or get_visit(study, shown.id) != shown:
        raise InputError("The visit was changed elsewhere meanwhile. Close this, and look at it again.")


def set_diagnosis(study: Study, visit_id: str, diagnosis: str | None) -> None:
    if diagnosis is not None and diagnosis not in LABELS:
        raise InputError(f"No diagnosis is named {diagnosis!r}. Choose one of: {', '.join(LABELS)}.")
    with logged(study, "results", "set a diagnosis", visit_id):
        change_row(study, "visits", visit_id, {"diagnosis": diagnosis})


def set_assessment(study: Study, visit_id: str, assessment: Assessment) -> None:
    with logged(study, "results", "entered scores", visit_id):
        change_row(study, "visits", visit_id, {"assessment": assessment.to_json()})


def set_notes(study: Study, visit_id: str, conditions: dict[str, bool], note: str) -> None:
    if unknown := conditions.keys() - CONDITIONS:
        raise InputError(f"No condition is named {min(unknown)!r}. Choose among: {', '.join(CONDITIONS)}.")
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"The note is too long. Use at most {MAX_NOTE_LENGTH} characters.")
    with logged(study, "names", "changed a visit's notes", visit_id):
        change_row(study, "visits", visit_id, {"conditions": json.dumps(conditions), "note": note})


def set_day(study: Study, visit_id: str, day: date) -> None:
    """Correct a visit's date. Its time of day stays."""
    visit = get_visit(study, visit_id)
    with logged(study, "enter", "changed a visit's date", visit_id):
        _check_day(study, visit.participant_id, day)
        started_at = datetime.fromisoformat(visit.started_at).replace(day.year, day.month, day.day)
        change_row(study, "visits", visit_id, {"started_at": started_at.isoformat()})


def move_visit(study: Study, visit_id: str, participant_id: str) -> None:
    """File a visit under the right person. All that it holds moves with it."""
    visit = get_visit(study, visit_id)
    with logged(study, "names", "moved a visit away", visit.participant_id):
        log(study, "moved a visit here", participant_id, changes=True)
        if visit.participant_id == participant_id:
            raise InputError("The visit is already filed under that participant. Choose another.")
        if any(
            get_row(study.db, "participants", one)["coded"] for one in (visit.participant_id, participant_id)
        ):
            raise InputError(
                "A record from a pseudonymised bundle has no true dates, and so no visit can move to it or "
                "from it. Ask the site that sent it to move the visit."
            )
        _check_born_by(study, participant_id, visit.day)
        change_row(study, "visits", visit_id, {"participant_id": participant_id})


def withdraw_visit(study: Study, visit_id: str, reason: str, withdrawn: bool = True) -> None:
    """Take a visit out of every list, result and export, or put it back. Nothing is deleted."""
    action = "withdrew a visit" if withdrawn else "put a visit back"
    with logged(study, "enter", action, visit_id), because(required_reason(reason)):
        change_row(study, "visits", visit_id, {"withdrawn": int(withdrawn)})


def withdrawn_visits(study: Study, participant_id: str) -> list[Visit]:
    """Oldest first."""
    query = "SELECT * FROM visits WHERE participant_id = ? AND withdrawn AND NOT astray"
    rows = study.db.run(f"{query} ORDER BY julianday(started_at), rowid", participant_id)
    return [_visit(study, row) for row in rows]


def _check_born_by(study: Study, participant_id: str, day: date) -> None:
    if day.isoformat() < get_row(study.db, "participants", participant_id)["born"]:
        raise InputError(f"{day} comes before the participant's birth. Correct either date.")


def _check_day(study: Study, participant_id: str, day: date) -> None:
    if day > today():
        raise InputError(f"{day} lies in the future. Correct the date, or the computer's clock.")
    _check_born_by(study, participant_id, day)
    if day.year < _EARLIEST_YEAR:
        raise InputError(f"{day} is too long ago for a visit. Correct the year.")


def _visit(study: Study, row: Any) -> Visit:
    """Without what this account may not see."""
    study.require("enter")
    values = {name: row[name] for name in ("id", "participant_id", "started_at", "examiner", "form")}
    values["conditions"] = json.loads(row["conditions"])
    values["note"] = row["note"] if study.may("names") else ""
    values["diagnosis"] = row["diagnosis"] if study.may("results") else None
    values["assessment"] = Assessment.model_validate_json(row["assessment"] if study.may("results") else "{}")
    return Visit(**values)
