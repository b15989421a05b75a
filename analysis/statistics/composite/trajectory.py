"""The group-by-visit model of an outcome, with its contrasts and its change-point form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.cohort import Cohort, Progress
from trailpen.analysis.statistics.composite.intercepts import (
    INTERCEPT,
    InterceptModel,
    Terms,
    fit_intercepts,
    matrix,
)
from trailpen.analysis.statistics.composite.scores import Norms
from trailpen.analysis.statistics.frames import stacked, whole
from trailpen.analysis.statistics.inference import benjamini_hochberg
from trailpen.analysis.statistics.plan import Outcome, Plan
from trailpen.analysis.table import key_of
from trailpen.analysis.trail.trace import Floats

_MOST_CELLS = 120


@dataclass(frozen=True)
class Trajectory:
    outcome: Outcome
    model: InterceptModel
    f_type3: pd.DataFrame
    contrasts: pd.DataFrame
    #: The model's mean for each group and visit; with age, at the mean age.
    means: pd.DataFrame
    #: Two straight pieces, and their slopes per month. None without a change point.
    change_point: InterceptModel | None
    slopes: pd.DataFrame | None
    #: For each row of the cohort.
    values: Floats

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"contrasts": self.contrasts, "means": self.means}
        f_tests = {"sequential": self.model.f_sequential, "type3": self.f_type3}
        terms = {"group_by_visit": self.model.fixed}
        if self.change_point and self.slopes is not None:
            tables["slopes"] = self.slopes
            f_tests["change_point"] = self.change_point.f_sequential
            terms["change_point"] = self.change_point.fixed
        return tables | {"f_tests": stacked(f_tests, "kind"), "trajectory_terms": stacked(terms, "model")}


@dataclass(frozen=True)
class _Layout:
    groups: tuple[str, ...]
    months: Floats
    with_age: bool

    def by_visit(self, group: Indices, month: Floats, age: Floats, sum_to_zero: bool = False) -> Terms:
        visits = [f"visit{each:g}" for each in self.months]
        times = {"visit": _coded(np.searchsorted(self.months, month), visits, sum_to_zero)}
        return self._crossed(group, age, times, sum_to_zero)

    def by_piece(self, group: Indices, month: Floats, age: Floats, knot: float) -> Terms:
        pieces = {"early": np.minimum(month, knot), "late": np.maximum(month - knot, 0)}
        return self._crossed(group, age, {name: {name: column} for name, column in pieces.items()}, False)

    def _crossed(self, group: Indices, age: Floats, times: Terms, sum_to_zero: bool) -> Terms:
        groups = _coded(group, [f"group{name}" for name in self.groups], sum_to_zero)
        terms: dict[str, Mapping[str, Floats]] = {INTERCEPT: {INTERCEPT: np.ones(len(group))}}
        terms |= ({"age": {"age": age}} if self.with_age else {}) | {"group": groups} | dict(times)
        for term, columns in times.items():
            terms[f"group:{term}"] = {f"{g}:{t}": groups[g] * columns[t] for t, g in product(columns, groups)}
        return terms


def outcomes_of(plan: Plan) -> tuple[Outcome, ...]:
    """By default each raw test; with norms, as in the paper, with age and after the combined scores."""
    normed = "norms" in plan.methods
    combined = (Outcome(name="composite"), Outcome(name="pca"))[: len(plan.tests) * normed]
    return plan.outcomes or (*combined, *(Outcome(name=test.name, with_age=normed) for test in plan.tests))


def analyse_trajectories(cohort: Cohort, norms: Norms | None, progress: Progress) -> dict[str, Trajectory]:
    if not (outcomes := outcomes_of(cohort.plan)):
        raise AnalysisError("The plan names nothing to follow over time. List columns under `outcomes`.")
    derived = {key_of(name): values for name, values in norms.columns.items()} if norms else {}
    results = {}
    for done, outcome in enumerate(outcomes):
        y = derived[key_of(outcome.name)] if key_of(outcome.name) in derived else cohort.scores(outcome.name)
        tick = partial(progress, f"Modelling {outcome.name} by group and visit", done / len(outcomes))
        results[outcome.name] = _trajectory(cohort, outcome, y, tick)
    return results


def _trajectory(cohort: Cohort, outcome: Outcome, values: Floats, tick: Callable[[], None]) -> Trajectory:
    (names, code), knot = cohort.compared_groups(), cohort.plan.change_point
    age = cohort.age if outcome.with_age else np.zeros(len(code))
    rows = np.isfinite(values + age)
    y, person, observed = values[rows], cohort.person[rows], (code[rows], cohort.month[rows], age[rows])
    layout = _Layout(names, np.unique(cohort.month[rows]), outcome.with_age)
    _check_cells(outcome.name, layout, code[rows], cohort.month[rows])
    terms = layout.by_visit(*observed)
    model = fit_intercepts(outcome.name, y, terms, person, tick)
    recoding = np.linalg.lstsq(matrix(layout.by_visit(*observed, sum_to_zero=True)), matrix(terms))[0].astype(
        float
    )

    group, month = np.arange(len(names)).repeat(len(layout.months)), np.tile(layout.months, len(names))
    cells = matrix(layout.by_visit(group, month, np.full(len(group), age[rows].mean())))
    means = pd.DataFrame({"group": np.array(names)[group], "month": whole(month)})
    means = means.join(model.contrasts(cells, model.df["group"])[["estimate", "se", "lower", "upper"]])
    contrasts = _contrasts(cohort, layout, model, cells.reshape(len(names), len(layout.months), -1))

    pieces = slopes = None
    if knot is not None and layout.months[0] < knot < layout.months[-1] and len(layout.months) > 2:
        pieces = fit_intercepts(outcome.name, y, layout.by_piece(*observed, knot), person, tick)
        slopes = _slopes(layout, pieces, knot)
    elif knot is not None:
        cohort.note(
            f"{outcome.name} has no change-point model: that needs three visits, with month {knot:g} between "
            "the first and the last."
        )
    return Trajectory(outcome, model, model.f_marginal(recoding), contrasts, means, pieces, slopes, values)


def _check_cells(name: str, layout: _Layout, group: Indices, month: Floats) -> None:
    if len(layout.months) < 2:
        raise AnalysisError(f"Column {name!r} has scores at fewer than two visits. Add follow-up visits.")
    if len(layout.months) * len(layout.groups) > _MOST_CELLS:
        raise AnalysisError(
            f"Column {name!r} has scores at {len(layout.months)} different months in {len(layout.groups)} "
            "groups, too many to compare. Give the planned visit as the month, not the exact time."
        )
    for code, who in enumerate(layout.groups):
        if len(empty := np.setdiff1d(layout.months, month[group == code])):
            raise AnalysisError(
                f"Column {name!r} has no score in group {who!r} at month {empty[0]:g}. Leave out that visit "
                "or that group (see `visits` and `groups` in the plan)."
            )


def _contrasts(cohort: Cohort, layout: _Layout, model: InterceptModel, cells: Floats) -> pd.DataFrame:
    """`cells[group, visit]` is the row of the design that gives that mean."""
    names, months, focus = layout.groups, whole(layout.months).tolist(), cohort.plan.focus
    in_focus = [cohort.group_named(focus, "focus")] if focus else names[1:]
    labels: list[tuple[object, ...]] = []
    rows, df, family = [], [], []
    for (other, group), visit in product(combinations(range(len(names)), 2), range(len(months))):
        labels.append(("difference", names[group], names[other], months[visit], None))
        rows.append(cells[group, visit] - cells[other, visit])
        df.append(model.df["group"])
        family.append(other == 0)
    for group, (before, visit) in product(range(len(names)), pairwise(range(len(months)))):
        labels.append(("change", names[group], None, months[visit], months[before]))
        rows.append(cells[group, visit] - cells[group, before])
        df.append(model.df["visit"])
        family.append(names[group] in in_focus)
    table = pd.DataFrame(labels, columns=["kind", "group", "versus", "month", "from_month"])
    table = table.join(model.contrasts(np.array(rows), df)).assign(in_family=family)
    return table.assign(p_bh=benjamini_hochberg(table["p"].where(table["in_family"])))


def _slopes(layout: _Layout, model: InterceptModel, knot: float) -> pd.DataFrame:
    count = len(layout.groups)
    group, month = np.arange(count).repeat(3), np.tile([knot - 1, knot, knot + 1], count)
    around = matrix(layout.by_piece(group, month, np.zeros(len(group)), knot)).reshape(count, 3, -1)
    labels = pd.DataFrame(product(layout.groups, ("early", "late")), columns=["group", "piece"])
    rows = np.diff(around, axis=1).reshape(2 * count, -1)
    return labels.join(model.contrasts(rows, [model.df["early"], model.df["late"]] * count))


def _coded(codes: Indices, labels: list[str], sum_to_zero: bool) -> dict[str, Floats]:
    """A column for each level but the first, which is 0 in all of them, or else -1."""
    return {label: 1.0 * (codes == at) - sum_to_zero * (codes == 0) for at, label in enumerate(labels) if at}
