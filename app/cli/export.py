"""The command that exports a study."""

from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli.terminal import (
    OverwriteOption,
    StudyOption,
    open_study,
    print_json,
    shown_progress,
    tell,
)
from trailpen.app.errors import InputError


def export(
    folder: StudyOption,
    kind: Annotated[str, typer.Option("--format", help="csv, xlsx, sav, redcap, bids, svc or bundle.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A folder, or a .csv, .xlsx, .sav or bundle file.")
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="DATE", help="The first day.")] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A group or a diagnosis. May be repeated.")] = None,
    participant: Annotated[list[str] | None, typer.Option(metavar="ID", help="May be repeated.")] = None,
    identified: Annotated[
        bool, typer.Option("--identified", help="With names, IDs, dates and notes. It is logged.")
    ] = False,
    everyone: Annotated[
        bool,
        typer.Option("--everyone", help="For an identified bundle: also those without research consent."),
    ] = False,
    traces: Annotated[
        bool | None, typer.Option("--traces/--no-traces", help="For csv. Default: only in a folder.")
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Say what would be written, and stop.")] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Export the visits of people with research consent, pseudonymised unless asked otherwise."""
    from trailpen.app.exports.formats import format_named

    format_named(kind := kind.lower())
    if not (out or preview):
        raise InputError("Give --out PATH, or --preview.")
    from trailpen.app.exports import exporting
    from trailpen.app.exports.codebook import versions
    from trailpen.app.exports.selection import Choice
    from trailpen.app.study.participants import parse_day

    days = parse_day(start or ""), parse_day(end or "")
    choice = Choice(*days, tuple(group or ()), tuple(participant or ()), identified)
    request = exporting.Request(kind, choice, traces, everyone)
    with open_study(folder) as study, shown_progress() as progress:
        if out and not preview:
            done = exporting.export(study, request, out, overwrite, progress)
        else:
            done = exporting.preview(study, request, out, progress)
    if done.warning:
        tell(done.warning)
    if done.unconfirmed_labels:
        tell(f"{exporting.why_unlabelled(kind, done.unconfirmed_labels)} See `trailpen labels`.")
    facts = {
        "format": kind,
        "out": out and str(out),
        "written": not preview,
        "identified": identified,
        **vars(done),
    }
    del facts["has_content"]
    if table := done.first_rows:
        facts["first_rows"] = [dict(zip(table.names, cells, strict=True)) for cells in table.cells()]
    print_json({name: value for name, value in facts.items() if value is not None} | {"versions": versions()})


def labels(
    folder: StudyOption,
    confirm: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="It names no person, and may be exported.")
    ] = None,
    withhold: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Take that back.")] = None,
) -> None:
    """List the typed names of groups, scores and medications, after any changes given."""
    from trailpen.app.study.labels import confirm_labels, typed_labels

    with open_study(folder) as study, study.db.transaction():
        if confirm:
            confirm_labels(study, confirm)
        if withhold:
            confirm_labels(study, withhold, confirmed=False)
        typed = typed_labels(study)
    confirmed = [text for text in typed if typed[text]]
    print_json({"confirmed": confirmed, "unconfirmed": [text for text in typed if not typed[text]]})
