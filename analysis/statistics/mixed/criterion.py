"""The REML criterion and its gradient, for many samples of the same people at once.

A person's rows have covariance s²(I + ZGZ'), where Z holds 1 and the time, and G = LL' with
L = [[a, 0], [b, c]]. Any (a, b, c) gives a valid G, so a fit on the boundary is an ordinary minimum.
With W = [X y], N = Z'Z and S = Z'W, all that the criterion needs is

    A = sum of (W'W - S'KS), with K = (I + GN)⁻¹G, and the sum of log|I + GN|.

K is the same for all who share a class and a pattern of visits, and a sample only changes how often each
person counts. So A is one matrix product for all samples. In the arrays here, the last axis is the sample.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.trail.trace import Floats

#: People times samples in one pass: few enough to stay in the processor's cache.
_CELLS = 40_000
_NULL = 1e-9


class Evaluation(NamedTuple):
    """Here the first axis is the sample."""

    criterion: Floats
    gradient: Floats
    #: How steeply the criterion would fall if a variance grew. At a true minimum it is 0, boundary or not.
    pull: Floats
    coefficients: Floats
    #: The coefficients' covariance, over the residual variance.
    spread: Floats
    residual_variance: Floats


class Products:
    """Each person's cross-products. Without `time` there is a random intercept only."""

    def __init__(self, w: Floats, person: Indices, time: Floats | None, kind: Indices) -> None:
        people = int(person.max()) + 1
        self.size, self.kinds = w.shape[1], int(kind.max()) + 1
        self.per_kind = 1 if time is None else 3
        self.upper = left, right = np.triu_indices(self.size)
        self.unpack = np.zeros((self.size, self.size), np.intp)
        self.unpack[left, right] = self.unpack[right, left] = np.arange(len(left))

        t = np.zeros(len(w)) if time is None else time
        by_person = _adder(person, people)
        level, slope = by_person @ w, by_person @ (w * t[:, None])
        self.within = by_person @ (w[:, left] * w[:, right])
        cross = level[:, left] * slope[:, right] + slope[:, left] * level[:, right]
        self.between = np.vstack([level[:, left] * level[:, right], cross, slope[:, left] * slope[:, right]])

        keys = by_person @ np.column_stack([np.ones(len(w)), t, t * t, kind])
        self.rows = keys[:, 0]
        patterns, self.pattern = np.unique(keys, axis=0, return_inverse=True)
        self.moments = patterns.T[:3, :, None]
        self.kind = (patterns[:, 3] / patterns[:, 0]).astype(np.intp)
        self.by_pattern, self.by_kind = _adder(self.pattern, len(patterns)), _adder(self.kind, self.kinds)


