"""A cohort's MMSE groups for a reader."""

import numpy as np
import pandas as pd

from trailpen.analysis.findings import Finding, Plot, Series
from trailpen.analysis.statistics.clustering.findings import cluster_findings, heat_map
from trailpen.analysis.statistics.clustering.nearest import nearest
from trailpen.analysis.statistics.frames import p_texts, stacked
from trailpen.analysis.statistics.inference import ALPHA
from trailpen.analysis.statistics.mmse.diagram import LEAST_PERCENT, transition_diagram
from trailpen.analysis.statistics.mmse.groups import Half, MmseGroups
from trailpen.analysis.statistics.mmse.person import CATEGORIES, CAVEAT, published
from trailpen.analysis.statistics.plan import Plan
from trailpen.analysis.statistics.plots import side_by_side
from trailpen.analysis.statistics.wording import counted, listed, p_is, share_of, spoken, with_limits

_MOST_TESTS_SHOWN = 12
Halves = dict[str, Half]


def mmse_findings(result: MmseGroups, plan: Plan) -> list[Finding]:
    halves, paper = result.halves, published()
    findings = [_groups(halves)]
    if own := result.clusters:
        alike = [
            paper.groups[at] for at in nearest(own.centroids[:, paper.places], np.array(paper.centroids))
        ]
        title = "The site's own MMSE clusters (training half)"
        findings += cluster_findings(own, title, "Share of the maximum (%)", alike)
    if followed := {name: half for name, half in halves.items() if half.transitions.any()}:
        findings.append(_transitions(followed, plan))
    if typed := {name: half for name, half in halves.items() if half.groups["typed"].any()}:
        findings.append(_apoe(typed))
    if origins := {name: h.apoe_by_origin for name, h in halves.items() if h.apoe_by_origin is not None}:
        findings.append(_apoe_moves(stacked(origins, "set"), halves))
    if drugs := {name: half.medications for name, half in halves.items() if half.medications is not None}:
        findings.append(_medications(stacked(drugs, "set")))
    return findings


def _by_half(texts: dict[str, str]) -> str:
    return listed(f"{text} in the {name} half" for name, text in texts.items())


def _groups(halves: Halves) -> Finding:
    names, rows = published().groups, stacked({name: half.groups for name, half in halves.items()}, "set")
    sizes = np.sum([half.groups["n"] for half in halves.values()], axis=0)
    quartiles = rows[["median", "lower_quartile", "upper_quartile"]].to_numpy()
    table = pd.DataFrame({"Half": rows["set"], "Group": rows["label"], "People": rows["n"]})
    table["Mean total of 30"] = rows["mean_total_30"]
    table["Median (quartiles)"] = [with_limits(*row) for row in quartiles]
    tests = _by_half({name: p_is(10**half.total_test.log10_p) for name, half in halves.items()})
    sentence = (
        f"At their first MMSE, the largest of the published groups is {names[sizes.argmax()]}, with "
        f"{share_of(sizes.max(), sizes.sum())}. The Kruskal-Wallis test of equal totals in all groups gives "
        f"{tests}. {CAVEAT}"
    )
    boxes, maps = [], []
    for colour, (name, half) in enumerate(halves.items()):
        present = half.groups[half.groups["n"] > 0]
        low, middle, high = present[["lower_quartile", "median", "upper_quartile"]].to_numpy().T
        boxes.append(Series("points", present.index + 0.2 * colour - 0.1, middle, name, colour, (low, high)))
        order = np.lexsort((-half.total_30, half.label))
        title = f"Profiles by published group, {name} half (darker is better)"
        maps.append(heat_map(title, CATEGORIES, half.percentages[order] / 100, half.label[order], names))
    totals = Plot("Totals by group: median and quartiles", "", "MMSE total (of 30)", boxes, names)
    return Finding("MMSE groups", sentence, table, [totals, *maps])


def _transitions(halves: Halves, plan: Plan) -> Finding:
    names, rows = published().groups, []
    for name, half in halves.items():
        for group, counts in zip(names, half.transitions.tolist(), strict=True):
            cells = [f"{count} ({count / sum(counts):.0%})" if count else "0" for count in counts]
            rows.append((name, group, *cells, sum(counts)))
    moves = np.sum([half.transitions for half in halves.values()], axis=0)
    sentence = (
        f"{share_of(int(np.trace(moves)), int(moves.sum()))} were in the same group at their last MMSE "
        f"{plan.follow_up[0]:g} to {plan.follow_up[1]:g} months after the first. The diagrams show the moves "
        f"made by more than {LEAST_PERCENT}% of a group."
    )
    table = pd.DataFrame(rows, columns=["Half", "From", *(f"To {name}" for name in names), "Followed"])
    plots = [
        transition_diagram(f"Transitions, {name} half", h.transition_percent) for name, h in halves.items()
    ]
    return Finding("Transitions between MMSE groups", sentence, table, plots)


