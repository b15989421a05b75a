"""Leads one participant through the four blocks of a visit. The Test tab shows it and forwards keys."""

from enum import Enum, auto
from functools import partial

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import USER_ERRORS
from trailpen.app.operations.scores import ScoredBlock, counted, score_block
from trailpen.app.operations.stopwatch import type_block
from trailpen.app.recording.aligner import Aligner
from trailpen.app.recording.opening import Opening, PenChoice
from trailpen.app.recording.pens import TABLETS, Pen, seed_of
from trailpen.app.recording.recorder import Recorder
from trailpen.app.recording.replugging import wait_for_tablet
from trailpen.app.recording.stopwatch import stopwatch_pen
from trailpen.app.study.blocks import ActionKind, StopReason, blocks_of, set_stop_reason
from trailpen.app.study.participants import Participant
from trailpen.app.study.sheets import sheets_to_give
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_visit, get_visit, next_form, set_notes

RECENT_CONTACT_S = 15.0
_NO_CONTACT = (
    "The clock has not started, because the tablet has not felt the pen. Have the tablet's own pen put on "
    "the first target: an ordinary ballpoint records nothing."
)


class Step(Enum):
    CONFIRMING = auto()  # who is at the desk
    READY = auto()  # the sheet is being laid on the tablet
    OPENING = auto()
    ALIGNING = auto()
    AWAITING_SIGNAL = auto()  # recording, with the clock still stopped
    RUNNING = auto()
    ASKING_WHY = auto()  # the block was stopped early
    ENDED = auto()


