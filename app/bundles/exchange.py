"""One exchange between linked desks: merging the others' bundles, and writing our own changes.

Each desk keeps every person that it knows, whole, in bundles in a folder of its own. When someone changes,
they go into a new bundle, and a bundle is deleted once all its people are in later ones. So bundles may be
read in any order, and any one desk's folder is enough to bring a new desk up to date.
"""

import json
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import batched
from pathlib import Path

from filelock import FileLock, Timeout

from trailpen.app.bundles.bundle import opened_bundle
from trailpen.app.bundles.linking import DESK_PREFIX, check_reachable
from trailpen.app.bundles.merged import Merged
from trailpen.app.bundles.merging import merge_from
from trailpen.app.bundles.packing import new_bundle, pack_identified
from trailpen.app.errors import InputError, StudyError
from trailpen.app.files.syncing import sync_file
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.database import Database
from trailpen.app.study.erasure import finish_erasing
from trailpen.app.study.history import MOVES, load_changes, store_changes
from trailpen.app.study.link import Link, clear_erased, link_of
from trailpen.app.study.log import last_change
from trailpen.app.study.long_work import all_or_nothing
from trailpen.app.study.marks import add_marks, all_marks
from trailpen.app.study.study import Study

#: In the study's folder. The first is empty, and its time is that of the last exchange.
_DONE_FILE, _LOCK_FILE, _SCRATCH_FILE = "exchanged", "exchange.lock", "exchange.bundle"
#: In the folder of a desk that was unlinked.
ENDED_FILE = "ended"
_PEOPLE_A_BUNDLE = 20
_LOCK_WAIT_S = 60
#: Stands in every bundle's contents for the marks of erasure, which each of them has in full.
_MARKS = "marks"
_MOVES_OF_ERASED_VISITS = f"{MOVES} AND subject NOT IN (SELECT id FROM visits)"
_CHANGED_PEOPLE = """
    SELECT id FROM participants WHERE id IN (SELECT subject FROM link_unsent)
    UNION SELECT participant_id FROM visits WHERE id IN (SELECT subject FROM link_unsent)
    UNION SELECT participant_id FROM visits JOIN blocks ON visits.id = visit_id
    WHERE blocks.id IN (SELECT subject FROM link_unsent)
"""


@dataclass
class Exchanged:
    #: How many people were written to the folder, and how many bundles were merged from it.
    sent: int = 0
    bundles: int = 0
    merged: Merged = field(default_factory=Merged)
    #: Bundles that could not be read. They are tried again at the next exchange.
    problems: list[str] = field(default_factory=list)


def exchange(
    study: Study, same_people: Collection[str] = (), merges: bool = True, progress: Progress = quiet
) -> Exchanged:
    """Any account may, since nothing is shown. Without `merges`, it only writes our own changes."""
    if (link := link_of(study)) is None:
        raise InputError("This study is not linked to other desks. An administrator can link it.")
    check_reachable(study, link)
    done = Exchanged()
    with _alone(study) as scratch:
        if merges:
            _merge_all(study, link, scratch, same_people, done, progress)
        if done.merged.erased_here:
            finish_erasing(study)
        done.sent = _write_changes(study, link, scratch, progress)
        if merges and not done.problems:
            (study.access.folder / _DONE_FILE).touch(0o600)
    return done


def last_exchange(study: Study) -> datetime | None:
    """When this desk last wrote all its changes and merged all the others'."""
    try:
        return datetime.fromtimestamp((study.access.folder / _DONE_FILE).stat().st_mtime).astimezone()
    except OSError:
        return None


def left_out(study: Study) -> list[str]:
    """What the other desks' bundles hold that could not be merged, and why."""
    rows = study.db.run("SELECT DISTINCT value FROM link_bundles, json_each(left_out) ORDER BY value")
    return [row[0] for row in rows]


@contextmanager
def _alone(study: Study) -> Iterator[Path]:
    """Keep other exchanges out, and give a local file to work in, as shares break database locks."""
    scratch = study.access.folder / _SCRATCH_FILE
    try:
        with FileLock(study.access.folder / _LOCK_FILE, timeout=_LOCK_WAIT_S, mode=0o600):
            try:
                yield scratch
            finally:
                _remove(scratch)
    except Timeout:
        raise StudyError("Another program is exchanging for this study. Wait for it.") from None
    except OSError as error:
        raise StudyError(
            f"The exchange failed at {error.filename or 'a file'}: {error.strerror}. It will be tried again."
        ) from error


def _merge_all(
    study: Study, link: Link, scratch: Path, same_people: Collection[str], done: Exchanged, progress: Progress
) -> None:
    """A bundle from which someone was left out is tried again whenever the study has changed."""
    present = _names(Path(link.folder), f"{DESK_PREFIX}*")
    rows = study.db.run("SELECT name, left_out != '[]', log_id, is_own FROM link_bundles")
    settled = {
        name
        for name, is_unfinished, log_id, _ in rows
        if not is_unfinished or (log_id == last_change(study) and not same_people)
    }
    for name in sorted(present - settled):
        try:
            _remove(scratch)
            scratch.touch(0o600)
            shutil.copyfile(Path(link.folder, name), scratch)
            merged = _merge_one(study, link, scratch, name, same_people, progress)
        except FileNotFoundError:  # its desk has replaced it meanwhile
            continue
        except (InputError, StudyError) as error:
            done.problems.append(str(error).replace(str(scratch), str(Path(link.folder, name))))
            continue
        done.bundles += 1
        done.merged.added += merged.added
        done.merged.erased_here += merged.erased_here
        done.merged.consent_withdrawn += merged.consent_withdrawn
    if gone := [name for name, _, _, is_own in rows if name not in present and not is_own]:
        all_or_nothing(study, lambda _: _forget(study.db, gone), progress)


