"""Training with nested 5-fold validation: nothing that judges a person was fitted with their help."""

import uuid
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

import numpy as np

from trailpen.analysis.screen.calibration import VERDICTS, Calibration
from trailpen.analysis.screen.cohort import FOLDS, SEED, Cohort
from trailpen.analysis.screen.forest import TREES, Integers, grow_forest
from trailpen.analysis.screen.model import MARGINS, Card, ForestCard, Model, Origin, Predictor
from trailpen.analysis.screen.scope import Scope
from trailpen.analysis.screen.validation import (
    Validation,
    impairment_task,
    judge,
    reliability,
    tasks_of,
    validate,
)
from trailpen.analysis.trail.definitions import FEATURE_VERSION
from trailpen.analysis.trail.trace import Floats

#: The folds that each forest goes without. Pairs calibrate the single folds, and those the whole.
_LEFT_OUT = [set(folds) for count in (2, 1, 0) for folds in combinations(range(FOLDS), count)]
_CALIBRATING_TREES = 30


@dataclass(frozen=True)
class Trained:
    model: Model
    #: The same model as each fold's absence leaves it, and each person's fold.
    without_fold: list[Model]
    folds: dict[str, int]


def train(cohort: Cohort, origin: Origin, on_share: Callable[[float], None] = lambda share: None) -> Trained:
    cards, predictors = [], {}
    for at, (scope, rows) in enumerate(cohort.scopes):

        def on_forest(done: int, at: int = at) -> None:
            on_share((at + done / len(_LEFT_OUT)) / len(cohort.scopes))

        predictors[scope.kind], votes = _grow(cohort, scope, rows, on_forest)
        cards.append(_card(cohort, scope, rows, predictors[scope.kind], votes))
    card = Card(
        **origin.model_dump(),
        id=str(uuid.uuid4()),
        trained_at=datetime.now().astimezone().date().isoformat(),
        feature_version=FEATURE_VERSION,
        recipe=cohort.recipe,
        has_controls=cohort.has_controls,
        forests=cards,
    )
    *folds, whole = (Model(card, {kind: p[at] for kind, p in predictors.items()}) for at in range(FOLDS + 1))
    return Trained(whole, folds, dict(zip(cohort.people.tolist(), cohort.folds.tolist(), strict=True)))


def _grow(
    cohort: Cohort, scope: Scope, rows: Integers, on_forest: Callable[[int], None]
) -> tuple[list[Predictor], Floats]:
    """A predictor without each fold and then one with all, and the held-out votes for `rows`."""
    folds, classes = cohort.folds[rows], cohort.classes[rows]
    # votes[f] has each visit's votes from the forest that saw neither its fold nor fold f; the last, its own.
    votes, predictors = np.zeros((FOLDS + 1, len(rows), len(cohort.labels))), []
    for done, left_out in enumerate(_LEFT_OUT):
        on_forest(done)
        seen = ~np.isin(folds, list(left_out))
        names, table, templates = cohort.design(scope, rows[seen])
        table = table[rows]
        trees = TREES if len(left_out) < 2 else _CALIBRATING_TREES
        forest = grow_forest(table[seen], classes[seen], len(cohort.labels), SEED, trees)
        for fold in left_out:
            votes[min(left_out - {fold}, default=FOLDS), folds == fold] = forest.probabilities(
                table[folds == fold]
            )
        if len(left_out) < 2:
            calibration = Calibration.fitted(votes[min(left_out, default=FOLDS), seen], classes[seen])
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # no control has a value
                usual = np.nanmedian(table[seen & (classes == 0)], axis=0)
            predictors.append(Predictor(names, usual, templates, forest, calibration))
    return predictors, votes[FOLDS]


def _card(
    cohort: Cohort, scope: Scope, rows: Integers, predictors: list[Predictor], votes: Floats
) -> ForestCard:
    folds, classes, people = cohort.folds[rows], cohort.classes[rows], cohort.people[rows]
    held_out, verdicts = np.empty_like(votes), np.zeros((len(cohort.labels), len(VERDICTS)), int)
    for fold, predictor in enumerate(predictors[:FOLDS]):
        held_out[folds == fold] = probabilities = predictor.calibration.apply(votes[folds == fold])
        np.add.at(verdicts, (classes[folds == fold], predictor.calibration.verdicts(probabilities)), 1)
    known = {name: cohort.columns[name][rows] for name in MARGINS if name in predictors[-1].names}
    cases = [cohort.cases[row] for row in rows] if cohort.cases else []
    return ForestCard(
        scope=scope,
        people=cohort.count(rows),
        visits=len(rows),
        ranges={
            name: (round(np.nanpercentile(values, 2.5)), round(np.nanpercentile(values, 97.5)))
            for name, values in known.items()
        },
        tablets=sorted({part.tablet for case in cases for part in case.parts.values() if part.tablet}),
        validation=[validate(task, classes, people, held_out) for task in tasks_of(cohort.labels)],
        impairment=validate(impairment_task(cohort.labels), classes, people, held_out),
        baseline=_baseline(cohort, rows, np.column_stack([*known.values()])) if known else None,
        reliability=reliability(classes > 0, 1 - held_out[:, 0]),
        verdicts=verdicts.tolist(),
    )


def _baseline(cohort: Cohort, rows: Integers, table: Floats) -> Validation:
    """Logistic regression, which does better than a forest on so few features."""
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps = SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), LogisticRegression()
    impaired, folds = (cohort.classes[rows] > 0).astype(int), PredefinedSplit(cohort.folds[rows])
    support = cross_val_predict(make_pipeline(*steps), table, impaired, cv=folds, method="predict_proba")
    return judge("age and education alone", impaired, cohort.people[rows], support)
