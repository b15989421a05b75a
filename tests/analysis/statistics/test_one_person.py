"""One person's MMSE profile, and their scores on a frozen norm."""

import subprocess
import sys

import numpy as np
import pytest

from tests.analysis.statistics.answers import close, csv, plan_of, table_of
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.mmse.person import UNBANDED, VERSIONS, band, mmse_profile, published
from trailpen.analysis.statistics.norm import Norm, freeze_norm


def test_a_profile_on_the_56_point_version():
    profile = mmse_profile([14, 6, 10, 0, 12], VERSIONS[56])
    assert (profile.total, profile.total_30, profile.band, profile.group) == (42, 22.5, "mild", "forgetful")
    close(list(profile.percentages.values()), [70, 100, 100, 0, 600 / 7])
    assert list(profile.transitions.values()) == [65 + 63, 28 + 28, 218 + 225, 86 + 89, 24 + 25]
    first, second = profile.findings
    assert "already diagnosed with Alzheimer's" in first.sentence
    assert "skip 25 and 26" in first.sentence
    assert "443 of 851" in second.sentence


def test_bands():
    totals = [0, 9, 9.5, 18, 19, 24.4, 25, 26, 26.5, 30, np.nan]
    expected = ["severe"] * 2 + ["moderate"] * 2 + ["mild"] * 2 + [UNBANDED] * 2 + ["normal"] * 2 + [""]
    assert [band(total) for total in totals] == expected


def test_a_close_call_and_a_poor_fit_are_said():
    assert "close call" in mmse_profile([5, 1, 4, 0, 5]).group_sentence
    assert "fits it poorly" in mmse_profile([5, 0, 5, 2, 5]).group_sentence


def test_the_published_transitions_add_up_to_the_papers_totals():
    training, validation = map(np.array, published().transitions.values())
    assert training.sum(axis=1).tolist() == [138, 177, 421, 380, 81]
    assert training.sum(axis=0).tolist() == [172, 160, 336, 380, 149]
    assert validation.sum(axis=1).tolist() == [174, 176, 430, 316, 76]
    assert validation.sum(axis=0).tolist() == [183, 165, 314, 362, 148]


@pytest.mark.parametrize(
    ("points", "maxima", "message"),
    [
        ([10, 3, 6, 3, 9], VERSIONS[30], "Attention has 6 points. Give 0 to 5"),
        ({"orientation": 1}, VERSIONS[30], "Registration has no points"),
        ([0] * 5, [10, 3, 0, 3, 9], "maximum for attention is 0"),
        ([1, 2], VERSIONS[30], "for each of"),
    ],
)
def test_impossible_points_are_refused(points, maxima, message):
    with pytest.raises(AnalysisError, match=message):
        mmse_profile(points, maxima)


@pytest.fixture(scope="module")
def norm():
    return Norm.model_validate_json(freeze_norm(table_of("children"), plan_of("children")).model_dump_json())


def test_a_stored_norm_gives_each_patient_rs_baseline_scores(norm):
    table, expected = table_of("children"), csv("expected/children/scores.csv")
    for at, row in table[(table["month"] == 0) & (table["group"] != "CC")].iterrows():
        score = norm.score(row["age"], row.to_dict())
        columns = [*(f"{name}_z" for name in score.z), "composite", "deficit"]
        close([*score.z.values(), score.composite, score.deficit], expected.loc[at, columns])
        assert score.extrapolated == (not 5.2 <= row["age"] <= 12)
    assert "C0" not in norm.model_dump_json()


def test_what_a_norm_cannot_score_is_named(norm):
    score = norm.score(15, {"attention": 3, "tactile_time": 0})
    assert list(score.missing) == ["working_memory", "tactile_time"]
    assert np.isfinite(score.z["attention"])
    assert "without working memory (no score)" in score.sentence
    assert "extrapolated" in score.sentence
    assert norm.score(None, {"attention": 3}).missing["attention"] == "no age"


def test_one_person_needs_neither_pandas_nor_scipy():
    code = (
        "import sys, trailpen.analysis.statistics.norm, trailpen.analysis.statistics.mmse.person as mmse;"
        "mmse.mmse_profile([1] * 5).plot; print({'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
