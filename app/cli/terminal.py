"""What all commands share: signing in, results on standard output, and progress on standard error."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.progress import Progress

if TYPE_CHECKING:
    from trailpen.app.operations.results import VisitResult
    from trailpen.app.study.study import Study

StudyOption = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
ParticipantOption = Annotated[str, typer.Option("--participant", metavar="ID", help="The participant's ID.")]
SheetOption = Annotated[str, typer.Option("--sheet", help="A built-in sheet's name, or a sheet file.")]
SourceOption = Annotated[str, typer.Option("--source", help="As `trailpen devices` lists them.")]
VisitOption = Annotated[
    int | None, typer.Option("--visit", min=1, help="Its number, from 1. Default: the latest.")
]
RecipeOption = Annotated[Literal["stable", "paper"], typer.Option(help="How template features are made.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


def positive(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("it must be greater than 0.")
    return value


def ask(variable: str, question: str, secret: bool = False, twice: bool = False) -> str:
    if variable in os.environ:
        return os.environ[variable]
    try:
        with redirect_stdout(sys.stderr):
            return str(typer.prompt(question, hide_input=secret, confirmation_prompt=twice))
    except typer.Abort:
        raise InputError(f"No {question.lower()} was given. Type it when asked, or set {variable}.") from None


def ask_account(new: bool = False) -> tuple[str, str]:
    question = "New passphrase" if new else "Passphrase"
    return ask("TRAILPEN_USER", "User"), ask("TRAILPEN_PASSPHRASE", question, secret=True, twice=new)


def ask_recovery_key() -> str:
    return ask("TRAILPEN_RECOVERY_KEY", "Recovery key", secret=True)


def confirm_recovery_key(recovery_key: str) -> None:
    """Show a recovery key before it is in force. Someone at a terminal must type it back."""
    from trailpen.app.study.keys import check_typed_back

    is_attended = sys.stdin.isatty() and sys.stdout.isatty() and "TRAILPEN_PASSPHRASE" not in os.environ
    while True:
        tell(f"Write this recovery key on paper, and keep it away from this computer:\n\n  {recovery_key}\n")
        if not is_attended:
            return
        try:
            check_typed_back(recovery_key, typer.prompt("Type it back, from the paper", err=True))
            return
        except InputError as error:
            tell(str(error))


@contextmanager
def open_study(folder: Path, logs: bool = True) -> Iterator[Study]:
    """After a command that went well, it makes a backup if one is due, and notes any withdrawal in each."""
    from trailpen.app.study.backups import is_due
    from trailpen.app.study.study import DEMO_PASSPHRASE, DEMO_USER, Study, is_demo_study, sign_in

    user, passphrase = (DEMO_USER, DEMO_PASSPHRASE) if is_demo_study(folder) else ask_account()
    with Study(sign_in(folder, user, passphrase, logs)) as study:
        before = _state(study) if logs else None
        yield study
        if logs and is_due(study):
            backed_up(study)
        if logs and before != _state(study):
            from trailpen.app.study.later_notices import leave_notices

            leave_notices(study)


def _state(study: Study) -> object:
    """It differs after any change, and after any backup."""
    from trailpen.app.study.backups import list_backups
    from trailpen.app.study.log import last_change

    return last_change(study), list_backups(study)


def backed_up(study: Study) -> None:
    """A failure is told, but does not undo the command's success."""
    from trailpen.app.study.backups import back_up

    try:
        back_up(study)
    except USER_ERRORS as error:
        tell(f"No backup was made: {error}")


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line for each step."""
    from rich import console, progress

    errors = console.Console(stderr=True)
    with progress.Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def report(step: str, share: float) -> None:
            if step != bar.tasks[0].description and not errors.is_terminal:
                tell(f"{step} ({share:.0%})")
            bar.update(task, description=step, completed=share)

        yield report


def print_result(result: VisitResult) -> None:
    from trailpen.app.notice import NOTICE
    from trailpen.app.operations.models import model_title

    def known(values: dict[str, float]) -> dict[str, float | None]:
        return {name: None if math.isnan(value) else value for name, value in values.items()}

    screen, comparison, z_scores = result.screen, result.comparison, result.z_scores
    print_json(
        {
            "participant": result.participant.code,
            "needs_review": result.to_review,
            "disagreements": result.disagreements,
            "started_at": result.visit.started_at,
            "form": result.visit.form,
            "conditions": result.visit.conditions,
            "note": result.visit.note,
            "simulated": result.simulated,
            "blocks": [
                b.scored.summary() | {"counts": b.counts, "features": known(b.features)}
                for b in result.blocks
            ],
            **known(result.contrasts),
            "assessment": result.visit.assessment.model_dump(exclude_defaults=True),
            "why_withheld": result.why_withheld,
            "norm": {
                "name": comparison.norm,
                "approximate": comparison.approximate,
                "standings": {role: found._asdict() for role, found in comparison.standings.items()},
                "why_none": comparison.why_no_norm,
            },
            "change": {role: found._asdict() for role, found in comparison.changes.items()},
            "z_scores": z_scores
            and vars(z_scores) | known({"composite": z_scores.composite}) | {"z": known(z_scores.z)},
            "screen": screen
            and {
                "impairment": screen.prediction.verdict,
                "probabilities": screen.probabilities,
                "reasons": [reason.feature for reason in screen.prediction.reasons],
                "model": model_title(screen.card),
                "forest": screen.forest.scope.kind,
                "people": screen.forest.people,
                "simulated_model": screen.card.simulated,
                "held_out": screen.held_out,
            },
            "why_no_screen": result.why_no_screen,
            "notice": NOTICE,
        }
    )
