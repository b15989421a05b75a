"""Commands on a study and its participants."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import ParticipantOption, StudyOption, open_study, print_json, tell
from trailpen.app.errors import InputError

if TYPE_CHECKING:
    from trailpen.app.study.study import Study
    from trailpen.app.study.visits import Visit

VisitOption = Annotated[
    int | None, typer.Option("--visit", min=1, help="Its number, from 1. Default: the latest.")
]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Create a study and its first account."""
    from trailpen.app.study.study import check_free, create_study

    check_free(folder)
    access, recovery_key = create_study(folder, *terminal.ask_account(new=True))
    print_json({"study": str(access.folder), "user": access.user, "recovery_key": recovery_key})
    tell(
        "Keep the recovery key on paper. It is not shown again, and nothing else replaces a lost passphrase."
    )


def reset_passphrase(folder: StudyOption) -> None:
    """Set a new passphrase, using the recovery key."""
    from trailpen.app.study import keys

    keys.Keyring.load(folder)
    recovery_key = terminal.ask("TRAILPEN_RECOVERY_KEY", "Recovery key", secret=True)
    keys.reset_passphrase(folder, recovery_key, *terminal.ask_account(new=True))
    tell("The new passphrase is set.")


def register(
    folder: StudyOption,
    code: ParticipantOption,
    name: str | None = None,
    born: Annotated[str | None, typer.Option(help="1951-03-27, or 1951.")] = None,
    sex: Annotated[str | None, typer.Option(help="female, male or other.")] = None,
    education_years: float | None = None,
    hand: Annotated[str | None, typer.Option(help="right or left.")] = None,
    consent: Annotated[bool | None, typer.Option(help="Research consent.")] = None,
) -> None:
    """Add a participant, or change the details given."""
    from trailpen.app.study.participants import Participant, find_participant, save_participant

    details: dict[str, Any] = {"name": name, "born": born, "sex": sex, "hand": hand}
    details |= {"education_years": education_years, "research_consent": consent}
    with open_study(folder) as study:
        participant = find_participant(study, code) or Participant(code)
        participant = replace(
            participant, **{key: value for key, value in details.items() if value is not None}
        )
        print_json({"participant": save_participant(study, participant).code})


def diagnose(
    folder: StudyOption,
    code: ParticipantOption,
    diagnosis: Annotated[str, typer.Option(help="healthy, mci, ad or none.")],
    number: VisitOption = None,
) -> None:
    """Enter the clinic's diagnosis at a visit, for training."""
    from trailpen.app.study.visits import set_diagnosis

    label = diagnosis.strip().lower()
    with open_study(folder) as study:
        set_diagnosis(study, _find_visit(study, code, number).id, None if label == "none" else label)


def train(folder: StudyOption) -> None:
    """Train and validate the screen on the labelled visits."""
    from trailpen.app.operations.training import train_study

    with open_study(folder) as study, terminal.shown_progress() as progress:
        training = train_study(study, progress)
    print_json(asdict(training.card) | {"left_out": training.left_out})


def results(folder: StudyOption, code: ParticipantOption, number: VisitOption = None) -> None:
    """Print a visit's scores, features and screen."""
    from trailpen.app.operations.results import visit_result

    with open_study(folder) as study:
        terminal.print_result(visit_result(study, _find_visit(study, code, number).id))


def verify(folder: StudyOption) -> None:
    """Recover a study after a crash, and check it."""
    from trailpen.app.study.verify import verify as verify_study

    with open_study(folder) as study:
        found = verify_study(study)
        print_json({"ok": not found.problems, **asdict(found)})
        if found.problems:
            raise study.db.damaged()


def _find_visit(study: "Study", code: str, number: int | None) -> "Visit":
    from trailpen.app.study.participants import find_participant
    from trailpen.app.study.visits import visits_of

    participant = find_participant(study, code)
    if participant is None:
        raise InputError(f"{study.access.folder} has no participant {code!r}. Check the ID.")
    visits = visits_of(study, participant.id)
    if (number or 1) > len(visits):
        raise InputError(
            f"{code} has no visit {number or 1}, only {len(visits)}. Record one, or choose another."
        )
    return visits[(number or len(visits)) - 1]
