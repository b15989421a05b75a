"""Participants and visits, by what a user calls them."""

from datetime import date

from trailpen.app.errors import InputError
from trailpen.app.study.clock import check_clock
from trailpen.app.study.participants import Participant, find_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_past_visit, add_visit, visits_of


def known_participant(study: Study, code: str, undone: bool = False) -> Participant:
    """With `undone`, also someone whose import was undone."""
    if participant := find_participant(study, code, undone):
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


def sure_visit(study: Study, code: str, number: int | None) -> Visit:
    """By its number from 1, which may be left out only if there is no other visit."""
    visits = visits_of(study, known_participant(study, code).id)
    if number is None and len(visits) > 1:
        days = ", ".join(f"{at} ({visit.day})" for at, visit in enumerate(visits, 1))
        raise InputError(f"{code} has several visits. Say which is meant: {days}.")
    return find_visit(study, code, number)


def visit_on(study: Study, participant: Participant, day: date, new: bool = False) -> Visit:
    """The visit of a past day. It is added if there is none."""
    same_day = [visit for visit in visits_of(study, participant.id) if visit.day == day]
    return same_day[-1] if same_day and not new else add_past_visit(study, participant.id, day)


def todays_visit(study: Study, participant: Participant, new: bool = False) -> Visit:
    """The visit that is still open. It is added if there is none."""
    check_clock(study)
    today = [visit for visit in visits_of(study, participant.id) if visit.is_open]
    return today[-1] if today and not new else add_visit(study, participant.id)