class Desk:
    """A new visit is stored with its first entry. Given an earlier `visit`, it goes on where that stopped."""

    def __init__(
        self, study: Study, pens: PenChoice, participant: Participant, visit: Visit | None = None
    ) -> None:
        self.study, self.pens, self.participant, self.visit = study, pens, participant, visit
        self.sheets = sheets_to_give(study, visit.form if visit else next_form(study, participant.id))
        self.aligner: Aligner | None = None
        self.recorder: Recorder | None = None
        #: What last went wrong, until the next step.
        self.problem: str | None = None
        #: The attempts at each part, by its role, in order.
        self.attempts: dict[str, list[ScoredBlock]] = {}
        self._opening: Opening | None = None
        self._confirmed = self._ended = self._aligns_fully = False
        self.reload()
        self.position = next((at for at, sheet in enumerate(self.sheets) if not self.counted(sheet)), 0)

    @property
    def sheet(self) -> Sheet:
        return self.sheets[self.position]

    @property
    def attempt(self) -> ScoredBlock:
        """The latest at the sheet in hand."""
        return self.attempts[self.sheet.role][-1]

    @property
    def is_last(self) -> bool:
        return self.position == len(self.sheets) - 1

    @property
    def is_busy(self) -> bool:
        return bool(self.recorder or self.aligner or self._opening)

    @property
    def step(self) -> Step:
        if self.recorder:
            return Step.AWAITING_SIGNAL if self.recorder.awaits_signal else Step.RUNNING
        if self.is_busy:
            return Step.ALIGNING if self.aligner else Step.OPENING
        if self._ended:
            return Step.ASKING_WHY if self.attempt.lacks_reason else Step.ENDED
        return Step.READY if self._confirmed else Step.CONFIRMING

    @property
    def needs_repeat(self) -> bool:
        """The attempt that has just ended was spoilt through no fault of the person's."""
        if (
            self.step is not Step.ENDED
            or self.counted(self.sheet)
            or self.attempt.block.source not in TABLETS
        ):
            return False
        return self.attempt.stop_reason in (None, "equipment")

    def counted(self, sheet: Sheet) -> ScoredBlock | None:
        attempts = {attempt.outcome: attempt for attempt in self.attempts.get(sheet.role, [])}
        return next((attempts[outcome] for outcome in counted(attempts).values()), None)

    def advance(self) -> None:
        """The one key that leads through the visit: confirm, record, start the clock, next sheet."""
        step = self.step
        if step is Step.CONFIRMING:
            self._confirmed = True
        elif step is Step.READY and not self.pens.name:
            self.use_stopwatch()
        elif step is Step.READY:
            self._open(aligns_fully=False)
        elif self.recorder and self.recorder.lacks_signal:
            self._signal(self.recorder)
        elif self.needs_repeat:
            self.go_to(self.position)
        elif step is Step.ENDED and not self.is_last:
            self.go_to(self.position + 1)

    def go_to(self, position: int) -> None:
        """Recording a sheet again is a new attempt, and overwrites nothing."""
        free = self.step in (Step.READY, Step.ENDED) or (
            self.step is Step.ASKING_WHY and self.attempt.is_unbegun
        )
        if free and 0 <= position < len(self.sheets):
            self.position, self._ended, self.problem = position, False, None

    def align(self) -> None:
        """Like `advance`, with all four taps."""
        if self.step is Step.READY:
            self._open(aligns_fully=True)

    def use_stopwatch(self) -> None:
        """Like `advance`, with no tablet: the examiner's keys give the time and the errors."""
        if self.step is Step.READY:
            try:
                self.problem = None
                self._record(stopwatch_pen())
            except USER_ERRORS as error:
                self.problem = str(error)

    def finish(self) -> None:
        """The examiner stops the clock, because the person has reached the last target."""
        if self.recorder and self.step is Step.RUNNING:
            self.recorder.finish()

    def note(self, kind: ActionKind) -> None:
        if self.recorder and self.step is Step.RUNNING:
            self.recorder.note(kind)

    def stop(self) -> None:
        if self.recorder:
            self.recorder.stop()
        elif self.aligner:
            self.aligner.pen.source.close()
        elif self._opening:
            self._opening.cancel()
        self.aligner = self._opening = None

    def give_reason(self, reason: StopReason) -> None:
        set_stop_reason(self.study, self.attempt.block.id, reason)
        self.reload()

    def type_scores(self, counts: Counts, reason: StopReason | None) -> None:
        with self.study.db.transaction():
            visit = self._find_visit()
            type_block(self.study, visit.id, self.sheet, counts, reason)
        self.visit, self._ended, self.problem = visit, True, None
        self.reload()

    def set_notes(self, conditions: dict[str, bool], note: str) -> None:
        with self.study.db.transaction():
            visit = self._find_visit()
            set_notes(self.study, visit.id, conditions, note)
        self.visit = get_visit(self.study, visit.id)

    def reload(self) -> None:
        """Scores the blocks that are new or have changed."""
        known = {attempt.block.id: attempt for attempts in self.attempts.values() for attempt in attempts}
        self.attempts = {}
        for block in blocks_of(self.study, self.visit.id) if self.visit else []:
            old = known.get(block.id)
            scored = old if old and old.block == block else score_block(self.study, block)
            self.attempts.setdefault(block.sheet.role, []).append(scored)

    def poll(self) -> list[Trace]:
        """Call it often. Returns the new ink."""
        try:
            if self._opening and (pen := self._opening.poll()):
                self._opening = None
                if pen.is_tablet:
                    self.aligner = Aligner(self.study, pen, self.sheet, self._aligns_fully)
                else:
                    self._record(pen)
            if self.aligner and (pen := self.aligner.poll()):
                self.aligner = self.problem = None
                self._record(pen)
            return self._poll_recorder(self.recorder) if self.recorder else []
        except USER_ERRORS as error:
            self.problem = str(error)
            if not isinstance(error, AnalysisError):  # after taps that do not fit, tapping starts again
                self.stop()
            return []

    def _poll_recorder(self, recorder: Recorder) -> list[Trace]:
        saved = recorder.wait(0)
        if self.problem != _NO_CONTACT or not recorder.awaits_signal or recorder.fault or saved:
            self.problem = recorder.fault
        if saved:
            self.recorder = None
            self.reload()
            self._ended = True
        return recorder.take_ink()

    def _signal(self, recorder: Recorder) -> None:
        is_felt = recorder.pen.source.now() - recorder.contact_s <= RECENT_CONTACT_S
        if is_felt or recorder.is_stopwatch or not recorder.awaits_signal:
            self.problem = None
            recorder.signal()
        else:
            self.problem = _NO_CONTACT

    def _open(self, aligns_fully: bool) -> None:
        self.problem, self._aligns_fully = None, aligns_fully
        try:
            self._opening = self.pens.open(self.study, self.sheet, seed_of(self.participant.code))
        except USER_ERRORS as error:
            self.problem = str(error)

    def _record(self, pen: Pen) -> None:
        awaits_signal = pen.is_live or pen.setup.source == "stopwatch"
        replug = partial(wait_for_tablet, self.pens.name, self.sheet, pen.setup.device)
        self.recorder = Recorder(self.study, self._find_visit, self.sheet, pen, awaits_signal, replug=replug)
        self.visit = self.recorder.visit

    def _find_visit(self) -> Visit:
        return self.visit or add_visit(self.study, self.participant.id)
