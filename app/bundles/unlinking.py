"""Ending a desk's link, without stranding what the other desks have not yet read."""

from pathlib import Path

from trailpen.app.bundles.exchange import ENDED_FILE, exchange
from trailpen.app.errors import InputError, StudyError
from trailpen.app.study.link import link_of, store_link
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study


def unlink_desk(study: Study) -> str:
    """Send the last changes, and say how that went. The next desk to merge our bundles then removes them."""
    study.require("manage")
    link = link_of(study)
    if link is None:
        raise InputError("This study is not linked, so there is nothing to end.")
    outcome = "The desk is unlinked. Its last changes are in the shared folder, for the other desks."
    try:
        exchange(study, merges=False)
        Path(link.folder, link.desk, ENDED_FILE).touch()
    except InputError, StudyError, OSError:
        outcome = (
            "The desk is unlinked, but its last changes could not be sent. Take them to another desk in an "
            "identified bundle of everyone."
        )
    with logged(study, "manage", "unlinked the desk"):
        store_link(study, None)
    return outcome
