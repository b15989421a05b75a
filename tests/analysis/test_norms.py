import csv
import math

import numpy as np
import pytest
from scipy import stats

from tests.shared import DATA, needs_shared
from trailpen.analysis.norms.published import published_standing
from trailpen.analysis.norms.site import reliable_change, site_standing
from trailpen.analysis.norms.standing import NoNorm, Person

WOMAN = Person(67, 16, 1)


def test_the_two_classic_norms_disagree_as_their_tables_do():
    """By NACC she is expected to take 75.8 s, so 100 s is 0.59 SD slow: the 28th percentile."""
    assert published_standing("tombaugh", "b", WOMAN, 100, True).text == "below the 10th percentile"
    assert published_standing("nacc", "b", WOMAN, 100, True).text == "25th to 50th percentile"


@needs_shared
def test_each_of_tombaughs_figures_begins_its_band():
    for row in csv.DictReader((DATA / "norms" / "tombaugh2004_percentiles.csv").read_text().splitlines()):
        person = Person(int(row["age_max"]), 13 if row["education_years"] == ">12" else 12, math.nan)
        for role in "ab":
            for share in range(10, 100, 10):
                time_s = float(row[f"{role}_p{share}"])
                assert published_standing("tombaugh", role, person, time_s, True).band[0] >= share
                assert published_standing("tombaugh", role, person, time_s + 0.1, True).band[1] <= share


def test_a_time_out_is_a_bound():
    """At 86 with little schooling, the 20th percentile is 214 s and the 10th is 317 s."""
    assert published_standing("tombaugh", "b", Person(86, 8, 0), 300, True).band == (10, 20)
    assert published_standing("tombaugh", "b", Person(86, 8, 0), 300, False).band == (0, 20)


@pytest.mark.parametrize(
    ("norm", "person", "cause"),
    [
        ("tombaugh", Person(90, 12, 1), "age of 18 to 89"),
        ("tombaugh", Person(70, math.nan, 1), "needs this person's education"),
        ("nacc", Person(70, 3, 1), "education of 8 to 20"),
        ("nacc", Person(70, 12, math.nan), "sex"),
        ("stt", Person(80, 12, 1), "age of 50 to 79"),
    ],
)
def test_a_norm_is_withheld_outside_its_range(norm, person, cause):
    with pytest.raises(NoNorm, match=cause):
        published_standing(norm, "a", person, 40, True)


def test_the_sites_norm_adjusts_for_age_and_needs_50_controls():
    spread = stats.norm.ppf((np.arange(101) + 0.5) / 101) * 0.3
    controls = [(Person(age, 12, 1), (age - 30) * math.exp(s)) for age in (60, 80) for s in spread]
    young, old = (site_standing(controls, Person(age, 12, 1), 48, True) for age in (60, 80))
    assert (young.band, old.band) == ((5, 10), (50, 75))  # 1.57 SD slow, and 0.14 SD fast
    with pytest.raises(NoNorm, match="there are 49"):
        site_standing(controls[:49], WOMAN, 48, True)
    with pytest.raises(NoNorm, match="age of 60 to 80"):
        site_standing(controls, Person(81, 12, 1), 48, True)


def test_reliable_change_allows_for_practice():
    """The controls get 20% faster, give or take 5%, so staying the same is reliably slower."""
    retests_s = [(100, 80 * math.exp(0.05 * sign)) for sign in (1, -1) * 10]
    expected = math.log(1 / 0.8) / (0.05 * math.sqrt(20 / 19) * math.sqrt(21 / 20))
    assert reliable_change(retests_s, 150, 150) == (pytest.approx(expected), "reliably slower", 20)
    assert reliable_change(retests_s, 150, 122).verdict == "no reliable change"
    assert reliable_change(retests_s[:19], 150, 150) is None
