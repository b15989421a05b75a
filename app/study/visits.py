"""A participant's visits, and the diagnosis at each."""

from dataclasses import asdict, dataclass
from datetime import date, datetime

from trailpen.analysis.screen.case import LABELS
from trailpen.app.errors import InputError
from trailpen.app.study.database import new_id, now
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class Visit:
    id: str
    participant_id: str
    started_at: str
    examiner: str
    #: The clinic's own diagnosis, which a model learns from.
    diagnosis: str | None = None

    @property
    def day(self) -> date:
        return datetime.fromisoformat(self.started_at).date()

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.started_at):%Y-%m-%d %H:%M}"

    @property
    def is_today(self) -> bool:
        return self.day == datetime.fromisoformat(now()).date()


def add_visit(study: Study, participant_id: str) -> Visit:
    visit = Visit(new_id(), participant_id, now(), study.access.user)
    study.db.put("visits", asdict(visit))
    return visit


def get_visit(study: Study, visit_id: str) -> Visit:
    return Visit(**study.db.run("SELECT * FROM visits WHERE id = ?", visit_id)[0])


def visits_of(study: Study, participant_id: str) -> list[Visit]:
    """Oldest first."""
    query = "SELECT * FROM visits WHERE participant_id = ? ORDER BY julianday(started_at), rowid"
    return [Visit(**row) for row in study.db.run(query, participant_id)]


def labelled_visits(study: Study) -> list[Visit]:
    return [
        Visit(**row) for row in study.db.run("SELECT * FROM visits WHERE diagnosis NOT NULL ORDER BY rowid")
    ]


def set_diagnosis(study: Study, visit_id: str, diagnosis: str | None) -> None:
    if diagnosis is not None and diagnosis not in LABELS:
        raise InputError(f"No diagnosis is named {diagnosis!r}. Choose one of: {', '.join(LABELS)}.")
    study.db.run("UPDATE visits SET diagnosis = ? WHERE id = ?", diagnosis, visit_id)
