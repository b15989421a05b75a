"""Participants and visits, by what a user calls them."""

from trailpen.app.errors import InputError
from trailpen.app.study.participants import Participant, find_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_visit, visits_of


def known_participant(study: Study, code: str) -> Participant:
    if participant := find_participant(study, code):
        return participant
    raise InputError(f"{study.name} has no participant {code!r}. Check the ID, or register them first.")


def find_visit(study: Study, code: str, number: int | None) -> Visit:
    """By its number from 1, or else the latest."""
    visits = visits_of(study, known_participant(study, code).id)
    if (number or 1) > len(visits):
        raise InputError(
            f"{code} has no visit {number or 1}, only {len(visits)}. Record one, or choose another."
        )
    return visits[(number or len(visits)) - 1]


def todays_visit(study: Study, participant: Participant, new: bool = False) -> Visit:
    """It is added if there is none."""
    today = [visit for visit in visits_of(study, participant.id) if visit.is_today]
    return today[-1] if today and not new else add_visit(study, participant.id)
