"""All that is known of one visit: its blocks, their features, the norms and the screen, or why not."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from trailpen.analysis.screen.case import contrasts
from trailpen.analysis.statistics.norm import NormScore
from trailpen.analysis.trail.definitions import FEATURES
from trailpen.analysis.trail.features import drawn_motion
from trailpen.analysis.trail.motion import Motion
from trailpen.analysis.trail.template import Recipe, template_features
from trailpen.app.errors import StudyError
from trailpen.app.operations.changes import disagreements_about
from trailpen.app.operations.comparing import Comparison, compare
from trailpen.app.operations.measuring import case_of
from trailpen.app.operations.scores import ScoredBlock, counted, score_block
from trailpen.app.operations.screening import (
    NoScreen,
    Screen,
    Templates,
    best_forest,
    parts_to_review,
    screen_by,
    study_templates,
    why_withheld,
)
from trailpen.app.operations.study_table import visit_scores
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.frozen_norm import frozen_norm
from trailpen.app.study.log import log_reading
from trailpen.app.study.measures import Measures, save_measures, saved_measures
from trailpen.app.study.participants import Participant, get_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, get_visit


@dataclass(frozen=True)
class BlockResult:
    scored: ScoredBlock
    #: Empty if the block is not scored.
    features: dict[str, float]
    #: Whether this is the first valid attempt at its part.
    counts: bool


@dataclass(frozen=True)
class VisitResult:
    study_name: str
    test: str
    participant: Participant
    visit: Visit
    blocks: list[BlockResult]
    #: Of the attempts at parts A and B that are shown, by role, if they were drawn. Without their strokes.
    motions: dict[str, Motion]
    contrasts: dict[str, float]
    simulated: bool
    #: Why no screen applies. A limiting condition withholds the norms too.
    why_withheld: str | None
    #: The roles of the parts whose scores have open doubts.
    to_review: list[str]
    comparison: Comparison
    screen: Screen | None
    why_no_screen: str | None
    #: Against the frozen controls, if the study has any.
    z_scores: NormScore | None
    #: Values of the person or their visits that were entered in two ways, as sentences.
    disagreements: list[str]

    @property
    def parts(self) -> dict[str, BlockResult]:
        return _shown_parts(self.blocks)

    @property
    def doubtful(self) -> list[ScoredBlock]:
        """The attempts with open doubts at the parts to review."""
        attempts = (block.scored for block in self.blocks)
        return [scored for scored in attempts if scored.doubts and scored.block.sheet.role in self.to_review]


def visit_result(
    study: Study, visit_id: str, explain: bool = True, progress: Progress = quiet
) -> VisitResult:
    """`explain` asks for the screen's reasons, whose library takes two seconds to load."""
    progress("Measuring the visit", 0)
    study.require("enter")
    log_reading(study, "viewed a result", visit_id)
    visit, blind = get_visit(study, visit_id), not study.may("results")
    participant = get_participant(study, visit.participant_id)
    scored = [score_block(study, block) for block in blocks_of(study, visit_id)]
    by_recipe = cache(partial(_measures, study, scored))
    measured, templates = by_recipe("stable"), study_templates(study)
    simulated = any(measures.outcome.simulated for measures in measured)
    withheld = why_withheld(visit, measured)
    screen, why_no_screen = None, withheld
    to_review, is_limited = parts_to_review([m.outcome for m in measured]), bool(visit.limited_by)
    try:
        if blind:
            raise NoScreen("An examiner is blind to the norms and the screen. A clinician can see them.")
        if simulated and not study.is_demo:
            raise NoScreen("This visit holds simulated blocks, which are screened in the demo study only.")
        if to_review and not is_limited:
            raise NoScreen("The screen waits until the score has been reviewed.")
        if not withheld:
            card, forest = best_forest(study, case_of(participant, visit, measured))
            case = case_of(participant, visit, by_recipe(card.recipe))
            screen = screen_by(study, card, forest, participant, visit, case, explain)
    except NoScreen as refusal:
        why_no_screen = str(refusal)

    counting = counted(measures.outcome for measures in measured)
    blocks = [
        BlockResult(block, shown_features(measures, templates), measures.outcome in counting.values())
        for block, measures in zip(scored, by_recipe(templates.recipe), strict=True)
    ]
    norm = None if is_limited else frozen_norm(study)
    parts = {role: block.scored for role, block in _shown_parts(blocks).items()}
    sure_s = {role: outcome.completion_s for role, outcome in counting.items() if not outcome.time_in_doubt}
    return VisitResult(
        study.name,
        study.settings.test,
        participant,
        visit,
        blocks,
        {
            role: replace(drawn_motion(part.trace, part.score), strokes=[])
            for role, part in parts.items()
            if part.score and part.trace.down.any()
        },
        contrasts(*(sure_s.get(role) or math.nan for role in "ab")),
        simulated,
        withheld,
        to_review,
        compare(study, participant, visit, is_limited or blind, progress),
        screen,
        why_no_screen,
        norm.score(participant.age_years(visit.day), visit_scores(visit, counting.values()))
        if norm
        else None,
        disagreements_about(study, participant.id),
    )


def shown_features(measures: Measures, templates: Templates) -> dict[str, float]:
    """An unfinished block shows no parts of its time, since their sum would pass for an exact time."""
    features, outcome = measures.features, measures.outcome
    if features is None:
        return {}
    if outcome.completion_s is None:
        return features.measures | {
            name: math.nan for name in features.measures if FEATURES[name].unit == "s"
        }
    template = templates.key_points.get(outcome.sheet)
    return features.measures | template_features(features.figure, template, templates.recipe)


def _measures(study: Study, scored: list[ScoredBlock], recipe: Recipe) -> list[Measures]:
    """The saved ones where they serve."""
    if recipe != "stable" or not scored:
        return [block.measures(recipe) for block in scored]
    saved = {found.outcome: found for found in saved_measures(study, [scored[0].block.visit_id])}
    measured = [saved.get(block.outcome) or block.measures() for block in scored]
    if fresh := [
        (block.block, m) for block, m in zip(scored, measured, strict=True) if m.outcome not in saved
    ]:
        with suppress(StudyError):  # a full disk must not keep a result from a clinician
            save_measures(study, fresh)
    return measured


def _shown_parts(blocks: list[BlockResult]) -> dict[str, BlockResult]:
    """Of parts A and B, the attempt that counts, or else the latest."""
    by_role = {block.scored.block.sheet.role: block for block in sorted(blocks, key=lambda b: b.counts)}
    return {role: by_role[role] for role in "ab" if role in by_role}
