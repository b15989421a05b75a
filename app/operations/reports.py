"""Reports, written to a new folder."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from trailpen.analysis.findings import Finding
from trailpen.analysis.screen.card_findings import card_findings
from trailpen.analysis.screen.model import Card
from trailpen.app.exports.codebook import versions
from trailpen.app.exports.output import MANIFEST, Place, json_bytes, output_to
from trailpen.app.files.destinations import Inputs, is_among
from trailpen.app.files.spreadsheets import as_text
from trailpen.app.notice import SIMULATED
from trailpen.app.operations.models import forest_text, model_title
from trailpen.app.operations.statistics import Outcome
from trailpen.app.progress import Progress, quiet
from trailpen.app.render.report import report_files


def write_statistics(
    folder: Path,
    outcome: Outcome,
    progress: Progress = quiet,
    replace: bool = False,
    tables: Inputs = (),
    plan_file: Path | None = None,
) -> None:
    """Write a run's report, tables and plan. The tables and the plan file that it read stay as they are."""
    plan = outcome.plan.to_json()
    files = report_files(outcome.plan.name or "Statistics", outcome.about, outcome.findings, plan, progress)
    files |= {f"{stem}.csv": _csv(table) for stem, table in outcome.tables.items()}
    if not is_among(folder / "plan.json", [plan_file]):
        files["plan.json"] = plan.encode()
    _write(folder, files, replace, [*tables, plan_file])


def _write(folder: Path, files: dict[str, bytes], replace: bool, inputs: Inputs) -> None:
    """With a list of its files, by which a later report in its place clears it away."""
    with output_to(Place(folder), replace, inputs) as output:
        for name, data in files.items():
            output.write(name, data)
        output.write(MANIFEST, json_bytes({"versions": versions(), "files": [*files]}))


def _csv(table: pd.DataFrame) -> bytes:
    def guarded(cell: object) -> object:
        return as_text(cell) if isinstance(cell, str) else cell

    texts = {
        name: table[name].map(guarded) for name in table.select_dtypes(exclude=["number", "bool"]).columns
    }
    return table.assign(**texts).rename(columns=guarded).to_csv(index=False, lineterminator="\n").encode()


def write_model_report(
    folder: Path,
    card: Card,
    analyses: Sequence[Finding],
    progress: Progress = quiet,
    replace: bool = False,
    inputs: Inputs = (),
) -> None:
    first, *others = card.forests
    findings = [*card_findings(first), *analyses, *(card_findings(forest)[0] for forest in others)]
    about = f"{SIMULATED}. " * card.simulated + forest_text(card, first)
    _write(folder, report_files(model_title(card), about, findings, progress=progress), replace, inputs)
