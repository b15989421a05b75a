"""Commands that train a screen, and move models between sites."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import OverwriteOption, RecipeOption, StudyOption, open_study, print_json, tell
from trailpen.app.errors import InputError

if TYPE_CHECKING:
    from trailpen.analysis.screen.model import Card

Columns = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. May be repeated.")]


def train(
    folder: Annotated[
        Path | None,
        typer.Option("--study", metavar="DIR", help="It learns from the visits, and keeps the model."),
    ] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="Learn from this instead.")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The table's diagnoses.")] = None,
    person: Annotated[str | None, typer.Option(metavar="COLUMN", help="Says whose each row is.")] = None,
    ignore: Columns = None,
    control: Annotated[str | None, typer.Option(help="The label that means healthy.")] = None,
    match: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=FEATURE", help="As in TMTB=b_completion_s.")
    ] = None,
    test: Annotated[str | None, typer.Option(help="The table's test: shape or classic.")] = None,
    recipe: RecipeOption = "stable",
    consenting_only: Annotated[
        bool, typer.Option("--consenting-only", help="So that it can be shared.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="MODEL", help="Write the model to this file.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Run the paper's analyses, and write a report here.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Train and validate a screen, on a study's labelled visits or on a table."""
    if not (folder or table) or bool(table) != bool(label):
        raise InputError("Give --study DIR, or --table FILE with --label COLUMN.")
    if not table and (person or ignore or control or match or test):
        raise InputError(
            "--person, --ignore, --control, --match and --test describe a table. Give --table too."
        )
    if any("=" not in pair for pair in match or ()):
        raise InputError("--match takes COLUMN=FEATURE, as in TMTB=b_completion_s.")
    from trailpen.analysis.screen.model_file import model_bytes
    from trailpen.analysis.screen.table_cohort import Roles
    from trailpen.app.exports.output import check_report_folder
    from trailpen.app.files.destinations import check_output, write_output
    from trailpen.app.operations import training
    from trailpen.app.operations.models import write_model_file

    if out:
        check_output(out, overwrite, [table])
    if report:
        check_report_folder(report, overwrite)
    matches = {column: name for column, _, name in (pair.rpartition("=") for pair in match or ())}
    roles, analyses = Roles(label or "", person, ignore or (), control, matches), report is not None
    with open_study(folder) if folder else nullcontext() as study, terminal.shown_progress() as progress:
        if study and table:
            done = training.train_table_into(study, table, roles, test, analyses, progress)
        elif table:
            done = training.train_table(table, roles, test, analyses, progress)
        elif study:
            done = training.train_study(study, recipe, analyses, consenting_only, progress)
        card = done.trained.model.card
        if report:
            from trailpen.app.operations.reports import write_model_report

            write_model_report(report, card, done.findings, progress, overwrite, [table])
        if out and study:
            write_model_file(study, card, out, overwrite)
        elif out:
            write_output(out, model_bytes(done.trained.model), overwrite)
    if why := card.why_unusable(card.test or "", True):
        tell(f"The model is validated, but cannot screen visits, because {why}.")
    notes = {name: value for name, value in vars(done).items() if name not in ("trained", "findings")}
    print_json(_card_json(card) | notes)


def models(
    folder: StudyOption,
    load: Annotated[Path | None, typer.Option(metavar="MODEL", help="Add this model file.")] = None,
    share: Annotated[str | None, typer.Option(metavar="ID", help="Write this model to --out.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="MODEL")] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Remove this model.")] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """List a study's models, after any changes given."""
    from trailpen.app.files.destinations import check_output
    from trailpen.app.operations.models import add_model_file, find_model, write_model_file
    from trailpen.app.study.models import model_cards, remove_model

    if bool(share) != bool(out):
        raise InputError("--share and --out go together. Give both.")
    if out:
        check_output(out, overwrite, [load])
    with open_study(folder) as study:
        if load:
            add_model_file(study, load)
        if share and out:
            write_model_file(study, find_model(study, share), out, overwrite)
        if remove:
            remove_model(study, find_model(study, remove).id)
        print_json({"models": [*map(_card_json, model_cards(study))]})


def _card_json(card: Card) -> dict[str, object]:
    """The most informed forest's figures also stand at the top."""
    curves: dict[str, Any] = {"validation": {"__all__": {"roc"}}, "impairment": {"roc"}, "baseline": {"roc"}}
    forests = [forest.model_dump(exclude=curves) for forest in card.forests]
    return (
        card.model_dump()
        | {key: forests[0][key] for key in ("people", "visits", "validation")}
        | {"forests": forests}
    )
