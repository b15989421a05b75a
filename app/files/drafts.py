"""Hidden folders for files that are still being written, and their removal after a crash.

A draft lies beside its destination, so that a rename can put it in place. It may hold patients' names.
Its writer holds a lock in it, which the system frees however the writer ends: a draft with a free lock
is abandoned. A note in the user's state folder tells the next start of Trailpen where to look.
"""

import json
import os
import platform
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from trailpen.app.files.syncing import sync_file, sync_folder

DRAFT_PREFIX = ".writing-"
#: What a hidden folder holds: the draft itself, its lock, and the list made by `keep_together`.
_DRAFT, _LOCK, _TOGETHER = "draft", "lock", "together.json"
#: How long a note waits for a disk that is away. Its path may hold a patient's name.
_NOTE_KEPT_S = 30 * 24 * 3600
_WAIT_FOR_DISK_S = 0.5


@contextmanager
def new_draft(place: Path) -> Iterator[Path]:
    """An empty private folder within `place`. What is left in it at the end is removed."""
    remove_drafts_in(place)
    hidden = Path(tempfile.mkdtemp(dir=place.resolve(), prefix=_own_prefix()))
    try:
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # a disk that has no locks can still be written
                held.enter_context(_locked(hidden))
            _write_note(hidden)
            (hidden / _DRAFT).mkdir(0o700)
            try:
                yield hidden / _DRAFT
            finally:
                _empty(hidden)
    finally:
        _remove(hidden)


def keep_together(draft: Path) -> None:
    """If only some of the draft's files reach its place, have those removed along with the draft."""
    stamps = {str(path.relative_to(draft)): _stamp(path) for path in draft.rglob("*") if path.is_file()}
    listing = draft.with_name(_TOGETHER)
    listing.write_text(json.dumps(stamps), encoding="utf-8")
    sync_file(listing)
    sync_folder(listing.parent)


def remove_abandoned_drafts() -> None:
    """Remove what killed programs left, wherever they were writing. It never fails."""
    for note in _notes_folder().glob(f"{DRAFT_PREFIX}*"):
        with suppress(OSError):
            if not _follow_note(note) and time.time() - note.stat().st_mtime > _NOTE_KEPT_S:
                note.unlink()


def remove_drafts_in(place: Path) -> None:
    """Remove this computer's abandoned drafts from one folder, including any whose note was not written."""
    for hidden in place.glob(f"{_own_prefix()}*"):
        # A writer locks first and makes the draft second, so one without a draft may be just starting.
        if (hidden / _DRAFT).is_dir():
            _remove_if_abandoned(hidden)


def _own_prefix() -> str:
    """Marks this computer's drafts. In a shared folder, another computer's lock may not show."""
    return f"{DRAFT_PREFIX}{zlib.crc32(os.fsencode(platform.node())):08x}-"


@contextmanager
def _locked(hidden: Path) -> Iterator[None]:
    """Raises an OSError at once if the lock is taken."""
    from filelock import FileLock  # slow to load, and most starts find no draft

    with FileLock(hidden / _LOCK, timeout=0, thread_local=False):
        yield


def _remove_if_abandoned(hidden: Path) -> None:
    with suppress(OSError, NotImplementedError):
        with _locked(hidden):
            _empty(hidden)
        _remove(hidden)


def _empty(hidden: Path) -> None:
    """Remove the draft, and the files of a move that stopped halfway."""
    draft, place = hidden / _DRAFT, hidden.parent.resolve()
    stamps = {}
    with suppress(OSError, ValueError):
        stamps = json.loads((hidden / _TOGETHER).read_bytes())
    moved = [name for name in stamps if not (draft / name).exists()]
    if len(moved) < len(stamps):
        for name in moved:
            path = (place / name).resolve()
            with suppress(OSError):
                if path.is_relative_to(place) and _stamp(path) == stamps[name]:
                    path.unlink()
    shutil.rmtree(draft, ignore_errors=True)


def _remove(hidden: Path) -> None:
    """The note goes only once the folder has, so that a removal that fails is tried again."""
    shutil.rmtree(hidden, ignore_errors=True)
    if not hidden.exists():
        with suppress(OSError):
            sync_folder(hidden.parent)
            (_notes_folder() / hidden.name).unlink()


def _stamp(path: Path) -> list[int]:
    """What stays the same when a file is moved, and changes when it is edited or replaced."""
    facts = path.stat()
    return [facts.st_size, facts.st_mtime_ns]


def _notes_folder() -> Path:
    return platformdirs.user_state_path("trailpen", appauthor=False) / "drafts"


def _write_note(hidden: Path) -> None:
    """A state folder that is full or read-only does not stop the work."""
    note = _notes_folder() / hidden.name
    with suppress(OSError):
        note.parent.mkdir(0o700, parents=True, exist_ok=True)
        note.touch(0o600)
        note.write_text(
            json.dumps({"place": str(hidden.parent), "disk": hidden.stat().st_dev}), encoding="utf-8"
        )
        sync_file(note)
        sync_folder(note.parent)


def _follow_note(note: Path) -> bool:
    """Remove the note's draft if it is abandoned. Returns whether the draft was found."""
    try:
        noted = json.loads(note.read_bytes())
        hidden, disk = Path(noted["place"], note.name), noted["disk"]
    except ValueError, KeyError, TypeError:  # it is being written, or was cut short
        return False
    disk_now = _disk_of(hidden)
    if disk_now is not None and hidden.is_dir():
        _remove_if_abandoned(hidden)
        return True
    if disk_now == disk:  # its disk is here, so the draft has gone
        note.unlink()
    return False


def _disk_of(path: Path) -> int | None:
    """The disk of the nearest folder that exists, or None if a network drive does not answer in time."""
    disks: list[int] = []

    def look() -> None:
        with suppress(OSError, StopIteration):
            nearest = next(folder for folder in path.parents if folder.exists())
            disks.append(nearest.stat().st_dev)

    looking = threading.Thread(target=look, daemon=True)
    looking.start()
    looking.join(_WAIT_FOR_DISK_S)
    return disks[0] if disks else None
