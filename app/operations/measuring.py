"""The measures of many visits, from the study where it has them, and the cases that they add up to."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from trailpen.analysis.norms.standing import Person
from trailpen.analysis.screen.case import Case, Part
from trailpen.analysis.trail.template import Recipe
from trailpen.app.errors import StudyError
from trailpen.app.operations.scores import counted, score_block
from trailpen.app.parallel import in_batches
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import Block, blocks_of, get_block
from trailpen.app.study.measures import (
    Measures,
    Outcome,
    save_measures,
    saved_measures,
    saved_outcomes,
    unmeasured_blocks,
)
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit

_STEP = "Measuring the blocks"


def outcomes_of(
    study: Study, visit_ids: Collection[str], progress: Progress = quiet
) -> dict[str, list[Outcome]]:
    """By visit, in the order of recording."""
    unsaved = _bring_up_to_date(study, visit_ids, progress)
    found = defaultdict(list)
    for outcome in [*saved_outcomes(study, visit_ids), *(measured.outcome for measured in unsaved)]:
        found[outcome.visit_id].append(outcome)
    for visit_id, places in _places_of_blocks(study, unsaved).items():
        found[visit_id].sort(key=lambda outcome: places[outcome.block_id])
    return found


def measures_of(
    study: Study, visit_ids: Collection[str], progress: Progress = quiet, recipe: Recipe = "stable"
) -> dict[str, list[Measures]]:
    """By visit, in the order of recording. The study keeps those of the stable recipe only."""
    unsaved = []
    if recipe == "stable":
        unsaved = _bring_up_to_date(study, visit_ids, progress)
        measures = saved_measures(study, visit_ids) + unsaved
    else:
        block_ids = [o.block_id for visit in outcomes_of(study, visit_ids, progress).values() for o in visit]
        measures = []
        for batch in in_batches(study, partial(_measure, recipe=recipe), block_ids):
            progress(_STEP, len(measures) / len(block_ids))
            measures += [measured for _, measured in batch]
    found = defaultdict(list)
    for measured in measures:
        found[measured.outcome.visit_id].append(measured)
    for visit_id, places in _places_of_blocks(study, unsaved).items():
        found[visit_id].sort(key=lambda measured: places[measured.outcome.block_id])
    return found


def person_at(participant: Participant, visit: Visit) -> Person:
    return Person(
        participant.age_years(visit.day),
        math.nan if participant.education_years is None else participant.education_years,
        {"female": 1.0, "male": 0.0}.get(participant.sex, math.nan),
    )


def case_of(participant: Participant, visit: Visit, blocks: Iterable[Measures]) -> Case:
    """A block that needs review is left out."""
    features = {measures.outcome: measures.features for measures in blocks}
    parts = {
        role: Part(found, outcome.sheet, outcome.tablet)
        for role, outcome in counted(features).items()
        if (found := features[outcome]) and not outcome.needs_review
    }
    return Case(*person_at(participant, visit), parts)


def _bring_up_to_date(study: Study, visit_ids: Collection[str], progress: Progress) -> list[Measures]:
    """Measure the blocks that lack measures. Returns those that could not be saved, as on a full disk."""
    block_ids, done = unmeasured_blocks(study, visit_ids), 0
    unsaved: list[Measures] = []
    for batch in in_batches(study, _measure, block_ids):
        if unsaved or not _try_to_save(study, batch):
            unsaved += [measured for block, measured in batch if block.status != "recording"]
        done += len(batch)
        progress(_STEP, done / len(block_ids))
    if not unsaved:
        return []
    still_lacking = set(unmeasured_blocks(study, visit_ids))  # another program may have saved some
    return [measured for measured in unsaved if measured.outcome.block_id in still_lacking]


def _try_to_save(study: Study, batch: list[tuple[Block, Measures]]) -> bool:
    """Within a larger change a failure is raised, since it may have undone that change too."""
    is_within_change = study.db.in_transaction
    try:
        save_measures(study, batch)
    except StudyError:
        if is_within_change:
            raise
        return False
    return True


def _places_of_blocks(study: Study, measures: list[Measures]) -> dict[str, dict[str, int]]:
    """For each visit with one of these measures, its blocks' places in the order of recording."""
    return {
        visit_id: {block.id: place for place, block in enumerate(blocks_of(study, visit_id))}
        for visit_id in {measured.outcome.visit_id for measured in measures}
    }


def _measure(study: Study, block_id: str, recipe: Recipe = "stable") -> tuple[Block, Measures]:
    scored = score_block(study, get_block(study, block_id))
    return scored.block, scored.measures(recipe)
