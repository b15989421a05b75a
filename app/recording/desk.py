"""Leads one participant through the four blocks of a visit. The Test tab shows it and forwards keys."""

from enum import Enum, auto

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.sheet import SHAPE_TRAIL, Sheet, built_in_sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.operations.scores import ScoredBlock, score_block
from trailpen.app.recording.aligner import Aligner
from trailpen.app.recording.pens import Pen, open_pen, seed_of
from trailpen.app.recording.recorder import Recorder
from trailpen.app.study.blocks import blocks_of, get_block
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_visit


class Step(Enum):
    READY = auto()  # the sheet is being laid on the tablet
    ALIGNING = auto()
    AWAITING_SIGNAL = auto()  # recording, with the clock still stopped
    RUNNING = auto()
    ENDED = auto()


class Desk:
    """A new visit is stored with its first block. Given an earlier `visit`, it goes on where that stopped."""

    def __init__(self, study: Study, participant: Participant, visit: Visit | None = None) -> None:
        self._study, self.participant, self.visit = study, participant, visit
        self.sheets = [built_in_sheet(name) for name in SHAPE_TRAIL]
        self.source_name = ""
        self.speed = 1.0
        self.recorder: Recorder | None = None
        self.aligner: Aligner | None = None
        #: What last went wrong, until the next step.
        self.problem: str | None = None
        #: The latest attempt at each sheet.
        self.attempts: dict[Sheet, ScoredBlock] = {}
        for block in blocks_of(study, visit.id) if visit else []:
            self.attempts[block.sheet] = score_block(study, block)
        self.position = next((at for at, sheet in enumerate(self.sheets) if not self.is_finished(sheet)), 0)
        self._ended = False

    @property
    def sheet(self) -> Sheet:
        return self.sheets[self.position]

    @property
    def is_last(self) -> bool:
        return self.position == len(self.sheets) - 1

    @property
    def is_busy(self) -> bool:
        return bool(self.recorder or self.aligner)

    @property
    def step(self) -> Step:
        if self.recorder:
            return Step.AWAITING_SIGNAL if self.recorder.awaits_signal else Step.RUNNING
        return Step.ALIGNING if self.aligner else Step.ENDED if self._ended else Step.READY

    def is_finished(self, sheet: Sheet) -> bool:
        return sheet in self.attempts and self.attempts[sheet].completed

    def advance(self) -> None:
        """The one key that leads through the visit: record, start the clock, go to the next sheet."""
        if self.step is Step.READY:
            self._begin(align=False)
        elif self.recorder:
            self.recorder.signal()
        elif self.step is Step.ENDED and not self.is_last:
            self.go_to(self.position + 1)

    def go_to(self, position: int) -> None:
        """Recording a sheet again is a new attempt, and overwrites nothing."""
        if not self.is_busy and 0 <= position < len(self.sheets):
            self.position, self._ended, self.problem = position, False, None

    def align(self) -> None:
        if not self.is_busy:
            self._begin(align=True)

    def stop(self) -> None:
        if self.recorder:
            self.recorder.stop()
        elif self.aligner:
            self.aligner.pen.source.close()
            self.aligner = None

    def poll(self) -> list[Trace]:
        """Call it often. Returns the new ink."""
        try:
            if self.aligner and self.aligner.poll():
                self.problem = None
                self.stop()
            return self._poll_recorder(self.recorder) if self.recorder else []
        except USER_ERRORS as error:
            self.problem = str(error)
            if not isinstance(error, AnalysisError):  # after taps that do not fit, aligning starts again
                self.stop()
            return []

    def _poll_recorder(self, recorder: Recorder) -> list[Trace]:
        saved = recorder.wait(0)
        self.problem = recorder.fault
        if saved:
            self.recorder = None
            self.attempts[self.sheet] = score_block(self._study, get_block(self._study, recorder.block_id))
            self._ended = True
        return recorder.take_ink()

    def _begin(self, align: bool) -> None:
        self.problem = None
        try:
            pen = self._open_pen()
            if align or (pen.is_live and not pen.setup.alignment):
                self.aligner = Aligner(self._study, pen, self.sheet)
            else:
                self.recorder = Recorder(
                    self._study, self._find_visit, self.sheet, pen, awaits_signal=pen.is_live
                )
                self.visit = self.recorder.visit
        except USER_ERRORS as error:
            self.problem = str(error)

    def _open_pen(self) -> Pen:
        if not self.source_name:
            raise InputError("No tablet is chosen. Plug one in, look for tablets again, and choose it.")
        seed = seed_of(self.participant.code)
        return open_pen(self._study, self.source_name, self.sheet, seed, lambda: self.speed)

    def _find_visit(self) -> Visit:
        return self.visit or add_visit(self._study, self.participant.id)
