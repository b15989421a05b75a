"""Long changes, such as imports and merges. They give way to everything else, above all to a block."""

import time
from collections.abc import Callable
from contextlib import suppress

from trailpen.app.progress import Progress
from trailpen.app.study.database import WAITING_FILE, Busy
from trailpen.app.study.study import Study

_PAUSE_S = 0.5


class _GiveWay(Exception):
    """Another program wants to write."""


def all_or_nothing[Result](
    study: Study, work: Callable[[Progress], Result], progress: Progress, preview: bool = False
) -> Result:
    """Do the work in one transaction, which a preview never commits.

    Only one program can write to a study at a time. If another asks to, the work is undone at its next
    report of progress, and begins again once the study is free and no block is being recorded.
    """
    marker = study.access.folder / WAITING_FILE

    def giving_way(step: str, share: float) -> None:
        if marker.exists():
            raise _GiveWay
        progress(step, share)

    study.db.ask_way(False)
    try:
        while True:
            marker.unlink(missing_ok=True)
            study.recover()
            with suppress(_GiveWay, Busy), study.db.transaction(keep=not preview):
                if study.db.run("SELECT 1 FROM blocks WHERE status = 'recording'"):
                    raise _GiveWay
                return work(giving_way)
            progress("Waiting for a block or another entry to end", 0)
            time.sleep(_PAUSE_S)
    finally:
        study.db.ask_way(True)
