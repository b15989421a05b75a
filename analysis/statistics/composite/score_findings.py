"""Z-scores for a reader: the age adjustment of each test, the composite, and the deficits."""

import numpy as np
import pandas as pd

from trailpen.analysis.findings import GREY, Finding, Plot, Series, cell_text
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.statistics.composite.adjust import Adjusted
from trailpen.analysis.statistics.composite.curves import DEFICIT_Z
from trailpen.analysis.statistics.composite.scores import AgeByGroup, Norms
from trailpen.analysis.statistics.frames import p_texts
from trailpen.analysis.statistics.inference import ALPHA
from trailpen.analysis.statistics.plots import MOST_POINTS, histogram, side_by_side, thinned
from trailpen.analysis.statistics.wording import counted, listed, p_is, share_of, spoken, with_limits

_FEW_CONTROLS = 30
_MOST_CURVES = 5


def score_findings(cohort: Cohort, norms: Norms) -> list[Finding]:
    findings = (
        [_composite(cohort, norms), _pca(cohort, norms)]
        if len(cohort.tests) > 1
        else [_composite(cohort, norms)]
    )
    if len(norms.deficit_tests):
        findings.append(_deficits(cohort, norms.deficit_tests))
    if norms.age_by_group:
        findings.append(_ages(cohort, norms.age_by_group))
    by_test = ([model for model in norms.age_models if model.test == test] for test in cohort.tests)
    return [*findings, *(_adjustment(cohort, models) for models in by_test)]


def _composite(cohort: Cohort, norms: Norms) -> Finding:
    (names, code), composite = cohort.groups, norms.columns["composite"]
    scores = pd.DataFrame({"Month": cohort.month, "Group": code, "z": composite}).dropna()
    table = scores.groupby(["Month", "Group"])["z"].agg(People="size", Mean="mean", SD="std").reset_index()
    table["Group"] = [names[at] for at in table["Group"]]
    first = table[table["Month"] == norms.visits[0].month]
    means = listed(
        f"{mean:+z.2f} in {group}" for group, mean in zip(first["Group"], first["Mean"], strict=True)
    )
    sentence = (
        f"The composite joins {listed(spoken(test.name) for test in cohort.tests)} into one Z-score. Higher "
        f"is better, and controls of the same age average 0 with SD 1. At month {norms.visits[0].month:g} "
        f"its mean is {means}."
    )
    if (fewest := min(visit.n_complete_controls for visit in norms.visits)) < _FEW_CONTROLS:
        sentence += f" With as few as {fewest} controls at a visit, the Z-scores are rough."
    plots = [
        histogram(
            f"Composite in {name}, all visits",
            "Composite Z",
            scores.loc[scores["Group"] == at, "z"].to_numpy(),
        )
        for at, name in enumerate(names[:4])
        if (scores["Group"] == at).any()
    ]
    return Finding("Composite Z-score", sentence, table, plots)


def _pca(cohort: Cohort, norms: Norms) -> Finding:
    tests, first = cohort.tests, norms.visits[0]
    table = pd.DataFrame({"Test": [*(spoken(test.name) for test in tests), "Variance explained (%)"]})
    table["Better is"] = [*("higher" if test.direction > 0 else "lower" for test in tests), ""]
    for visit in norms.visits:
        table[f"Month {visit.month:g}"] = [*visit.pca_loadings, 100 * visit.pca_variance_share]
    composite, pca = norms.columns["composite"], norms.columns["pca"]
    rows = np.flatnonzero(np.isfinite(pca))
    sentence = (
        f"The PCA score lets the data weigh the tests. At month {first.month:g} it holds "
        f"{first.pca_variance_share:.0%} of their variance, and over all visits its correlation with the "
        f"composite is {np.corrcoef(composite[rows], pca[rows])[0, 1]:.2f}. It is centred on everyone, so "
        "controls need not average 0."
    )
    pairs = zip(tests, first.pca_loadings, strict=True)
    if against := [spoken(test.name) for test, loading in pairs if test.direction * loading < -0.1]:
        sentence += f" The loading of {listed(against)} runs against its direction: check that direction."
    shown = thinned(rows, MOST_POINTS)
    bars = Series("bars", first.pca_loadings, range(len(tests)))
    plots = [
        Plot(
            f"Loadings at month {first.month:g}",
            "Loading",
            series=[bars],
            y_names=table["Test"].tolist()[:-1],
        ),
        Plot("The two scores", "Composite Z", "PCA score", [Series("points", composite[shown], pca[shown])]),
    ]
    return Finding("PCA score", sentence, table, plots)


def _deficits(cohort: Cohort, tests: pd.DataFrame) -> Finding:
    names = cohort.groups.names
    table = pd.DataFrame({"Month": tests["month"], "Group": tests["group"]})
    table["With a deficit"] = list(map(share_of, tests["deficits"], tests["n"], strict=True))
    table["Controls"] = list(map(share_of, tests["control_deficits"], tests["control_n"], strict=True))
    table["Test"] = tests["chosen"].map({"fisher": "Fisher", "chisq": "chi-square"})
    table["p"] = p_texts(tests["p"])
    clear = tests[tests["p"] < ALPHA].groupby("group")["month"]
    where = "; ".join(f"in {group} at month {listed(months)}" for group, months in clear)
    sentence = (
        f"A deficit is a score more than {-DEFICIT_Z} SD worse than expected on any test. Its frequency "
        + (f"differs from the controls' {where}" if where else "never clearly differs from the controls'")
        + " (unadjusted p below 0.05)."
    )
    shares = tests.assign(
        own=tests["deficits"] / tests["n"], control=tests["control_deficits"] / tests["control_n"]
    )
    percent = 100 * shares.pivot(index="month", columns="group", values="own").reindex(columns=list(names))
    percent[names[0]] = 100 * shares.groupby("month")["control"].first()
    columns = side_by_side({name: percent[name].to_numpy() for name in names})
    plot = Plot(
        "People with a deficit", "Month", "People (%)", columns, [f"{month:g}" for month in percent.index]
    )
    return Finding("Deficits", sentence, table, [plot])


