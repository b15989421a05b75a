"""Commands on a study and its participants."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import (
    ParticipantOption,
    StudyOption,
    VisitOption,
    open_study,
    print_json,
    tell,
)
from trailpen.app.cli.visits import WhyOption

NormOption = Annotated[
    str | None, typer.Option(help="site; for the classic test also tombaugh or nacc; for shape also stt.")
]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    test: Annotated[str, typer.Option(help="shape or classic.")] = "shape",
    norm: NormOption = None,
    backups: Annotated[Path | None, typer.Option(metavar="DIR", help="Best on another disk.")] = None,
) -> None:
    """Create a study and its first account."""
    from trailpen.analysis.norms.catalogue import norm_advice
    from trailpen.app.study.backups import usual_place
    from trailpen.app.study.keys import new_recovery_key
    from trailpen.app.study.settings import Settings
    from trailpen.app.study.study import check_free, check_new_study, create_study

    check_free(folder)
    chosen = Settings.of(test.lower(), norm and norm.lower())
    user, passphrase = terminal.ask_account(new=True)
    check_new_study(folder, user, passphrase, backups)
    terminal.confirm_recovery_key(recovery_key := new_recovery_key())
    access, _ = create_study(
        folder, user, passphrase, chosen.test, chosen.norm, backups, recovery_key=recovery_key
    )
    if not backups:
        tell(
            f"Backups go to {usual_place()}, on this computer. Choose a safer place with `trailpen backup "
            "--to`."
        )
    tell(norm_advice(chosen.norm))
    print_json({"study": str(access.folder), "user": access.user, "recovery_key": recovery_key})
    tell(
        "Keep the recovery key on paper. It is not shown again, and nothing else replaces a lost passphrase."
    )


def register(
    folder: StudyOption,
    code: ParticipantOption,
    name: str | None = None,
    born: Annotated[str | None, typer.Option(help="1951-03-27, or 1951.")] = None,
    sex: Annotated[str | None, typer.Option(help="female, male or other.")] = None,
    education_years: float | None = None,
    hand: Annotated[str | None, typer.Option(help="right or left.")] = None,
    consent: Annotated[bool | None, typer.Option(help="Research consent is given, or withdrawn.")] = None,
    consent_date: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Default: today.")] = None,
    reason: WhyOption = "",
) -> None:
    """Add a participant, or change the details given."""
    from trailpen.app.study.clock import clock_doubt
    from trailpen.app.study.history import because
    from trailpen.app.study.participants import Participant, find_participant, lookalikes, save_participant

    details: dict[str, Any] = {"name": name, "born": born, "sex": sex, "hand": hand}
    details |= {"education_years": education_years, "consent_date": consent_date}
    with open_study(folder) as study, because(reason):
        participant = find_participant(study, code) or Participant(code)
        is_refusal = consent is False and not (participant.research_consent or participant.consent_date)
        if consent is not None:
            answered = participant.with_consent(consent)
            if answered != participant and not consent_date and (doubt := clock_doubt(study)):
                tell(f"{doubt} So the date of consent is left unknown. Give it with --consent-date.")
                answered = replace(answered, consent_date=None)
            participant = answered
        participant = replace(
            participant, **{key: value for key, value in details.items() if value is not None}
        )
        alike = [other.code for other in lookalikes(study, participant)]
        print_json(
            {
                "participant": save_participant(study, participant, refused=is_refusal).code,
                "lookalikes": alike,
            }
        )
    if alike:
        tell(f"This may be the same person as {', '.join(alike)}. If so, use that ID instead.")


def settings(
    folder: StudyOption,
    limit_a: Annotated[float | None, typer.Option(help="Seconds for part A; 0 for no limit.")] = None,
    limit_b: Annotated[float | None, typer.Option(help="Seconds for part B; 0 for no limit.")] = None,
    norm: NormOption = None,
    rotate_forms: Annotated[bool | None, typer.Option(help="Give each retest the next form.")] = None,
    paper: Annotated[str | None, typer.Option(help="A4 or Letter.")] = None,
    sound: Annotated[bool | None, typer.Option(help="Beep at each cue.")] = None,
    files: Annotated[list[str] | None, typer.Option("--sheet", help="Give this sheet for its part.")] = None,
    built_in: Annotated[
        bool, typer.Option("--built-in-sheets", help="Go back to the built-in sheets.")
    ] = False,
) -> None:
    """Print how the study gives its test, after any changes given."""
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.study.sheets import adopt_sheet, drop_own_sheets, sheets_to_give

    given: dict[str, Any] = {
        "norm": norm and norm.lower(),
        "rotate_forms": rotate_forms,
        "paper": paper and paper.capitalize(),
        "sound": sound,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    changes |= {
        name: limit or None
        for name, limit in (("limit_a_s", limit_a), ("limit_b_s", limit_b))
        if limit is not None
    }
    sheets = [find_sheet(file) for file in files or ()]
    with open_study(folder) as study:
        with study.db.transaction():
            study.change_settings(replace(study.settings, **changes))
            if built_in:
                drop_own_sheets(study)
            for sheet in sheets:
                adopt_sheet(study, sheet)
        print_json(asdict(study.settings) | {"sheets": [sheet.name for sheet in sheets_to_give(study)]})


def results(
    folder: StudyOption,
    code: ParticipantOption,
    number: VisitOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the screen's reasons.")] = False,
    pdf: Annotated[Path | None, typer.Option(metavar="FILE.pdf", help="Also write it as one page.")] = None,
    overwrite: terminal.OverwriteOption = False,
) -> None:
    """Print a visit's scores, features, norms and screen."""
    from trailpen.app.files.destinations import write_output
    from trailpen.app.operations.finding import find_visit
    from trailpen.app.operations.results import visit_result

    with open_study(folder) as study:
        result = visit_result(study, find_visit(study, code, number).id, explain or bool(pdf))
        if pdf:
            from trailpen.app.render.result_page import result_pdf

            write_output(pdf, result_pdf(result, study.settings.paper), overwrite)
    terminal.print_result(result)


def verify(folder: StudyOption) -> None:
    """Recover a study after a crash, and check it."""
    from trailpen.app.study.verify import verify as verify_study

    with open_study(folder, logs=False) as study:
        found = verify_study(study)
        print_json({"ok": not found.problems, **asdict(found)})
        if found.problems:
            raise study.db.damaged()
