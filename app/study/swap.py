"""Giving a study a new key or format: in a copy, which is verified and then swapped in."""

from collections.abc import Callable
from contextlib import closing

from trailpen.app.errors import StudyError
from trailpen.app.files.syncing import sync_folder
from trailpen.app.study.database import Database
from trailpen.app.study.live import NEXT_FILE, LiveDatabase, remove_next
from trailpen.app.study.place import check_room
from trailpen.app.study.verify import problems_in

#: Every format has these tables, and no new key or format may take a row from them.
_PATIENTS_DATA = ("participants", "visits", "blocks", "chunks", "reviews")


def check_room_for_copy(db: Database) -> None:
    check_room(db.path.parent, db.size_bytes + db.size_bytes // 10, "Changing the study's key or format")


def swap_in_copy(
    db: LiveDatabase,
    key: bytes,
    change: Callable[[Database], None],
    once_verified: Callable[[], None] = lambda: None,
) -> None:
    """Copy the database under `key`, change the copy, verify it, and put it in the database's place.

    Call it within `db.alone()`. Until the last step the database is only read.
    """
    check_room_for_copy(db)
    folder = db.path.parent
    path = folder / NEXT_FILE
    try:
        db.copy_to(path, key)
        with closing(Database(path, key)) as copy:
            change(copy)
            copy.run("PRAGMA journal_mode = WAL")
        with closing(Database(path, key, frozen=True)) as copy:
            _verify(copy, db)
        once_verified()
        sync_folder(folder)
        db.replace_with(path, key)
        sync_folder(folder)
    finally:
        remove_next(folder)


def _verify(copy: Database, original: Database) -> None:
    """A flaw that the original has too is let pass, or it would keep a study from ever being upgraded."""
    problems = problems_in(copy)
    if problems:
        problems = sorted(set(problems) - set(problems_in(original)))
    for table in _PATIENTS_DATA:
        count = f"SELECT count(*) FROM {table}"
        if copy.run(count)[0][0] < original.run(count)[0][0]:
            problems.append(f"Some {table} are missing.")
    if problems:
        raise StudyError(
            f"The new copy of {original.path} did not verify, and the study is left as it was. "
            f"{problems[0]} Check the disk, and try again."
        )
