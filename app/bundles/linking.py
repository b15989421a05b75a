"""Linking a study to other desks, through a folder that they all reach."""

import hashlib
import json
import secrets
from pathlib import Path

from trailpen.app.bundles.bundle import database_key
from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import keys
from trailpen.app.study.link import Link, link_of, store_link
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study

#: It marks the folder as a link's, and tells whether a key is the right one.
ABOUT_FILE = "trailpen-link.json"
DESK_PREFIX = "desk-"


def has_link(folder: Path) -> bool:
    """Whether another desk has begun a link there, whose key is then needed."""
    return (folder / ABOUT_FILE).exists()


def link_desk(study: Study, folder: Path, key: str = "") -> Link:
    """The first desk begins the link, and gets a new key. Each other desk gives that key."""
    study.require("manage")
    folder = folder.expanduser().resolve()
    if study.is_demo:
        raise InputError("The demo study cannot be linked. Create a study first.")
    if not folder.is_dir() or folder.is_relative_to(study.access.folder):
        raise InputError(f"{folder} is no folder outside the study. Choose one that every desk can reach.")
    if has_link(folder) and not key.strip():
        raise InputError(
            f"Other desks are linked through {folder}. Give the key that their administrator can show."
        )
    if has_link(folder):
        _check_key(study, folder, key)
    elif key.strip():
        raise InputError(f"No desk is linked through {folder} yet. Check the folder, or give no key.")
    else:
        key = keys.new_recovery_key()
        try:
            (folder / ABOUT_FILE).write_text(json.dumps(_about(study, key)), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{folder} cannot be written: {error.strerror}. Choose another.") from error
    old, here = link_of(study), str(study.access.folder)
    is_same_desk = old is not None and old.study_folder == here
    desk = old.desk if old and is_same_desk else DESK_PREFIX + secrets.token_hex(6)
    link = Link(str(folder), desk, here, key.strip())
    with logged(study, "manage", "linked the desk"):
        store_link(study, link)
    return link


def check_reachable(study: Study, link: Link) -> None:
    if link.study_folder != str(study.access.folder):
        raise StudyError(
            "This study was moved or copied since it was linked. An administrator must link it again."
        )
    if not has_link(Path(link.folder)):
        raise StudyError(
            f"The shared folder, {link.folder}, cannot be reached. Changes wait until it is back."
        )
    _check_key(study, Path(link.folder), link.key)


def _check_key(study: Study, folder: Path, key: str) -> None:
    try:
        theirs = json.loads((folder / ABOUT_FILE).read_bytes())
        check, test = theirs["check"], theirs["test"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StudyError(
            f"{folder / ABOUT_FILE} cannot be read. Check who may open it, or use a new folder."
        ) from error
    if check != _about(study, key)["check"]:
        raise InputError(
            f"That is not the key of the link in {folder}. An administrator at a linked desk can show it."
        )
    if test != study.settings.test:
        raise InputError(
            f"The desks in {folder} give the {test} test, and this study does not. Choose another."
        )


def _about(study: Study, key: str) -> dict[str, str]:
    return {"check": hashlib.sha256(database_key(key)).hexdigest(), "test": study.settings.test}
