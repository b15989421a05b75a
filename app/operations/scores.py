"""A stored block's trace, score and features, and whether it counts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from trailpen.analysis.trail.catalogue import all_names, built_in_sheet
from trailpen.analysis.trail.doubt import Question, Rulings
from trailpen.analysis.trail.features import block_features, counted_features
from trailpen.analysis.trail.fit import recognise
from trailpen.analysis.trail.score import Counts, Doubt, Score
from trailpen.analysis.trail.scoring import Scorer
from trailpen.analysis.trail.template import Recipe
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import StudyError
from trailpen.app.operations.rescoring import may_have_changed
from trailpen.app.recording.tracing import Tracer, timing_of_samples
from trailpen.app.study.blocks import ActionKind, Block, StopReason, load_samples, set_timing, times_of
from trailpen.app.study.measures import Measures, Outcome
from trailpen.app.study.sheets import own_sheets
from trailpen.app.study.study import Study

#: A block that ends for one of these says something about the person, so a repeat does not replace it.
_TELLING_REASONS = ("time", "cognitive")
_ACTION_COUNTS: dict[str, ActionKind] = {
    "errors_pointed_out": "pointed out",
    "prompts_given": "prompted",
    "lift_warnings": "warned",
}


@dataclass(frozen=True)
class ScoredBlock:
    block: Block
    trace: Trace
    #: None for typed scores, and if the tablet was not aligned.
    automatic: Score | None
    #: Whether its sheet belongs to the study's test. Times on another cannot be set beside the others.
    is_own_test: bool
    #: The name of another sheet that the drawing follows, if it does not follow its own.
    drawn_on: str | None = None

    @property
    def score(self) -> Score | None:
        """The reviewed score if there is one."""
        return (self.block.review and self.block.review.score) or self.automatic

    @cached_property
    def counts(self) -> Counts | None:
        return self.score.counts if self.score else self.block.typed

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those that are still open. An attempt that cannot count on any reading has none."""
        block = self.block
        is_set_aside = block.review is not None and block.review.valid is False
        is_no_test = block.source == "mouse" or not self.is_own_test or self.drawn_on is not None
        was_broken_off = not self.completed and block.stop_reason not in (None, *_TELLING_REASONS)
        return () if not self.score or is_set_aside or is_no_test or was_broken_off else self.score.doubts

    @property
    def time_in_doubt(self) -> bool:
        return bool(self.doubts and self.score and self.score.time_in_doubt)

    @property
    def completed(self) -> bool:
        return self.counts is not None and self.counts.completion_s is not None

    @property
    def stop_reason(self) -> StopReason | None:
        if self.completed or self.block.stop_reason:
            return None if self.completed else self.block.stop_reason
        if self.block.fault or self.block.status == "interrupted":
            return "equipment"
        return "time" if self.score and self.score.timed_out else None

    @property
    def lacks_reason(self) -> bool:
        """It was stopped, on no other known sheet, and nobody has said why."""
        block = self.block
        unclear = self.stop_reason is None or (bool(block.fault) and block.stop_reason is None)
        stopped = block.status == "stopped" and not self.completed
        return stopped and unclear and self.score is not None and self.drawn_on is None

    @property
    def is_unbegun(self) -> bool:
        """The clock never ran."""
        return self.score is not None and self.score.start_s is None

    @property
    def ran_out_s(self) -> float | None:
        """The time limit, if the block lasted until it."""
        limit_s = self.block.conduct.limit_s
        if self.completed or not limit_s:
            return None
        ran_out = round(self.score.elapsed_s, 3) >= limit_s if self.score else self.stop_reason == "time"
        return limit_s if ran_out else None

    @property
    def time_text(self) -> str:
        """An unfinished block never shows an exact time."""
        if self.counts is None:
            return "not scored"
        if self.counts.completion_s is not None:
            return f"{self.counts.completion_s:.1f} s"
        return f"> {self.ran_out_s:g} s" if self.ran_out_s else "not finished"

    @cached_property
    def why_invalid(self) -> str | None:
        block = self.block
        ruling = block.review.valid if block.review else None
        if self.counts is None:
            return "the tablet was not aligned"
        if block.source == "mouse":
            return "it was drawn with a mouse, for training"
        if not self.is_own_test:
            return "its sheet is not of this study's test"
        if ruling is not None:
            return None if ruling else "it was set aside on review"
        if self.score and not self.score.follows_sheet:
            return (
                f"it was drawn on {self.drawn_on}"
                if self.drawn_on
                else "the drawing does not follow the sheet"
            )
        if self.stop_reason == "equipment":
            return "the equipment failed"
        if self.completed or self.stop_reason in _TELLING_REASONS:
            return None
        return {"physical": "it was stopped for a physical reason", "refused": "the person refused"}.get(
            self.stop_reason or "", "it was stopped with no reason given"
        )

    @property
    def is_valid(self) -> bool:
        return self.why_invalid is None

    @property
    def outcome(self) -> Outcome:
        block = self.block
        is_seen = self.score is not None and not self.score.partly_unseen
        return Outcome(
            block.id,
            block.visit_id,
            block.sheet.role,
            block.sheet.fingerprint,
            block.setup.device.name if block.setup and is_seen else None,
            block.source == "simulate",
            self.is_valid and block.status != "recording",
            self.counts.completion_s if self.counts else None,
            self.ran_out_s,
            bool(self.doubts),
            self.time_in_doubt,
        )

    def remarks(self, counts: bool) -> list[str]:
        """What a reader of its score should know. `counts` is whether it is the first valid attempt."""
        score, block, timing = self.score, self.block, self.block.timing
        has_tablet, lost_s = block.source != "stopwatch", block.conduct.unseen_s
        remarks = (
            (self.why_invalid, f"It does not count, because {self.why_invalid}."),
            (self.is_valid and not counts, "An earlier attempt counts."),
            (block.status != "interrupted" and block.fault, block.fault or ""),
            (self.is_valid and self.stop_reason == "cognitive", "Stopped: the person could not do it."),
            (has_tablet and not self.trace.down.any(), "No pen contact was recorded."),
            (score and score.sheet_moved, "The sheet had moved; the score is for where it really lay."),
            (score and score.early_start, "The clock started with a line that set off before the signal."),
            (timing and timing.gaps, f"About {timing and timing.lost_samples} samples were lost."),
            (timing and timing.pen_stuck, "The pen stayed down with no pressure, so lifts may be missing."),
            (score and score.lacks_lines, "Too many targets or lines are missing for it to be completed."),
            (score and score.left_out, f"Targets left out: {score and score.left_out}."),
            (has_tablet and lost_s, "The tablet missed part of it; errors there are the examiner's count."),
            (has_tablet and score and score.hand_timed, "Timed by hand."),
            (not has_tablet, "Timed by stopwatch."),
            (block.review, "Reviewed."),
        )
        return [remark for applies, remark in remarks if applies]

    def summary(self) -> dict[str, object]:
        block, kinds = self.block, [action.kind for action in self.block.actions]
        typed = {"completed": self.completed, "hand_timed": True, **vars(block.typed)} if block.typed else {}
        scored = replace(self.score, doubts=self.doubts).summary() if self.score else None
        return {
            "sheet": block.sheet.name,
            "status": block.status,
            "source": block.source,
            "device": block.setup.device.name if block.setup and block.source != "stopwatch" else None,
            "samples": block.samples,
            "scored": self.counts is not None,
            **(scored or typed | {"needs_review": []}),
            "time": self.time_text,
            "stop_reason": self.stop_reason,
            "valid": self.is_valid,
            "why_invalid": self.why_invalid,
            "fault": block.fault,
            **{name: kinds.count(kind) for name, kind in _ACTION_COUNTS.items()},
            "reviewed": block.review is not None,
            "automatic": vars(self.automatic.counts) if self.automatic else None,
            "timing": block.timing and asdict(block.timing),
        }

    def measures(self, recipe: Recipe = "stable") -> Measures:
        features = counted_features(self.block.typed) if self.block.typed else None
        if self.score:
            features = block_features(self.trace, self.score, self.block.sheet, recipe)
        return Measures(self.outcome, self.summary(), features)


