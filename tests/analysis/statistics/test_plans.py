"""Reading plans, and suggesting them."""

import numpy as np
import pytest

from tests.analysis.statistics.answers import CASES, plan_of, table_of
from tests.analysis.statistics.simulated import followed, mmse_cohort
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.plan import parse_plan
from trailpen.analysis.statistics.run import analyse
from trailpen.analysis.statistics.suggest import suggest_plan


@pytest.mark.parametrize("case", CASES)
def test_a_saved_plan_loads_the_same(case):
    assert parse_plan(plan_of(case).to_json()) == plan_of(case)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "one JSON object"),
        ("{}", "`methods` is missing"),
        ('{"method": ["mmse"]}', "perhaps `methods` is meant"),
        ('{"methods": ["anova"]}', '`methods`, entry 1 is "anova"'),
        ('{"methods": ["norms"], "tests": [{"name": "a", "direktion": 1}]}', "perhaps `direction`"),
        ('{"methods": ["norms"], "tests": [{"name": "a", "direction": 2}]}', "`direction` is 2"),
        ('{"methods": ["norms"], "tests": [{"name": "a"}, {"name": "A"}]}', "'a' twice"),
        ('{"methods": ["hierarchical"], "replicates": -1}', "`replicates` is -1"),
        ('{"methods": ["mmse"], "version": 30, "maxima": [1, 1, 1, 1, 1]}', "only one can apply"),
    ],
)
def test_a_faulty_plan_is_explained(text, message):
    with pytest.raises(AnalysisError, match=message):
        parse_plan(text)


@pytest.mark.parametrize("case", ["children", "surgery", "paquid", "mmse", "profiles"])
def test_suggestions_agree_with_the_reference_plans(case):
    known = plan_of(case)
    plan = suggest_plan(table_of(case), known.methods)
    assert [(t.name, t.direction) for t in plan.tests] == [(t.name, t.direction) for t in known.tests]
    for key in ("control", "covariates", "medications", "columns"):
        assert getattr(plan, key) == getattr(known, key)


def test_a_clinics_own_names_and_thin_visits_give_a_plan_that_runs():
    table = followed(np.random.default_rng(0), (20, 30, 1))
    table = table[(table["month"] < 36) | (table["participant"] > "P00017")]
    table["group"] = table["group"].map({"a": "Healthy", "b": "MCI", "c": "Other"})
    names = {
        "participant": "Subject ID",
        "group": "Diagnosis",
        "sex": "Gender",
        "t0": "trail_b_s",
        "t1": "Naming",
    }
    table = table.rename(columns=names)
    plan = suggest_plan(table, ["norms", "trajectory", "hierarchical"])
    assert (plan.roles.participant, plan.roles.group, plan.control) == ("Subject ID", "Diagnosis", "Healthy")
    assert [(t.name, t.direction, t.domain) for t in plan.tests] == [
        ("trail_b_s", -1, "executive"),
        ("Naming", 1, "language"),
    ]
    assert (plan.groups, plan.visits, plan.change_point) == (("Healthy", "MCI"), (0, 3, 12), 3)
    assert plan.covariates == ("age", "Gender", "education", "depression")
    result = analyse(table, plan.model_copy(update={"replicates": 0}))
    assert set(result.tables) >= {"scores", "contrasts", "effects"}
    assert "outside the chosen visits" in " ".join(result.notes)


def test_a_faulty_table_still_gets_a_suggestion():
    table = mmse_cohort(np.random.default_rng(0), 10).assign(month="soon")
    plan = suggest_plan(table, ["mmse", "norms"])
    assert (plan.control, len(plan.medications)) == (None, 4)
