"""The group-by-visit models for a reader."""

import numpy as np
import pandas as pd

from trailpen.analysis.findings import Finding, Plot, Series
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.statistics.composite.trajectory import Trajectory
from trailpen.analysis.statistics.frames import limits_text, p_texts, stacked
from trailpen.analysis.statistics.inference import ALPHA
from trailpen.analysis.statistics.plots import MONTHS, MOST_LINES, forest, over_time, spaghetti
from trailpen.analysis.statistics.wording import listed, p_is, people, spoken

_TITLES = {"composite": "composite Z", "pca": "PCA score"}
_FAR_Z = 3
_TERMS = {"age": "Age", "group": "Group", "visit": "Visit", "group:visit": "Group by visit"}


def trajectory_findings(
    cohort: Cohort, results: dict[str, Trajectory], reruns: dict[str, Trajectory]
) -> list[Finding]:
    findings = []
    for name, result in results.items():
        findings.append(_contrasts(cohort, result))
        if name in reruns:
            findings.append(_rerun(cohort, result, reruns[name]))
    findings.append(_f_tests(results))
    if slopes := {_title(result): result.slopes for result in results.values() if result.slopes is not None}:
        findings.append(_slopes(cohort, slopes))
    return findings


def _title(result: Trajectory) -> str:
    return _TITLES.get(result.outcome.name, spoken(result.outcome.name))


def _names(contrasts: pd.DataFrame) -> list[str]:
    return [
        f"{row.group} minus {row.versus}, month {row.month:g}"
        if row.kind == "difference"
        else f"{row.group}, month {row.from_month:g} to {row.month:g}"
        for row in contrasts.itertuples()
    ]


def _contrasts(cohort: Cohort, result: Trajectory) -> Finding:
    (names, code), title, contrasts = cohort.groups, _title(result), result.contrasts
    f_test = result.model.f_sequential.set_index("term")["p"]
    clear = contrasts[(contrasts["p_bh"] < ALPHA) & (contrasts["kind"] == "difference")]
    gaps = "; ".join(
        f"{group} is {'above' if above else 'below'} {names[0]} at month {listed(months)}"
        for (group, above), months in clear.groupby(["group", clear["estimate"] > 0])["month"]
    )
    sentence = (
        f"Over all visits the groups {'differ' if f_test['group'] < ALPHA else 'do not clearly differ'} in "
        f"{title}{', allowing for age' * result.outcome.with_age} ({p_is(f_test['group'])}), and they "
        f"{'change' if f_test['group:visit'] < ALPHA else 'do not clearly change'} in different ways "
        f"({p_is(f_test['group:visit'])}). After adjusting for the number of comparisons, "
        f"{gaps or f'no group clearly differs from {names[0]} at any visit'}."
    )
    if result.outcome.name == "composite" and not cohort.plan.exclude:
        far = np.unique(cohort.participant[np.abs(result.values) > _FAR_Z])
        sentence += f" Beyond ±{_FAR_Z} at some visit, and so possible outliers: {listed(far)}." * bool(
            len(far)
        )
    table = pd.DataFrame({"Comparison": _names(contrasts), "Estimate (95% limits)": limits_text(contrasts)})
    table["p"], table["Adjusted p"] = p_texts(contrasts["p"]), p_texts(contrasts["p_bh"])
    series = []
    for at, name in enumerate(names):
        rows = code == at
        lines = (cohort.person[rows], cohort.month[rows], result.values[rows])
        series.append(spaghetti(*lines, at, MOST_LINES // len(names) + 1))
        series.append(over_time(result.means[result.means["group"] == name], name, at))
    plot = Plot(f"Trajectories of {title}: model means with 95% limits", MONTHS, title, series)
    return Finding(f"Groups over time: {title}", sentence, table, [plot])


def _rerun(cohort: Cohort, full: Trajectory, rerun: Trajectory) -> Finding:
    every, rest = (
        result.contrasts.set_axis(_names(result.contrasts)).query("in_family") for result in (full, rerun)
    )
    rest = rest.reindex(every.index)
    table = pd.DataFrame({"Comparison": every.index})
    runs = {"everyone": every, "without outliers": rest}
    for name, run in runs.items():
        table[f"Estimate, {name}"], table[f"Adjusted p, {name}"] = limits_text(run), p_texts(run["p_bh"])
    changed = every.index[(every["p_bh"] < ALPHA) != (rest["p_bh"] < ALPHA)]
    outcome = f"these cross it: {'; '.join(changed)}" if len(changed) else "no comparison crosses it"
    sentence = (
        f"The whole analysis was repeated without {people(len(set(cohort.plan.exclude)))} "
        f"({listed(cohort.plan.exclude)}). Taking an adjusted p of 0.05 as the line, {outcome}."
    )
    plot = forest(
        f"With and without outliers: {_title(full)}", "Estimate, with 95% limits", list(every.index), runs
    )
    return Finding(f"Without outliers: {_title(full)}", sentence, table, [plot])


def _f_tests(results: dict[str, Trajectory]) -> Finding:
    tests = stacked(
        {_title(r): r.model.f_sequential.assign(last=r.f_type3["p"]) for r in results.values()}, "outcome"
    )
    tests = tests[tests["term"].isin(_TERMS)].reset_index(drop=True)
    table = pd.DataFrame({"Outcome": tests["outcome"], "Term": tests["term"].map(_TERMS), "F": tests["F"]})
    table["df"] = [f"{above}, {below}" for above, below in zip(tests["num_df"], tests["den_df"], strict=True)]
    table["p, in order"], table["p, after all others"] = p_texts(tests["p"]), p_texts(tests["last"])
    clear = tests.loc[(tests["term"] == "group") & (tests["p"] < ALPHA), "outcome"]
    sentence = (
        f"The groups differ in {listed(clear) or 'none of the outcomes'}. The first p tests each term after "
        "those above it, as the paper does; the second tests it after all the others."
    )
    groups = tests[tests["term"] == "group"]
    bars = [Series("bars", groups["F"].to_numpy(), range(len(groups)))]
    plot = Plot(
        "Evidence that the groups differ", "F for group", series=bars, y_names=groups["outcome"].tolist()
    )
    return Finding("F tests", sentence, table, [plot])


def _slopes(cohort: Cohort, by_outcome: dict[str, pd.DataFrame]) -> Finding:
    knot, slopes = cohort.plan.change_point, stacked(by_outcome, "outcome")
    slopes["when"] = slopes["piece"].map({"early": f"up to month {knot:g}", "late": f"after month {knot:g}"})
    table = pd.DataFrame({"Outcome": slopes["outcome"], "Group": slopes["group"], "When": slopes["when"]})
    table["Change per month (95% limits)"], table["p"] = limits_text(slopes), p_texts(slopes["p"])
    title = next(iter(by_outcome))
    main = slopes[slopes["outcome"] == title]
    moves = listed(
        f"{'rises' if row['estimate'] > 0 else 'falls'} in {row['group']} {row['when']}"
        for _, row in main[main["p"] < ALPHA].iterrows()
    )
    sentence = (
        f"Each group follows two straight lines that meet at month {knot:g}. By unadjusted p, {title} "
        f"{moves or 'does not clearly rise or fall in any group'}."
    )
    labels = (main["group"] + ", " + main["when"]).tolist()
    plot = forest(f"Slopes of {title}", "Change per month, with 95% limits", labels, {"": main})
    return Finding("Change-point model", sentence, table, [plot])
