"""Every reference case, within the tolerances that come with R's answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.analysis.statistics.answers import answer, close, csv, result_of, same_table, table_of
from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS, mmse_profile


@pytest.mark.parametrize("case", ["children", "paquid", "holzinger"])
def test_z_scores_composites_and_deficits(case):
    result, expected = result_of(case), answer(case, "norms")
    same_table(result.tables["scores"], csv(f"expected/{case}/scores.csv"))
    same_table(result.tables["deficits"], expected["deficit_tests"])
    for ours, theirs in zip(result.norms.age_models, expected["age_models"], strict=True):
        summary = ours.summary | {"age_range": ours.curve.age_range, "df": ours.delta1}
        for key in theirs.keys() - {"test", "adjust", "box_cox"}:
            close(summary[key], theirs[key])
        close(ours.box_cox, list((theirs["box_cox"] or dict.fromkeys("abc")).values()), 1e-4)
    for ours, theirs in zip(result.norms.visits, expected["visits"], strict=True):
        for key, value in theirs.items():
            close(getattr(ours, key), list(value.values()) if isinstance(value, dict) else value)


@pytest.mark.parametrize("case", ["children", "paquid", "orthodont"])
def test_group_by_visit_and_change_point_models(case):
    result, expected = result_of(case), answer(case, "trajectory")
    assert list(result.trajectories) == list(expected)
    for name, theirs in expected.items():
        ours, contrasts = result.trajectories[name], result.tables["contrasts"]
        same_table(contrasts[contrasts["outcome"] == name], theirs["contrasts"], 1e-5)
        same_table(ours.f_type3, theirs["f_type3"], 1e-5, 1e-5)
        same_table(ours.slopes, theirs["change_point"]["slopes"], 1e-5)
        for model, known in ((ours.model, theirs), (ours.change_point, theirs["change_point"])):
            same_table(model.fixed, pd.DataFrame(known["fixed"]).drop(columns="t"), 1e-5)
            same_table(model.f_sequential, known["f_sequential"], 1e-5, 1e-5)
            close(model.fit.covariance, known["fixed_covariance"], 1e-5)
            close(model.fit.random[0, 0, 0], known["intercept_variance"], 1e-5, 1e-5)
            for key in ("n_rows", "n_participants", "reml_criterion", "residual_variance"):
                close(getattr(model.fit, key), known[key], 1e-5)


def same_effect(ours, theirs):
    close(ours.estimate, [theirs["practice"], theirs["trend"]], 1e-4)
    close(ours.se, [theirs["practice_se"], theirs["trend_se"]], 0, 1e-3)
    close([ours.wald, ours.p], [theirs["wald"], theirs["p"]], 1e-4, 1e-3)
    changes = pd.DataFrame(theirs["difference_in_change"])
    same_table(ours.difference_in_change(changes["month"]), changes, 1e-4)


@pytest.mark.parametrize("case", ["surgery", "paquid_change", "orthodont"])
def test_hierarchical_models(case):
    for name, theirs in answer(case, "hierarchical")["tests"].items():
        ours = result_of(case).hierarchical.models[name]
        close([ours.center, ours.scale], [theirs["center"], theirs["scale"]])
        for key in ("n_rows", "n_participants", "singular", "reml_criterion", "residual_variance"):
            close(getattr(ours.fit, key), theirs[key], 1e-3)
        close(ours.fit.random, [theirs["random_control"], theirs["random_treated"]], 1e-3, 0.01)
        same_table(ours.fit.fixed, theirs["fixed"], 1e-4)
        same_effect(ours.effect, theirs["effect"])


@pytest.mark.parametrize("case", ["surgery", "paquid_change"])
def test_every_stored_bootstrap_sample(case):
    same_table(result_of(case).tables["bootstrap"], csv(f"expected/{case}/bootstrap.csv"), 1e-4)


@pytest.mark.parametrize("rule", ["gls", "correlation", "equal"])
@pytest.mark.parametrize("case", ["surgery", "paquid_change"])
def test_pooling(case, rule):
    result = result_of(case) if rule == "gls" else result_of(case, weights=rule)
    pools, table = (
        result.hierarchical.domains | {"overall": result.hierarchical.overall},
        result.tables["effects"],
    )
    expected = answer(case, "hierarchical")["pooled"][rule]
    columns = ["practice", "practice_se", "trend", "trend_se", "p"]
    same_table(table[table["level"] != "test"], pd.DataFrame(expected.values())[columns], 1e-4)
    for name, theirs in expected.items():
        same_effect(pools[name].effect, theirs)
        if theirs["source"] == "bootstrap":
            weights = [list(theirs[f"{part}_weights"].values()) for part in ("practice", "trend")]
            close(list(pools[name].weights.values()), np.transpose(weights), 1e-3)
            limits = table.loc[(table["name"] == name) & (table["level"] != "test")].filter(like=".5")
            close(limits.iloc[0], theirs["practice_percentile"] + theirs["trend_percentile"], 1e-4)


def test_no_replicates_means_no_pooling():
    assert result_of("orthodont").tables["effects"]["level"].tolist() == ["test"]


def test_growth():
    fit, theirs = result_of("sleepstudy").growth, answer("sleepstudy", "growth")
    close(
        [fit.reml_criterion, *fit.coefficients], [theirs["reml_criterion"], *theirs["fixed"].values()], 1e-5
    )
    close(fit.covariance, theirs["fixed_covariance"], 0, 1e-4)
    close(fit.random[0], theirs["random"], 1e-3, 1e-4)
    close(fit.residual_variance, theirs["residual_variance"], 0, 1e-5)


def same_clusters(ours, theirs):
    assert (ours.sizes.tolist(), ours.chosen) == (theirs["sizes"], theirs["chosen"])
    same_table(ours.kruskal_wallis, theirs["kruskal_wallis"])
    same_table(ours.tables()["centroids"], theirs["centroids"])
    close(ours.agreement(ours.chosen), list(theirs["agreement_chosen"].values()))
    close(ours.agreement(ours.columns), list(theirs["agreement_all"].values()))


@pytest.mark.parametrize("case", ["profiles", "holzinger"])
def test_clustering(case):
    result, theirs = result_of(case), answer(case, "clustering")
    expected, tree = csv(f"expected/{case}/clusters.csv"), result.clustering.clusters.tree
    assert result.tables["clusters"].to_csv(index=False) == expected.to_csv(index=False)
    close(tree.heights[tree.splits[:10]], theirs["top_heights"])
    same_clusters(result.clustering.clusters, theirs)


def test_mmse_labels_transitions_and_tests():
    result, expected = result_of("mmse"), answer("mmse", "mmse")
    labels = csv("expected/mmse/labels.csv").drop(columns=["ward_cluster", "learned_cluster"])
    same_table(result.tables["labels"], labels, 1e-6)
    same_table(result.tables["medications"], csv("expected/mmse/medications.csv"))
    for name, ours in result.mmse.halves.items():
        theirs, apoe = expected[name], expected[name]["apoe"]
        columns = {"n": theirs["sizes"], "mean_total_30": theirs["mean_total_30"]}
        same_table(ours.groups, columns | {"carriers": apoe["carriers"], "typed": apoe["typed"]})
        close(ours.total_test, list(theirs["total_30_kruskal_wallis"].values()))
        close(ours.transitions, theirs["transitions"])
        close(ours.transition_percent, theirs["transition_percent"])
        close(ours.apoe_test[:3], [apoe["chisq"], apoe["df"], apoe["p"]])


def test_mmse_clusters_differ_from_rs_no_more_than_ties_allow_and_its_own_give_its_later_steps():
    ours, labels = result_of("mmse").mmse.clusters, csv("expected/mmse/labels.csv")
    stored = labels["ward_cluster"].dropna().to_numpy(int) - 1
    cells = pd.crosstab(stored, ours.cluster).to_numpy()
    both, rows, columns, every = (
        (n * (n - 1)).sum() for n in (cells, cells.sum(0), cells.sum(1), cells.sum())
    )
    chance = rows / every * columns
    assert (both - chance) / ((rows + columns) / 2 - chance) > 0.92

    theirs = replace(ours, cluster=stored)
    same_clusters(theirs, answer("mmse", "mmse")["ward"])
    table = table_of("mmse")
    percent = 100 * table[list(CATEGORIES)].to_numpy() / [VERSIONS[version] for version in table["version"]]
    close(theirs.assign(percent, theirs.chosen) + 1, labels["learned_cluster"])


def test_one_persons_group_for_every_possible_score():
    grid = csv("expected/mmse/centroid_grid.csv")
    profiles = [
        mmse_profile([0, row.registration, row.attention, row.recall, 0], VERSIONS[row.version])
        for row in grid.itertuples()
    ]
    ours = pd.DataFrame([(p.group, p.distances[p.group], p.runner_up, p.margin) for p in profiles])
    same_table(ours.set_axis(grid.columns[4:], axis=1), grid.iloc[:, 4:], 1e-6)
