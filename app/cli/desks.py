"""Commands that carry changes between studies: bundles, linked desks and disagreements."""

from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import StudyOption, open_study, print_json


def merge(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    folder: StudyOption,
    same: Annotated[
        list[str] | None, typer.Option("--same-person", metavar="ID", help="It means one person in both.")
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Change nothing.")] = False,
) -> None:
    """Add a bundle's visits to a study."""
    from trailpen.app.bundles.merging import merge_bundle

    with open_study(folder) as study:
        key = terminal.ask("TRAILPEN_BUNDLE_KEY", "Bundle's key", secret=True)
        with terminal.shown_progress() as progress:
            print_json(vars(merge_bundle(study, bundle, key, same or (), preview, progress)))
