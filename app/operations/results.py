"""All that is known of one visit: its blocks, their features, and the screen or the reason for none."""

import math
from dataclasses import dataclass

from trailpen.analysis.screen.case import Case
from trailpen.analysis.screen.model import Card
from trailpen.analysis.trail.features import FEATURE_VERSION
from trailpen.analysis.trail.template import template_features
from trailpen.app.operations.scores import ScoredBlock, case_of, counted, is_simulated, score_block
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.models import StoredModel, held_out_probabilities, newest_model
from trailpen.app.study.participants import Participant, get_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, get_visit

NOTICE = "A research and screening aid, not a diagnosis or a certified medical device."


@dataclass(frozen=True)
class BlockResult:
    scored: ScoredBlock
    #: Empty if the block is not scored.
    features: dict[str, float]
    #: Whether this is the first valid attempt at its part.
    counts: bool


@dataclass(frozen=True)
class Screen:
    probabilities: dict[str, float]
    card: Card
    #: The visit was in the training set, so these come from the fold that left the person out.
    held_out: bool


@dataclass(frozen=True)
class VisitResult:
    participant: Participant
    visit: Visit
    blocks: list[BlockResult]
    contrasts: dict[str, float]
    simulated: bool
    screen: Screen | None
    why_no_screen: str | None


def visit_result(study: Study, visit_id: str, progress: Progress = quiet) -> VisitResult:
    progress("Measuring the visit", 0)
    visit = get_visit(study, visit_id)
    participant = get_participant(study, visit.participant_id)
    blocks = blocks_of(study, visit_id)
    scored = [score_block(study, block) for block in blocks]
    measured = [(block.block, block.measures()) for block in scored]
    case = case_of(participant, visit, measured)
    counting = {block.id for block, _ in counted(measured).values()}

    stored, simulated = newest_model(study), is_simulated(blocks)
    why_no_model = _why_no_model(study, stored)
    templates = stored.model.predictor.templates if stored and not why_no_model else {}
    results = []
    for block, (_, measures) in zip(scored, measured, strict=True):
        values, features = {}, measures.features
        if features:
            template = templates.get(block.block.sheet.fingerprint) if block.completed else None
            values = features.measures | template_features(features.figure, template)
            if not block.completed:  # their sum would be an exact time
                values |= dict.fromkeys(("preparation_s", "execution_s"), math.nan)
        results.append(BlockResult(block, values, block.block.id in counting))

    why_no_screen = _why_limited(visit) or _why_not_this_visit(study, stored, case, simulated) or why_no_model
    screen = None
    if stored and not why_no_screen:
        held_out = held_out_probabilities(study, stored.id, visit_id)
        screen = Screen(held_out or stored.model.screen(case), stored.model.card, held_out is not None)
    return VisitResult(participant, visit, results, case.contrasts(), simulated, screen, why_no_screen)


def _why_limited(visit: Visit) -> str | None:
    limits = " and ".join(visit.limited_by)
    return (
        f"The test was limited by {limits}, which can slow a person who is not impaired." if limits else None
    )


def _why_not_this_visit(study: Study, stored: StoredModel | None, case: Case, simulated: bool) -> str | None:
    if simulated and not study.is_demo:
        return "This visit holds simulated blocks, which are screened in the demo study only."
    if case.unfinished_parts:
        return (
            f"There is no finished part {' or '.join(case.unfinished_parts)}, and the screen needs both. "
            "If the person could not finish, that is a finding in itself."
        )
    if stored and case.is_stopwatch:
        return "The model was trained on pen recordings, and this visit has stopwatch scores."
    if stored and not case.is_on(stored.model.card.sheets):
        return "The model was trained on other sheets, whose times cannot be compared with these."
    return None


def _why_no_model(study: Study, stored: StoredModel | None) -> str | None:
    if stored is None:
        return "This study has no model yet. Enter diagnoses for its visits, then train one."
    card = stored.model.card
    if card.simulated and not study.is_demo:
        return "The model was trained on simulated people. Train one on this study's own visits."
    if card.feature_version != FEATURE_VERSION:
        return "The model was trained on another version of the features. Train it again."
    return None
