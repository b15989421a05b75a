"""Training and 5-fold validation. Folds are split by person, and each chooses its own templates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.case import CONTROLS, LABELS, Case
from trailpen.analysis.screen.forest import grow_forest
from trailpen.analysis.screen.model import Card, Model, Predictor, Validation, table_of
from trailpen.analysis.trail.features import FEATURE_VERSION
from trailpen.analysis.trail.template import Figure, distances_between, medoid
from trailpen.analysis.trail.trace import Floats

FOLDS = 5
LEAST_PEOPLE = 10
_SEED = 0

_Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Example:
    person: str
    label: str
    case: Case


@dataclass(frozen=True)
class Trained:
    model: Model
    #: For each example, the probabilities from the fold that had never seen the person.
    held_out: list[dict[str, float]]


def train(
    examples: Sequence[Example],
    sheets: dict[str, str],
    simulated: bool,
    on_forest: Callable[[int, int], None] = lambda done, total: None,
) -> Trained:
    from sklearn.model_selection import StratifiedGroupKFold

    people = _count_people(examples)
    labels = list(people)
    classes = np.array([labels.index(example.label) for example in examples])
    cases = [example.case for example in examples]
    choosers = {sheet: _TemplateChooser(examples, role, sheet) for role, sheet in sheets.items()}

    def fit(rows: _Integers) -> Predictor:
        chosen = {sheet: chooser.choose(rows) for sheet, chooser in choosers.items()}
        templates = {sheet: points for sheet, points in chosen.items() if points is not None}
        features = [cases[row].features(templates) for row in rows]
        names = sorted({name for row in features for name, value in row.items() if not np.isnan(value)})
        return Predictor(names, templates, grow_forest(table_of(features, names), classes[rows], _SEED))

    held_out = np.zeros((len(examples), len(labels)))
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=_SEED)
    for fold, (seen, unseen) in enumerate(folds.split(classes, classes, [e.person for e in examples])):
        on_forest(fold, FOLDS + 1)
        held_out[np.ix_(unseen, np.unique(classes[seen]))] = fit(seen).probabilities(
            [cases[i] for i in unseen]
        )
    on_forest(FOLDS, FOLDS + 1)
    card = Card(
        FEATURE_VERSION, simulated, people, len(examples), sheets, validate(labels, classes, held_out)
    )
    model = Model(card, fit(np.arange(len(examples))))
    return Trained(model, [dict(zip(labels, row, strict=True)) for row in held_out.tolist()])


def validate(labels: list[str], classes: _Integers, probabilities: Floats) -> list[Validation]:
    """Every pair of labels; with three, also the last against the rest, and all at once.

    All are read from the one forest that gives the screen, so that they describe what is used.
    """
    from sklearn.metrics import roc_auc_score

    def two_sides(task: str, first: list[int], second: list[int]) -> Validation:
        rows = np.isin(classes, first + second)
        truth = np.isin(classes[rows], second)
        against, support = (probabilities[rows][:, side].sum(axis=1) for side in (first, second))
        share = np.divide(support, against + support, np.full(len(truth), 0.5), where=against + support > 0)
        return Validation(
            task, float(np.mean((share > 0.5) == truth)), float(roc_auc_score(truth, share)), len(truth)
        )

    indexes = list(range(len(labels)))
    tasks = [two_sides(f"{labels[a]} v {labels[b]}", [a], [b]) for a, b in combinations(indexes, 2)]
    if len(labels) > 2:
        tasks.append(two_sides(f"{labels[-1]} v rest", indexes[:-1], indexes[-1:]))
        accuracy = float(np.mean(probabilities.argmax(axis=1) == classes))
        auc = float(roc_auc_score(classes, probabilities, multi_class="ovo"))
        tasks.append(Validation(" v ".join(labels), accuracy, auc, len(classes)))
    return tasks


def _count_people(examples: Sequence[Example]) -> dict[str, int]:
    counts = {label: len({e.person for e in examples if e.label == label}) for label in LABELS}
    people = {label: count for label, count in counts.items() if count or label == CONTROLS}
    if len(people) < 2 or min(people.values()) < LEAST_PEOPLE:
        found = ", ".join(f"{LABELS[label]} {count}" for label, count in counts.items())
        raise AnalysisError(
            f"Too few people to train on ({found}). A model needs {LEAST_PEOPLE} healthy people and "
            f"{LEAST_PEOPLE} with each diagnosis that it learns, all with parts A and B finished. "
            "Record more visits, and enter their diagnoses."
        )
    return people


class _TemplateChooser:
    """The distances between all controls on one sheet, from which each fold picks among its own rows."""

    def __init__(self, examples: Sequence[Example], role: str, sheet: str) -> None:
        controls: dict[int, Figure] = {}
        for row, example in enumerate(examples):
            is_control = example.label == CONTROLS and example.case.sheets.get(role) == sheet
            if is_control and (figure := example.case.blocks[role].figure):
                controls[row] = figure
        self._rows, self._figures = list(controls), list(controls.values())
        self._distances = distances_between(self._figures)

    def choose(self, rows: _Integers) -> Floats | None:
        allowed = np.flatnonzero(np.isin(self._rows, rows))
        if not len(allowed):
            return None
        return self._figures[int(allowed[medoid(self._distances[np.ix_(allowed, allowed)])])].key_points_mm
