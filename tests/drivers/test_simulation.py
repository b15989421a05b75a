import numpy as np

from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.sheet import Shapes
from trailpen.drivers.simulation.drawing import draw
from trailpen.drivers.simulation.person import invent_person

ROUTE = Shapes(built_in_sheet("shape-A").route).centres_mm


def drawing(profile, seed):
    rng = np.random.default_rng(seed)
    return draw(invent_person(profile, rng), ROUTE, ROUTE[:0], rng)


def test_a_seed_fixes_the_drawing():
    np.testing.assert_equal(vars(drawing("ad", 1)), vars(drawing("ad", 1)))
    assert drawing("ad", 1).xy_mm[0, 0] != drawing("ad", 2).xy_mm[0, 0]


def test_groups_overlap_as_published_ones_do():
    """Published AUCs for time alone run from 0.54 to 0.85 for MCI, and from 0.70 to 0.99 for dementia."""
    healthy, mci, ad = (
        np.array([drawing(profile, [group, seed]).time_s[-1] for seed in range(80)])
        for group, profile in enumerate(("healthy", "mci", "ad"))
    )
    assert 0.6 < (mci[:, None] > healthy).mean() < 0.85
    assert 0.85 < (ad[:, None] > healthy).mean() < 0.99
