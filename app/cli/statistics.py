"""The statistics command."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli.terminal import OverwriteOption, open_study, print_json, shown_progress
from trailpen.app.errors import InputError, naming


def stats(
    table: Annotated[Path | None, typer.Argument(metavar="[TABLE]", help="Without one, the study.")] = None,
    plan_file: Annotated[Path | None, typer.Option("--plan", metavar="PLAN.json")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the tables, plots and report.")] = None,
    folder: Annotated[Path | None, typer.Option("--study", metavar="DIR")] = None,
    suggest: Annotated[
        str | None, typer.Option(metavar="METHODS", help="Print a plan, as for mmse or norms,trajectory.")
    ] = None,
    draws: Annotated[Path | None, typer.Option(metavar="FILE", help="Stored bootstrap samples.")] = None,
    freeze: Annotated[bool, typer.Option("--freeze", help="Keep the controls as the study's norm.")] = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Run a plan of statistics on a table, or on a study."""
    if not (table or folder) or (freeze and not folder):
        raise InputError("Give --study DIR" + ("." if freeze else ", or a table."))
    if not (suggest or (plan_file and (out or freeze))):
        raise InputError("Give --plan PLAN.json and --out DIR. To get a plan to start from, give --suggest.")
    from trailpen.analysis.statistics.plan import parse_plan
    from trailpen.app.exports.output import check_report_folder
    from trailpen.app.files.disk import MAX_JSON_MB, read_text
    from trailpen.app.operations import statistics

    if out:
        check_report_folder(out, overwrite)
    with naming(plan_file):
        wanted = json.dumps({"methods": (suggest or "").lower().replace(",", " ").split()})
        plan = parse_plan(read_text(plan_file, MAX_JSON_MB) if plan_file and not suggest else wanted)
    with open_study(folder) if folder else nullcontext() as study, shown_progress() as progress:
        if suggest:
            print(
                statistics.suggested(statistics.load_data(study, table, progress), plan.methods).to_json(),
                end="",
            )
            return
        said: dict[str, object] = {}
        if out:
            from trailpen.app.operations.reports import write_statistics

            outcome = statistics.run_plan(study, table, plan, draws, progress)
            write_statistics(out, outcome, progress, overwrite, [table, draws], plan_file)
            said = {
                "tables": [*outcome.tables],
                "findings": [finding.sentence for finding in outcome.findings],
            }
        if freeze and study:
            said["frozen_controls"] = statistics.freeze_controls(study, table, plan, progress).n_controls
    print_json(said)
