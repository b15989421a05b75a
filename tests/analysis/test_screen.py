import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.calibration import Calibration
from trailpen.analysis.screen.case import UNFINISHED_S, Case, Part, contrasts
from trailpen.analysis.screen.cohort import Example, cohort_of
from trailpen.analysis.screen.comparison import paper_findings
from trailpen.analysis.screen.forest import grow_forest
from trailpen.analysis.screen.groups import group_findings
from trailpen.analysis.screen.model import Origin
from trailpen.analysis.screen.model_file import model_bytes, parse_model
from trailpen.analysis.screen.table_cohort import Roles, table_cohort
from trailpen.analysis.screen.training import train
from trailpen.analysis.screen.validation import auc_interval, share_interval, tasks_of, validate
from trailpen.analysis.trail.features import BlockFeatures
from trailpen.analysis.trail.template import Figure

ORIGIN = Origin(source="study", test="shape", simulated=False, consent=True)


def case(a_s, b_s, y_mm=0.0, age=70, form="", tablet="Wacom"):
    points = np.column_stack([np.arange(40.0), np.full(40, y_mm)])
    figure = Figure(points, np.full(40, 1 / 40), points, points)
    parts = {
        role: Part(
            BlockFeatures({"completion_s": s, "pressure_mean": 0.5, "dwell_s": s / 2}, figure),
            role + form,
            tablet,
        )
        for role, s in (("a", a_s), ("b", b_s))
    }
    return Case(age, np.nan, 1, parts)


EXAMPLES = [Example(f"h{n}", "healthy", case(40 + n, 100 + n, n, 60 + n)) for n in range(11)] + [
    Example(f"p{n}", "ad", case(90 + n, 300 + n, 50 + n, 60 + n)) for n in range(15)
]


@pytest.fixture(scope="module")
def trained():
    return train(cohort_of(EXAMPLES), ORIGIN)


def test_b_minus_a_and_b_over_a():
    assert contrasts(40, 100) == {"b_minus_a_s": 60, "b_over_a": 2.5}


def test_stored_forests_give_scikit_learns_probabilities_and_shap_values_add_up_to_them(trained):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 16))
    classes = (table[:, 0] + rng.normal(size=300)).round().clip(0, 1).astype(int)
    table[(rng.random(table.shape) < 0.15) & ((np.arange(16) < 12) | (np.arange(300)[:, None] >= 200))] = (
        np.nan
    )
    expected = RandomForestClassifier(random_state=3).fit(table[:200], classes[:200]).predict_proba(table)
    grown = {
        "forest": grow_forest(table[:200], classes[:200], 2, 3),
        "names": [*"abcdefghijklmnop"],
        "usual": table[0],
    }
    predictors = {kind: replace(old, **grown) for kind, old in trained.model.predictors.items()}
    forest = parse_model(model_bytes(replace(trained.model, predictors=predictors))).predictors["full"].forest
    np.testing.assert_allclose(forest.probabilities(table), expected, rtol=0, atol=1e-12)
    base, shap_values = forest.contributions(table[180:220])
    np.testing.assert_allclose(base + shap_values.sum(axis=1), expected[180:220], rtol=0, atol=1e-12)


def test_validation_figures_on_a_worked_example():
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [0.45, 0.55], [0.2, 0.8]])
    (task,) = tasks_of(["healthy", "mci"])
    row = validate(task, np.array([0, 0, 1, 1]), np.array([*"abcd"]), probabilities)
    assert (row.task, row.accuracy, row.auc) == ("healthy v mci", 3 / 4, 3 / 4)
    assert (row.sensitivity, row.specificity, row.confusion) == (1, 1 / 2, [[1, 1], [0, 2]])


def test_intervals_match_published_examples_and_repeated_visits_do_not_narrow_them():
    assert share_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=6e-4)  # Newcombe 1998
    assert auc_interval(1, 10, 10)[0] < 0.9
    truth, probabilities = (
        np.array([0, 0, 1, 1]),
        np.array([[0.9, 0.1], [0.4, 0.6], [0.45, 0.55], [0.2, 0.8]]),
    )
    (task,), people = tasks_of("xy"), np.array([*"abcd"])
    once, thrice = (
        validate(task, *(np.repeat(a, n, 0) for a in (truth, people, probabilities))) for n in (1, 3)
    )
    assert (once.auc_interval, once.accuracy_interval) == (thrice.auc_interval, thrice.accuracy_interval)


