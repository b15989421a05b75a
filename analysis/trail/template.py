"""Template features (Zhang et al. 2023): how far a trace's key points lie from a typical control's.

The `paper` recipe makes the paper's own calls. The `stable` one has no seed, and no step at which a small
change in the trace can make a large one in the result.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import NDArray

from trailpen.analysis.trail.definitions import names_in
from trailpen.analysis.trail.motion import STEP_S, Motion, smoothed
from trailpen.analysis.trail.trace import Floats, Points

Recipe = Literal["stable", "paper"]
KEY_POINTS = 40
SMOOTHING_S = 0.1

_PATH_POINTS = 1000
_OUTLINE_POINTS = 100
_CREEP_MM_S = 3.0
_PAPER_CONTROLS = 10
_SEED = 0


@dataclass(frozen=True)
class Figure:
    """What is drawn in a trace, reduced to what the template features need."""

    key_points_mm: Floats
    #: Each key point's share of the time on the paper.
    weights: Floats
    #: The key points after Gaussian smoothing, for when this trace is the template.
    template_mm: Floats
    #: For choosing the medoid.
    outline_mm: Floats


def figure_of(motion: Motion, recipe: Recipe = "stable") -> Figure | None:
    """None if the pen was hardly on the paper."""
    ink = motion.points[motion.down]
    if len(ink) < KEY_POINTS:
        return None
    smooth = smoothed(ink, SMOOTHING_S / STEP_S)
    if recipe == "paper":
        time = np.linspace(0, 1, len(ink))
        path, smooth_path = (_resample(points, time, _PATH_POINTS) for points in (ink, smooth))
        return Figure(*_by_k_means(path), _by_k_means(smooth_path)[0], _resample(ink, time, _OUTLINE_POINTS))
    # The creep of a resting pen must not count as length, or noise would move every later key point.
    steps_mm = np.maximum(np.abs(np.diff(smooth)) - _CREEP_MM_S * STEP_S, 1e-9)
    along = np.concatenate([[0], np.cumsum(steps_mm)]) / steps_mm.sum()
    key_points, weights = _along_the_ink(smooth, along)
    return Figure(key_points, weights, key_points, _resample(smooth, along, _OUTLINE_POINTS))


def _resample(points: Points, along: Floats, count: int) -> Floats:
    places = np.linspace(0, 1, count)
    return np.column_stack([np.interp(places, along, axis) for axis in (points.real, points.imag)])


def _along_the_ink(points: Points, along: Floats) -> tuple[Floats, Floats]:
    """The codes are evenly spaced along the ink, and each point is shared between the two beside it."""
    place = (along * KEY_POINTS - 0.5).clip(0, KEY_POINTS - 1)
    before = place.astype(int).clip(max=KEY_POINTS - 2)
    codes, shares = np.concatenate([before, before + 1]), np.concatenate([before + 1 - place, place - before])
    sizes = np.bincount(codes, shares, KEY_POINTS)
    sums = [np.bincount(codes, shares * np.tile(axis, 2), KEY_POINTS) for axis in (points.real, points.imag)]
    held = np.flatnonzero(sizes)  # a very short trace can pass a code by
    centres = [np.interp(range(KEY_POINTS), held, total[held] / sizes[held]) for total in sums]
    return np.column_stack(centres), np.asarray(sizes / len(points), float)


def _by_k_means(path: Floats) -> tuple[Floats, Floats]:
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of empty clusters
        return clean_in_time(path, kmeans2(path, KEY_POINTS, minit="points", seed=_SEED)[1])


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


class Medoids:
    """Chooses the template among some of these figures. No distance between two is computed twice."""

    def __init__(self, figures: Sequence[Figure], recipe: Recipe = "stable") -> None:
        self._outlines, self._recipe = np.array([figure.outline_mm for figure in figures]), recipe
        self._approximate: dict[tuple[int, int], float] = {}
        self._turns = np.random.default_rng(_SEED).permutation(len(figures))

    def among(self, places: NDArray[np.intp]) -> int:
        """The place of the one with the least summed DTW distance to the others."""
        if len(places) == 1:
            return int(places[0])
        if self._recipe == "stable":
            return int(places[self._exact[np.ix_(places, places)].sum(axis=1).argmin()])
        drawn: list[int] = self._turns[np.isin(self._turns, places)][:_PAPER_CONTROLS].tolist()
        return min(drawn, key=lambda one: sum(self._distance(*sorted((one, other))) for other in drawn))

    @cached_property
    def _exact(self) -> Floats:
        return np.asarray(
            dtw_ndim.distance_matrix_fast(self._outlines, inner_dist="euclidean", parallel=False)
        )

    def _distance(self, first: int, second: int) -> float:
        if (first, second) not in self._approximate:
            self._approximate[first, second] = _fast_dtw(self._outlines[first], self._outlines[second])[0]
        return self._approximate[first, second]


def template_features(
    figure: Figure | None, template_mm: Floats | None, recipe: Recipe = "stable"
) -> dict[str, float]:
    """Sums of distances between key points, paired by DTW or by rank. NaN without a figure or a template."""
    if figure is None or template_mm is None:
        return dict.fromkeys(names_in("template"), math.nan)
    points, weights = figure.key_points_mm, figure.weights
    if recipe == "paper":
        pairs = _fast_dtw(points, template_mm)[1]
    else:
        pairs = dtw_ndim.warping_path(points, template_mm, inner_dist="euclidean", use_c=True)
    own, other = np.array(pairs).T
    warped = np.hypot(*(points[own] - template_mm[other]).T)
    ranked = np.hypot(*(points - template_mm).T)
    values = warped.sum(), warped @ weights[own], ranked.sum(), ranked @ weights
    return dict(zip(names_in("template"), map(float, values), strict=True))


def _fast_dtw(first: Floats, second: Floats) -> tuple[float, list[tuple[int, int]]]:
    from fastdtw import fastdtw

    distance, pairs = fastdtw(first, second, dist=math.dist)
    return distance, pairs