def _merge_one(
    study: Study, link: Link, path: Path, name: str, same_people: Collection[str], progress: Progress
) -> Merged:
    def merge(progress: Progress) -> Merged:
        merged = merge_from(study, bundle, same_people, progress)
        _forget(study.db, [name])
        _remember(study, name, _contents(bundle), merged.left_out, is_own=False)
        return merged

    with opened_bundle(path, link.key) as bundle:
        return all_or_nothing(study, merge, progress)


def _write_changes(study: Study, link: Link, scratch: Path, progress: Progress) -> int:
    """Write everyone who has changed or whose bundle has gone, and count them."""
    db, folder = study.db, Path(link.folder)
    if db.run("SELECT 1 FROM blocks WHERE status = 'recording'"):
        return 0
    (folder / link.desk).mkdir(exist_ok=True)
    clear_erased(study)
    present = _names(folder, link.desk)
    last_unsent = db.run("SELECT coalesce(max(number), 0) FROM link_unsent")[0][0]
    written = {subject for subject, name in _latest_bundles(db).items() if name in present}
    due = {row[0] for row in db.run(_CHANGED_PEOPLE)}
    due |= {row[0] for row in db.run("SELECT id FROM participants")} - written
    if due or last_unsent or _MARKS not in written:
        for people in list(batched(sorted(due), _PEOPLE_A_BUNDLE, strict=False)) or [()]:
            _write_bundle(study, link, scratch, people, progress)
        clear_erased(study)  # someone may have been erased meanwhile
        unsent = "DELETE FROM link_unsent WHERE number <= ?"
        all_or_nothing(study, lambda _: db.run(unsent, last_unsent), progress)
    _drop_replaced(study, link, progress)
    _drop_ended(study, link)
    return len(due)


def _write_bundle(
    study: Study, link: Link, scratch: Path, people: Collection[str], progress: Progress
) -> None:
    _remove(scratch)
    scratch.touch(0o600)
    with new_bundle(study, scratch, link.key) as bundle:
        add_marks(bundle, all_marks(study.db), erased_at="")
        store_changes(bundle, load_changes(study.db, _MOVES_OF_ERASED_VISITS))
        for done, person_id in enumerate(people):
            progress("Packing the changes", done / len(people))
            pack_identified(study.db, bundle, person_id, None)
        contents = _contents(bundle)
    number = study.db.run("SELECT coalesce(max(number), 0) + 1 FROM link_bundles")[0][0]
    name = f"{link.desk}/{number:08}-{secrets.token_hex(4)}.bundle"
    # Other logins must be able to read it, and must not see it before it is whole.
    draft = shutil.copyfile(scratch, Path(link.folder, link.desk, "writing.part"))
    sync_file(draft)
    draft.replace(Path(link.folder, name))
    all_or_nothing(study, lambda _: _remember(study, name, contents, [], is_own=True), progress)


def _drop_replaced(study: Study, link: Link, progress: Progress) -> None:
    """Delete those bundles in our own folder whose people are all in later ones.

    One that we have merged, and not written, is from before a crash or from an earlier link.
    """
    needed = set(_latest_bundles(study.db).values())
    rows = study.db.run(
        "SELECT name FROM link_bundles WHERE name LIKE ? AND left_out = '[]'", f"{link.desk}/%"
    )
    if replaced := [name for (name,) in rows if name not in needed]:
        for name in replaced:
            Path(link.folder, name).unlink(missing_ok=True)
        all_or_nothing(study, lambda _: _forget(study.db, replaced), progress)


def _drop_ended(study: Study, link: Link) -> None:
    """Delete the folder of each unlinked desk whose bundles we have merged, and so hold in our own."""
    folder = Path(link.folder)
    merged = {row[0] for row in study.db.run("SELECT name FROM link_bundles WHERE left_out = '[]'")}
    for ended in folder.glob(f"{DESK_PREFIX}*/{ENDED_FILE}"):
        if _names(folder, ended.parent.name) <= merged:
            shutil.rmtree(ended.parent, ignore_errors=True)


def _latest_bundles(db: Database) -> dict[str, str]:
    """By the id of each of our people, the latest of our bundles that holds them."""
    rows = db.run(
        "SELECT subject, name, max(number) FROM link_contents JOIN link_bundles USING (name) "
        "WHERE is_own AND (subject = ? OR subject IN (SELECT id FROM participants)) GROUP BY subject",
        _MARKS,
    )
    return {subject: name for subject, name, _ in rows}


def _contents(bundle: Database) -> list[str]:
    return [
        _MARKS,
        *(row[0] for row in bundle.run("SELECT id FROM participants UNION SELECT id FROM visits")),
    ]


def _remember(study: Study, name: str, contents: list[str], unmerged: list[str], is_own: bool) -> None:
    row = {"name": name, "is_own": is_own, "left_out": json.dumps(unmerged), "log_id": last_change(study)}
    study.db.put("link_bundles", row)
    study.db.run_many("INSERT INTO link_contents VALUES (?, ?)", [(name, subject) for subject in contents])


def _forget(db: Database, names: list[str]) -> None:
    for table in ("link_contents", "link_bundles"):
        db.run_many(f"DELETE FROM {table} WHERE name = ?", [[name] for name in names])


def _names(folder: Path, desks: str) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.glob(f"{desks}/*.bundle")}


def _remove(scratch: Path) -> None:
    """With any journal that a crash left, which would otherwise be played into the next file."""
    for path in (scratch, scratch.with_name(f"{scratch.name}-journal")):
        with suppress(FileNotFoundError):
            path.unlink()
