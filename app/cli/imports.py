"""Commands that bring tables and other tools' pen recordings into a study."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from trailpen.app.cli import files, terminal
from trailpen.app.cli.clock import TodayOption, settle_clock
from trailpen.app.cli.terminal import ParticipantOption, SheetOption, StudyOption, open_study, print_json
from trailpen.app.cli.visits import WhyOption
from trailpen.app.errors import InputError
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.imports.options import ROLES, TableOptions

PreviewOption = Annotated[bool, typer.Option("--preview", help="Say what would happen, and change nothing.")]


def import_table(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV or Excel.")],
    folder: StudyOption,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ROLE", help=f"The roles: {', '.join(ROLES)}.")
    ] = None,
    recode: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN:OLD=NEW", help="As in sex:1=male. May be repeated.")
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="The order in dates such as 03/04/2021.")
    ] = None,
    date: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="For rows with no date; month 0 of planned months."),
    ] = None,
    test: Annotated[str | None, typer.Option(help="The stopwatch times' test: shape or classic.")] = None,
    same_sheets: Annotated[
        bool, typer.Option("--same-sheets", help="The times were taken on this study's own sheets.")
    ] = False,
    update_consent: Annotated[
        bool, typer.Option("--update-consent", help="The table's research consent replaces the study's.")
    ] = False,
    consent: Annotated[bool, typer.Option("--consent", help="They all gave research consent.")] = False,
    update: Annotated[
        bool, typer.Option("--update", help="The table's values replace those of the study that differ.")
    ] = False,
    reason: WhyOption = "",
    preview: PreviewOption = False,
) -> None:
    """Add participants, visits, diagnoses and scores from a table."""
    from trailpen.app.imports import tables

    if any("=" not in pair for pair in column or ()):
        raise InputError("--column takes NAME=ROLE, as in TMTB=b_time or Phone=ignore.")
    roles = {name: role for name, _, role in (pair.rpartition("=") for pair in column or ())}
    options = TableOptions(
        roles, recode or (), dates, date, test, same_sheets, update_consent, consent, update, reason
    )
    with open_study(folder) as study, terminal.shown_progress() as progress:
        report = tables.import_table(study, table, options, preview, progress)
    print_json(vars(report))


def import_pen(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    folder: StudyOption,
    code: ParticipantOption,
    sheet_name: SheetOption,
    date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The day of the visit. Default: today.")
    ] = None,
    counts_per_mm: files.CountsOption = None,
    max_pressure: files.PressureOption = None,
    time_unit: files.TimeUnitOption = None,
    columns: files.ColumnsOption = None,
    swap_axes: files.SwapOption = False,
    flip_x: files.FlipXOption = False,
    flip_y: files.FlipYOption = False,
    today: TodayOption = None,
    preview: PreviewOption = False,
) -> None:
    """Store each pen file as a block, creating the participant if new."""
    from trailpen.app.imports.pens import PenOptions, import_pen_files

    given = PenFormat(counts_per_mm, max_pressure, time_unit, columns, swap_axes, flip_x, flip_y)
    with open_study(folder) as study, terminal.shown_progress() as progress:
        if not date:
            settle_clock(study, today)
        report = import_pen_files(study, paths, PenOptions(code, sheet_name, date, given), preview, progress)
    print_json(vars(report))


def imports(
    folder: StudyOption,
    number: Annotated[int | None, typer.Option("--undo", metavar="N", help="Undo this import.")] = None,
    reason: WhyOption = "",
    preview: PreviewOption = False,
) -> None:
    """List a study's imports, newest first, or undo one."""
    from trailpen.app.imports.undoing import undo_import
    from trailpen.app.study.imports import list_imports

    with open_study(folder) as study:
        if number is None:
            print_json({"imports": [one._asdict() for one in list_imports(study)]})
            return
        with terminal.shown_progress() as progress:
            print_json(vars(undo_import(study, number, reason, preview, progress)))
