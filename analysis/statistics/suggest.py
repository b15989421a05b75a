"""A first guess at a plan, from a table's names and values, for its owner to confirm."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.headings import DIAGNOSIS_OF
from trailpen.analysis.statistics.change.models import LEAST_IN_GROUP
from trailpen.analysis.statistics.cohort import Cohort, read_cohort
from trailpen.analysis.statistics.composite.adjust import LEAST_CONTROLS
from trailpen.analysis.statistics.composite.boxcox import box_cox
from trailpen.analysis.statistics.composite.trajectory import outcomes_of
from trailpen.analysis.statistics.mmse.columns import TAKING
from trailpen.analysis.statistics.mmse.person import CATEGORIES
from trailpen.analysis.statistics.plan import Measure, Method, Plan, Roles
from trailpen.analysis.table import categories, find_column, is_numeric, key_of, texts

_OTHER_NAMES = {
    "participant": "participant_id subject subject_id patient patient_id person id record_id ptid rid code",
    "group": "diagnosis dx arm treatment cohort condition",
    "month": "months visit_month planned_month timepoint time visit",
    "age": "age_years age_at_visit",
    "sex": "gender",
    "set": "half split",
    "version": "mmse_version",
    "apoe": "apoe_genotype genotype",
} | {name: f"mmse_{name}" for name in CATEGORIES}
_COVARIATES = (
    "education education_years years_of_education educ",
    "depression cesd ces_d gds phq9 phq_9 bdi",
)


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words in a `key_of`."""
    return re.compile(rf"(^|_)({pattern})(\d*_|\d*$)")


_CONTROL = _words(r"controls?|ctrl|ctl|healthy|normal|hc|nc|cn|cc|nsc|placebo|reference|unimpaired|no|non|0")
_LOWER_IS_BETTER = _words(
    r"s|ms|secs?|seconds|time|rt|latency|reaction|errors?|lifts|trails?|tmt[ab]?|pegs?|pegboard|adas|cdr"
)
_EXPORTED_SCORE = re.compile(r"score_.*|[ab]_completion_s|mmse_total")
_NO_SCORE = _words(r"id|date|year|months?|days?|visit|site|form|exact")
_DOMAINS = {
    "global": _words(r"mmse|moca|adas|cdr|ace"),
    "executive": _words(r"(trails?|tmt)_?b|stroop"),
    "motor_speed": _words(r"pegs?|pegboard|tapping"),
    "psychomotor_speed": _words(r"(trails?|tmt)_?a|alphabet|symbol|coding|reaction"),
    "attention": _words(r"attention|span|concentration|working"),
    "visuoconstruction": _words(r"copy|blocks?|clock|cubes"),
    "visual_memory": _words(r"figure|bvrt"),
    "verbal_memory": _words(r"list|ravlt|avlt|hvlt|cvlt|story|logical"),
    "language": _words(r"naming|fluency|animals|bnt"),
}
_LEAST = LEAST_CONTROLS["linear"][0]


def suggest_plan(table: pd.DataFrame, methods: Sequence[Method]) -> Plan:
    """It finds no fault with the table: that is left to the run."""
    table = table.rename(columns=str)
    table = table.loc[:, ~table.columns.duplicated()]
    found = {role: find_column(table, role, *others.split()) for role, others in _OTHER_NAMES.items()}
    if "mmse" not in methods and not all(found[name] for name in CATEGORIES):
        # Without its four fellows, a column such as `attention` is a test in its own right.
        found |= dict.fromkeys(CATEGORIES)
    roles = Roles(**{role: column for role, column in found.items() if column})
    covariates = [found["age"], found["sex"], *(find_column(table, *names.split()) for names in _COVARIATES)]
    others = [name for name in table.columns if name.strip() and name not in (*found.values(), *covariates)]
    flags = [name for name in others if _is_flag(table, name)]
    scores = [name for name in others if name not in flags and _is_score(table, name)]
    if "simulated" in table:  # a Trailpen export, where scores and medications stand among many features
        flags = [name for name in flags if name.startswith("takes_")]
        scores = [name for name in scores if _EXPORTED_SCORE.fullmatch(name)]
    parts = [column for name in CATEGORIES if (column := found[name])]

    keys: dict[str, object] = {"methods": methods, "roles": roles}
    if "mmse" in methods:
        keys["medications"] = _distinct(flags)
    if "clustering" in methods:
        keys["columns"] = _distinct(parts if len(parts) == len(CATEGORIES) else scores)
    if {"norms", "trajectory", "hierarchical"} & set(methods):
        keys["tests"] = [_measure(name) for name in _distinct(scores or parts)]
        keys["control"] = found["group"] and _control(table, found["group"])
    if "hierarchical" in methods:
        baseline = table[np.isin(texts(table, found["month"]), ("0", "0.0"))] if found["month"] else table
        keys["covariates"] = [name for name in covariates if name and _well_filled(baseline, name, 0.8)]
    plan = Plan.model_validate(keys)
    if {"norms", "trajectory"} & set(methods):
        with suppress(AnalysisError):
            plan = _fitted_to(read_cohort(table, plan).with_groups())
    if "trajectory" in methods:
        plan = plan.model_copy(update={"outcomes": outcomes_of(plan)})
    return plan


