"""The backups that carry on after their study was signed out of."""

from collections.abc import Callable
from concurrent.futures import Future, wait

from PySide6.QtCore import QObject, QTimer, Signal

from trailpen.app.gui.waiting import meanwhile

_POLL_MS = 50


class LastBackups(QObject):
    """Follows them to their end. A failure is held back until `may_tell` says that no visit is under way."""

    running = Signal(bool)
    failed = Signal(str)

    def __init__(self, parent: QObject, may_tell: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._may_tell = may_tell
        #: With the name of each one's study.
        self._followed: dict[Future[None], str] = {}
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    def follow(self, backup: Future[None], study_name: str) -> None:
        self._followed[backup] = study_name
        self._timer.start()
        self.running.emit(True)

    def wait(self) -> bool:
        """Wait for them all, and say whether they succeeded. One that failed is told of."""
        backups = list(self._followed)
        if backups:
            meanwhile(wait, backups)
            self._poll()
        return not any(backup.exception() for backup in backups)

    def _poll(self) -> None:
        for backup in [backup for backup in self._followed if backup.done()]:
            problem = backup.exception()
            if problem and not self._may_tell():
                continue
            name = self._followed.pop(backup)
            if problem:
                self.failed.emit(self.tr("The study {} was not backed up. {}").format(name, problem))
        self.running.emit(not all(backup.done() for backup in self._followed))
        if not self._followed:
            self._timer.stop()
