"""The hierarchical model of one test: how the groups differ in a practice step and a yearly trend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.cohort import Cohort, refuse_repeats
from trailpen.analysis.statistics.frames import whole
from trailpen.analysis.statistics.inference import normal_limits
from trailpen.analysis.statistics.mixed.reml import Fit, MixedModel
from trailpen.analysis.statistics.plan import Measure
from trailpen.analysis.statistics.wording import counted, listed
from trailpen.analysis.table import ages, categories, column_named, is_numeric, sexes
from trailpen.analysis.trail.trace import Floats

#: The last two terms of the model are the group differences in practice and in trend.
EFFECT = slice(-2, None)
LEAST_IN_GROUP = 3
_MOST_LEVELS = 10


@dataclass(frozen=True)
class Effect:
    """The other groups minus the controls, in the controls' baseline SDs. Positive is better."""

    #: The step at the first retest, and the trend per year.
    estimate: Floats
    covariance: Floats

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def wald(self) -> float:
        """Of both being 0."""
        return float(self.estimate @ np.linalg.solve(self.covariance, self.estimate))

    @property
    def p(self) -> float:
        """The tail of chi-square on 2 df."""
        return float(np.exp(-self.wald / 2))

    def difference_in_change(self, at_months: Sequence[float]) -> pd.DataFrame:
        """From baseline, with 95% limits."""
        month = np.array(at_months, float)
        rows = np.column_stack([month > 0, month / 12])
        table = normal_limits(rows @ self.estimate, np.sqrt(np.vecdot(rows @ self.covariance, rows)))
        table.insert(0, "month", whole(month))
        return table


@dataclass(frozen=True)
class ChangeModel:
    test: Measure
    #: The mean and SD of the controls at baseline.
    center: float
    scale: float
    #: `random[0]` belongs to the controls, and `random[1]` to the others.
    fit: Fit
    #: For each row of the cohort: the standardised score less the covariates' part, 0 for a typical control.
    adjusted: Floats

    @property
    def effect(self) -> Effect:
        return Effect(self.fit.coefficients[EFFECT], self.fit.covariance[EFFECT, EFFECT])


class Design:
    """The terms that all tests share."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort, plan = cohort, cohort.plan
        refuse_repeats(cohort.table, [*plan.covariates, *(test.name for test in cohort.tests)])
        names, code = cohort.compared_groups()
        if len(names) > 2:
            cohort.note(
                f"The model of change takes {listed(names[1:])} together. To compare one of them with "
                f"{names[0]}, choose those two groups."
            )
        self._kind = np.minimum(code, 1)
        self._years = (cohort.values(plan.time) if plan.time else cohort.month) / 12
        self._covariates: dict[str, Floats] = {}
        for name in plan.covariates:
            self._covariates |= _covariate(cohort, name)
        treated, practice = self._kind.astype(float), (cohort.month > 0).astype(float)
        own = {"treated": treated, "practice": practice, "years": self._years}
        own |= {"treated:practice": treated * practice, "treated:years": treated * self._years}
        covariates = {
            f"{name} (covariate)" if name in own else name: x for name, x in self._covariates.items()
        }
        self._columns = {"(Intercept)": np.ones(len(code)), **covariates, **own}
        self._complete = np.isfinite(np.array([*self._columns.values()])).all(axis=0)
        if untimed := int(np.isnan(self._years).sum()):
            cohort.note(
                f"Left out of the model of change for lacking {plan.time}: {counted(untimed, 'row')}."
            )

    def fitted(self, test: Measure, tick: Callable[[], None]) -> tuple[ChangeModel, MixedModel]:
        cohort = self._cohort
        raw = cohort.scores(test.name)
        baseline = (self._kind == 0) & (cohort.month == 0) & np.isfinite(raw)
        if baseline.sum() < LEAST_IN_GROUP or not np.ptp(raw[baseline]):
            raise AnalysisError(
                f"Column {test.name!r} has {counted(int(baseline.sum()), 'score')} from controls at month 0. "
                f"Its scale needs at least {LEAST_IN_GROUP}, not all the same. Add controls, or leave it out."
            )
        center, scale = float(raw[baseline].mean()), float(raw[baseline].std(ddof=1))
        y = test.direction * (raw - center) / scale
        self._check_follow_up(test.name, y)
        rows = self._complete & np.isfinite(y)
        columns = {name: column[rows] for name, column in self._columns.items()}
        model = MixedModel(
            test.name, y[rows], columns, cohort.person[rows], self._years[rows], self._kind[rows], tick
        )
        for column, coefficient in zip(self._covariates.values(), model.fit.coefficients[1:], strict=False):
            y = y - coefficient * column
        adjusted = y - y[baseline & rows].mean()
        return ChangeModel(test, center, scale, model.fit, adjusted), model

    def _check_follow_up(self, name: str, y: Floats) -> None:
        cohort = self._cohort
        for kind, who in enumerate(compared_names(cohort)):
            rows = self._complete & np.isfinite(y) & (self._kind == kind)
            later = rows & (cohort.month > 0)
            followed = int((np.bincount(cohort.person[rows]) > 1).sum())
            if followed < LEAST_IN_GROUP or len(np.unique(self._years[later])) < 2 or (later == rows).all():
                raise AnalysisError(
                    f"Column {name!r} has too few visits in group {who} to tell practice from trend. Each "
                    f"group needs scores at baseline and at two later times, and {LEAST_IN_GROUP} people "
                    "seen more than once, with every covariate. Add visits, or use the group-by-visit "
                    "model."
                )


def compared_names(cohort: Cohort) -> tuple[str, str]:
    """The controls, and all the others as one."""
    return cohort.groups.names[0], " + ".join(cohort.groups.names[1:])


def _covariate(cohort: Cohort, name: str) -> dict[str, Floats]:
    """Its value in each person's first row: a number, 1 for a man, or a flag for each level but the first."""
    table, column = cohort.table, column_named(cohort.table, name)
    if column == cohort.optional("age"):
        columns = {name: ages(table, column)[cohort.first]}
    elif is_numeric(table, column):
        columns = {name: cohort.values(column)[cohort.first]}
    else:
        is_sex = column == cohort.optional("sex")
        cells = (sexes if is_sex else categories)(table, column)[cohort.first]
        levels = sorted(set(cells.tolist()) - {""}, key=str.casefold)
        if len(levels) > _MOST_LEVELS:
            raise AnalysisError(f"Column {name!r} has {len(levels)} different texts. Use fewer, or numbers.")
        marked = {name: "male"} if is_sex else {f"{name}={level}": level for level in levels[1:]}
        columns = {term: np.where(cells == "", np.nan, cells == level) for term, level in marked.items()}
    values = next(iter(columns.values()), np.zeros(1))
    if len(np.unique(values[np.isfinite(values)])) < 2:
        raise AnalysisError(
            f"Column {name!r} is constant or empty at baseline. Leave it out of `covariates`."
        )
    if lacking := int(np.isnan(values).sum()):
        who = counted(lacking, "participant")
        cohort.note(f"Left out of the model of change for lacking {name} at the first visit: {who}.")
    return {term: values[cohort.person] for term, values in columns.items()}
