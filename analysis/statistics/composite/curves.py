"""What controls score at each age, and how far a score lies from that."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from trailpen.analysis.trail.trace import Floats

#: A deficit is a Z beyond this, on the bad side.
DEFICIT_Z = -2
_CELLS = 500_000


class Smoothed(NamedTuple):
    """At each age, the prediction is a weighted sum of the controls' scores."""

    fitted: Floats
    #: The sum of the squared weights.
    squares: Floats
    #: The weight that a control of just this age has.
    own: Floats

    @property
    def control_variance(self) -> Floats:
        """Of a control's residual, over s². It is below 1, since the curve leans towards their score."""
        return 1 - 2 * self.own + self.squares


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Line(_Stored):
    """Least squares."""

    intercept: float
    slope: float
    n: int
    mean_age: float
    #: The sum of the ages' squared deviations.
    sxx: float

    @classmethod
    def through(cls, age: Floats, y: Floats) -> Self:
        centred = age - age.mean()
        slope = centred @ (y - y.mean()) / (centred @ centred)
        intercept = y.mean() - slope * age.mean()
        return cls(intercept=intercept, slope=slope, n=len(y), mean_age=age.mean(), sxx=centred @ centred)

    def at(self, age: Floats) -> Smoothed:
        leverage = 1 / self.n + (age - self.mean_age) ** 2 / self.sxx
        return Smoothed(self.intercept + self.slope * age, leverage, leverage)


class Loess(_Stored):
    """Local quadratics with tricube weights and span 1. Controls of one age are kept only as their mean."""

    ages: tuple[float, ...]
    counts: tuple[int, ...]
    means: tuple[float, ...]

    @classmethod
    def through(cls, age: Floats, y: Floats) -> Self:
        ages, codes, counts = np.unique(age, return_inverse=True, return_counts=True)
        means = np.bincount(codes, y) / counts
        return cls(ages=tuple(ages.tolist()), counts=tuple(counts.tolist()), means=tuple(means.tolist()))

    def at(self, age: Floats) -> Smoothed:
        distinct, codes = np.unique(age, return_inverse=True)
        parts = np.array_split(distinct, 1 + len(distinct) * len(self.ages) // _CELLS)
        return Smoothed(*np.hstack([self._at(part) for part in parts])[:, codes])

    def _at(self, age: Floats) -> Floats:
        known, counts = np.array(self.ages), np.array(self.counts)
        away = np.abs(known - age[:, None])
        near = 1 - (away / away.max(axis=1, keepdims=True)) ** 3
        near *= near * near
        # Any basis of quadratics gives the same fit. This one stays accurate far outside the controls' ages.
        basis, here = (np.vander((x - known.mean()) / known.std(), 3) for x in (known, age))
        moments = (near * counts) @ (basis[:, :, None] * basis[:, None]).reshape(-1, 9)
        solved = np.linalg.solve(moments.reshape(-1, 3, 3), here[:, :, None])[:, :, 0]
        weights = near * (solved @ basis.T)
        return np.array([weights @ (counts * self.means), weights**2 @ counts, np.vecdot(solved, here)])


class AgeCurve(_Stored):
    """One test's norm at one visit. With `log`, everything is on the scale of the score's logarithm."""

    smoother: Line | Loess
    log: bool
    #: The controls' residual SD.
    s: float = Field(gt=0)
    n_controls: int
    age_range: tuple[float, float]

    def z(self, age: Floats, score: Floats) -> Floats:
        """For people who are not among the controls. It keeps the test's own sign."""
        expected = self.smoother.at(age)
        residual = (np.log(score) if self.log else score) - expected.fitted
        return residual / (self.s * np.sqrt(1 + expected.squares))

    def score_at(self, age: Floats, z: float) -> Floats:
        """The score that would have this Z."""
        expected = self.smoother.at(age)
        y = expected.fitted + z * self.s * np.sqrt(1 + expected.squares)
        return np.exp(np.minimum(y, 700)) if self.log else y


def combined(aligned_z: Floats, divisor: float) -> tuple[Floats, Floats]:
    """The composite and the deficit flag, from rows of direction times Z. NaN if a test is missing."""
    composite = aligned_z.sum(axis=1) / divisor
    return composite, np.where(np.isnan(composite), np.nan, (aligned_z < DEFICIT_Z).any(axis=1))
