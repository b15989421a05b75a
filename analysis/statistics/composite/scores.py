"""A cohort's Z-scores, their composite and first principal component, and its deficits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.cohort import Cohort, Progress
from trailpen.analysis.statistics.composite.adjust import LEAST_CONTROLS, Adjusted, adjusted
from trailpen.analysis.statistics.composite.curves import combined
from trailpen.analysis.statistics.inference import between_share, equal_proportions, fisher_p
from trailpen.analysis.statistics.wording import counted, listed
from trailpen.analysis.table import refuse_rows
from trailpen.analysis.trail.trace import Floats

COMBINED = ("composite", "pca", "pca_control_scaled", "deficit")
_DEFICIT_COLUMNS = (
    *("month", "group", "deficits", "n", "control_deficits", "control_n", "min_expected"),
    *("fisher_p", "chisq", "chisq_p", "yates_p", "chosen", "p"),
)


@dataclass(frozen=True)
class Visit:
    """How the tests are combined at one visit, from the people who have them all."""

    month: float
    n_complete: int
    n_complete_controls: int
    control_correlation: Floats
    composite_divisor: float
    pca_center: Floats
    pca_loadings: Floats
    pca_eigenvalue: float
    pca_variance_share: float


class AgeByGroup(NamedTuple):
    """One-way ANOVA of age at each person's first visit. Comparing residuals is fair if ages are alike."""

    f: float
    p: float
    #: The correlation ratio: 0 if the groups' mean ages are equal, 1 if the group tells the age.
    eta: float


@dataclass(frozen=True)
class Norms:
    #: A row for each row of the table.
    scores: pd.DataFrame
    #: The numeric columns of `scores`, in the cohort's order.
    columns: dict[str, Floats]
    age_models: list[Adjusted]
    visits: list[Visit]
    deficit_tests: pd.DataFrame
    #: None with only one group.
    age_by_group: AgeByGroup | None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tests = list(dict.fromkeys(model.test.name for model in self.age_models))
        loadings = [
            (visit.month, test, loading, center, visit.pca_variance_share, visit.composite_divisor)
            for visit in self.visits
            for test, loading, center in zip(tests, visit.pca_loadings, visit.pca_center, strict=True)
        ]
        names = ["month", "test", "pca_loading", "pca_center", "pca_variance_share", "composite_divisor"]
        return {
            "scores": self.scores,
            "age_models": pd.DataFrame([model.summary for model in self.age_models]),
            "loadings": pd.DataFrame(loadings, columns=names),
            "deficits": self.deficit_tests,
        }


def analyse_norms(cohort: Cohort, progress: Progress) -> Norms:
    models, columns = _z_scores(cohort, progress)
    z = np.column_stack([columns[f"{test.name}_z"] for test in cohort.tests])
    complete, results = np.isfinite(z).all(axis=1), np.full((len(COMBINED), len(z)), np.nan)
    if not complete.any():
        raise AnalysisError("No row has an age and every test, so there is no composite. Use fewer tests.")
    if not complete.all():
        lacking = counted(int((~complete).sum()), "row")
        cohort.note(
            f"No composite, for lack of a test or the age: {lacking}. Their other Z-scores are given."
        )
    visits = []
    for month in np.unique(cohort.month[complete]).tolist():
        rows = np.flatnonzero(complete & (cohort.month == month))
        visit, results[:, rows] = _combine(cohort, month, rows, z[rows])
        visits.append(visit)
    columns |= dict(zip(COMBINED, results, strict=True))
    outside = np.zeros(len(z), int)
    for model in models:
        outside[model.rows] |= model.outside
    shown: dict[str, object] = {"group": np.array(cohort.groups.names)[cohort.groups.code], **columns}
    shown |= {"deficit": pd.Series(columns["deficit"]).astype("Int64").array, "age_extrapolated": outside}
    deficits = _deficit_tests(cohort, columns["deficit"])
    return Norms(cohort.frame(shown), columns, models, visits, deficits, _age_by_group(cohort))


