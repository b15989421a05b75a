"""Reports, written to a new folder."""

from collections.abc import Sequence
from pathlib import Path

from trailpen.analysis.findings import Finding
from trailpen.analysis.screen.card_findings import card_findings
from trailpen.analysis.screen.model import Card
from trailpen.app.files.disk import write_folder
from trailpen.app.operations.brief import SIMULATED
from trailpen.app.operations.models import forest_text, model_title
from trailpen.app.progress import Progress, quiet
from trailpen.app.render.report import report_files


def write_model_report(
    folder: Path, card: Card, analyses: Sequence[Finding], progress: Progress = quiet, replace: bool = False
) -> None:
    first, *others = card.forests
    findings = [*card_findings(first), *analyses, *(card_findings(forest)[0] for forest in others)]
    about = f"{SIMULATED}. " * card.simulated + forest_text(card, first)
    write_folder(folder, report_files(model_title(card), about, findings, progress=progress).items(), replace)
