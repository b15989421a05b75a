"""Distances to centroids."""

import numpy as np

from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.trail.trace import Floats


def distances(points: Floats, centroids: Floats) -> Floats:
    """Euclidean, with a row for each point and a column for each centroid."""
    return np.column_stack([np.linalg.norm(points - centroid, axis=1) for centroid in centroids])


def nearest(points: Floats, centroids: Floats) -> Indices:
    """The first, if several are as near; -1 for a point that lacks a value."""
    return np.where(np.isnan(points).any(axis=1), -1, distances(points, centroids).argmin(axis=1))