def _z_scores(cohort: Cohort, progress: Progress) -> tuple[list[Adjusted], dict[str, Floats]]:
    columns: dict[str, Floats] = {}
    models, control = [], cohort.groups.code == 0
    for done, test in enumerate(cohort.tests):
        score, results = cohort.scores(test.name), np.full((3, len(control)), np.nan)
        if test.log:
            cause = "has no logarithm. Correct it, or turn off `log` for this test."
            refuse_rows(cohort.table, test.name, score <= 0, cause)
        for month in np.unique(cohort.month).tolist():
            progress(f"Adjusting {test.name} for age", done / len(cohort.tests))
            rows = np.flatnonzero((cohort.month == month) & np.isfinite(score + cohort.age))
            if not len(rows):
                cohort.note(f"Nobody has both {test.name} and an age at month {month:g}.")
                continue
            models.append(model := adjusted(test, month, rows, cohort.age[rows], score[rows], control[rows]))
            results[:, rows] = model.fitted, model.z, model.other_z
        endings = ("fitted", "z", "z_external" if test.adjust == "linear" else "z_simple")
        columns |= {f"{test.name}_{ending}": values for ending, values in zip(endings, results, strict=True)}
    return models, columns


def _combine(cohort: Cohort, month: float, rows: Indices, z: Floats) -> tuple[Visit, Floats]:
    """The visit, and the values of COMBINED for its complete rows."""
    control, least = cohort.groups.code[rows] == 0, LEAST_CONTROLS["linear"][0]
    directions = np.array([test.direction for test in cohort.tests])
    where = f"Columns {listed(repr(test.name) for test in cohort.tests)}, month {month:g}"
    if control.sum() < least or np.ptp(z[control], axis=0).min() < 1e-9:
        raise AnalysisError(
            f"{where}: too few controls have every test ({control.sum()}); {least} with differing scores are "
            "needed. Add controls, or leave out a test or the visit (see `visits` in the plan)."
        )
    correlation = np.atleast_2d(np.corrcoef(z[control].T))
    if (variance := directions @ correlation @ directions) < 1e-9:
        raise AnalysisError(f"{where}: the tests cancel each other out. Check their directions.")
    composite, deficit = combined(z * directions, np.sqrt(variance))
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(z.T)))
    loadings = vectors[:, -1] * (-1 if vectors[:, -1] @ directions < 0 else 1)
    pca = (z - z.mean(axis=0)) @ loadings / np.sqrt(values[-1])
    visit = Visit(
        month=month,
        n_complete=len(z),
        n_complete_controls=int(control.sum()),
        control_correlation=correlation,
        composite_divisor=float(np.sqrt(variance)),
        pca_center=z.mean(axis=0),
        pca_loadings=loadings,
        pca_eigenvalue=float(values[-1]),
        pca_variance_share=float(values[-1] / values.sum()),
    )
    return visit, np.array([composite, pca, (pca - pca[control].mean()) / pca[control].std(ddof=1), deficit])


def _deficit_tests(cohort: Cohort, deficit: Floats) -> pd.DataFrame:
    """Each group against the controls, at each visit where it has people."""
    (names, code), known, tests = cohort.groups, np.isfinite(deficit), []
    for month in np.unique(cohort.month[known]).tolist():
        rows = known & (cohort.month == month)
        sizes, hits = np.bincount(code[rows]), np.bincount(code[rows], deficit[rows]).astype(int)
        for group in np.flatnonzero(sizes)[1:].tolist():
            counts, pair = (
                [int(count[at]) for at in (group, 0) for count in (hits, sizes)],
                np.array([group, 0]),
            )
            pearson, yates = (equal_proportions(hits[pair], sizes[pair], fix) for fix in (False, True))
            fisher = fisher_p(*counts)
            results = (pearson.min_expected, fisher, pearson.chisq, pearson.p, yates.p)
            chosen = ("fisher", fisher) if pearson.min_expected < 5 else ("chisq", pearson.p)
            tests.append((month, names[group], *counts, *results, *chosen))
    return pd.DataFrame(tests, columns=_DEFICIT_COLUMNS)


def _age_by_group(cohort: Cohort) -> AgeByGroup | None:
    rows = cohort.first[np.isfinite(cohort.age[cohort.first])]
    groups = len(np.unique(cohort.groups.code[rows]))
    if not 1 < groups < len(rows):
        return None
    share = between_share(cohort.age[rows], cohort.groups.code[rows])
    f = share / (groups - 1) / (max(1 - share, 1e-300) / (len(rows) - groups))
    return AgeByGroup(f, float(special.fdtrc(groups - 1, len(rows) - groups, f)), share**0.5)
