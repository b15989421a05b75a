"""Template features (Zhang et al. 2023): how far a trace's key points lie from a typical control's."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw_ndim

from trailpen.analysis.trail.trace import Floats, Trace

KEY_POINTS = 40
TEMPLATE_FEATURES = ("vq_dtw", "vq_dtw_weighted", "vq_euclidean", "vq_euclidean_weighted")

_PATH_POINTS = 1000
_OUTLINE_POINTS = 200
_ROUNDS = 20
_JITTER_MM = 0.3


@dataclass(frozen=True)
class Figure:
    """What is drawn in a trace, reduced to what the template features need."""

    outline_mm: Floats  # evenly spaced along the ink, for choosing the medoid
    key_points_mm: Floats
    weights: Floats  # each key point's share of the time on the paper


def figure_of(trace: Trace) -> Figure | None:
    """None if the pen was hardly on the paper."""
    ink = trace[trace.down]
    paper_s = np.concatenate([[0], np.cumsum(np.diff(trace.time_s) * trace.down[:-1])])[: len(trace)][
        trace.down
    ]
    if len(ink) < KEY_POINTS or paper_s[-1] <= paper_s[0]:
        return None
    path = _resample(ink.xy_mm, paper_s, np.linspace(0, 1, _PATH_POINTS))
    # The jitter of a resting pen must not count as length, or noise would move the seeds.
    steps_mm = np.maximum(np.hypot(*np.diff(path, axis=0).T) - _JITTER_MM, 0)
    length = np.concatenate([[0], np.cumsum(steps_mm)])
    seeds = _resample(path, length, (np.arange(KEY_POINTS) + 0.5) / KEY_POINTS)
    outline = _resample(path, length, np.linspace(0, 1, _OUTLINE_POINTS))
    return Figure(outline, *clean_in_time(path, _quantise(path, seeds)))


def _resample(points: Floats, along: Floats, shares: Floats) -> Floats:
    places = along[0] + shares * (along[-1] - along[0])
    return np.column_stack([np.interp(places, along, axis) for axis in points.T])


def _quantise(path: Floats, seeds: Floats) -> Floats:
    """Each point's cluster. Seeds spaced along the ink take the place of the paper's random ones."""
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(
        action="ignore", category=UserWarning
    ):  # an empty cluster is filled in later
        return np.asarray(kmeans2(path, seeds, _ROUNDS, minit="matrix", check_finite=False)[1])


def clean_in_time(path: Floats, clusters: Floats, count: int = KEY_POINTS) -> tuple[Floats, Floats]:
    """The paper's key points and their weights, in order of time, from points evenly spaced in time.

    A cluster loses the points drawn before the previous cluster's mean time or after the next one's.
    """
    time = np.arange(len(path))
    _, cluster, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    mean_times = np.bincount(cluster, time) / sizes
    order = np.argsort(mean_times, kind="stable")
    rank = np.argsort(order)[cluster]
    bounds = np.concatenate([[-np.inf], mean_times[order], [np.inf]])
    kept = (time >= bounds[rank]) & (time <= bounds[rank + 2])
    # A cluster drawn on two separate passes can lose every point. It then stays whole.
    kept |= np.bincount(rank[kept], minlength=len(sizes))[rank] == 0
    sizes = np.bincount(rank[kept])
    centres = np.column_stack([np.bincount(rank[kept], axis[kept]) / sizes for axis in path.T])
    # If clusters came out empty, some key points stand twice and share their weight.
    chosen = np.linspace(0, len(sizes) - 1, count).round().astype(int)
    return centres[chosen], (sizes / np.bincount(chosen))[chosen] / len(path)


def distances_between(figures: Sequence[Figure]) -> Floats:
    """Exact DTW between every two outlines."""
    outlines = np.array([figure.outline_mm for figure in figures])
    if len(figures) < 2:
        return np.zeros((len(figures), len(figures)))
    return np.asarray(dtw_ndim.distance_matrix_fast(outlines, inner_dist="euclidean", parallel=False))


def medoid(distances: Floats) -> int:
    return int(distances.sum(axis=1).argmin())


def template_features(figure: Figure | None, template_mm: Floats | None) -> dict[str, float]:
    """Sums of distances between key points, paired by DTW or by rank. NaN without a figure or a template."""
    if figure is None or template_mm is None:
        return dict.fromkeys(TEMPLATE_FEATURES, math.nan)
    points, weights = figure.key_points_mm, figure.weights
    own, other = np.array(dtw_ndim.warping_path(points, template_mm, inner_dist="euclidean", use_c=True)).T
    warped = np.hypot(*(points[own] - template_mm[other]).T)
    ranked = np.hypot(*(points - template_mm).T)
    values = warped.sum(), warped @ weights[own], ranked.sum(), ranked @ weights
    return dict(zip(TEMPLATE_FEATURES, map(float, values), strict=True))
