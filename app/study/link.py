"""What a study keeps about the shared folder through which it is linked to other desks."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from trailpen.app.study.study import Study


@dataclass(frozen=True)
class Link:
    folder: str
    #: The name of this desk's own folder within that one.
    desk: str
    #: Where the study lay when it was linked. A copy elsewhere must not pass for the same desk.
    study_folder: str
    #: It opens every bundle in the folder.
    key: str = field(repr=False)


def link_of(study: Study) -> Link | None:
    text = study.db.run("SELECT link FROM study")[0][0]
    return Link(**json.loads(text)) if text else None


def store_link(study: Study, link: Link | None) -> None:
    """Begin afresh: with a link, everyone is written to the folder, and every bundle there is merged."""
    study.db.run("UPDATE study SET link = ?", link and json.dumps(asdict(link)))
    for table in ("link_bundles", "link_contents", "link_unsent"):
        study.db.run(f"DELETE FROM {table}")


def clear_erased(study: Study) -> None:
    """Delete every bundle in the shared folder that is known to hold an erased person.

    Its desk writes the other people in it again. If the folder is away, the next exchange does this.
    """
    if (link := link_of(study)) is None or link.study_folder != str(study.access.folder):
        return
    for (name,) in study.db.run(
        "SELECT DISTINCT name FROM erased JOIN link_contents ON subject = mark "
        "JOIN link_bundles USING (name) WHERE left_out = '[]' AND mark NOT IN (SELECT id FROM visits)"
    ):
        with suppress(OSError):
            Path(link.folder, name).unlink()
