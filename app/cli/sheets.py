"""Commands for printing, generating and teaching sheets."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli.terminal import (
    OverwriteOption,
    SheetOption,
    SourceOption,
    StudyOption,
    open_study,
    print_json,
    tell,
)
from trailpen.app.errors import InputError

SheetFile = Annotated[Path, typer.Option(metavar="FILE.json", help="The sheet file to write.")]


def sheets(
    out: Annotated[Path, typer.Option(metavar="FILE.pdf", help="The PDF to write.")],
    test: Annotated[str, typer.Option(help="shape or classic.")] = "shape",
    form: Annotated[int, typer.Option(min=1, max=4, help="The alternate form.")] = 1,
    paper: Annotated[str, typer.Option(help="A4 or Letter.")] = "A4",
    names: Annotated[
        list[str] | None,
        typer.Option("--sheet", help="Print this sheet instead. May be given more than once."),
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a test's four sheets and their cover page as a PDF to print."""
    from trailpen.analysis.trail.catalogue import built_in_sheets
    from trailpen.app.files.destinations import write_output
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.render.pdf import sheets_pdf
    from trailpen.app.study.settings import Settings

    checked = replace(Settings.of(test.lower()), paper=paper.capitalize())
    chosen = [find_sheet(name) for name in names] if names else built_in_sheets(checked.test, form)
    write_output(out, sheets_pdf(chosen, checked.paper), overwrite, [Path(name) for name in names or ()])
    tell(f"Print {out} on {checked.paper} at actual size (100%), on one side. Its ruler must measure 100 mm.")


def new_form(
    sheet_name: SheetOption,
    seed: Annotated[int, typer.Option(min=0, help="Each seed gives another layout.")],
    out: SheetFile,
    overwrite: OverwriteOption = False,
) -> None:
    """Generate an alternate form of a sheet."""
    from trailpen.analysis.trail import forms
    from trailpen.app.files.destinations import check_output
    from trailpen.app.files.sheets import find_sheet, write_sheet

    check_output(out, overwrite, [Path(sheet_name)])
    sheet = find_sheet(sheet_name)
    form = forms.new_form(sheet, f"{sheet.name}-seed{seed}", seed)
    write_sheet(out, form, overwrite)
    print_json({"name": form.name, "route_mm": round(forms.route_length_mm(form), 1)})


def teach(
    folder: StudyOption,
    source: SourceOption,
    role: Annotated[str, typer.Option(help="a_practice, a, b_practice or b.")],
    name: Annotated[str, typer.Option(help="What to call the sheet.")],
    out: SheetFile,
    targets: Annotated[int | None, typer.Option(help="How many are on the route. Default: 8 or 25.")] = None,
    radius_mm: float = 6.0,
    overwrite: OverwriteOption = False,
) -> None:
    """Make a sheet file from your own paper form, by tapping its targets."""
    from trailpen.analysis.trail.catalogue import ROLES
    from trailpen.analysis.trail.teaching import planned_targets, taught_sheet
    from trailpen.app.files.destinations import check_output, source_file
    from trailpen.app.files.sheets import write_sheet
    from trailpen.app.recording.pens import open_pen
    from trailpen.app.recording.teacher import Teacher
    from trailpen.app.study.sheets import sheets_to_give

    if role not in ROLES:
        raise InputError(f"No role is named {role!r}. Choose one of: {', '.join(ROLES)}.")
    check_output(out, overwrite, [source_file(source)])
    with open_study(folder) as study:
        usual = sheets_to_give(study)[ROLES.index(role)]
        planned = planned_targets(usual.test, usual.part, targets or len(usual.route), radius_mm)
        teacher, asked = Teacher(open_pen(source, usual).as_remembered(study), planned), None
    with closing(teacher.pen.source):
        while teacher.due:
            if asked != teacher.due:
                tell(f"Tap the centre of {(asked := teacher.due).label} in a {asked.shape}.")
            teacher.poll(0.05)
    write_sheet(out, taught_sheet(name, usual.test, role, teacher.targets), overwrite)
    tell(f"To give this sheet from now on, run `trailpen settings --study {folder} --sheet {out}`.")
