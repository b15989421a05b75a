"""Whole runs on tables as people bring them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analysis.statistics.answers import close, same_table
from tests.analysis.statistics.simulated import followed, mmse_cohort, plan_for
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.plan import Plan
from trailpen.analysis.statistics.run import analyse
from trailpen.app.files.tables import read_table

ALL = ("norms", "trajectory", "hierarchical")


@pytest.fixture
def table():
    return followed(np.random.default_rng(0), (20, 25), missed=0)


@pytest.fixture
def mmse():
    return mmse_cohort(np.random.default_rng(0), 200)


@pytest.fixture(params=["followed", "mmse"])
def case(request, table, mmse):
    if request.param == "mmse":
        return mmse, Plan(methods=["mmse"], medications=["drug0", "drug1"])
    keys = {"covariates": ["age", "sex"], "replicates": 20, "change_point": 3, "exclude": ["P00001"]}
    return table, plan_for(table, *ALL, **keys)


def test_text_cells_in_another_order_under_other_spellings_give_the_same_results(case, tmp_path):
    table, plan = case
    shuffled = table.sample(frac=1, random_state=1)
    shuffled.rename(columns=str.upper).to_csv(tmp_path / "table.csv", index=False)
    plain, text = analyse(table, plan), analyse(read_table(tmp_path / "table.csv"), plan)
    assert plain.tables.keys() == text.tables.keys()
    for stem in plain.tables.keys() - {"mmse_centroids"}:
        expected = (
            plain.tables[stem].loc[shuffled.index] if stem in ("scores", "labels") else plain.tables[stem]
        )
        # Clusters are numbered as they first appear.
        same_table(
            text.tables[stem], expected.drop(columns=["ward_cluster", "learned_cluster"], errors="ignore")
        )


def test_every_finding_has_a_sentence_a_table_and_plots_that_can_be_drawn(case):
    for finding in analyse(*case).findings:
        assert finding.sentence.endswith(".")
        assert "nan" not in finding.sentence.split()
        assert len(finding.table)
        assert 1 <= len(finding.plots) <= 4
        for series in (series for plot in finding.plots for series in plot.series):
            assert {np.shape(part) for part in (series.y, *(series.interval or ()))} == {np.shape(series.x)}
            assert np.isfinite(np.array(series.y, float)).any()


def test_progress_only_rises_and_can_cancel(table):
    plan, shares = plan_for(table, *ALL, replicates=20), []
    analyse(table, plan, on_progress=lambda step, share: shares.append(share))
    assert (shares[0], shares[-1], shares) == (0, 1, sorted(shares))

    def cancel(step, share):
        if share > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        analyse(table, plan, on_progress=cancel)


def test_the_rerun_equals_a_run_on_the_table_without_the_outliers(table):
    outliers = ["P00002", "P00030"]
    both = analyse(table, plan_for(table, "norms", "trajectory", exclude=outliers))
    rest = analyse(table[~table["participant"].isin(outliers)], plan_for(table, "norms", "trajectory"))
    same_table(both.tables["contrasts_without_outliers"], rest.tables["contrasts"])
    assert both.trajectories["composite"].model.fit.n_participants == 45


def test_fresh_draws_give_errors_near_the_models():
    table = followed(np.random.default_rng(1), (60, 90))
    result = analyse(table, plan_for(table, "hierarchical", replicates=400)).hierarchical
    close(
        result.replicates[:, :, :2].std(axis=0), [model.effect.se for model in result.models.values()], 0, 0.2
    )
    assert abs(result.overall.effect.estimate[1] * result.models["t0"].scale + 0.15) < 0.1


def test_groups_of_unlike_age_are_flagged(table):
    table["age"] += 15 * (table["group"] == "b")
    result = analyse(table, plan_for(table, "norms"))
    theirs = stats.f_oneway(*(ages for _, ages in table[table["month"] == 0].groupby("group")["age"]))
    close(result.norms.age_by_group[:2], [theirs.statistic, theirs.pvalue])
    assert "can be biased" in next(f.sentence for f in result.findings if f.title == "Age by group")
    oldest = table["age"].where(table["group"] == "a").groupby(table["month"]).transform("max")
    assert (result.tables["scores"]["age_extrapolated"] == (table["age"] > oldest)).all()


def test_an_age_that_never_changes_takes_its_degree_of_freedom_from_between_people(table):
    table["age"] = table.groupby("participant")["age"].transform("first")
    plan = plan_for(table, "trajectory", outcomes=[{"name": "t0", "with_age": True}])
    df = analyse(table, plan).trajectories["t0"].model.df
    assert (df["age"], df["group"], df["visit"]) == (45 - 3, 45 - 3, 180 - 45 - 6)


def test_one_visit_gives_scores_and_says_what_was_left_out(table):
    table = table[table["month"] == 0].drop(columns="month")
    table.loc[table.index[-1], "group"] = None
    result = analyse(table, plan_for(table, *ALL))
    assert len(result.tables["scores"]) == 44
    assert [note.split(":")[0] for note in result.findings[-1].table["Note"]] == [
        "Left out for having no group",
        "No group-by-visit model",
        "No model of practice and trend",
    ]


def test_a_few_mmses_on_a_sites_own_maxima_are_labelled_without_the_rest():
    points = {
        "orientation": [8, 4],
        "registration": [4, 2],
        "attention": [4, 1],
        "recall": [4, 0],
        "language": [4, None],
    }
    result = analyse(pd.DataFrame(points), Plan(methods=["mmse"], maxima=[8, 4, 4, 4, 10]))
    same_table(result.tables["labels"], {"label": ["cognisant", "absent"], "total_30": [24, np.nan]})
    assert len(result.notes) == 5


def test_halves_are_equal_and_follow_the_seed(mmse):
    one, other = (analyse(mmse, Plan(methods=["mmse"], seed=seed)).tables["labels"]["set"] for seed in (0, 1))
    assert one.value_counts().tolist() == [200, 200]
    assert 0.3 < (one == other).mean() < 0.7


def test_a_transition_ends_at_the_last_visit_within_the_window():
    best, worst = [10, 3, 5, 3, 9], [0] * 5
    visits = [(1, 0, best), (1, 6, best), (1, 48, worst), (1, 49, best), (2, 12, worst), (2, 17, best)]
    columns = ["participant", "month", "orientation", "registration", "attention", "recall", "language"]
    table = pd.DataFrame([(who, month, *points) for who, month, points in visits], columns=columns)
    moves = analyse(table, Plan(methods=["mmse"])).tables["transitions"]
    assert moves.loc[moves["n"] > 0, ["from", "to", "n"]].to_numpy().tolist() == [["cognisant", "absent", 1]]


def test_apoe_by_transition_against_scipy(mmse):
    mmse["apoe"] = np.random.default_rng(1).choice(["ε3/ε3", "E4E3", "4/4", "24"], 200).repeat(2)
    result = analyse(mmse, Plan(methods=["mmse"]))
    labels = result.tables["labels"].assign(carrier=mmse["apoe"].isin(["E4E3", "4/4"]))
    first, last = labels.iloc[::2].reset_index(), labels.iloc[1::2].reset_index()
    rows = (first["set"] == "training") & (first["label"] == "forgetful") & last["month"].between(6, 48)
    cells = pd.crosstab(first["carrier"][rows], last["label"][rows])
    ours = result.mmse.halves["training"].apoe_by_origin.set_index("from")
    close(ours.loc["forgetful", "p"], stats.chi2_contingency(cells, correction=False).pvalue)


def changed(table, row, column, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("spoil", "keys", "message"),
    [
        (lambda t: changed(t, 7, "t1", "refused"), {}, "'t1', row 7: 'refused' is not a number"),
        (lambda t: changed(t, 7, "t1", 1e200), {}, "'t1', row 7: .* too large"),
        (
            lambda t: changed(t, 7, "month", 3),
            {},
            "'month', rows 5 and 7: participant P00001 has a duplicate",
        ),
        (lambda t: changed(t, 7, "month", None), {}, "'month', row 7: the empty cell"),
        (lambda t: changed(t, 7, "participant", ""), {}, "'participant', row 7"),
        (lambda t: changed(t, 7, "group", "b"), {}, "'group', row 7: 'b' differs"),
        (lambda t: changed(t, 7, "t0", 0), {"tests": [{"name": "t0", "log": True}]}, "row 7: '0' has no log"),
        (lambda t: t.assign(t1=5), {}, "'t1' is constant"),
        (
            lambda t: t.assign(t1=t["t1"].where(t["group"] == "b", 30)),
            {},
            "'t1', month 0: the controls' scores",
        ),
        (lambda t: t.assign(age=70), {}, "ages are too much alike"),
        (lambda t: t.iloc[68:], {}, "'t0', month 0: too few controls. 3 controls have"),
        (lambda t: t[(t["group"] == "a") | (t["month"] < 36)], {}, "no score in group 'b' at month 36"),
        (lambda t: t.drop(columns="age"), {}, "no column 'age'"),
        (lambda t: t.iloc[:0], {}, "no rows"),
        (lambda t: t, {"control": "healthy"}, "'group' has no group 'healthy'. .* a and b"),
        (lambda t: t, {"exclude": ["nobody"]}, "has no 'nobody'"),
        (lambda t: t.assign(t1=-t["t0"]), {}, "cancel each other out"),
        (lambda t: t.assign(t1=t["t0"]), {"replicates": 20}, "t0 and t1 repeat each other"),
        (lambda t: t.assign(sex="F"), {"covariates": ["sex"]}, "'sex' is constant"),
        (lambda t: t.assign(arm=t["group"]), {"covariates": ["arm"]}, "cannot estimate 'treated'"),
        (lambda t: t, {"replicates": 2}, "2 bootstrap samples are too few"),
        (lambda t: t[t["month"] < 12], {"methods": ["hierarchical"]}, "'t0' has too few visits in group a"),
    ],
)
def test_a_faulty_table_is_explained(table, spoil, keys, message):
    with pytest.raises(AnalysisError, match=message):
        analyse(spoil(table), plan_for(table, *ALL, **{"replicates": 0} | keys))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("recall", 7, "is above the maximum of [36]"),
        ("recall", -1, "is below 0"),
        ("version", 26, "is no MMSE version"),
        ("apoe", "carrier", "is no APOE genotype"),
        ("drug0", 10, "does not say whether it is taken"),
        ("set", "third", "is no half"),
    ],
)
def test_a_faulty_mmse_is_explained(mmse, column, value, message):
    table = changed(mmse.assign(set="training"), 9, column, value)
    with pytest.raises(AnalysisError, match=f"'{column}', row 9: '{value}' {message}"):
        analyse(table, Plan(methods=["mmse"], medications=["drug0"]))


def test_draws_for_other_people_or_with_no_count_are_refused(table):
    plan, draws = plan_for(table, "hierarchical"), pd.DataFrame(1, range(9), table["participant"].unique())
    with pytest.raises(AnalysisError, match="do not agree on participant P00000"):
        analyse(table, plan, draws.iloc[:, 1:])
    with pytest.raises(AnalysisError, match="'P00003', row 2: '-1' is no count"):
        analyse(table, plan, changed(draws, 2, "P00003", -1))
    with pytest.raises(AnalysisError, match="all alike"):
        analyse(table, plan, draws)
