"""A stored block's trace, score and features, and the visit that they add up to."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from trailpen.analysis.screen.case import Case
from trailpen.analysis.trail.features import BlockFeatures, block_features
from trailpen.analysis.trail.placement import score_trace
from trailpen.analysis.trail.scoring import Score
from trailpen.analysis.trail.trace import Trace
from trailpen.app.recording.tracing import to_trace
from trailpen.app.study.blocks import Block, load_samples
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit


@dataclass(frozen=True)
class ScoredBlock:
    block: Block
    trace: Trace
    #: None if the tablet was not aligned.
    score: Score | None

    @property
    def completed(self) -> bool:
        return self.score is not None and self.score.completed

    def features(self) -> BlockFeatures | None:
        return block_features(self.trace, self.score) if self.score else None

    def summary(self) -> dict[str, object]:
        block = self.block
        facts = {"sheet": block.sheet.name, "status": block.status, "samples": block.samples}
        return {**facts, "scored": self.score is not None, **(self.score.summary() if self.score else {})}


def score_block(study: Study, block: Block) -> ScoredBlock:
    trace = to_trace(load_samples(study, block.id), block.setup)
    if block.setup.alignment is None:
        return ScoredBlock(block, trace, None)
    scored = score_trace(trace, block.sheet, block.signal_s, block.end_s)
    return ScoredBlock(block, scored.trace, scored.score)


def case_of(
    participant: Participant, visit: Visit, blocks: Iterable[tuple[Block, BlockFeatures | None]]
) -> Case:
    """Of several attempts at one part, the first finished one counts."""
    counted: dict[str, BlockFeatures] = {}
    sheets: dict[str, str] = {}
    for block, features in blocks:
        role = block.sheet.role
        if features and not math.isnan(features.measures["completion_s"]) and role not in counted:
            counted[role], sheets[role] = features, block.sheet.fingerprint
    return Case(
        age_years=participant.age_years(visit.day),
        education_years=math.nan if participant.education_years is None else participant.education_years,
        female={"female": 1.0, "male": 0.0}.get(participant.sex, math.nan),
        blocks=counted,
        sheets=sheets,
    )


def is_simulated(blocks: Iterable[Block]) -> bool:
    return any(block.setup.source == "simulate" for block in blocks)
