"""A trained screen: its card, and a forest for each kind of visit."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from trailpen.analysis.screen.calibration import VERDICTS, Calibration, Verdict
from trailpen.analysis.screen.case import Case, contrasts
from trailpen.analysis.screen.forest import Forest
from trailpen.analysis.screen.scope import Kind, Scope
from trailpen.analysis.screen.validation import Interval, Validation
from trailpen.analysis.trail.definitions import FEATURE_VERSION, VISIT_FEATURES
from trailpen.analysis.trail.template import Recipe
from trailpen.analysis.trail.trace import Floats

#: How far beyond the range of the training cohort a person may lie, in years.
MARGINS = {"age_years": 5, "education_years": 3}
_REASONS = 3


class Origin(BaseModel):
    """What a model's visits cannot say of themselves."""

    source: Literal["study", "table"]
    #: None if a table's test was not stated.
    test: str | None
    simulated: bool
    #: Whether everyone in it gave research consent; None for a table, which does not say.
    consent: bool | None


class ForestCard(BaseModel):
    scope: Scope
    #: How many had each label, in the order of the forest's classes.
    people: dict[str, int]
    visits: int
    #: The middle 95% of its people's ages and years of education, where known.
    ranges: dict[str, Interval]
    tablets: list[str]
    validation: list[Validation]
    #: Controls against everyone else, which is what the headline claims.
    impairment: Validation
    #: The same from age and education alone.
    baseline: Validation | None
    #: As `validation.reliability` gives it.
    reliability: list[tuple[float, float, int]]
    #: Of visits, by label and then by held-out headline.
    verdicts: list[list[int]]

    @property
    def beats_chance(self) -> bool:
        return self.impairment.auc_interval[0] > 0.5

    def why_not(self, case: Case) -> str | None:
        if why := self.scope.why_not(case):
            return why
        if not self.beats_chance:
            return "it did no better than chance in validation. Train it again when there are more people"
        for name, (low, high) in self.ranges.items():
            value, margin = case.values.get(name, np.nan), MARGINS.get(name, 0)
            if value < low - margin or value > high + margin:
                return (
                    f"its people's {VISIT_FEATURES[name].label.lower()} was {low:.0f} to {high:.0f} years, "
                    f"and this person's is {value:.0f}. Check that entry, and judge by the scores"
                )
        return None


class Card(Origin):
    id: str
    trained_at: str
    feature_version: int
    recipe: Recipe
    #: Whether the first label is known to be the controls'.
    has_controls: bool
    #: From the most informed to the least.
    forests: list[ForestCard]

    def why_unusable(self, test: str, is_demo: bool) -> str | None:
        """In a study of that test. Like every `why_not`, it follows "because" and ends with the remedy."""
        if self.simulated and not is_demo:
            return "it was trained on simulated people, and runs in the demo only. Train one on real visits"
        if self.feature_version != FEATURE_VERSION:
            return "it was trained on another version of the features. Train it again"
        if self.forests[-1].scope.kind == "table":
            return "no column is matched to a completion time. Train it again with --match"
        if not self.has_controls:
            return "it is not known which of its labels means healthy. Train it again with --control"
        if self.test is None:
            return "it is not known which test its scores are from. Train it again with --test"
        if self.test != test:
            return f"it is for the {self.test} test, and this study gives the {test} test. Use one for that"
        return None


class Reason(NamedTuple):
    feature: str
    value: float
    #: The controls' median.
    usual: float
    #: Its SHAP value for impairment, in shares of the forest's votes.
    push: float


class Prediction(NamedTuple):
    probabilities: list[float]
    verdict: Verdict
    reasons: list[Reason]


@dataclass(frozen=True)
class Predictor:
    """A forest, with all that it needs to read a case."""

    names: list[str]
    usual: Floats
    #: Key points, by role.
    templates: dict[str, Floats]
    forest: Forest
    calibration: Calibration

    def predict(self, case: Case, recipe: Recipe, explain: bool = True) -> Prediction:
        """Impairment is never called unlikely in someone who could not finish."""
        values = case.values | case.template_values(self.templates, recipe)
        row = np.array([[values.get(name, np.nan) for name in self.names]])
        probabilities = self.calibration.apply(self.forest.probabilities(row))
        verdict = VERDICTS[max(int(self.calibration.verdicts(probabilities)[0]), bool(case.unfinished))]
        pushes = -self.forest.contributions(row)[1][0, :, 0] if explain else np.zeros(len(self.names))
        # Neither a person's sex nor a contrast with an unfinished part explains anything to a reader.
        unhelpful = ("female", *(contrasts(1, 1) if case.unfinished else ()))
        reasons = [
            reason
            for reason in map(
                Reason, self.names, row[0].tolist(), self.usual.tolist(), pushes.tolist(), strict=True
            )
            if not np.isnan(reason.value) and reason.feature not in unhelpful
        ]
        reasons.sort(key=lambda reason: -abs(reason.push))
        return Prediction(probabilities[0].tolist(), verdict, [r for r in reasons[:_REASONS] if r.push])


@dataclass(frozen=True)
class Model:
    card: Card
    predictors: dict[Kind, Predictor]
