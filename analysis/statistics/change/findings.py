"""Change over time for a reader: the pooled effects, each test's, and each domain's scores."""

import numpy as np
import pandas as pd

from trailpen.analysis.findings import Finding, Plot, Series, cell_text
from trailpen.analysis.statistics.change.hierarchical import OVERALL, Hierarchical
from trailpen.analysis.statistics.change.models import Effect, compared_names
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.statistics.frames import limits_text, p_texts
from trailpen.analysis.statistics.inference import ALPHA, normal_limits
from trailpen.analysis.statistics.plots import MONTHS, forest, over_time, spaghetti, zero_line
from trailpen.analysis.statistics.wording import listed, p_is, spoken
from trailpen.analysis.trail.trace import Floats

_UNIT = "SD of controls; higher is better"


def change_findings(cohort: Cohort, result: Hierarchical) -> list[Finding]:
    effects, (control, treated) = result.effects, compared_names(cohort)
    tests, findings = effects[effects["level"] == "test"], []
    if result.overall and len(tests) > 1:
        pooled = effects[effects["level"] != "test"]
        sentence = (
            f"Over all {len(tests)} tests, {_verdict(cohort, result.overall.effect)} "
            f"{_standing_out(pooled[pooled['level'] == 'domain'], 'domain')} The errors come from "
            f"{len(result.replicates):,} bootstrap samples of people."
        )
        overall = _difference_plot(cohort, result, OVERALL, result.overall.effect, [])
        findings.append(_effects("Change over time, pooled", sentence, pooled, [overall]))
    sentence = (
        f"Each test has its own model. Practice is the extra step of {treated} over {control} at the first "
        "retest, and trend is their extra change each year, both in SDs of the controls at baseline; "
        f"positive is better. p tests the two together. {_standing_out(tests, 'test')}"
    )
    if singular := [spoken(name) for name, model in result.models.items() if model.fit.singular]:
        sentence += f" In {listed(singular)}, a variance is 0 or a correlation is ±1: a common and valid fit."
    findings.append(_effects("Change over time, test by test", sentence, tests, []))
    if result.domains:
        parts = [(name, result.members[name], pooled.effect) for name, pooled in result.domains.items()]
    else:
        parts = [(name, [name], model.effect) for name, model in result.models.items()]
    return [*findings, *(_domain(cohort, result, *part) for part in parts)]


def _verdict(cohort: Cohort, effect: Effect) -> str:
    control, treated = compared_names(cohort)
    practice, trend = (f"{'+' * (value > 0)}{cell_text(value)}" for value in effect.estimate.tolist())
    return (
        f"{treated} {'changes' if effect.p < ALPHA else 'does not clearly change'} differently from "
        f"{control} ({p_is(effect.p)}): by {practice} SD at the first retest and {trend} SD a year, where "
        "positive is better."
    )


def _standing_out(effects: pd.DataFrame, noun: str) -> str:
    raw, adjusted = (listed(effects.loc[effects[p] < ALPHA, "name"].map(spoken)) for p in ("p", "p_bh"))
    if not raw:
        return f"No {noun} has a p below 0.05."
    return f"p is below 0.05 for {raw}; after adjusting for the number of {noun}s, for {adjusted or 'none'}."


def _effects(title: str, sentence: str, effects: pd.DataFrame, plots: list[Plot]) -> Finding:
    names = effects["name"].map(spoken).tolist()
    table = pd.DataFrame({effects["level"].iloc[0].capitalize(): names})
    for part, unit in {"practice": "SD", "trend": "SD a year"}.items():
        limits = normal_limits(effects[part].to_numpy(), effects[f"{part}_se"].to_numpy())
        table[f"{part.capitalize()}, {unit} (95% limits)"] = limits_text(limits)
        plots = [*plots, forest(f"Difference in {part}", f"{unit}, with 95% limits", names, {"": limits})]
    table["p"], table["Adjusted p"] = p_texts(effects["p"]), p_texts(effects["p_bh"])
    return Finding(title, sentence, table, plots)


def _domain(cohort: Cohort, result: Hierarchical, name: str, tests: list[str], effect: Effect) -> Finding:
    """The observed score is the mean of whichever of the domain's adjusted tests a visit has."""
    score = pd.DataFrame({test: result.models[test].adjusted for test in tests}).mean(axis=1).to_numpy()
    baseline = np.where(cohort.month[cohort.first] == 0, score[cohort.first], np.nan)[cohort.person]
    title, plots, changes = spoken(name), [], {}
    zero = zero_line(cohort.month.max())
    for kind, who in enumerate(compared_names(cohort)):
        rows = (cohort.groups.code > 0) == kind
        means = over_time(_means(cohort.month[rows], score[rows]).reset_index(), "mean", kind)
        lines = spaghetti(cohort.person[rows], cohort.month[rows], score[rows])
        plots.append(Plot(f"{title}: adjusted scores in {who}", MONTHS, _UNIT, [lines, zero, means]))
        changes[who] = _means(cohort.month[rows], (score - baseline)[rows])
    series = [over_time(change.reset_index(), who, at) for at, (who, change) in enumerate(changes.items())]
    plots.append(Plot(f"{title}: mean change from baseline", MONTHS, _UNIT, [zero, *series]))
    control, treated = changes.values()
    gap = (treated["estimate"] - control["estimate"]).dropna()
    observed = Series("points", gap.index.to_numpy(), gap.to_numpy(), "observed", 1)
    plots.append(_difference_plot(cohort, result, name, effect, [observed]))

    model = effect.difference_in_change(result.report_months)
    table = pd.DataFrame({"Month": model["month"]})
    for who, change in changes.items():
        table[f"Mean change, {who}"] = change["estimate"].reindex(model["month"]).to_numpy()
    table["Model difference (95% limits)"] = limits_text(model)
    sentence = (
        f"In {title}{f' ({listed(map(spoken, tests))})' * (tests != [name])}, {_verdict(cohort, effect)} "
        "Unlike the observed means, the model allows for who dropped out."
    )
    return Finding(f"Change in {title}", sentence, table, plots)


def _means(month: Floats, values: Floats) -> pd.DataFrame:
    """By month. The limits close up on a lone value."""
    means = pd.Series(values).groupby(month).agg(["mean", "sem"]).dropna(subset="mean").fillna(0)
    return normal_limits(*means.to_numpy().T).set_axis(means.index.rename("month"))


def _difference_plot(
    cohort: Cohort, result: Hierarchical, name: str, effect: Effect, more: list[Series]
) -> Plot:
    control, treated = compared_names(cohort)
    months = sorted({0, *result.report_months})
    series = [zero_line(months[-1]), over_time(effect.difference_in_change(months), "model", 0), *more]
    return Plot(f"{spoken(name)}: change in {treated} minus change in {control}", MONTHS, _UNIT, series)
