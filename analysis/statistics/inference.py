"""The classical tests. They rest on `scipy.special`, since importing `scipy.stats` outlasts most analyses."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from trailpen.analysis.trail.trace import Floats

ALPHA = 0.05
NORMAL_95 = 1.959963984540054


class KruskalWallis(NamedTuple):
    h: float
    df: int
    #: A large cohort's p is too small for a float.
    log10_p: float


class Proportions(NamedTuple):
    chisq: float
    df: int
    p: float
    min_expected: float


def t_tests(estimate: Floats, se: Floats, df: ArrayLike) -> pd.DataFrame:
    """Two-sided, with 95% limits."""
    half, t = special.stdtrit(df, 0.975) * se, estimate / se
    limits = {"lower": estimate - half, "upper": estimate + half}
    return pd.DataFrame(
        {"estimate": estimate, "se": se, "df": df, "t": t, **limits, "p": 2 * special.stdtr(df, -np.abs(t))}
    )


def normal_limits(estimate: Floats, se: Floats) -> pd.DataFrame:
    """95%."""
    half = NORMAL_95 * se
    return pd.DataFrame({"estimate": estimate, "se": se, "lower": estimate - half, "upper": estimate + half})


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """A NaN is no member of the family, and stays NaN."""
    adjusted = np.array(p, float)
    falling = np.argsort(-adjusted)[: np.isfinite(adjusted).sum()]
    ranks = np.arange(len(falling), 0, -1)
    adjusted[falling] = np.minimum.accumulate(adjusted[falling] * len(falling) / ranks)
    return adjusted


def fisher_p(hits: int, n: int, other_hits: int, other_n: int) -> float:
    """Two-sided: the chance of a table with these margins that is no likelier than this one."""
    if not n or not other_n:
        return math.nan
    total = hits + other_hits
    possible = np.arange(max(0, total - other_n), min(n, total) + 1)
    logs = _log_choose(n, possible) + _log_choose(other_n, total - possible)
    return _no_likelier(np.exp(logs - logs.max()), hits - int(possible[0]))


def binomial_p(hits: int, n: int, rate: float) -> tuple[float, float]:
    """Exact: two-sided, and for more hits than the rate. NaN with no trials, or a rate of 0 or 1."""
    if not n or not 0 < rate < 1:
        return math.nan, math.nan
    possible = np.arange(n + 1)
    chances = np.exp(_log_choose(n, possible) + possible * np.log(rate) + (n - possible) * np.log1p(-rate))
    return _no_likelier(chances, hits), min(float(chances[hits:].sum()), 1.0)


def equal_proportions(hits: ArrayLike, n: ArrayLike, yates: bool = False) -> Proportions:
    """Pearson's chi-square over the groups that are not empty. NaN if there is nothing to compare."""
    sizes = np.asarray(n, float)
    observed = np.array([hits, sizes - np.asarray(hits)])[:, sizes > 0]
    df = observed.shape[1] - 1
    if df < 1 or not observed.sum(axis=1).all():
        return Proportions(math.nan, max(df, 0), math.nan, 0.0)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    chisq = float((np.maximum(np.abs(observed - expected) - 0.5 * yates, 0) ** 2 / expected).sum())
    return Proportions(chisq, df, float(special.chdtrc(df, chisq)), float(expected.min()))


def between_share(values: Floats, labels: ArrayLike) -> float:
    """The share of the variance that lies between the labels' means; 0 for constant values."""
    codes = np.unique(labels, return_inverse=True)[1]
    centred = values - values.mean()
    between = (np.bincount(codes, centred) ** 2 / np.bincount(codes)).sum()
    return min(float(between / (centred @ centred)), 1.0) if np.ptp(values) else 0.0


def kruskal_wallis(values: Floats, labels: ArrayLike) -> KruskalWallis:
    """Corrected for ties."""
    h = (len(values) - 1) * between_share(np.asarray(pd.Series(values).rank(), float), labels)
    df = len(np.unique(labels)) - 1
    return KruskalWallis(h, df, _log_chi_square_tail(h, df) / math.log(10) if df else math.nan)


def _log_chi_square_tail(chisq: float, df: int) -> float:
    """For whole df the tail is a finite sum, which can be taken in logarithms."""
    powers = np.arange(df % 2 / 2, df / 2)
    logs = list(special.xlogy(powers, chisq / 2) - chisq / 2 - special.gammaln(powers + 1))
    if df % 2:
        logs.append(math.log(2) + special.log_ndtr(-math.sqrt(chisq)))
    return float(np.logaddexp.reduce(logs))


def _log_choose(n: int, k: ArrayLike) -> Floats:
    return np.asarray(-np.log1p(n) - special.betaln(np.add(k, 1), n + 1 - np.asarray(k)))


def _no_likelier(chances: Floats, observed: int) -> float:
    # The slack keeps outcomes that are equally likely but for rounding.
    return min(float(chances[chances <= chances[observed] * (1 + 1e-7)].sum() / chances.sum()), 1.0)
