"""Whose visits leave the study. Every export and every bundle starts here."""

from dataclasses import dataclass
from datetime import date

from trailpen.app.errors import InputError
from trailpen.app.study.consent import consenting_ids
from trailpen.app.study.participants import Participant, find_participant, list_participants
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, all_visits


@dataclass(frozen=True)
class Choice:
    """A filter that is empty or None lets everything through."""

    #: The first and the last day, both included.
    start: date | None = None
    end: date | None = None
    #: A visit's group or its diagnosis, in any case.
    groups: tuple[str, ...] = ()
    #: Their IDs.
    participants: tuple[str, ...] = ()
    identified: bool = False


@dataclass(frozen=True)
class Selection:
    #: Those who have a chosen visit, in the order of their IDs.
    people: list[Participant]
    #: Oldest first.
    visits: list[Visit]
    #: How many people fit the filters, but are left out.
    without_consent: int


def select(study: Study, choice: Choice, everyone: bool = False) -> Selection:
    """`everyone` waives research consent, for visits that stay within the clinic."""
    study.require("research")
    if choice.identified:
        study.require("names")
    if choice.start and choice.end and choice.start > choice.end:
        raise InputError(f"The first day, {choice.start}, is after the last, {choice.end}. Swap them.")
    groups, ids = _known_groups(study, choice), {_id_of(study, code) for code in choice.participants}
    visits = [
        visit
        for visit in all_visits(study)
        if (choice.start or date.min) <= visit.day <= (choice.end or date.max)
        and (not ids or visit.participant_id in ids)
        and (not groups or groups & {(visit.assessment.group or "").casefold(), visit.diagnosis})
    ]
    visited = {visit.participant_id for visit in visits}
    fitting = [person for person in list_participants(study) if person.id in visited]
    consenting = consenting_ids(study)
    people = {person.id: person for person in fitting if person.id in consenting or everyone}
    kept = [visit for visit in visits if visit.participant_id in people]
    return Selection(list(people.values()), kept, len(fitting) - len(people))


def group_names(study: Study) -> list[str]:
    """The groups and diagnoses that visits have."""
    study.require("results")
    query = "SELECT diagnosis FROM standing_visits UNION SELECT assessment ->> '$.group' FROM standing_visits"
    return [name for (name,) in study.db.run(query) if name]


def _known_groups(study: Study, choice: Choice) -> set[str]:
    """A misspelt group must not quietly shrink an export."""
    known = group_names(study) if choice.groups else []
    for name in choice.groups:
        if name.strip().casefold() not in map(str.casefold, known):
            remedy = f"Choose among: {', '.join(known)}." if known else "Leave the group out."
            raise InputError(f"No visit has the group or diagnosis {name!r}. {remedy}")
    return {name.strip().casefold() for name in choice.groups}


def _id_of(study: Study, code: str) -> str:
    if (person := find_participant(study, code)) is None:
        raise InputError(f"No participant has the ID {code!r}. Check it in the Participants tab.")
    return person.id
