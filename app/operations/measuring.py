"""The measures of many visits, from the study where it has them, and the cases that they add up to."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from trailpen.analysis.norms.standing import Person
from trailpen.analysis.screen.case import Case, Part
from trailpen.analysis.trail.template import Recipe
from trailpen.app.operations.scores import counted, score_block
from trailpen.app.parallel import in_batches
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import Block, get_block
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
    _bring_up_to_date(study, visit_ids, progress)
    found = defaultdict(list)
    for outcome in saved_outcomes(study, visit_ids):
        found[outcome.visit_id].append(outcome)
    return found


def measures_of(
    study: Study, visit_ids: Collection[str], progress: Progress = quiet, recipe: Recipe = "stable"
) -> dict[str, list[Measures]]:
    """By visit, in the order of recording. The study keeps those of the stable recipe only."""
    if recipe == "stable":
        _bring_up_to_date(study, visit_ids, progress)
        measures = saved_measures(study, visit_ids)
    else:
        block_ids = [o.block_id for visit in outcomes_of(study, visit_ids, progress).values() for o in visit]
        measures = []
        for batch in in_batches(study, partial(_measure, recipe=recipe), block_ids):
            progress(_STEP, len(measures) / len(block_ids))
            measures += [measured for _, measured in batch]
    found = defaultdict(list)
    for measured in measures:
        found[measured.outcome.visit_id].append(measured)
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


def _bring_up_to_date(study: Study, visit_ids: Collection[str], progress: Progress) -> None:
    block_ids, done = unmeasured_blocks(study, visit_ids), 0
    for batch in in_batches(study, _measure, block_ids):
        save_measures(study, batch)
        done += len(batch)
        progress(_STEP, done / len(block_ids))


def _measure(study: Study, block_id: str, recipe: Recipe = "stable") -> tuple[Block, Measures]:
    scored = score_block(study, get_block(study, block_id))
    return scored.block, scored.measures(recipe)
