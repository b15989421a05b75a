"""Commands that put mistakes right, and show what was changed."""

from typing import Annotated

import typer

from trailpen.app.cli.terminal import ParticipantOption, StudyOption, open_study, print_json, tell
from trailpen.app.errors import InputError


def erase(
    folder: StudyOption,
    code: ParticipantOption,
    sure: Annotated[bool, typer.Option("--yes", help="It cannot be undone.")] = False,
) -> None:
    """Erase a participant and all their data."""
    from trailpen.app.operations.finding import known_participant
    from trailpen.app.study.erasure import erase_participant

    if not sure:
        raise InputError(f"Erasing {code} cannot be undone. If you are sure, give --yes.")
    with open_study(folder) as study:
        erasure = erase_participant(study, known_participant(study, code))
    print_json(erasure._asdict())
    tell(erasure.text)
