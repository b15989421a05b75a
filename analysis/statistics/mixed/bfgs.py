"""BFGS on many small problems at once. SciPy's optimisers take one at a time, and spend longer on each."""

from collections.abc import Callable

import numpy as np

from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.trail.trace import Floats

#: Takes a point for each of some problems, and which problems they are. Gives values and gradients.
Objective = Callable[[Floats, Indices], tuple[Floats, Floats]]

_MOST_STEPS = 400
_SHORTEST = 1e-7
_ROUNDING = 1e-14


def inverse_curvature(objective: Objective, points: Floats) -> Floats:
    """Inverse Hessians by differences, made positive definite so that a step always leads downhill."""
    count, size = points.shape
    nudge = 1e-4 * np.maximum(np.abs(points).max(axis=1), 1)[:, None, None]
    nudged = points[:, None] + nudge * np.eye(size + 1, size, -1)
    gradients = objective(nudged.reshape(-1, size), np.arange(count).repeat(size + 1))[1].reshape(
        nudged.shape
    )
    hessians = np.nan_to_num((gradients[:, 1:] - gradients[:, :1]) / nudge, posinf=0, neginf=0)
    values, vectors = np.linalg.eigh(hessians + hessians.mT)
    values = np.maximum(np.abs(values) / 2, 1e-3 * np.abs(values).max(axis=1, keepdims=True) + 1e-12)
    return np.asarray(vectors / values[:, None] @ vectors.mT)


def minimise(objective: Objective, start: Floats, inverse: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """The points and their values. A problem rests once its next step promises less than `tolerance`."""
    points, rows = start.copy(), np.arange(len(start))
    values, gradients = objective(points, rows)
    inverse = np.broadcast_to(inverse, (*points.shape, points.shape[1])).copy()
    lengths = np.ones(len(points))
    for _ in range(_MOST_STEPS):
        steps = -np.matvec(inverse[rows], gradients[rows])
        going = (-np.vecdot(steps, gradients[rows]) > tolerance) & (lengths[rows] > _SHORTEST)
        rows, steps = rows[going], steps[going]
        if not len(rows):
            break
        reach = np.maximum(np.abs(points[rows]).max(axis=1), 0.5) / np.abs(steps).max(axis=1)
        steps *= (lengths[rows] * np.minimum(reach, 1))[:, None]
        tried, slopes = objective(points[rows] + steps, rows)
        enough = 1e-4 * np.vecdot(steps, gradients[rows]) + _ROUNDING * np.abs(values[rows])
        better = tried <= values[rows] + enough
        lengths[rows] = np.where(better, np.minimum(4 * lengths[rows], 1), lengths[rows] / 4)
        moved, steps = rows[better], steps[better]
        inverse[moved] = _updated(inverse[moved], steps, slopes[better] - gradients[moved])
        points[moved] += steps
        values[moved], gradients[moved] = tried[better], slopes[better]
    return points, values


def _updated(inverse: Floats, steps: Floats, turns: Floats) -> Floats:
    """Where the surface did not curve upwards there is nothing to learn, except that steps may be longer."""
    bend = np.vecdot(steps, turns)
    convex = bend > 1e-10 * np.sqrt(np.vecdot(steps, steps) * np.vecdot(turns, turns))
    scaled = steps / np.where(convex, bend, 1)[:, None]
    keep = np.eye(steps.shape[1]) - scaled[:, :, None] * turns[:, None]
    learnt = keep @ inverse @ keep.mT + scaled[:, :, None] * steps[:, None]
    return np.where(convex[:, None, None], learnt, 2 * inverse)
