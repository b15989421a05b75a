"""The list of commands."""

from importlib.metadata import version
from typing import Annotated

import typer

from trailpen.app.cli import (
    corrections,
    demo,
    desks,
    export,
    files,
    imports,
    models,
    recording,
    reviews,
    safety,
    sheets,
    statistics,
    study,
    tablets,
    visits,
)
from trailpen.app.display import NO_DISPLAY, has_display
from trailpen.app.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    demo.demo,
    study.init,
    study.settings,
    sheets.sheets,
    sheets.new_form,
    sheets.teach,
    tablets.devices,
    tablets.check,
    tablets.align,
    tablets.capture,
    study.register,
    recording.record,
    visits.stopwatch,
    visits.note,
    reviews.review,
    reviews.agreement,
    visits.move_visit,
    visits.add_visit,
    corrections.correct,
    corrections.history,
    corrections.withdraw_visit,
    corrections.put_back_visit,
    corrections.join,
    visits.diagnose,
    visits.assess,
    models.train,
    models.models,
    imports.import_pen,
    imports.imports,
    study.results,
    export.export,
    export.labels,
    statistics.stats,
    study.verify,
    safety.accounts,
    safety.reset_passphrase,
    safety.log,
    corrections.erase,
    safety.backup,
    safety.restore,
    desks.merge,
    desks.link,
    desks.exchange,
    desks.disagreements,
    files.decode,
    files.score,
    files.features,
):
    app.command()(command)
app.command("import")(imports.import_table)  # no function can have this name


@app.callback(invoke_without_command=True)
def window(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Record, score and screen the Trail Making Test. With no command, open the window."""
    if show_version:
        print(version("trailpen"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        if not has_display():
            raise InputError(f"{NO_DISPLAY} See `trailpen --help` for what works without one.")
        from trailpen.app.gui.launch import run_window

        run_window()
