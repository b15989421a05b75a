"""Exchanging with linked desks every few seconds, in a thread of its own, and never during a block."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal

from trailpen.app.bundles.exchange import exchange, last_exchange
from trailpen.app.error_log import log_error
from trailpen.app.errors import USER_ERRORS
from trailpen.app.recording.desk import Desk
from trailpen.app.study.clock import today
from trailpen.app.study.link import link_of
from trailpen.app.study.log import last_change
from trailpen.app.study.study import Study

INTERVAL_MS = 10_000
_POLL_MS = 100


class _Stopped(Exception):
    """The desk is needed. What was left undone waits for the next exchange."""


class Exchanges(QObject):
    """While a visit is under way it only sends, so that nothing changes under the examiner's hands."""

    #: An exchange has ended.
    changed = Signal()
    #: It brought something. With the IDs of any people whom it erased.
    arrived = Signal(list)

    def __init__(self, parent: QObject, study: Study, desk: Callable[[], Desk | None]) -> None:
        super().__init__(parent)
        self._study, self._desk = study, desk
        self._thread: threading.Thread | None = None
        self._has_brought, self._erased = False, list[str]()
        self._is_closing = False
        #: The IDs that a user has said are one person at both desks, until the next merge.
        self._same_people: set[str] = set()
        #: Why the latest exchange failed.
        self.problem: str | None = None
        self._timer, self._poll = QTimer(self, interval=INTERVAL_MS), QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.start)
        self._poll.timeout.connect(self._collect)
        self._timer.start()

    @property
    def text(self) -> str:
        """When the last exchange was. Empty if the study is not linked."""
        if link_of(self._study) is None:
            return ""
        last = last_exchange(self._study)
        if last is None:
            return self.tr("none yet")
        return f"{last:%H:%M}" if last.date() == today() else f"{last:%Y-%m-%d %H:%M}"

    def start(self, same_people: Collection[str] = ()) -> None:
        self._same_people.update(same_people)
        desk = self._desk()
        if self._thread or self._is_closing or (desk and desk.is_busy) or link_of(self._study) is None:
            return
        # A daemon, since a folder that has gone away can keep a call waiting for minutes.
        self._thread = threading.Thread(target=self._run, args=[desk is None], name="exchange", daemon=True)
        self._thread.start()
        self._poll.start()

    def finish(self) -> threading.Thread | None:
        """Stop for good. The last changes are sent by the thread that is returned."""
        running, self._is_closing = self._thread, True
        self._timer.stop()
        self._poll.stop()
        if link_of(self._study) is None:
            return running

        def send() -> None:
            if running:
                running.join()
            with suppress(*USER_ERRORS), Study(self._study.access) as study:  # or else at the next sign-in
                exchange(study, merges=False)

        last = threading.Thread(target=send, name="last exchange", daemon=True)
        last.start()
        return last

    def _run(self, merges: bool) -> None:
        def give_way(step: str, share: float) -> None:
            desk = self._desk()
            if self._is_closing or (desk and (merges or desk.is_busy)):
                raise _Stopped

        self._has_brought, self._erased = False, []
        same_people = set(self._same_people) if merges else set()
        try:
            with Study(self._study.access) as study:
                before = last_change(study)
                try:
                    done = exchange(study, same_people, merges, give_way)
                finally:
                    self._has_brought = merges and last_change(study) != before
            self._same_people -= same_people
            self._erased = done.merged.erased_here
            self.problem = next(iter(done.problems), None)
        except _Stopped:
            pass
        except USER_ERRORS as error:
            self.problem = str(error)
        except Exception as error:
            self.problem = log_error(error)

    def _collect(self) -> None:
        if self._thread and self._thread.is_alive():
            return
        self._thread = None
        self._poll.stop()
        self.changed.emit()
        if self._has_brought:
            self.arrived.emit(self._erased)
