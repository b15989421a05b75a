"""Models with a random intercept, and their t and F tests with nlme's degrees of freedom."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.inference import t_tests
from trailpen.analysis.statistics.mixed.reml import Fit, MixedModel
from trailpen.analysis.trail.trace import Floats

#: Each term's columns, by name.
Terms = Mapping[str, Mapping[str, Floats]]
INTERCEPT = "(Intercept)"


def matrix(terms: Terms) -> Floats:
    return np.column_stack([column for columns in terms.values() for column in columns.values()])


@dataclass(frozen=True)
class InterceptModel:
    fit: Fit
    #: For each term: where its coefficients stand, and its denominator degrees of freedom.
    places: dict[str, Indices]
    df: dict[str, int]

    @property
    def fixed(self) -> pd.DataFrame:
        df = [self.df[term] for term, places in self.places.items() for _ in places]
        return (
            self.contrasts(np.eye(len(df)), df).set_axis(pd.Index(self.fit.terms, name="term")).reset_index()
        )

    @property
    def f_sequential(self) -> pd.DataFrame:
        """Each term after those before it."""
        steps = np.linalg.cholesky(np.linalg.inv(self.fit.covariance)).T @ self.fit.coefficients
        return self._f_tests(lambda at: steps[at] @ steps[at])

    def f_marginal(self, recoding: Floats) -> pd.DataFrame:
        """Each term after all others, in the coding whose coefficients are `recoding` times these."""
        b, covariance = recoding @ self.fit.coefficients, recoding @ self.fit.covariance @ recoding.T
        return self._f_tests(lambda at: b[at] @ np.linalg.solve(covariance[np.ix_(at, at)], b[at]))

    def contrasts(self, rows: Floats, df: int | list[int]) -> pd.DataFrame:
        return t_tests(rows @ self.fit.coefficients, np.sqrt(np.vecdot(rows @ self.fit.covariance, rows)), df)

    def _f_tests(self, wald: Callable[[Indices], Floats]) -> pd.DataFrame:
        rows = [(term, len(at), self.df[term], float(wald(at)) / len(at)) for term, at in self.places.items()]
        table = pd.DataFrame(rows, columns=["term", "num_df", "den_df", "F"])
        return table.assign(p=special.fdtrc(table["num_df"], table["den_df"], table["F"]))


def fit_intercepts(
    name: str, y: Floats, terms: Terms, person: Indices, tick: Callable[[], None]
) -> InterceptModel:
    """Rows must be sorted by person. The first term is the intercept."""
    columns = {label: column for each in terms.values() for label, column in each.items()}
    fit = MixedModel(name, y, columns, person, tick=tick).fit
    varies = (np.diff(matrix(terms), axis=0)[np.diff(person) == 0] != 0).any(axis=0)
    within = fit.n_rows - fit.n_participants - int(varies.sum())
    between = fit.n_participants - int((~varies).sum())
    if min(within, between) < 1:
        raise AnalysisError(
            f"Column {name!r} has too few people with repeated scores to test groups and visits. "
            "Add follow-up visits, or use fewer visits (see `visits` in the plan)."
        )
    ends = np.cumsum([len(each) for each in terms.values()])
    places = dict(zip(terms, np.split(np.arange(len(columns)), ends[:-1]), strict=True))
    df = {term: within if varies[at].any() or term == INTERCEPT else between for term, at in places.items()}
    return InterceptModel(fit, places, df)