def _apoe(halves: Halves) -> Finding:
    names = published().groups
    table, plots = pd.DataFrame({"Group": names}), []
    for name, half in halves.items():
        table[f"e3/e4 or e4/e4, {name}"] = list(
            map(share_of, half.groups["carriers"], half.groups["typed"], strict=True)
        )
        typed = half.genotype != ""
        types, codes = np.unique(half.genotype[typed], return_inverse=True)
        counts = np.zeros((len(names), len(types)))
        np.add.at(counts, (half.label[typed], codes), 1)
        columns = side_by_side(dict(zip(names, 100 * counts / counts.sum(axis=0), strict=True)))
        labels = [f"{each} ({total:.0f})" for each, total in zip(types, counts.sum(axis=0), strict=True)]
        plots.append(
            Plot(f"Groups by APOE type, {name} half", "Type (people)", "People (%)", columns, labels)
        )
    tests = {name: half.apoe_test for name, half in halves.items()}
    differing = sum(test.p < ALPHA for test in tests.values())
    verdict = (
        "differs" if differing == len(tests) else "may differ" if differing else "does not clearly differ"
    )
    sentence = (
        f"The share of people with APOE e3/e4 or e4/e4 {verdict} between the groups: "
        f"{_by_half({name: p_is(test.p) for name, test in tests.items()})} (chi-square)."
    )
    if any(test.min_expected < 5 for test in tests.values()):
        sentence += " Some groups have few typed people, so the p-values are rough."
    return Finding("APOE by MMSE group", sentence, table, plots)


def _apoe_moves(tests: pd.DataFrame, halves: Halves) -> Finding:
    table = pd.DataFrame({"Half": tests["set"], "From": tests["from"]})
    table["e3/e4 or e4/e4"] = list(map(share_of, tests["carriers"], tests["typed"], strict=True))
    table["p"], table["Adjusted p"] = p_texts(tests["p"]), p_texts(tests["p_bh"])
    clear = [f"{row['from']} ({row['set']})" for _, row in tests[tests["p_bh"] < ALPHA].iterrows()]
    sentence = (
        f"Where people went depends on their APOE type among those who began as {listed(clear)}."
        if clear
        else "There is no clear sign that where people went from any group depends on their APOE type."
    )
    names = published().groups
    each = [half.apoe_by_transition for half in halves.values() if half.apoe_by_transition is not None]
    carriers, typed = np.sum([moves[["carriers", "n"]] for moves in each], axis=0).T.reshape(
        2, len(names), -1
    )
    notes = [(float(x), float(y), f"{carriers[y, x]} of {typed[y, x]}") for y, x in np.argwhere(typed > 0)]
    # Paler than the share itself, so that the counts can be read on it.
    shades = 0.6 * carriers / np.maximum(typed, 1)
    title = "People with e3/e4 or e4/e4 in each transition"
    plot = Plot(title, "Last group", "First group", (), names, names, shades, notes)
    return Finding("APOE by transition", f"{sentence} Small counts make these tests rough.", table, [plot])


def _medications(tests: pd.DataFrame) -> Finding:
    tests = tests.assign(what=tests["medication"].map(spoken) + ", " + tests["from"] + " to " + tests["to"])
    made = tests[tests["fisher_p"].notna()]
    raised = made[
        (made["binomial_p"] < ALPHA) & (made["takers"] * made["other_n"] > made["other_takers"] * made["n"])
    ]
    twice = raised.loc[raised["what"].duplicated(), "what"].tolist()
    sound = made[made["fisher_p_bh"] < ALPHA]
    sentence = (
        f"{counted(len(made), 'test')} compare the takers of a medication in one transition with those in "
        "the other transitions from the same group. By the paper's rule (more takers, with binomial p "
        f"below 0.05 in both halves), {listed(f'[{what}]' for what in twice) or 'none'} would be reported. "
        "That test overstates the evidence: with Fisher's test, adjusted for the number of tests, "
        f"{counted(len(sound), 'remains', 'remain')}. None of this shows that a medication caused a change."
    )
    shown = (
        made.assign(rest=~made["what"].isin(twice)).sort_values(["rest", "fisher_p"]).head(_MOST_TESTS_SHOWN)
    )
    table = pd.DataFrame({"Half": shown["set"], "Medication and transition": shown["what"]})
    table["Takers"] = list(map(share_of, shown["takers"], shown["n"], strict=True))
    table["In the others"] = list(map(share_of, shown["other_takers"], shown["other_n"], strict=True))
    for heading, name in {
        "Binomial p": "binomial_p",
        "Fisher's p": "fisher_p",
        "Adjusted p": "fisher_p_bh",
    }.items():
        table[heading] = p_texts(shown[name])
    shares = {
        "in this transition": shown["takers"] / shown["n"],
        "in the others": shown["other_takers"] / shown["other_n"],
    }
    series = [
        Series("points", 100 * share.to_numpy(), range(len(shown)), name, colour)
        for colour, (name, share) in enumerate(shares.items())
    ]
    labels = (shown["what"] + " (" + shown["set"] + ")").tolist()
    plots = (
        [Plot("The strongest associations", "Takers (%)", series=series, y_names=labels)] if labels else []
    )
    return Finding("Medications by transition", sentence, table.reset_index(drop=True), plots)
