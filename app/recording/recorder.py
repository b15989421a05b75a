"""Records one block: every sample goes to the writer first, then to the scorer and the view."""

import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

from filelock import Timeout

from trailpen.analysis.trail.scoring import Score, Scorer
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import StudyError
from trailpen.app.recording.pens import Pen
from trailpen.app.recording.tracing import to_trace
from trailpen.app.recording.writer import BlockWriter
from trailpen.app.study.blocks import Status, add_block
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit
from trailpen.drivers.errors import DeviceError, SourceEnded

_READ_S = 0.02


class Recorder:
    """Starts at once, takes over the pen, and ends with the last target, the source, the time or `stop`.

    `find_visit` runs in the transaction that adds the block, so a refusal leaves no empty visit behind.
    """

    def __init__(
        self,
        study: Study,
        find_visit: Callable[[], Visit],
        sheet: Sheet,
        pen: Pen,
        awaits_signal: bool = False,
        limit_s: float = math.inf,
    ) -> None:
        lock = study.recording_lock()
        with ExitStack() as undo:
            undo.callback(pen.source.close)
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                raise StudyError(
                    f"Another program is recording in {study.access.folder}. Wait for it."
                ) from None
            undo.callback(lock.release)
            with study.db.transaction():
                self.visit = find_visit()
                self.block_id = add_block(study, self.visit.id, sheet, pen.setup, awaits_signal)
            undo.pop_all()
        self.pen = pen
        self.samples = 0
        #: The latest live score; None if the tablet is not aligned.
        self.score: Score | None = None
        self._scorer = Scorer(sheet) if pen.setup.alignment else None
        self._signal_s = math.inf if awaits_signal else None
        self._deadline_s = pen.source.now() + limit_s
        self._device_fault: str | None = None
        self._ink: deque[Trace] = deque()
        self._stopping = threading.Event()
        self._writer = BlockWriter(study.access, self.block_id, lock)
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        return self._writer.fault or self._device_fault

    @property
    def write_fault(self) -> str | None:
        return self._writer.fault

    @property
    def awaits_signal(self) -> bool:
        return self._signal_s == math.inf and not (self.score and self.score.early_start)

    def signal(self) -> None:
        """The examiner says "start"."""
        if self._signal_s == math.inf:
            self._signal_s = self.pen.source.now()
            self._writer.signal(self._signal_s)

    def stop(self) -> None:
        self._stopping.set()

    def wait(self, timeout_s: float) -> bool:
        """Whether the block has ended and all of it is on disk."""
        if not self._writer.wait(timeout_s):
            return False
        self._thread.join()
        return True

    def take_ink(self) -> list[Trace]:
        """What has arrived since the last call."""
        return [self._ink.popleft() for _ in range(len(self._ink))]

    def _run(self) -> None:
        status: Status = "interrupted"
        try:
            status = self._record()
        except SourceEnded:
            status = "stopped"
        except DeviceError as error:
            self._device_fault = f"{error} The block is kept, and marked as interrupted."
        finally:
            end_s = self.pen.source.now()
            self._writer.end(status, end_s)
            self.pen.source.close()

    def _record(self) -> Status:
        source = self.pen.source
        while True:
            last_read = self._stopping.is_set() or source.now() >= self._deadline_s
            samples = source.read(0 if last_read else _READ_S)
            if len(samples):
                self._writer.add(samples)
                self.samples += len(samples)
                self._ink.append(trace := to_trace(samples, self.pen.setup))
                if self._scorer:
                    self._scorer.feed(trace)
            if self._scorer:
                self.score = self._scorer.score(self._signal_s, source.now())
                if self.score.completed:
                    return "completed"
            if last_read:
                return "stopped"
