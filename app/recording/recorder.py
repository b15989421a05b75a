"""Records one block: every sample goes to the writer first, then to the scorer and the view."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from trailpen.analysis.trail.doubt import Doubt
from trailpen.analysis.trail.scorer import Scorer
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.recording.cues import Cue, Live, due_cue
from trailpen.app.recording.pens import Pen
from trailpen.app.recording.tracing import Tracer
from trailpen.app.recording.watchdog import Watchdog, keep_awake
from trailpen.app.recording.writer import BlockWriter
from trailpen.app.study import blocks
from trailpen.app.study.blocks import Action, ActionKind, Status
from trailpen.app.study.place import check_space
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit
from trailpen.drivers.errors import DeviceError, SourceEnded

_READ_S = 0.02
_BATCH_S = 0.004  # scoring a batch costs the same for one sample as for ten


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
        seconds: float = math.inf,
    ) -> None:
        with ExitStack() as undo:
            undo.callback(pen.source.close)
            lock = study.recording_lock()
            undo.callback(lock.release)
            study.require("test")
            check_space(study.access.folder)
            with study.db.transaction():
                self.visit = find_visit()
                self.block_id = blocks.add_block(study, self.visit.id, sheet, pen.setup, awaits_signal)
                self.limit_s = study.settings.limit_s(sheet)
            undo.pop_all()
        self.pen, self._sheet = pen, sheet
        self.samples = 0
        self.live = Live(pen.source.now())
        self.actions: tuple[Action, ...] = ()
        self._tracer, self._scorer, self._doubt = Tracer(pen.setup), Scorer(sheet), Doubt(sheet)
        self._watchdog = Watchdog(pen.setup.device.leaves_silently)
        self._signal_s = math.inf if awaits_signal else None
        self._deadline_s = pen.source.now() + seconds
        self._device_fault: str | None = None
        self._ink: deque[Trace] = deque()
        self._stopping = threading.Event()
        self._writer = BlockWriter(study.access, self.block_id, lock)
        self._threads = [threading.Thread(target=self._run, name="recorder", daemon=True)]
        if pen.is_tablet:
            self._threads.append(threading.Thread(target=keep_awake, args=[self._stopping], daemon=True))
        for thread in self._threads:
            thread.start()

    @property
    def fault(self) -> str | None:
        return self._writer.fault or self._device_fault

    @property
    def write_fault(self) -> str | None:
        return self._writer.fault

    @property
    def awaits_signal(self) -> bool:
        return self._signal_s == math.inf and not (self.live.score and self.live.score.early_start)

    @property
    def cue(self) -> Cue | None:
        return due_cue(self._sheet, self.live, self.actions)

    def signal(self) -> None:
        """The examiner says "start"."""
        if self._signal_s == math.inf and not self._stopping.is_set():
            self._signal_s = self.pen.source.now()
            self._writer.change(partial(blocks.set_signal, signal_s=self._signal_s))

    def note(self, kind: ActionKind) -> None:
        if not self._stopping.is_set():
            action = Action(self.pen.source.now(), kind)
            self._writer.change(partial(blocks.add_action, action=action))
            self.actions += (action,)

    def stop(self) -> None:
        self._stopping.set()

    def wait(self, timeout_s: float) -> bool:
        """Whether the block has ended and all of it is on disk."""
        if not self._writer.wait(timeout_s):
            return False
        for thread in self._threads:
            thread.join(1.0)
        return True

    def take_ink(self) -> list[Trace]:
        """What has arrived since the last call."""
        return [self._ink.popleft() for _ in range(len(self._ink))]

    def _run(self) -> None:
        status: Status = "interrupted"
        fault = None
        try:
            status = self._record()
            fault = self._watchdog.fault
        except SourceEnded:
            status = "stopped"
        except DeviceError as error:
            fault = str(error)
            self._device_fault = f"{error} The block is kept, and marked as interrupted."
        finally:
            self._stopping.set()
            self._writer.end(status, self.pen.source.now(), fault)
            self.pen.source.close()

    def _record(self) -> Status:
        source = self.pen.source
        while True:
            began = time.perf_counter()
            last_read = self._stopping.is_set() or source.now() >= self._deadline_s
            samples = source.read(0 if last_read else _READ_S)
            trace = None
            if len(samples):
                self._writer.add(samples)
                self.samples += len(samples)
                self._ink.append(trace := self._tracer.feed(samples))
            score = self._follow(trace).score
            # On a sheet that may have moved, the live score cannot tell that the person has finished.
            if score and (score.completed or score.timed_out) and not self.live.seems_moved:
                return "completed" if score.completed else "stopped"
            if last_read:
                return "stopped"
            time.sleep(max(began + _BATCH_S - time.perf_counter(), 0))

    def _follow(self, trace: Trace | None) -> Live:
        now_s, score = self.pen.source.now(), None
        if self.pen.setup.alignment:
            conduct = blocks.conduct_of(self._signal_s, self.limit_s, self.actions)
            self._scorer.feed(trace, conduct.moved_on_s)
            score = self._scorer.score(conduct, now_s)
            self._doubt.update(self._scorer.halts, score)
        if self.pen.is_tablet:
            self._watchdog.check_awake()
            self._watchdog.update(trace, now_s, score.start_s if score else None)
        contact_s = (
            trace.time_s[trace.down].max(initial=self.live.contact_s) if trace else self.live.contact_s
        )
        self.live = Live(
            now_s,
            score,
            self._doubt.seems_moved,
            self._scorer.off_since_s,
            float(contact_s),
            self._watchdog.silent_s,
        )
        return self.live
