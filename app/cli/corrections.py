"""Commands that put mistakes right, and show what was changed."""

import csv
import sys
from typing import Annotated

import typer

from trailpen.app.cli.terminal import ParticipantOption, StudyOption, open_study, print_json, tell
from trailpen.app.cli.visits import WhyOption
from trailpen.app.errors import InputError

NumberOption = Annotated[
    int | None, typer.Option("--visit", min=1, help="Its number, from 1. Needed if there are several.")
]


def correct(
    folder: StudyOption,
    code: ParticipantOption,
    pairs: Annotated[
        list[str],
        typer.Option("--set", metavar="FIELD=VALUE", help="As in date=2024-03-27. May be repeated."),
    ],
    reason: WhyOption,
    number: NumberOption = None,
    block: Annotated[int | None, typer.Option(min=1, help="If a part was typed more than once.")] = None,
) -> None:
    """Change what was typed or imported. The fields are the importer's roles."""
    from trailpen.app.operations import corrections
    from trailpen.app.operations.finding import known_participant, sure_visit

    values: dict[str, str] = {}
    for pair in pairs:
        name, sign, text = pair.partition("=")
        if not sign or (name := name.strip().casefold()) in values:
            raise InputError(f"--set takes each FIELD=VALUE once, as in b_time=95, and not {pair!r}.")
        values[name] = text
    with open_study(folder) as study:
        person = known_participant(study, code)
        needs_visit = number or values.keys() - corrections.PERSON_FIELDS.keys()
        visit_id = sure_visit(study, code, number).id if needs_visit else None
        lines = corrections.correct(study, person.id, visit_id, values, reason, block)
    print_json({"changes": [line._asdict() for line in lines]})
    if not lines:
        tell("The study had those values already.")


def history(folder: StudyOption, code: ParticipantOption) -> None:
    """Print a participant's changes, oldest first, as CSV."""
    from trailpen.app.files.spreadsheets import as_text
    from trailpen.app.operations.changes import HistoryLine, history_of
    from trailpen.app.operations.finding import known_participant

    with open_study(folder) as study:
        lines = history_of(study, known_participant(study, code, undone=True).id)
    rows = [[as_text(cell) for cell in line] for line in lines]
    csv.writer(sys.stdout, lineterminator="\n").writerows([HistoryLine._fields, *rows])


def withdraw_visit(
    folder: StudyOption, code: ParticipantOption, reason: WhyOption, number: NumberOption = None
) -> None:
    """Take a visit out of all results and exports. It can be put back."""
    from trailpen.app.operations.finding import sure_visit
    from trailpen.app.study import visits

    with open_study(folder) as study:
        visit = sure_visit(study, code, number)
        visits.withdraw_visit(study, visit.id, reason)
    print_json({"participant": code, "withdrawn": visit.day.isoformat()})


def put_back_visit(
    folder: StudyOption,
    code: ParticipantOption,
    date: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="The withdrawn visit's day.")],
    reason: WhyOption,
) -> None:
    """Put a withdrawn visit back. Of several on that day, it is the last."""
    from trailpen.app.operations.finding import known_participant
    from trailpen.app.study import visits
    from trailpen.app.study.participants import parse_day

    day = parse_day(date)
    with open_study(folder) as study:
        withdrawn = visits.withdrawn_visits(study, known_participant(study, code, undone=True).id)
        if not (found := [visit for visit in withdrawn if visit.day == day]):
            days = ", ".join(str(visit.day) for visit in withdrawn) or "none"
            raise InputError(f"{code} has no withdrawn visit on {date}. Their withdrawn visits: {days}.")
        visits.withdraw_visit(study, found[-1].id, reason, withdrawn=False)
    print_json({"participant": code, "put_back": found[-1].day.isoformat()})


def join(
    folder: StudyOption,
    code: ParticipantOption,
    into: Annotated[str, typer.Option(metavar="ID", help="The record whose ID stays.")],
    reason: WhyOption,
) -> None:
    """Join two records of one person."""
    from trailpen.app.operations.changes import disagreements_about
    from trailpen.app.operations.finding import known_participant
    from trailpen.app.study.joining import join_participants
    from trailpen.app.study.visits import visits_of

    with open_study(folder) as study:
        kept = known_participant(study, into)
        join_participants(study, known_participant(study, code), kept, reason)
        days = [visit.day.isoformat() for visit in visits_of(study, kept.id)]
        print_json(
            {"participant": kept.code, "visits": days, "conflicts": disagreements_about(study, kept.id)}
        )


def erase(
    folder: StudyOption,
    code: ParticipantOption,
    sure: Annotated[bool, typer.Option("--yes", help="It cannot be undone.")] = False,
) -> None:
    """Erase a participant and all their data."""
    from trailpen.app.operations.finding import known_participant
    from trailpen.app.study.erasure import erase_participant

    if not sure:
        raise InputError(f"Erasing {code} cannot be undone. If you are sure, give --yes.")
    with open_study(folder) as study:
        erasure = erase_participant(study, known_participant(study, code, undone=True))
    print_json(erasure._asdict())
    tell(erasure.text)
