"""The worker process, polled from Qt's event loop, and the progress of one of its jobs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from trailpen.app.gui.widgets import Problem, bar, button, column, label, row
from trailpen.app.progress import Progress
from trailpen.app.study.study import Study
from trailpen.app.worker import Cancelled, Job, Worker, in_study


class Jobs(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker()
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._poll)

    def submit(self, job: Job) -> None:
        self.worker.submit(job)
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self.worker.close()

    def _poll(self) -> None:
        self.worker.poll()
        if not self.worker.is_busy:
            self._timer.stop()


class JobView(QWidget):
    """Runs one job at a time, with its progress and a way to cancel it, or else why it failed."""

    def __init__(self, jobs: Jobs, on_busy: Callable[[bool], None]) -> None:
        super().__init__()
        self._jobs, self._on_busy = jobs, on_busy
        self._job: Job | None = None
        self.step, self.bar, self.problem = label(role="muted"), bar(self.tr("Progress")), Problem()
        self._running = QWidget()
        self._running.setLayout(column(self.step, row(self.bar, button(self.tr("Cancel"), self.cancel))))
        self._running.hide()
        self.setLayout(column(self._running, self.problem))

    def run(self, work: Callable[[Progress], Any], on_done: Callable[[Any], None]) -> None:
        def done(value: object) -> None:
            self._set_job(None)
            on_done(value)

        job = Job(work, done, self._failed, self._show_progress)
        self._set_job(job)
        self._show_progress(self.tr("Starting"), 0)
        self._jobs.submit(job)

    def run_in(
        self, study: Study, operation: Callable[..., Any], on_done: Callable[[Any], None], **options: object
    ) -> None:
        """The operation is called with the study, these options and `progress`."""
        self.run(partial(in_study, study.access, partial(operation, **options)), on_done)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def cancel(self) -> None:
        if self._job:
            self._jobs.worker.cancel(self._job)

    def _set_job(self, job: Job | None) -> None:
        self._job = job
        self.problem.tell(None)
        self._running.setVisible(job is not None)
        self._on_busy(job is not None)

    def _show_progress(self, step: str, share: float) -> None:
        self.step.setText(f"{step}…")
        self.bar.setValue(round(100 * share))

    def _failed(self, error: Exception) -> None:
        self._set_job(None)
        self.problem.tell(None if isinstance(error, Cancelled) else error)
