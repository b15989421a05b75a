"""The paper's analyses: classifiers and feature sets compared, SHAP, and validation at follow-up.

As in the paper, each task gets a classifier of its own, with its library's default settings.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from trailpen.analysis.findings import Finding, Plot, Series
from trailpen.analysis.screen.card_findings import task_text, validation_table, with_interval
from trailpen.analysis.screen.cohort import FOLDS, SEED, Cohort, Design
from trailpen.analysis.screen.forest import Integers, grow_forest
from trailpen.analysis.screen.groups import DEMOGRAPHICS, MOST_BARS, group_findings
from trailpen.analysis.screen.validation import Task, Validation, judge, tasks_of
from trailpen.analysis.trail.definitions import ALL_FEATURES, label_of
from trailpen.analysis.trail.trace import Floats
from trailpen.analysis.trail.typed_times import LONGEST_S

FOREST = "Random forest"
LEAST_RETESTED = 5
_MOST_EXPLAINED = 500


def _imputed(*steps: Any) -> Any:
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), *steps)


_CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "SVC": lambda: _imputed(StandardScaler(), SVC()),
    "AdaBoost": lambda: _imputed(AdaBoostClassifier(random_state=SEED)),
    FOREST: lambda: RandomForestClassifier(random_state=SEED),
    "GBDT": lambda: _imputed(GradientBoostingClassifier(random_state=SEED)),
    "LightGBM": lambda: LGBMClassifier(random_state=SEED, n_jobs=1, verbose=-1),
}
_CONVENTIONAL = [name for name, f in ALL_FEATURES.items() if f.family in ("person", "time", "count")]
_PAPERS = [
    name
    for name, feature in ALL_FEATURES.items()
    if feature.family in ("person", "time", "contact", "pressure", "template") or "jerk" in name
]


def paper_findings(cohort: Cohort, on_share: Callable[[float], None] = lambda share: None) -> list[Finding]:
    """On the visits of the most informed forest."""
    scope, rows = cohort.scopes[0]
    whole, tasks = cohort.design(scope, rows), tasks_of(cohort.labels)
    splits = []
    for fold in range(FOLDS):
        seen, unseen = rows[cohort.folds[rows] != fold], rows[cohort.folds[rows] == fold]
        splits.append((cohort.design(scope, seen), seen, unseen))
    sets = {
        title: held
        for title, names in {"Conventional": _CONVENTIONAL, "The paper's": _PAPERS}.items()
        if set(held := [name for name in whole.names if name in names]) - set(DEMOGRAPHICS)
        and held != whole.names
    }
    runs = [(name, whole.names) for name in _CLASSIFIERS] + [(FOREST, names) for names in sets.values()]
    results: list[list[Validation]] = []
    for classifier, names in runs:
        results.append([])
        for task in tasks:
            tick = partial(on_share, sum(map(len, results)) / (len(runs) * len(tasks)))
            results[-1].append(_validate(cohort, task, classifier, names, splits, tick))
    by_classifier = dict(zip(_CLASSIFIERS, results, strict=False))
    by_set = dict(zip(sets, results[len(_CLASSIFIERS) :], strict=True)) | {"All": by_classifier[FOREST]}
    about_sets = (
        "Conventional features are the times, the demographics, and the counts of errors, lifts and prompts. "
        "The paper's set omits the counts, and adds pen-up and pen-down time, pressure, jerk and templates."
    )
    return [
        *group_findings(cohort, whole, rows),
        _compared(
            "Classifiers",
            by_classifier,
            "Each has its default settings, with which LightGBM learns nothing from under 40 visits.",
        ),
        *([_compared("Feature sets", by_set, about_sets)] if sets else []),
        _importance(cohort, whole, rows),
        _follow_up(cohort, tasks, lambda: on_share(1)),
    ]


def _validate(
    cohort: Cohort,
    task: Task,
    classifier: str,
    names: Sequence[str],
    splits: Sequence[tuple[Design, Integers, Integers]],
    tick: Callable[[], None],
) -> Validation:
    truth, supports, judged = task.truth(cohort.classes), [], []
    for design, seen, unseen in splits:
        tick()
        # SVC does more than rank, so an unfinished part must not lie far beyond the rest.
        table = design.with_unfinished_as(LONGEST_S)[:, np.isin(design.names, names)]
        seen, unseen = seen[truth[seen] >= 0], unseen[truth[unseen] >= 0]
        if len(unseen):
            supports.append(_support(_CLASSIFIERS[classifier]().fit(table[seen], truth[seen]), table[unseen]))
            judged.append(unseen)
    rows = np.concatenate(judged)
    return judge(task.name, truth[rows], cohort.people[rows], np.concatenate(supports))


def _support(fitted: Any, table: Floats) -> Floats:
    """SVC gives margins, which rank as probabilities would."""
    if hasattr(fitted, "predict_proba"):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # LightGBM names bare columns
            return np.asarray(fitted.predict_proba(table))
    margins = fitted.decision_function(table)
    return np.asarray(softmax(margins if margins.ndim > 1 else np.column_stack([-margins, margins]), axis=1))


def _compared(title: str, results: Mapping[str, list[Validation]], method: str) -> Finding:
    means = {name: float(np.mean([row.auc for row in rows])) for name, rows in results.items()}
    best, worst = (pick(means, key=means.__getitem__) for pick in (max, min))
    sentence = (
        f"The mean AUC over the tasks runs from {means[worst]:.2f} ({worst}) to {means[best]:.2f} ({best}). "
        f"Where the intervals overlap widely, the order may be chance. {method}"
    )
    tasks = [task_text(row.task) for row in results[best]]
    table = pd.DataFrame(
        {"Task": task, "Measure": measure}
        | {
            n: with_interval(getattr(r[at], key), getattr(r[at], f"{key}_interval"))
            for n, r in results.items()
        }
        for at, task in enumerate(tasks)
        for key, measure in (("auc", "AUC"), ("accuracy", "Accuracy"))
    )
    series = []
    for colour, (name, rows) in enumerate(results.items()):
        low, high = np.array([row.auc_interval for row in rows]).T
        places = np.arange(len(rows)) + 0.14 * (colour - (len(results) - 1) / 2)
        series.append(Series("points", [row.auc for row in rows], places, name, colour, (low, high)))
    return Finding(title, sentence, table, [Plot(f"{title} compared", "AUC", series=series, y_names=tasks)])


def _importance(cohort: Cohort, design: Design, rows: Integers) -> Finding:
    forest = grow_forest(design.table[rows], cohort.classes[rows], len(cohort.labels), SEED)
    explained = np.random.default_rng(SEED).permutation(rows)[:_MOST_EXPLAINED]
    means = np.abs(forest.contributions(design.table[explained])[1]).mean(axis=(0, 2))
    order = np.argsort(-means, kind="stable")
    names, means = [label_of(design.names[at]) for at in order], means[order]
    bars = Series("bars", means[:MOST_BARS], range(len(names[:MOST_BARS])))
    return Finding(
        "What the forest uses",
        f"It leans most on: {'; '.join(names[:3])}. Each figure is how far the feature moves a class's "
        "probability, on average. Features that are alike share the credit.",
        pd.DataFrame({"Feature": names, "Mean absolute SHAP value": means}),
        [Plot("Mean absolute SHAP value", "Probability", series=[bars], y_names=names[:MOST_BARS])],
    )


def _follow_up(cohort: Cohort, tasks: Sequence[Task], tick: Callable[[], None]) -> Finding:
    scope, rows = cohort.scopes[0]
    first = cohort.first_visits(rows)
    retests = cohort.first_visits(np.setdiff1d(rows, first))
    design = cohort.design(scope, first)
    names = [name for name in design.names if name not in DEMOGRAPHICS]
    results = [
        _validate(cohort, task, FOREST, names, [(design, first, retests)], tick)
        for task in tasks
        if names
        and all(
            np.isin(cohort.classes[visits], side).sum() >= LEAST_RETESTED
            for side in task.sides
            for visits in (first, retests)
        )
    ]
    sentence = (
        f"Forests trained on first visits, without age, sex and education, judged {len(retests)} second "
        "visits. These are the same people, so this shows stability, and is not external validation."
        if results
        else f"Too few people were tested twice ({len(retests)}). It takes {LEAST_RETESTED} in each group."
    )
    return Finding("Follow-up", sentence, validation_table(results))
