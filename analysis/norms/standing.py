"""A time's percentile band. A higher percentile is a faster time."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from trailpen.analysis.errors import AnalysisError

#: For norms that have no table of their own.
PERCENTILES = (5, 10, 25, 50, 75, 90)


class NoNorm(AnalysisError):
    """The norm says nothing of this person."""


class Person(NamedTuple):
    """What is unknown is NaN."""

    age_years: float
    education_years: float
    female: float


class Standing(NamedTuple):
    text: str
    #: The band's ends; None for a norm without percentiles.
    band: tuple[int, int] | None = None


def standing_among(times_s: Mapping[int, float], time_s: float, finished: bool) -> Standing:
    """Given the time at each percentile. An unfinished part would have taken longer than `time_s`."""
    slower = [share for share, cut_s in times_s.items() if time_s < cut_s or (time_s == cut_s and finished)]
    low = max(slower, default=0)
    high = min((share for share in times_s if share > low), default=100)
    if not low:
        return Standing(f"below the {high}th percentile", (0, high))
    if not finished:
        return Standing(
            f"below the {high}th percentile, perhaps far" if high < 100 else "no bound", (0, high)
        )
    text = f"{low}th to {high}th percentile" if high < 100 else f"{low}th percentile or above"
    return Standing(text, (low, high))


def check_range(what: str, value: float, low: float, high: float) -> None:
    if math.isnan(value):
        raise NoNorm(f"The norm needs this person's {what}. Enter it under Participants.")
    if not low <= value <= high:
        raise NoNorm(f"The norm covers {what} of {low:g} to {high:g} years, and this person's is {value:g}.")
