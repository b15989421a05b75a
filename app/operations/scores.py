"""A stored block's trace, score and features, and whether it counts."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from trailpen.analysis.trail.catalogue import all_names, built_in_sheet
from trailpen.analysis.trail.features import block_features, counted_features
from trailpen.analysis.trail.score import Counts, Score
from trailpen.analysis.trail.scoring import recognise, score_trace
from trailpen.analysis.trail.template import Recipe
from trailpen.analysis.trail.trace import Trace
from trailpen.app.recording.tracing import Tracer, timing_of_samples
from trailpen.app.study.blocks import ActionKind, Block, StopReason, load_samples, set_timing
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
    #: None for stopwatch scores, and if the tablet was not aligned.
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
        """It was stopped on the right sheet, and nobody has said why. A silent pen may have been put down."""
        block = self.block
        unclear = self.stop_reason is None or (bool(block.fault) and block.stop_reason is None)
        stopped = block.status == "stopped" and not self.completed
        return stopped and unclear and self.score is not None and self.score.follows_sheet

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
        explained = block.status == "stopped" and self.stop_reason not in (None, "equipment")
        if (block.fault and not explained) or self.stop_reason == "equipment":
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
        return Outcome(
            block.id,
            block.visit_id,
            block.sheet.role,
            block.sheet.fingerprint,
            block.setup.device.name if block.setup else None,
            block.source == "simulate",
            self.is_valid and block.status != "recording",
            self.counts.completion_s if self.counts else None,
            self.ran_out_s,
        )

    def remarks(self, counts: bool) -> list[str]:
        """What a reader of its score should know. `counts` is whether it is the first valid attempt."""
        score, block, timing = self.score, self.block, self.block.timing
        remarks = (
            (self.why_invalid, f"It does not count, because {self.why_invalid}."),
            (self.is_valid and not counts, "An earlier attempt counts."),
            (block.status != "interrupted" and block.fault, block.fault or ""),
            (self.is_valid and self.stop_reason == "cognitive", "Stopped: the person could not do it."),
            (block.setup and not self.trace.down.any(), "No pen contact was recorded."),
            (score and score.sheet_moved, "The sheet had moved; the score is for where it really lay."),
            (score and score.early_start, "The pen set off before the signal, which started the clock."),
            (timing and timing.gaps, f"About {timing and timing.lost_samples} samples were lost."),
            (timing and timing.pen_stuck, "The pen stayed down with no pressure, so lifts may be missing."),
            (block.typed, "Timed by stopwatch."),
            (block.review, "Reviewed."),
        )
        return [remark for applies, remark in remarks if applies]

    def summary(self) -> dict[str, object]:
        block, kinds = self.block, [action.kind for action in self.block.actions]
        typed = {"completed": self.completed, **vars(block.typed)} if block.typed else {}
        return {
            "sheet": block.sheet.name,
            "status": block.status,
            "source": block.source,
            "device": block.setup and block.setup.device.name,
            "samples": block.samples,
            "scored": self.counts is not None,
            **(self.score.summary() if self.score else typed),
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


def score_block(study: Study, block: Block) -> ScoredBlock:
    """It also stores the timing of a block that lacks it, as one does after a crash."""
    own = block.sheet.test == study.settings.test
    if block.setup is None:
        return ScoredBlock(block, Trace.of(np.empty(0), np.empty((0, 2)), np.empty(0)), None, own)
    setup, samples = block.setup, load_samples(study, block.id)
    if block.timing is None and block.status != "recording":
        set_timing(study, block.id, timing := timing_of_samples(samples, setup))
        block = replace(block, timing=timing)
    trace = Tracer(setup).feed(samples)
    if setup.alignment is None:
        return ScoredBlock(block, trace, None, own)
    scored = score_trace(trace, block.sheet, block.conduct, block.end_s)
    if scored.score.follows_sheet:
        return ScoredBlock(block, scored.trace, scored.score, own)
    others = [*own_sheets(study).values(), *map(built_in_sheet, all_names())]
    return ScoredBlock(block, scored.trace, scored.score, own, recognise(scored, others))


def counted(outcomes: Iterable[Outcome]) -> dict[str, Outcome]:
    """By role, the first valid attempt."""
    first: dict[str, Outcome] = {}
    for outcome in outcomes:
        if outcome.valid:
            first.setdefault(outcome.role, outcome)
    return first
