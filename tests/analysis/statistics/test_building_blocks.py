"""The classical tests and Ward's method against SciPy's."""

import numpy as np
import pytest
from scipy import stats
from scipy.cluster import hierarchy

from tests.analysis.statistics.answers import close
from trailpen.analysis.statistics import inference
from trailpen.analysis.statistics.clustering.ward import ward


@pytest.mark.parametrize(
    "counts", [(9, 42, 5, 87), (0, 3, 3, 3), (2, 4, 2, 4), (1, 1, 7, 900), (410, 900, 300, 800)]
)
def test_count_tests(counts):
    hits, n, other_hits, other_n = counts
    cells = [[hits, n - hits], [other_hits, other_n - other_hits]]
    close(inference.fisher_p(*counts), stats.fisher_exact(cells).pvalue, 0, 1e-9)
    for yates in (False, True):
        ours = inference.equal_proportions([hits, other_hits], [n, other_n], yates)
        close(ours.p, stats.chi2_contingency(cells, yates).pvalue)
    sides = [stats.binomtest(hits, n, 0.5, side).pvalue for side in ("two-sided", "greater")]
    close(inference.binomial_p(hits, n, 0.5), sides, 0, 1e-9)


def test_the_malaria_papers_deficits_give_its_p():
    assert round(inference.equal_proportions([9, 5], [42, 87]).p, 2) == 0.01


@pytest.mark.parametrize("groups", [2, 3, 4, 7])
def test_kruskal_wallis_with_ties(groups):
    rng = np.random.default_rng(groups)
    labels = rng.integers(groups, size=200)
    values = rng.poisson(3 + labels).astype(float)
    theirs = stats.kruskal(*(values[labels == at] for at in range(groups)))
    close(inference.kruskal_wallis(values, labels), [theirs.statistic, groups - 1, np.log10(theirs.pvalue)])


def test_adjusting_passes_over_tests_that_were_not_made():
    p = np.array([0.04, np.nan, 0.001, 0.9, 0.04, np.nan, 0.3])
    ours = inference.benjamini_hochberg(p)
    close(ours[np.isfinite(p)], stats.false_discovery_control(p[np.isfinite(p)]))
    assert np.isnan(ours[[1, 5]]).all()


def test_ward_weighs_repeated_points_as_scipy_does():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(150, 3))[rng.integers(150, size=400)]
    tree, theirs = ward(points, lambda share: None), hierarchy.ward(points)
    close(np.sort(tree.heights), theirs[theirs[:, 2] > 0, 2])
    for clusters in (2, 5, 40):
        pairs = np.column_stack([tree.cut(clusters), hierarchy.fcluster(theirs, clusters, "maxclust")])
        assert len(np.unique(pairs, axis=0)) == clusters


def test_tied_distances_fall_the_same_way_in_any_order():
    rng = np.random.default_rng(1)
    points, order = rng.integers(4, size=(300, 4)).astype(float), rng.permutation(300)
    one, other = (ward(each, lambda share: None) for each in (points, points[order]))
    assert (one.leaf[order] == other.leaf).all()
    assert (one.splits == other.splits).all()
