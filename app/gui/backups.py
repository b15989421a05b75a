"""Backing the open study up as it changes, in a thread of its own so that no result has to wait."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from trailpen.app.gui.waiting import meanwhile
from trailpen.app.study.backups import INTERVAL, age_text, back_up, is_due
from trailpen.app.study.study import Access, Study

_CHECK_MS = 60_000


class Backups(QObject):
    changed = Signal()
    _ended = Signal()

    def __init__(self, parent: QObject, study: Study, is_free: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._study, self._is_free = study, is_free
        self._pool = ThreadPoolExecutor(1)
        self._latest: Future[Path] | None = None
        self._ended.connect(self.changed)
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
            self._latest.add_done_callback(lambda _: self._ended.emit())
            self.changed.emit()

    def finish(self) -> None:
        """With a last backup, if anything has changed."""
        self._timer.stop()
        self.blockSignals(True)  # the study closes before they would arrive
        self._check(timedelta(0))
        meanwhile(self._pool.shutdown)

    def _check(self, interval: timedelta = INTERVAL) -> None:
        if self._is_free() and is_due(self._study, interval):
            self.start()
        self.changed.emit()


def _back_up(access: Access) -> Path:
    with Study(access) as study:
        return back_up(study)
