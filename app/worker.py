"""Heavy work in another process, so that the window stays live and the pen is never kept waiting."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from trailpen.app.error_log import log_error
from trailpen.app.errors import USER_ERRORS
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.study import Access, Study

_WARM_UP = ("trailpen.app.operations.results", "shap")
_CLEARING_UP_S = 2


class Cancelled(Exception):
    """The job was stopped on request."""


@dataclass(frozen=True)
class Job:
    #: Runs in the worker, so it must be picklable.
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], None]
    on_error: Callable[[Exception], None]
    on_progress: Progress = quiet


def in_study(access: Access, operation: Callable[..., Any], progress: Progress) -> Any:
    """Work for a Job, once `partial` has bound its first two arguments."""
    with Study(access) as study:
        return operation(study, progress=progress)


def plainly(function: Callable[[Any], Any], argument: object, progress: Progress) -> Any:
    """Work for a Job, of a function that tells no progress."""
    return function(argument)


class Worker:
    """Runs jobs one at a time. Their callbacks run in `poll`, on the caller's thread."""

    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        self._start()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Job) -> None:
        self._jobs.append(job)
        if len(self._jobs) == 1:
            self._send(job.work)

    def cancel(self, job: Job) -> None:
        """A running job stops when it next reports progress."""
        if self._jobs and job is self._jobs[0]:
            self._send(None)
        elif job in self._jobs:
            self._jobs.remove(job)
            job.on_error(Cancelled())

    def poll(self) -> None:
        while self._jobs:
            try:
                if not self._pipe.poll():
                    return
                kind, value = self._pipe.recv()
            except EOFError, OSError:
                kind, value = "error", RuntimeError("The worker process stopped unexpectedly. Try again.")
                self._stop()
                self._start()
            if kind == "progress":
                self._jobs[0].on_progress(*value)
                continue
            job = self._jobs.popleft()
            if self._jobs:
                self._send(self._jobs[0].work)
            (job.on_done if kind == "done" else job.on_error)(value)

    def abandon(self) -> None:
        """All jobs stop at once, and none is told."""
        if self._jobs:
            self.close()
            self._start()

    def close(self) -> None:
        """Safe at any moment, since jobs write only in transactions."""
        self._jobs.clear()
        self._stop()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self._process.start()
        far_end.close()

    def _stop(self) -> None:
        self._process.terminate()
        self._process.join(_CLEARING_UP_S)
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `poll` finds the dead worker, and tells the job
            self._pipe.send(message)


def _serve(pipe: Connection) -> None:
    def progress(step: str, share: float) -> None:
        if pipe.poll():
            raise Cancelled
        pipe.send(("progress", (step, share)))

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that a half-written export is cleared away
    multiprocessing.current_process().daemon = False  # so that it may start processes of its own
    if sys.platform != "win32":
        os.nice(10)  # the pen and the window come first
    for module in _WARM_UP:
        if not pipe.poll():
            importlib.import_module(module)
    gc.freeze()  # or each full collection would pause a job to walk through all the libraries
    with suppress(EOFError, OSError, SystemExit):  # the program has gone
        while True:
            if work := pipe.recv():  # None asks to cancel
                pipe.send(_outcome(work, progress))


def _outcome(work: Callable[[Progress], Any], progress: Progress) -> tuple[str, object]:
    try:
        return "done", work(progress)
    except (*USER_ERRORS, Cancelled) as error:
        return "error", error
    except Exception as error:
        return "error", RuntimeError(log_error(error))
