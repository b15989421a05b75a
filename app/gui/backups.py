"""Backing the open study up as it changes, in a thread of its own so that no result has to wait."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from trailpen.app.study.backups import age_text, back_up, is_due
from trailpen.app.study.later_notices import leave_notices
from trailpen.app.study.log import last_change
from trailpen.app.study.study import Access, Study

_CHECK_MS, _POLL_MS = 60_000, 50


class Backups(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, study: Study, is_free: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._study, self._is_free = study, is_free
        self._pool = ThreadPoolExecutor(1)
        self._latest: Future[Path] | None = None
        #: The last change that the withdrawals in the backups are known to include.
        self._noticed = 0
        self._polling = QTimer(self, interval=_POLL_MS)
        self._polling.timeout.connect(self._poll)
        self._timer = QTimer(self, interval=_CHECK_MS)
        self._timer.timeout.connect(self._check)
        self._timer.start()

    @property
    def is_running(self) -> bool:
        return self._latest is not None and not self._latest.done()

    @property
    def problem(self) -> BaseException | None:
        """Why the latest attempt failed."""
        return self._latest.exception() if self._latest and self._latest.done() else None

    @property
    def text(self) -> str:
        if self.is_running:
            return self.tr("under way")
        return (self.tr("FAILED; last {}") if self.problem else "{}").format(age_text(self._study))

    def start(self) -> None:
        if not self.is_running:
            self._latest = self._pool.submit(_back_up, self._study.access)
            self._polling.start()
            self.changed.emit()

    def finish(self, backs_up: bool = True) -> Future[None]:
        """Stop watching the study, which may then be closed.

        Returns at once. The future ends after any backup under way, and a last one if anything has changed.
        """
        self._timer.stop()
        self._polling.stop()
        if backs_up:
            last = self._pool.submit(_back_up_changes, self._study.access)
        else:
            last = self._pool.submit(lambda: None)
        self._pool.shutdown(wait=False)
        return last

    def _check(self) -> None:
        if self._is_free() and is_due(self._study):
            self.start()
        elif self._is_free() and self._noticed != last_change(self._study):
            self._noticed = last_change(self._study)
            self._pool.submit(_leave_notices, self._study.access)
        self.changed.emit()

    def _poll(self) -> None:
        if not self.is_running:
            self._polling.stop()
            self.changed.emit()


def _back_up_changes(access: Access) -> None:
    with Study(access) as study:
        if is_due(study, timedelta(0)):
            _back_up_open(study)


def _back_up(access: Access) -> Path:
    with Study(access) as study:
        return _back_up_open(study)


def _back_up_open(study: Study) -> Path:
    try:
        return back_up(study)
    finally:
        leave_notices(study)


def _leave_notices(access: Access) -> None:
    with Study(access) as study:
        leave_notices(study)