def score_block(study: Study, block: Block, rulings: Rulings | None = None) -> ScoredBlock:
    """Scores a stored block, given any rulings on its doubts.

    It also stores the timing of a block that lacks it, as one does after a crash.
    """
    own = block.sheet.test == study.settings.test
    if block.setup is None:
        return ScoredBlock(block, Trace.empty(), None, own)
    setup, samples = block.setup, load_samples(study, block.id)
    if block.timing is None and block.status != "recording":
        timing = timing_of_samples(samples, setup)
        with suppress(StudyError):  # a full disk must not keep a result from a clinician
            set_timing(study, block.id, timing)
        block = replace(block, timing=timing)
    trace = replace(Tracer(setup).feed(samples), resets_s=times_of(block.actions, "clock reset"))
    if setup.alignment is None:
        return ScoredBlock(block, trace, None, own)
    scorer, rulings, drawn_on = Scorer(trace, block.sheet, block.conduct, block.end_s), rulings or {}, None
    score = scorer.score(rulings)
    if not score.follows_sheet:
        others = [*own_sheets(study).values(), *map(built_in_sheet, all_names())]
        drawn_on = recognise(
            scorer.tapped.places, (s for s in others if s.fingerprint != block.sheet.fingerprint)
        )
        if block.stop_reason == "cognitive" and not drawn_on:  # the examiner saw a real attempt
            answers = {doubt.question: False for doubt in score.doubts if doubt.question.code == "off_sheet"}
            score = scorer.score({**answers, **rulings})
    shown = (not rulings and block.review and block.review.score) or score
    scored = ScoredBlock(block, scorer.on_sheet(shown.sheet_moved), score, own, drawn_on)
    question, earlier = Question("rescored", score.start_s or score.end_s), block.earlier_score
    if earlier is None or block.sheet.practice or question in rulings:
        return scored
    if not may_have_changed(block, earlier, score, scored.is_valid, scorer.lines_of(score)):
        return scored
    return replace(scored, automatic=replace(score, doubts=(*score.doubts, Doubt(question, True, None))))


def counted(outcomes: Iterable[Outcome]) -> dict[str, Outcome]:
    """By role, the first valid attempt."""
    first: dict[str, Outcome] = {}
    for outcome in outcomes:
        if outcome.valid:
            first.setdefault(outcome.role, outcome)
    return first