def test_calibration_tempers_votes_that_are_too_sure():
    rng = np.random.default_rng(0)
    odds = np.exp(rng.normal(size=5000))
    impaired = (rng.random(5000) < odds / (1 + odds)).astype(int)
    votes = np.column_stack([np.ones(5000), odds**2]) / (1 + odds[:, None] ** 2)
    assert Calibration.fitted(votes, impaired).power == pytest.approx(0.5, rel=0.15)


def test_a_cohort_of_mostly_patients_does_not_by_itself_make_impairment_likely():
    chances = np.array([0.1, 0.02, 0.4, 0.6])
    verdicts = Calibration(mix=[0.1, 0.9], power=1).verdicts(np.column_stack([chances, 1 - chances]))
    assert verdicts.tolist() == [1, 2, 1, 0]


def test_a_stored_model_screens_alike_and_its_template_is_the_controls_medoid(trained):
    loaded = parse_model(model_bytes(trained.model))
    assert loaded.card == trained.model.card
    assert [forest.validation[0].auc for forest in loaded.card.forests] == [1, 1, 1]
    assert loaded.predictors["full"].templates["a"][0].tolist() == [0, 5]
    for model in (loaded, trained.model):
        _, verdict, reasons = model.predictors["full"].predict(case(95, 305, 55), "stable")
        assert (verdict, [reason.push > 0 for reason in reasons]) == ("likely", [True] * 3)


def test_no_fold_takes_its_template_from_someone_that_it_judges(trained):
    for fold, model in enumerate(trained.without_fold):
        control = f"h{model.predictors['full'].templates['a'][0, 1]:.0f}"
        assert trained.folds[control] != fold


def test_each_kind_of_visit_has_a_forest_that_uses_only_what_carries_over(trained):
    def fitting(visit):
        return [forest.scope.kind for forest in trained.model.card.forests if not forest.why_not(visit)]

    assert fitting(case(50, 120)) == ["full", "portable", "times"]
    assert fitting(case(50, 120, form="2")) == fitting(case(50, 120, tablet="Huion")) == ["portable", "times"]
    assert fitting(case(50, 120, tablet=None)) == fitting(case(50, np.nan)) == ["times"]
    assert fitting(case(50, 120, age=45)) == []
    names = trained.model.predictors["portable"].names
    assert "a_dwell_s" in names
    assert not any("pressure" in name or "vq" in name for name in names)


def test_failing_to_finish_counts_as_slower_than_anyone_and_is_never_reassuring(trained):
    predictor = trained.model.predictors["times"]
    assert predictor.predict(case(40, 100), "stable").verdict == "unlikely"
    assert predictor.predict(case(40, np.nan), "stable").verdict != "unlikely"
    only_a = replace(case(np.nan, 0), parts={"a": case(np.nan, 0).parts["a"]})
    assert predictor.predict(only_a, "stable").verdict == "likely"


