"""Fitting a model with a random intercept, and perhaps a random slope, for each person."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices, Mask
from trailpen.analysis.statistics.mixed.bfgs import Objective, inverse_curvature, minimise
from trailpen.analysis.statistics.mixed.criterion import Products, Samples
from trailpen.analysis.trail.trace import Floats

#: (a, b, c) of `criterion`, from little variation between people to much, and either sign of correlation.
_STARTS = np.array(
    [[1, 0, 0.5], [0.3, 0.3, 0.1], [0.3, -0.3, 0.1], [3, 1, 1], [3, -1, 1], [1, 0, 3], [40, 0, 10]], float
)
_FIT_TOLERANCE, _REFIT_TOLERANCE = 1e-11, 1e-7
_MOST_PULL = 0.02
_BOUNDARY = 1e-3
#: As a share of the variance that the fixed effects leave. Below it, the fit is rounding error.
_LEAST_RESIDUAL = 1e-11
#: With fewer people in a class the criterion often has several minima, so one start is not enough.
_FEW_PEOPLE = 20
#: When slopes vary this much more than errors do, a second minimum may put the same spread down to error.
_STEEP = 1.5


@dataclass(frozen=True)
class Fit:
    terms: tuple[str, ...]
    coefficients: Floats
    #: (X'V⁻¹X)⁻¹, with no small-sample adjustment.
    covariance: Floats
    #: Minus twice the restricted log likelihood.
    reml_criterion: float
    residual_variance: float
    #: For each class of people, the covariance of intercept and slope; 1 by 1 if there is no slope.
    random: Floats
    #: Whether a variance is 0 or a correlation is ±1. Such a fit is valid.
    singular: bool
    n_rows: int
    n_participants: int

    @property
    def fixed(self) -> pd.DataFrame:
        errors = np.sqrt(np.diag(self.covariance))
        return pd.DataFrame({"term": self.terms, "estimate": self.coefficients, "se": errors})


class MixedModel:
    """y = columns + a person's intercept + their slope on `time`, if given, + error.

    Each `kind` of person (0, 1 …) has a covariance of its own. `tick` is called often, and may raise.
    """

    def __init__(
        self,
        name: str,
        y: Floats,
        columns: Mapping[str, Floats],
        person: Indices,
        time: Floats | None = None,
        kind: Indices | None = None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self._name, self._terms, self._tick, self._rows = name, tuple(columns), tick, len(y)
        self._people, first, person = np.unique(person, return_index=True, return_inverse=True)
        if len(y) <= max(len(columns) + 1, len(self._people)) or len(self._people) < 3:
            raise AnalysisError(
                f"Column {name!r} has {len(y)} usable scores from {len(self._people)} people, too few for a "
                "model of change. Add people with follow-up visits, or use fewer covariates."
            )
        # Fits are made on orthonormal columns and a standardised time, so that no unit can upset them.
        w = np.column_stack([*columns.values(), y])
        basis, self._triangle = np.linalg.qr(w)
        self._check_rank(np.abs(np.diag(self._triangle)) <= 1e-9 * np.linalg.norm(w, axis=0))
        self._back = np.linalg.inv(self._triangle[:-1, :-1])
        self._to_time = np.eye(1)
        if time is not None:
            self._to_time = np.array([[1, -time.mean() / time.std()], [0, 1 / time.std()]])
            time = (time - time.mean()) / time.std()
        kind = np.zeros(len(y), np.intp) if kind is None else kind
        self._few = np.bincount(kind[first]).min() < _FEW_PEOPLE
        self._products = Products(basis, person, time, kind)
        self._whole = Samples(self._products, np.ones((1, len(self._people))), tick)
        self._factors = self._search(self._whole, np.zeros(1, np.intp), _STARTS, _FIT_TOLERANCE)[0]
        self.fit = self._described()

    def refit(self, counts: Floats, terms: slice) -> tuple[Floats, Floats]:
        """The coefficients of `terms`, and the criterion, for each row of `counts[sample, person]`.

        Someone drawn twice counts as two people. NaN where a sample cannot estimate these terms.
        """
        samples = Samples(self._products, counts[:, self._people], self._tick)
        everyone = np.arange(len(counts))
        # The gradient of a or c is 0 at 0, so a search that began on the boundary could never leave it.
        start = self._factors.copy()
        diagonal = np.resize([True, False, True][: self._products.per_kind], start.shape)
        start[diagonal] = np.copysign(np.maximum(np.abs(start[diagonal]), 0.15), start[diagonal])
        inverse = inverse_curvature(_objective(self._whole, np.zeros(1, np.intp)), start)
        starts = start.repeat(len(counts), axis=0)
        factors, values = minimise(_objective(samples, everyone), starts, inverse, _REFIT_TOLERANCE)
        found = samples.evaluate(factors, everyone)
        stuck = self._few | ~(found.pull < _MOST_PULL)
        slopes = np.abs(factors.reshape(len(factors), self._products.kinds, -1)[:, :, 1:])
        steep = slopes.max(axis=(1, 2), initial=0) > _STEEP
        for doubtful, again in ((everyone[stuck], _STARTS), (everyone[steep & ~stuck], _STARTS[:1])):
            if len(doubtful):
                others, lower = self._search(samples, doubtful, again, _REFIT_TOLERANCE)
                better = ~(values[doubtful] <= lower)
                factors[doubtful[better]] = others[better]
        if (stuck | steep).any():
            found = samples.evaluate(factors, everyone)
        rows = self._back[terms] / np.linalg.norm(self._back[terms], axis=1, keepdims=True)
        usable = (np.abs(samples.lost @ rows.T).max(axis=(1, 2)) < 1e-6) & self._varies(
            found.residual_variance
        )
        return (
            np.where(usable[:, None], self._in_units(found.coefficients)[:, terms], np.nan),
            np.where(usable, found.criterion + self._criterion_shift(counts[:, self._people]), np.nan),
        )

    def _search(
        self, samples: Samples, which: Indices, starts: Floats, tolerance: float
    ) -> tuple[Floats, Floats]:
        """The lowest minimum from all the starts, for each sample."""
        starts = np.tile(np.unique(starts[:, : self._products.per_kind], axis=0), self._products.kinds)
        objective, points = _objective(samples, which.repeat(len(starts))), np.tile(starts, (len(which), 1))
        points, values = minimise(objective, points, inverse_curvature(objective, points), tolerance)
        values = np.nan_to_num(values, nan=np.inf)
        best = values.reshape(len(which), -1).argmin(axis=1) + len(starts) * np.arange(len(which))
        return points[best], values[best]

    def _described(self) -> Fit:
        found = self._whole.evaluate(self._factors, np.zeros(1, np.intp))
        if not self._varies(found.residual_variance)[0]:
            raise AnalysisError(
                f"Column {self._name!r} leaves no error to estimate: each person's scores stay the same, or "
                "lie on a line. Check that it was measured at each visit, or leave it out."
            )
        variance = float(found.residual_variance[0] * self._triangle[-1, -1] ** 2)
        size = len(self._to_time)
        roots = np.zeros((self._products.kinds, size, size))
        roots[:, *np.tril_indices(size)] = self._factors.reshape(len(roots), -1)
        return Fit(
            terms=self._terms,
            coefficients=self._in_units(found.coefficients)[0],
            covariance=variance * self._back @ found.spread[0] @ self._back.T,
            reml_criterion=float(found.criterion[0] + self._criterion_shift(np.ones(len(self._people)))),
            residual_variance=variance,
            random=variance * self._to_time @ roots @ roots.mT @ self._to_time.T,
            singular=bool((np.abs(np.diagonal(roots, axis1=1, axis2=2)) < _BOUNDARY).any()),
            n_rows=self._rows,
            n_participants=len(self._people),
        )

    def _varies(self, residual_variance: Floats) -> Mask:
        return residual_variance * self._rows > _LEAST_RESIDUAL

    def _in_units(self, coefficients: Floats) -> Floats:
        return np.asarray((coefficients * self._triangle[-1, -1] + self._triangle[:-1, -1]) @ self._back.T)

    def _criterion_shift(self, counts: Floats) -> Floats:
        """What the change to orthonormal columns took from the criterion."""
        logs = 2 * np.log(np.abs(np.diag(self._triangle)))
        return np.asarray(logs[:-1].sum() + (counts @ self._products.rows - len(self._terms)) * logs[-1])

    def _check_rank(self, redundant: Mask) -> None:
        if redundant[:-1].any():
            raise AnalysisError(
                f"The model of {self._name!r} cannot estimate {self._terms[redundant.argmax()]!r}: among the "
                "rows with a score it is constant, or follows from the other terms. Leave out a covariate "
                "that repeats another or the groups, or add follow-up visits."
            )
        if redundant[-1]:
            raise AnalysisError(
                f"Column {self._name!r} is constant, or follows exactly from the model's terms. Leave it out."
            )


def _objective(samples: Samples, which: Indices) -> Objective:
    def objective(factors: Floats, problems: Indices) -> tuple[Floats, Floats]:
        found = samples.evaluate(factors, which[problems])
        return found.criterion, found.gradient

    return objective
