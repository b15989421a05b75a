"""The blocks of a study whose scores wait for review."""

from typing import NamedTuple

from trailpen.app.operations.measuring import measures_of, outcomes_of
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.participants import list_participants
from trailpen.app.study.study import Study
from trailpen.app.study.visits import all_visits, visits_of


class Waiting(NamedTuple):
    participant: str
    day: str
    #: The visit's place among the person's, and the block's in the visit, each from 1.
    visit: int
    block: int
    sheet: str
    needs_review: list[str]
    block_id: str


def waiting_reviews(study: Study, progress: Progress = quiet) -> list[Waiting]:
    """Of parts A and B, in order of the visits. Any block that lacks a stored score is scored first."""
    study.require("names")
    visits, codes = all_visits(study), {person.id: person.code for person in list_participants(study)}
    outcomes = outcomes_of(study, [visit.id for visit in visits], progress)
    waiting = []
    for visit in visits:
        if not any(outcome.needs_review for outcome in outcomes[visit.id]):
            continue
        number = [other.id for other in visits_of(study, visit.participant_id)].index(visit.id) + 1
        code, day = codes[visit.participant_id], visit.day.isoformat()
        for place, measures in enumerate(measures_of(study, [visit.id])[visit.id], 1):
            outcome, summary = measures.outcome, measures.summary
            if outcome.needs_review and outcome.role in ("a", "b"):
                sheet, reasons = summary["sheet"], summary["needs_review"]
                waiting.append(Waiting(code, day, number, place, sheet, reasons, outcome.block_id))
    return waiting