class Samples:
    """`counts[sample, person]` says how often a person was drawn. The columns of W must be orthonormal."""

    def __init__(self, products: Products, counts: Floats, tick: Callable[[], None]) -> None:
        self._products, self._counts, self._tick = products, np.ascontiguousarray(counts.T), tick
        self._sizes = products.by_pattern @ self._counts
        totals = (counts @ products.within)[:, products.unpack]
        # A sample can lack everyone who informs a coefficient. Filling in the lost directions of X'X
        # gives the fit without them.
        fixed = totals[:, :-1, :-1]
        self.lost = np.zeros_like(fixed)
        suspect = np.flatnonzero(np.linalg.slogdet(fixed)[1] < np.log(_NULL) / 2)
        values, vectors = np.linalg.eigh(fixed[suspect])
        self.lost[suspect] = vectors * (values < _NULL)[:, None] @ vectors.mT
        fixed += self.lost
        self._totals = np.ascontiguousarray(totals[:, *products.upper].T)
        rank = products.size - 1 - np.trace(self.lost, axis1=1, axis2=2).round()
        self._freedom = counts @ products.rows - rank

    def evaluate(self, factors: Floats, samples: Indices) -> Evaluation:
        """`factors` has a row for each of `samples`, with (a, b, c), or only a, for each class in turn."""
        step = max(_CELLS // len(self._counts), 16)
        passes = []
        for at in range(0, len(samples), step):
            self._tick()
            # Far from the minimum A can lose its rank to rounding. The NaN that follows refuses the step.
            with np.errstate(all="ignore"):
                passes.append(self._evaluate(factors[at : at + step], samples[at : at + step]))
        return Evaluation(*map(np.concatenate, zip(*passes, strict=True)))

    def _evaluate(self, factors: Floats, samples: Indices) -> Evaluation:
        p, count = self._products, len(samples)
        counts, sizes = self._counts.take(samples, axis=1), self._sizes.take(samples, axis=1)
        freedom = self._freedom[samples]
        a, b, c = root = np.zeros((3, p.kinds, count))
        root[: p.per_kind] = factors.reshape(count, p.kinds, p.per_kind).T
        g11, g12, g22, g_det = np.array([a * a, a * b, b * b + c * c, (a * c) ** 2])[:, p.kind]
        n0, n1, n2 = p.moments
        n_det = np.maximum(n0 * n2 - n1 * n1, 0)
        det = 1 + g11 * n0 + 2 * g12 * n1 + g22 * n2 + g_det * n_det
        weights = (np.array([g11 + g_det * n2, g12 - g_det * n1, g22 + g_det * n0]) / det).take(p.pattern, 1)
        weights *= counts
        swept = (self._totals[:, samples] - p.between.T @ weights.reshape(-1, count))[p.unpack]
        log_det = _sweep(swept)
        spread, coefficients, variance = -swept[:-1, :-1], swept[:-1, -1], swept[-1, -1] / freedom
        criterion = (sizes * np.log(det)).sum(axis=0) + log_det + freedom * (1 + np.log(2 * np.pi * variance))

        # The derivative by G is the sum of MN - M(SPS')M', with M = (I + NG)⁻¹ and P the derivative by A.
        residual = np.vstack([-coefficients, np.ones(count)])
        by_a = residual[:, None] * (residual / variance)
        by_a[:-1, :-1] += spread
        by_a = by_a[p.upper] * (2 - np.eye(p.size))[p.upper][:, None]
        seen = (p.between @ by_a).reshape(3, -1, count)
        seen *= counts
        t11, t12, t22 = (p.by_pattern @ part for part in seen)
        t12 /= 2
        m11, m12 = 1 + n1 * g12 + n2 * g22, -n0 * g12 - n1 * g22
        m21, m22 = -n1 * g11 - n2 * g12, 1 + n0 * g11 + n1 * g12
        u1, u2 = m11 * t11 + m12 * t12, m11 * t12 + m12 * t22
        v1, v2 = m21 * t11 + m22 * t12, m21 * t12 + m22 * t22
        d11 = p.by_kind @ ((sizes * (n0 + n_det * g22) - (u1 * m11 + u2 * m12) / det) / det)
        d12 = p.by_kind @ ((sizes * (n1 - n_det * g12) - (u1 * m21 + u2 * m22) / det) / det)
        d22 = p.by_kind @ ((sizes * (n2 + n_det * g11) - (v1 * m21 + v2 * m22) / det) / det)
        gradient = 2 * np.array([d11 * a + d12 * b, d12 * a + d22 * b, d22 * c])[: p.per_kind]
        pull = (np.hypot((d11 - d22) / 2, d12) - (d11 + d22) / 2).max(axis=0)
        return Evaluation(criterion, gradient.T.reshape(count, -1), pull, coefficients.T, spread.T, variance)


def _adder(labels: Indices, count: int) -> csr_array:
    """Multiplying by it sums the rows that share a label."""
    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), shape=(count, len(labels)))


def _sweep(matrix: Floats) -> Floats:
    """Turns [[X'X, X'y], [., y'y]] into [[-(X'X)⁻¹, coefficients], [., RSS]] in place; returns log|X'X|."""
    log_det = np.zeros(matrix.shape[-1])
    for at in range(len(matrix) - 1):
        pivot = matrix[at, at].copy()
        row = matrix[at] / pivot
        matrix -= matrix[at][:, None] * row
        matrix[at] = matrix[:, at] = row
        matrix[at, at] = -1 / pivot
        log_det += np.log(pivot)
    return log_det