def _distinct(names: list[str]) -> list[str]:
    return list({key_of(name): name for name in names}.values())


def _is_flag(table: pd.DataFrame, name: str) -> bool:
    cells = {cell.casefold().removesuffix(".0") for cell in np.unique(texts(table, name)).tolist()} - {""}
    return bool(cells) and cells <= set(TAKING) and not _LOWER_IS_BETTER.search(key_of(name))


def _is_score(table: pd.DataFrame, name: str) -> bool:
    return is_numeric(table, name) and not _NO_SCORE.search(key_of(name)) and _well_filled(table, name, 0.5)


def _well_filled(table: pd.DataFrame, name: str, share: float) -> bool:
    cells = texts(table, name)
    return len(np.unique(cells[cells != ""])) > 1 and bool((cells != "").mean() >= share)


def _measure(name: str) -> Measure:
    domain = next((domain for domain, words in _DOMAINS.items() if words.search(key_of(name))), None)
    return Measure(name=name, direction=-1 if _LOWER_IS_BETTER.search(key_of(name)) else 1, domain=domain)


def _control(table: pd.DataFrame, column: str) -> str | None:
    """The largest group whose name says so, or else the largest that has no diagnosis for a name."""
    cells = categories(table, column)
    names, counts = np.unique(cells[cells != ""], return_counts=True)
    by_size: list[str] = names[np.argsort(-counts, kind="stable")].tolist()
    by_size = [name for name in by_size if DIAGNOSIS_OF.get(key_of(name), "healthy") == "healthy"]
    return min(by_size, key=lambda name: not _CONTROL.search(key_of(name)), default=None)


def _fitted_to(cohort: Cohort) -> Plan:
    """Adds what the values decide: logarithms, groups and visits with people enough, and a change point."""
    plan = cohort.plan
    followed = np.bincount(cohort.groups.code[cohort.first], np.bincount(cohort.person) > 1) >= LEAST_IN_GROUP
    if "trajectory" in plan.methods and followed[0] and 1 < followed.sum() < len(followed):
        plan = plan.model_copy(update={"groups": tuple(compress(cohort.groups.names, followed))})
        cohort = cohort.only(followed[cohort.groups.code])
    names, code = cohort.groups
    scores = np.array([cohort.values(test.name) for test in cohort.tests])
    complete = np.isfinite(scores + cohort.age).all(axis=0)
    every, usable = np.unique(cohort.month).tolist(), []
    for month in every:
        sizes = np.bincount(code[complete & (cohort.month == month)], minlength=len(names))
        if sizes[0] >= _LEAST and (sizes.all() or "trajectory" not in plan.methods):
            usable.append(month)
    if not usable:
        return plan
    rows, tests = complete & (code == 0) & (cohort.month == usable[0]), []
    for test, score in zip(cohort.tests, scores, strict=True):
        # Times are skewed as a rule, so they need no evidence against the plain score.
        advice = box_cox(cohort.age[rows], score[rows])
        log = not (score <= 0).any() and advice.allows(0) and (test.direction < 0 or not advice.allows(1))
        tests.append(test.model_copy(update={"log": bool(log)}))
    knot = usable[1] if len(usable) > 2 and "trajectory" in plan.methods else None
    visits = tuple(usable) if usable != every else ()
    return plan.model_copy(update={"tests": tuple(tests), "visits": visits, "change_point": knot})
