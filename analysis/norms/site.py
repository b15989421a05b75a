"""A site's own controls, as a norm for one time and for the change between two."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from trailpen.analysis.norms.catalogue import LEAST_CONTROLS
from trailpen.analysis.norms.standing import (
    PERCENTILES,
    NoNorm,
    Person,
    Standing,
    check_range,
    standing_among,
)

LEAST_RETESTED = 20


class Change(NamedTuple):
    #: The reliable change index: how many standard errors slower than the controls' own change.
    rci: float
    verdict: Literal["reliably slower", "reliably faster", "no reliable change"]
    controls: int


def site_standing(
    controls: Sequence[tuple[Person, float]], person: Person, time_s: float, finished: bool
) -> Standing:
    """Log time is adjusted for age and education, and ranked among the controls' residuals.

    A control who ran out of time has an infinite one, and ranks last.
    """
    table = np.array([(1, c.age_years, c.education_years, s) for c, s in controls]).reshape(-1, 4)
    table = table[~np.isnan(table).any(axis=1)]
    design, logs = table[:, :3], np.log(table[:, 3])
    if (count := int(np.isfinite(logs).sum())) < LEAST_CONTROLS:
        raise NoNorm(
            f"No norm applies yet: it takes {LEAST_CONTROLS} other people diagnosed healthy on this sheet, "
            f"with age and education, and there are {count}."
        )
    for at, what in enumerate(("age", "education"), 1):
        check_range(what, person[at - 1], design[:, at].min(), design[:, at].max())
    slopes = np.linalg.lstsq(design[np.isfinite(logs)], logs[np.isfinite(logs)])[0]
    cuts = np.percentile(logs - design @ slopes, [100 - share for share in PERCENTILES], method="higher")
    times_s = np.exp(cuts + slopes @ (1, person.age_years, person.education_years))
    return standing_among(dict(zip(PERCENTILES, times_s.tolist(), strict=True)), time_s, finished)


def reliable_change(retests_s: Sequence[tuple[float, float]], before_s: float, now_s: float) -> Change | None:
    """On log times, allowing for the controls' practice effect, at 90% two-sided. None with too few."""
    from scipy.special import stdtrit

    changes = np.log([later_s / first_s for first_s, later_s in retests_s])
    if len(changes) < LEAST_RETESTED or not np.ptp(changes):
        return None
    error = changes.std(ddof=1) * math.sqrt(1 + 1 / len(changes))
    index = float((math.log(now_s / before_s) - changes.mean()) / error)
    if abs(index) < stdtrit(len(changes) - 1, 0.95):
        return Change(index, "no reliable change", len(changes))
    return Change(index, "reliably slower" if index > 0 else "reliably faster", len(changes))
