"""Which power of a score is nearest to a straight line in age with normal errors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from trailpen.analysis.statistics.inference import NORMAL_95
from trailpen.analysis.trail.trace import Floats

_WIDEST = 5.0


class BoxCox(NamedTuple):
    """The best power and its 95% limits. A limit beyond ±5 is NaN, as is all if a score is 0 or less."""

    power: float = math.nan
    lower: float = math.nan
    upper: float = math.nan

    def allows(self, power: float) -> bool:
        return not (power < self.lower or power > self.upper)


def box_cox(age: Floats, score: Floats) -> BoxCox:
    if (score <= 0).any():
        return BoxCox()
    logs, centred = np.log(score) - np.log(score).mean(), age - age.mean()

    def deviance(powers: Floats) -> Floats:
        with np.errstate(all="ignore"):
            y = logs * exprel(powers[:, None] * logs)
            y -= y.mean(axis=1, keepdims=True) + np.outer(y @ centred, centred) / (centred @ centred)
            return np.asarray(np.nan_to_num(len(age) * np.log(np.vecdot(y, y)), nan=1e300))

    best = _lowest(deviance, -_WIDEST, _WIDEST)
    edge = deviance(np.array([best]))[0] + NORMAL_95**2
    lower, upper = (
        _lowest(lambda powers: np.abs(deviance(powers) - edge), best, end)
        if deviance(np.array([end]))[0] > edge
        else math.nan
        for end in (-_WIDEST, _WIDEST)
    )
    return BoxCox(best, lower, upper)


def _lowest(function: Callable[[Floats], Floats], start: float, end: float) -> float:
    """By ever finer grids, to about a millionth."""
    for _ in range(7):
        grid = np.linspace(start, end, 21)
        at = int(function(grid).argmin())
        start, end = grid[max(at - 1, 0)], grid[min(at + 1, 20)]
    return float(grid[at])
