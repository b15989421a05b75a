"""Ending a desk's link, without stranding what the other desks have not yet read."""

from pathlib import Path

from trailpen.app.bundles.exchange import ENDED_FILE, exchange
from trailpen.app.errors import InputError, StudyError
from trailpen.app.study.link import link_of, store_link
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study


def unlink_desk(study: Study) -> None:
    """Send the last changes first. The next desk to merge our bundles then removes them."""
    study.require("manage")
    link = link_of(study)
    if link is None:
        raise InputError("This study is not linked, so there is nothing to end.")
    if link.study_folder == str(study.access.folder):  # a copy is no desk, and has nothing to send
        try:
            exchange(study, merges=False)
            Path(link.folder, link.desk, ENDED_FILE).touch()
        except (StudyError, OSError) as error:
            raise StudyError(
                "The desk stays linked, since its last changes could not be sent. Connect the shared folder; "
                "or, if it is gone for good, link through another one first."
            ) from error
    with logged(study, "manage", "unlinked the desk"):
        store_link(study, None)