def _ages(cohort: Cohort, check: AgeByGroup) -> Finding:
    ages = pd.Series(cohort.age[cohort.first]).groupby(cohort.groups.code[cohort.first])
    table = pd.DataFrame(ages.agg(People="count", Mean="mean", SD="std", Youngest="min", Oldest="max"))
    table = table[table["People"] > 0]
    table.insert(0, "Group", [cohort.groups.names[at] for at in table.index])
    evidence = f"ANOVA {p_is(check.p)}, correlation ratio {check.eta:.2f}"
    sentence = (
        f"The groups differ in age ({evidence}), so comparing their age-adjusted scores can be biased. "
        "Check the conclusions against the single-test models, which adjust for age themselves."
        if check.p < ALPHA
        else f"The groups do not clearly differ in age ({evidence}), as the age adjustment assumes."
    )
    mean, youngest, oldest = table[["Mean", "Youngest", "Oldest"]].to_numpy().T
    series = [Series("points", mean, range(len(table)), interval=(youngest, oldest))]
    plot = Plot(
        "Age at the first visit: mean and range", "Age (years)", "", series, y_names=table["Group"].tolist()
    )
    return Finding("Age by group", sentence, table.reset_index(drop=True), [plot])


def _adjustment(cohort: Cohort, models: list[Adjusted]) -> Finding:
    first, test, name = models[0], models[0].test, spoken(models[0].test.name)
    table = pd.DataFrame(
        {
            "Month": model.month,
            "Controls": model.curve.n_controls,
            "Their ages": "{:.3g} to {:.3g}".format(*model.curve.age_range),
            "Extrapolated": int(model.outside.sum()),
            "Residual SD" + " (log)" * test.log: model.curve.s,
            "Box-Cox power (95% limits)": with_limits(*model.box_cox),
        }
        for model in models
    )
    shape = "a straight line" if test.adjust == "linear" else "a loess curve"
    sentence = (
        f"{'The logarithm of ' if test.log else ''}{name} is set against {shape} through the controls' "
        f"scores by age; {'higher' if test.direction > 0 else 'lower'} is better. {_advice(first)}"
    )
    if outside := table["Extrapolated"].sum():
        sentence += f" Extrapolated, for an age beyond the controls': {counted(outside, 'score')}."
    z = np.concatenate([model.z[model.control] for model in models])
    plots = [_scatter(cohort, models), histogram(f"{name}: controls' Z-scores, all visits", "Z", z)]
    if test.log:
        age, score = first.age[first.control], first.score[first.control]
        raw = score - type(first.curve.smoother).through(age, score).at(age).fitted
        title = f"{name}: controls' residuals without the logarithm, month {first.month:g}"
        plots.append(histogram(title, "Residual (SD)", raw / (raw.std() or 1)))
    return Finding(f"Age adjustment of {name}", sentence[0].upper() + sentence[1:], table, plots)


def _advice(model: Adjusted) -> str:
    found, used = model.box_cox, 0 if model.test.log else 1
    if np.isnan(found.power):
        return "Box-Cox has no advice, since some scores are 0 or less."
    if found.allows(used):
        return "Box-Cox finds no fault with this scale."
    other = "the plain score" if model.test.log else "the logarithm"
    if found.allows(1 - used):
        return f"Box-Cox advises using {other} instead."
    nearer = f"; {other} comes nearer" if (found.power < 0.5) != model.test.log else ""
    return (
        f"Box-Cox favours the power {cell_text(found.power)}, neither the plain score nor its logarithm"
        f"{nearer}. Look at the histogram for a floor, a ceiling or outliers."
    )


def _scatter(cohort: Cohort, models: list[Adjusted]) -> Plot:
    first, series = models[0], []
    for code, group in enumerate(cohort.groups.names):
        if len(rows := np.flatnonzero(cohort.groups.code[first.rows] == code)):
            rows = thinned(rows, MOST_POINTS // len(cohort.groups.names) + 1)
            series.append(Series("points", first.age[rows], first.score[rows], group, code))
    for model in models[1:_MOST_CURVES]:
        age = np.linspace(*model.curve.age_range, 40)
        series.append(
            Series("faint", age, model.curve.score_at(age, 0), "later visits" * (model is models[1]), GREY)
        )
    age = np.linspace(*first.curve.age_range, 40)
    series.append(Series("line", age, first.curve.score_at(age, 0), "expected"))
    series.append(
        Series("dashed", age, first.curve.score_at(age, DEFICIT_Z * first.test.direction), "deficit", GREY)
    )
    name = spoken(first.test.name)
    return Plot(f"{name} by age at month {first.month:g}", "Age (years)", name, series)
