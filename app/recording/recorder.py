"""Records one block: every sample goes to the writer first, then to the scorer and the view."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial

from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.recording.cues import Cue, due_cue
from trailpen.app.recording.live import Live, LiveScorer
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
from trailpen.drivers.pen import Source

_READ_S = 0.02
_BATCH_S = 0.004  # tracing a batch costs the same for one sample as for ten
#: Between two scorings there is at least this long, and at least so many times as long as one takes.
_SCORING_PAUSE_S, _SCORING_PAUSES = 0.03, 3

#: Waits for a tablet that was unplugged, or for the event.
Replug = Callable[[threading.Event], Source | None]


class Recorder:
    """Starts at once, takes over the pen, and ends with the last target, the source, the time or `stop`.

    `find_visit` runs in the transaction that adds the block, so a refusal leaves no empty visit behind.
    With `replug`, an examiner is there to stop the clock, so the block outlasts an unplugged tablet.
    """

    def __init__(
        self,
        study: Study,
        find_visit: Callable[[], Visit],
        sheet: Sheet,
        pen: Pen,
        awaits_signal: bool = False,
        seconds: float = math.inf,
        replug: Replug | None = None,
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
        self.pen, self._sheet, self._replug = pen, sheet, replug
        self._source, self._now_s = pen.source, pen.source.now()
        self.samples = 0
        #: When the tablet last felt the pen.
        self.contact_s = -math.inf
        self.live = Live(self._now_s)
        self._actions: list[Action] = []
        self._tracer, self._scorer = Tracer(pen.setup), LiveScorer(sheet)
        self._watchdog = Watchdog(pen.setup.device.leaves_silently)
        self._signal_s = math.inf if awaits_signal else None
        self._deadline_s = self._now_s + seconds
        self._device_fault: str | None = None
        self._ink: deque[Trace] = deque()
        self._stopping = threading.Event()
        self._writer = BlockWriter(study.access, self.block_id, lock)
        for reset_s in pen.resets_s:
            self._add(Action(reset_s, "clock reset"))
        if self.is_stopwatch:
            self._add(Action(self._now_s, "pen lost"))
        self._scoring = threading.Thread(target=self._keep_scoring, name="live scorer", daemon=True)
        self._threads = [self._scoring, threading.Thread(target=self._run, name="recorder", daemon=True)]
        if pen.is_tablet or self.is_stopwatch:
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
    def is_stopwatch(self) -> bool:
        return self.pen.setup.source == "stopwatch"

    @property
    def lacks_signal(self) -> bool:
        return self._signal_s == math.inf

    @property
    def awaits_signal(self) -> bool:
        """The clock is still stopped."""
        return self.lacks_signal and not (self.live.score and self.live.score.early_start)

    @property
    def cue(self) -> Cue | None:
        cue = due_cue(self._sheet, self.live, tuple(self._actions), self._watchdog.is_silent)
        return None if self.is_stopwatch and cue == Cue("unplugged") else cue

    def signal(self) -> None:
        """The examiner says "start"."""
        if self.lacks_signal and not self._stopping.is_set():
            self._signal_s = self._source.now()
            self._writer.change(partial(blocks.set_signal, signal_s=self._signal_s))

    def note(self, kind: ActionKind) -> None:
        if not self._stopping.is_set():
            self._add(Action(self._source.now(), kind))

    def finish(self) -> None:
        """The examiner stops the clock, because the person has reached the last target."""
        if self._watchdog.is_silent and self.cue != Cue("unplugged") and not self._stopping.is_set():
            self._add(Action(self._watchdog.lost_s(self._now_s), "pen lost"))
        self.note("finished")
        self.stop()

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

    @property
    def _conduct(self) -> Conduct:
        return blocks.conduct_of(self._signal_s, self.limit_s, tuple(self._actions))

    def _add(self, action: Action) -> None:
        self._writer.change(partial(blocks.add_action, action=action))
        self._actions.append(action)

    def _run(self) -> None:
        status: Status = "interrupted"
        fault = None
        try:
            self._record()
            status = self._final_status()
        except DeviceError as error:
            fault = str(error)
            self._device_fault = f"{error} The block is kept, and marked as interrupted."
        finally:
            self._stopping.set()
            self._writer.end(status, self._source.now(), fault)
            self._source.close()

    def _record(self) -> None:
        while True:
            began = time.perf_counter()
            is_last = self._stopping.is_set() or self._source.now() >= self._deadline_s
            if self.pen.is_tablet or self.is_stopwatch:
                self._watchdog.check_awake()
            try:
                self._read(0 if is_last else _READ_S)
            except SourceEnded:
                return
            except DeviceError:
                if not self._replug or self.awaits_signal:
                    raise
                if not self._wait_for_pen(self._replug):
                    return
            if is_last:
                return
            time.sleep(max(began + _BATCH_S - time.perf_counter(), 0))

    def _read(self, timeout_s: float) -> None:
        samples, trace = self._source.read(timeout_s), None
        if len(samples):
            self._writer.add(samples)
            self.samples += len(samples)
            self._ink.append(trace := self._tracer.feed(samples))
            self.contact_s = float(trace.time_s[trace.down].max(initial=self.contact_s))
        now_s, score = self._source.now(), self.live.score
        start_s = score.start_s if score else None
        if self.pen.is_tablet and (gap_s := self._watchdog.update(trace, now_s, start_s)):
            self._add(Action(gap_s[0], "pen lost"))
            self._add(Action(gap_s[1], "pen back"))
        if trace:
            self._scorer.add(trace)
        self._now_s = now_s  # only now, or the scorer would take the pen to have rested meanwhile

    def _wait_for_pen(self, replug: Replug) -> bool:
        """The ink goes on, and so does the clock. Returns whether the tablet came back before the end."""
        self._add(Action(self._watchdog.lost_s(self._source.now()), "pen lost"))
        self._source.close()
        with ThreadPoolExecutor(1, "finding the tablet") as thread:
            found = thread.submit(replug, self._stopping)
            try:
                while not wait([found], _READ_S).done:
                    self._watchdog.check_awake()
                    self._now_s = self._source.now()
            except DeviceError:
                self._stopping.set()
                raise
        if source := found.result():
            self._source, self._watchdog = source, Watchdog(source.device.leaves_silently)
            self._add(Action(source.now(), "pen back"))
        return source is not None

    def _keep_scoring(self) -> None:
        """In a thread of its own, so that a long trace never holds up the ink."""
        pause_s = 0.0
        while self.pen.setup.alignment and not self._stopping.wait(pause_s):
            began = time.perf_counter()
            self.live = self._scorer.live(self._conduct, self._now_s)
            if self.live.is_over:
                self.stop()
            pause_s = max(_SCORING_PAUSE_S, _SCORING_PAUSES * (time.perf_counter() - began))

    def _final_status(self) -> Status:
        self.stop()
        self._scoring.join()
        if self.pen.setup.alignment:
            self.live = self._scorer.live(self._conduct, self._source.now(), is_over=True)
        return "completed" if self.live.score and self.live.score.completed else "stopped"
