"""Whether a visit can be judged at all, and its screen by the best model that fits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trailpen.analysis.screen.case import Case
from trailpen.analysis.screen.model import Card, ForestCard, Prediction
from trailpen.analysis.screen.scope import KIND_TEXTS
from trailpen.analysis.trail.definitions import ROLE_TITLES
from trailpen.analysis.trail.template import Recipe
from trailpen.analysis.trail.trace import Floats
from trailpen.app.operations.scores import counted
from trailpen.app.study.measures import Measures, Outcome
from trailpen.app.study.models import load_model, member_names, model_cards
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit

#: Lower limits of AUC that differ by less are a tie.
_NEARLY = 0.05


class Templates(NamedTuple):
    #: By the sheet's fingerprint.
    key_points: dict[str, Floats]
    recipe: Recipe


class NoScreen(Exception):
    """The message says why, and what to do."""


@dataclass(frozen=True)
class Screen:
    card: Card
    forest: ForestCard
    prediction: Prediction
    #: The person was in the training set, so this comes from the forest that left them out.
    held_out: bool

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.forest.people, self.prediction.probabilities, strict=True))


def why_withheld(visit: Visit, blocks: Sequence[Measures]) -> str | None:
    """Why no screen applies: a limiting condition, or a part with only invalid attempts."""
    if limits := " and ".join(visit.limited_by):
        return f"The test was limited by {limits}, which can slow a person who is not impaired."
    valid = counted(block.outcome for block in blocks)
    for block in reversed(blocks):
        if (role := block.outcome.role) in ("a", "b") and role not in valid:
            return f"There is no valid {ROLE_TITLES[role]}, because {block.summary['why_invalid']}."
    return None


def parts_to_review(outcomes: Sequence[Outcome]) -> list[str]:
    """The roles, of parts A and B, in which the attempt that counts or one before it has an open doubt."""
    roles, settled = [], set()
    for outcome in outcomes:
        if outcome.role in ("a", "b") and outcome.role not in settled and outcome.needs_review:
            roles.append(outcome.role)
        if outcome.valid:
            settled.add(outcome.role)
    return sorted(set(roles))


def best_forest(study: Study, case: Case) -> tuple[Card, ForestCard]:
    """Among those that fit, the surest to have a high AUC; or a more informed one that is nearly as sure."""
    fitting, refusal = [], "This study has no model yet. Train or load one in the Model tab."
    for card in model_cards(study):
        for forest in card.forests:
            if why := card.why_unusable(study.settings.test, study.is_demo) or forest.why_not(case):
                refusal = f"The model gives no screen, because {why}."
            else:
                fitting.append((forest.impairment.auc_interval[0], card, forest))
    if not fitting:
        raise NoScreen(refusal)
    surest = max(least for least, _, _ in fitting)
    near = (one for one in reversed(fitting) if one[0] >= surest - _NEARLY)
    return min(near, key=lambda one: ([*KIND_TEXTS].index(one[2].scope.kind), -one[0]))[1:]


def study_templates(study: Study) -> Templates:
    """Those of the newest model that has any."""
    for card in reversed(model_cards(study) if study.may("results") else []):
        scope = card.forests[0].scope
        if scope.sheets and not card.why_unusable(study.settings.test, study.is_demo):
            by_role = load_model(study, card.id)[0].predictors[scope.kind].templates
            return Templates({scope.sheets[role]: points for role, points in by_role.items()}, card.recipe)
    return Templates({}, "stable")


def screen_by(
    study: Study,
    card: Card,
    forest: ForestCard,
    participant: Participant,
    visit: Visit,
    case: Case,
    explain: bool,
) -> Screen:
    """The case's figures must be of the card's recipe."""
    names = member_names(study.db, participant.id, participant.code, participant.pseudonym)
    model, held_out = load_model(study, card.id, (visit.id, *names))
    predictor = model.predictors[forest.scope.kind]
    return Screen(card, forest, predictor.predict(case, card.recipe, explain), held_out)
