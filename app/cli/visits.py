"""Commands that add to a visit, or correct it."""

from typing import Annotated

import typer

from trailpen.app.cli.clock import TodayOption, settle_clock
from trailpen.app.cli.terminal import (
    ParticipantOption,
    SheetOption,
    StudyOption,
    VisitOption,
    open_study,
    print_json,
    tell,
)
from trailpen.app.errors import InputError

ReasonOption = Annotated[
    str | None,
    typer.Option("--stopped", help="Why it is unfinished: time, cognitive, physical, refused or equipment."),
]
WhyOption = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the history.")]


def add_visit(
    folder: StudyOption,
    code: ParticipantOption,
    date: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="The day on which it took place.")],
    another: Annotated[bool, typer.Option("--new-visit", help="Even if that day has one.")] = False,
) -> None:
    """Enter a visit for a past day, and print its number."""
    from trailpen.app.operations.finding import known_participant, visit_on
    from trailpen.app.study.participants import parse_day
    from trailpen.app.study.visits import visits_of

    if (day := parse_day(date)) is None:
        raise InputError("--date needs a day, as in 2024-03-27.")
    with open_study(folder) as study:
        visit = visit_on(study, known_participant(study, code), day, another)
        number = [other.id for other in visits_of(study, visit.participant_id)].index(visit.id) + 1
    print_json({"participant": code, "visit": number, "date": day.isoformat()})


def diagnose(
    folder: StudyOption,
    code: ParticipantOption,
    diagnosis: Annotated[str, typer.Option(help="healthy, mci, ad or none.")],
    number: VisitOption = None,
    reason: WhyOption = "",
) -> None:
    """Enter the clinic's diagnosis at a visit, for training."""
    from trailpen.app.operations.finding import find_visit
    from trailpen.app.study.history import because
    from trailpen.app.study.visits import set_diagnosis

    label = diagnosis.strip().lower()
    with open_study(folder) as study, because(reason):
        set_diagnosis(study, find_visit(study, code, number).id, None if label == "none" else label)


def assess(
    folder: StudyOption,
    code: ParticipantOption,
    number: VisitOption = None,
    mmse: Annotated[
        str | None, typer.Option(help="Points for orientation,registration,attention,recall,language.")
    ] = None,
    mmse_total: Annotated[str | None, typer.Option(help="If the points are not known.")] = None,
    mmse_version: Annotated[int | None, typer.Option(help="30, 51 or 56.")] = None,
    mmse_maxima: Annotated[str | None, typer.Option(help="The site's own five.")] = None,
    scores: Annotated[list[str] | None, typer.Option("--score", metavar="TEST=VALUE")] = None,
    group: str | None = None,
    month: Annotated[str | None, typer.Option(help="The planned visit, in months from baseline.")] = None,
    depression: str | None = None,
    apoe: Annotated[str | None, typer.Option(help="As in e3/e4.")] = None,
    medications: Annotated[str | None, typer.Option(help="With commas between them, or: none.")] = None,
    reason: WhyOption = "",
) -> None:
    """Enter a visit's MMSE and other scores. An empty value clears one."""
    from trailpen.analysis.statistics.mmse.person import mmse_profile
    from trailpen.app.operations.assessing import amended, version_maxima
    from trailpen.app.operations.finding import find_visit
    from trailpen.app.study.history import because
    from trailpen.app.study.visits import set_assessment

    maxima = version_maxima(mmse_version) if mmse_version else mmse_maxima and mmse_maxima.split(",")
    typed = {"mmse_points": mmse and mmse.split(","), "mmse_maxima": maxima or None, "mmse_total": mmse_total}
    typed |= {
        "group": group,
        "month": month,
        "depression": depression,
        "apoe": apoe,
        "medications": medications,
    }
    with open_study(folder) as study, because(reason):
        visit = find_visit(study, code, number)
        found = amended(
            visit.assessment, {k: text for k, text in typed.items() if text is not None}, scores or ()
        )
        set_assessment(study, visit.id, found)
    profile = found.mmse_points and mmse_profile(found.mmse_points, found.mmse_maxima)
    summary = profile and vars(profile) | {"summary": f"{profile.total_sentence} {profile.group_sentence}"}
    print_json(found.model_dump() | {"mmse": summary})


def note(
    folder: StudyOption,
    code: ParticipantOption,
    present: Annotated[list[str] | None, typer.Option(help="vision, motor, alphabet or practice.")] = None,
    limiting: Annotated[list[str] | None, typer.Option(help="One of those, if it limited the test.")] = None,
    absent: Annotated[list[str] | None, typer.Option(help="One of those, to take it back.")] = None,
    text: str | None = None,
    number: VisitOption = None,
    reason: WhyOption = "",
) -> None:
    """Note what may have affected a visit."""
    from trailpen.app.operations.finding import find_visit
    from trailpen.app.study.history import because
    from trailpen.app.study.visits import set_notes

    with open_study(folder) as study, because(reason):
        visit = find_visit(study, code, number)
        conditions = (
            visit.conditions | dict.fromkeys(present or (), False) | dict.fromkeys(limiting or (), True)
        )
        conditions = {name: limited for name, limited in conditions.items() if name not in (absent or ())}
        set_notes(study, visit.id, conditions, visit.note if text is None else text)


def move_visit(
    folder: StudyOption,
    code: ParticipantOption,
    to: Annotated[str, typer.Option(metavar="ID", help="The participant whose visit it really is.")],
    number: VisitOption = None,
    reason: WhyOption = "",
) -> None:
    """Move a visit that was filed under the wrong person, with all that it holds."""
    from trailpen.app.operations.finding import find_visit, known_participant
    from trailpen.app.study import visits
    from trailpen.app.study.history import because

    with open_study(folder) as study, because(reason):
        visits.move_visit(study, find_visit(study, code, number).id, known_participant(study, to).id)
    tell(visits.MOVING_ADVICE)


def stopwatch(
    folder: StudyOption,
    code: ParticipantOption,
    sheet_name: SheetOption,
    time: Annotated[str, typer.Option(help="83.5, or 1:23.")] = "",
    stopped: ReasonOption = None,
    reached: Annotated[int | None, typer.Option(help="Targets reached, if unfinished.")] = None,
    errors: int | None = None,
    lifts: int | None = None,
    prompts: int | None = None,
    new_visit: Annotated[bool, typer.Option("--new-visit", help="Do not add to today's visit.")] = False,
    date: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="For a past day's visit.")] = None,
    today: TodayOption = None,
) -> None:
    """Enter a block that was timed by hand."""
    from trailpen.analysis.trail.score import Counts
    from trailpen.analysis.trail.typed_times import parse_seconds
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.operations.finding import known_participant, todays_visit, visit_on
    from trailpen.app.operations.scores import score_block
    from trailpen.app.operations.stopwatch import parse_reason, type_block
    from trailpen.app.study.blocks import get_block
    from trailpen.app.study.participants import parse_day

    sheet, counts = find_sheet(sheet_name), Counts(parse_seconds(time), reached, errors, lifts, prompts)
    day = parse_day(date or "")
    with open_study(folder) as study:
        person = known_participant(study, code)
        if not day:
            settle_clock(study, today)
        with study.db.transaction():
            visit = visit_on(study, person, day, new_visit) if day else todays_visit(study, person, new_visit)
            block_id = type_block(study, visit.id, sheet, counts, parse_reason(stopped))
        summary = score_block(study, get_block(study, block_id)).summary()
    print_json({"participant": code} | summary)