def test_a_model_file_runs_no_code_and_a_damaged_one_is_refused(trained):
    arrays = dict(np.load(io.BytesIO(data := model_bytes(trained.model))))
    spoilt = [pickle.dumps(trained.model), data[: len(data) // 2], b""]
    for name, value in {
        "times.left": np.zeros_like(arrays["times.left"]),
        "times.feature": arrays["times.feature"] + 99,
        "full.a": np.zeros((3, 2)),
        "head": np.array([print], object),
    }.items():
        np.savez(buffer := io.BytesIO(), **arrays | {name: value})
        spoilt.append(buffer.getvalue())
    for data in spoilt:
        with pytest.raises(AnalysisError, match="damaged"):
            parse_model(data)


def test_repeated_visits_with_random_labels_validate_near_chance_and_give_no_screen():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(30, 200, (120, 14))).add_prefix("score ").assign(dx=["hc", "mci"] * 60)
    table = pd.concat([table.assign(participant=range(120), tmt_a=table["score 0"])] * 3, ignore_index=True)
    for forest in train(table_cohort(table, Roles("dx")).cohort, ORIGIN).model.card.forests:
        assert 0.35 < forest.validation[0].auc < 0.65
    assert "no better than chance" in forest.why_not(case(40, 100))


def test_too_small_a_group_is_refused_with_the_number_needed():
    examples = [Example(f"p{n}", "healthy" if n < 12 else "mci", case(40, 100)) for n in range(16)]
    with pytest.raises(AnalysisError, match=r"Healthy 12, MCI 4.*needs 10.*Add 6 more"):
        cohort_of(examples)


def old_scores(**columns):
    rng = np.random.default_rng(0)
    times = {"TMT A (s)": rng.uniform(20, 90, 60).round(1), "Trails-B": rng.uniform(60, 290, 60).round(1)}
    return pd.DataFrame({"Dx": ["Control", "MCI", "AD"] * 20} | times | columns).astype(str)


def test_a_tables_columns_are_matched_by_name_and_its_row_numbers_left_out():
    table = old_scores(Age="89+", Sex=["F", "m"] * 30, No=range(60), Site=["x", "y"] * 30)
    table.loc[:3, "Trails-B"] = [">300", "996", "998", "2:30"]
    found = table_cohort(table, Roles("dx"))
    assert [*found.matches.values()] == ["age_years", "female", "a_completion_s", "b_completion_s"]
    assert (found.cohort.labels, found.left_out) == (["Control", "MCI", "AD"], {"No": "it numbers the rows"})
    np.testing.assert_equal(
        found.cohort.columns["b_completion_s"][:4], [UNFINISHED_S, UNFINISHED_S, np.nan, 150]
    )
    assert [scope.kind for scope, _ in found.cohort.scopes] == ["table", "times"]


@pytest.mark.parametrize(
    "values", [[1, 2, 3], ["no", "yes", "yes"], [0, 0, 1], ["", "", 71.5], [0, 71.5, 71.5]]
)
def test_a_column_that_restates_the_label_is_refused(values):
    table = old_scores(extra=[v + n if v == 71.5 else v for n, v in enumerate(values * 20)])
    with pytest.raises(AnalysisError, match="'extra' restates the label"):
        table_cohort(table, Roles("dx"))
    assert table_cohort(table, Roles("dx", ignore=["Extra"])).cohort.labels


def test_a_copy_of_the_label_is_refused_despite_gaps_and_slips():
    for slips in (["", "", "", "", "", ""], [2, 2]):
        table = pd.concat([old_scores(extra=[1, 2, 2] * 20)] * 3, ignore_index=True)
        table.loc[: len(slips) - 1, "extra"] = [*map(str, slips)]
        with pytest.raises(AnalysisError, match="'extra' restates"):
            table_cohort(table, Roles("dx"))


def test_peoples_codes_are_found_under_any_name_and_numbers_in_order_are_no_feature():
    table = old_scores(
        Chart=[f"K{n}" for n in range(60)], seen=np.cumsum([3, 7] * 30), visit_date=range(9, 129, 2)
    )
    found = table_cohort(pd.concat([table, table]).sort_index().reset_index(drop=True), Roles("dx"))
    assert (found.person, found.left_out) == (
        "Chart",
        {"seen": "it numbers the rows", "visit_date": "it is a date"},
    )


def test_demographics_are_compared_by_anova_and_chi_square_at_first_visits():
    """Means 60.5 and 61.5, each SD 0.513: F = 38. Women 15 and 5 of 20: chi-square = 10, p = 0.0016."""
    table = pd.DataFrame({"dx": ["hc"] * 20 + ["ad"] * 20, "age": [60, 61] * 10 + [61, 62] * 10})
    table = table.assign(sex=[*"F" * 15, *"M" * 20, *"F" * 5], id=range(40))
    cohort = table_cohort(pd.concat([table, table.assign(age=90)]), Roles("dx")).cohort
    ((scope, rows),) = cohort.scopes
    (found,) = group_findings(cohort, cohort.design(scope, rows), rows)
    assert found.table.to_numpy().tolist() == [
        ["Age (years)", "60.50 (0.51)", "61.50 (0.51)", "< 0.001"],
        ["Female", "15 of 20", "5 of 20", "0.002"],
    ]


def test_the_papers_analyses_find_a_plain_difference_and_call_follow_up_no_external_validation():
    found = {finding.title: finding for finding in paper_findings(cohort_of(EXAMPLES * 3))}
    assert [*found["Classifiers"].table.columns[2:]] == [
        "SVC",
        "AdaBoost",
        "Random forest",
        "GBDT",
        "LightGBM",
    ]
    assert [*found["Feature sets"].table.columns[2:]] == ["Conventional", "The paper's", "All"]
    assert all(cell.startswith("1.00") for cell in found["Feature sets"].table.iloc[0, 2:])
    assert found["What the forest uses"].table.set_index("Feature").loc["Female"].item() == 0
    assert "not external validation" in found["Follow-up"].sentence
    assert found["Follow-up"].table.loc[0, "Visits"] == 26
