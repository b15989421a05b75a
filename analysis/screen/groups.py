"""How the groups differ, at each person's first visit: the paper's tables of demographics and of features."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from trailpen.analysis.findings import NOTHING, Finding, Plot, Series, cell_text, p_text
from trailpen.analysis.screen.case import label_text
from trailpen.analysis.screen.cohort import Cohort, Design
from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.trail.definitions import ALL_FEATURES, label_of
from trailpen.analysis.trail.trace import Floats

DEMOGRAPHICS = [name for name, feature in ALL_FEATURES.items() if feature.family == "person"]
MOST_BARS = 15


def group_findings(cohort: Cohort, design: Design, rows: Integers) -> list[Finding]:
    first = cohort.first_visits(rows)
    members = [cohort.classes[first] == at for at in range(len(cohort.labels))]
    samples = {
        name: [values[held & ~np.isnan(values)] for held in members]
        for name, values in zip(design.names, design.with_unfinished_as(np.nan)[first].T, strict=True)
    }
    overall = {name: _p(name, groups) for name, groups in samples.items()}
    people = [name for name in samples if name in DEMOGRAPHICS]
    others = sorted(samples.keys() - people, key=lambda name: (np.nan_to_num(overall[name], nan=1), name))

    def table(names: list[str]) -> pd.DataFrame:
        return pd.DataFrame(_row(name, samples[name], [*map(label_text, cohort.labels)]) for name in names)

    differing = " and ".join(
        label_of(n).replace("Female", "sex").lower() for n in people if overall[n] < 0.05
    )
    about_people = (
        f"The groups differ in {differing}, which a model can use in place of cognition."
        if differing
        else "The groups do not clearly differ in these."
    )
    about_features = (
        f"{sum(overall[name] < 0.05 for name in others)} of {len(others)} features differ between the groups "
        f"at p < 0.05 (one-way ANOVA, unadjusted, so about {0.05 * len(others):.0f} would by chance)."
    )
    strongest = others[:MOST_BARS]
    bars = Series("bars", [-np.log10(max(overall[n], 1e-300)) for n in strongest], range(len(strongest)))
    plot = Plot("The clearest differences", "-log10 p", series=[bars], y_names=[*map(label_of, strongest)])
    method = " Means (SD) are compared by ANOVA, and sex by chi-square."
    findings = [Finding("Demographics", about_people + method, table(people))] if people else []
    return findings + ([Finding("Each feature", about_features, table(others), [plot])] if others else [])


def _row(name: str, groups: list[Floats], labels: list[str]) -> dict[str, str]:
    def summary(values: Floats) -> str:
        if len(values) < 2:
            return NOTHING
        if name == "female":
            return f"{values.sum():.0f} of {len(values)}"
        return f"{cell_text(float(values.mean()))} ({cell_text(float(values.std(ddof=1)))})"

    pairs = combinations(range(len(groups)), 2) if len(groups) == 3 else ()
    return (
        {"Feature": ALL_FEATURES[name].heading if name in ALL_FEATURES else name}
        | {f"{label} ": summary(values) for label, values in zip(labels, groups, strict=True)}
        | {"p": p_text(_p(name, groups))}
        | {f"p, {labels[a]} v {labels[b]}": p_text(_p(name, [groups[a], groups[b]])) for a, b in pairs}
    )


def _p(name: str, groups: list[Floats]) -> float:
    if min(map(len, groups)) < 2 or not np.ptp(np.concatenate(groups)):
        return np.nan
    if name == "female":
        counts = [[values.sum(), (1 - values).sum()] for values in groups]
        return float(stats.chi2_contingency(counts, correction=False).pvalue)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # constant within each group
        return float(stats.f_oneway(*groups).pvalue)
