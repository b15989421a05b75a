"""One person's MMSE profile, set against the five published groups."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.findings import GREY, Finding, Plot, Series
from trailpen.analysis.statistics.clustering.nearest import distances
from trailpen.analysis.statistics.wording import share_of
from trailpen.analysis.trail.trace import Floats

CATEGORIES = ("orientation", "registration", "attention", "recall", "language")
#: The most points in each category, by the version's total.
VERSIONS = {30: (10, 3, 5, 3, 9), 51: (20, 6, 5, 6, 14), 56: (20, 6, 10, 6, 14)}
CAVEAT = "These groups describe people already diagnosed with Alzheimer's disease. They are no diagnosis."
UNBANDED = "between mild and normal"
_GAP = " The published bands skip 25 and 26 (mild is 19 to 24, normal 27 or more)."
#: Each band with its least total, once rounded to a whole point of 30.
_BANDS = (("normal", 27), (UNBANDED, 25), ("mild", 19), ("moderate", 10), ("severe", 0))
#: In percentage points: a margin below the first is a close call, a distance above the second a poor fit.
_CLOSE_CALL, _POOR_FIT = 10, 50


class Published(BaseModel):
    source: str
    groups: tuple[str, ...]
    categories: tuple[str, ...]
    #: A row for each group, in percent of each category's maximum.
    centroids: tuple[tuple[float, ...], ...]
    #: For each half, people by first group (rows) and by group 6 to 48 months later (columns).
    transitions: dict[str, tuple[tuple[int, ...], ...]]

    @property
    def places(self) -> list[int]:
        """Where its categories stand among all five."""
        return [CATEGORIES.index(name) for name in self.categories]


@cache
def published() -> Published:
    file = files("trailpen.resources").joinpath("statistics/mmse-groups.json")
    return Published.model_validate_json(file.read_bytes())


@dataclass(frozen=True)
class Profile:
    points: tuple[float, ...]
    maxima: tuple[float, ...]
    total: float
    total_30: float
    #: normal, mild, moderate, severe or UNBANDED.
    band: str
    percentages: dict[str, float]
    #: To each published centroid, in percentage points.
    distances: dict[str, float]
    group: str
    runner_up: str
    #: How much farther the runner-up is than the nearest group.
    margin: float
    #: Where the published people who began in `group` were 6 to 48 months later, both halves together.
    transitions: dict[str, int]

    @property
    def total_sentence(self) -> str:
        text = f"MMSE {self.total:g} of {sum(self.maxima):g}"
        if sum(self.maxima) != 30:
            text += f", or {self.total_30:.1f} of 30"
        band = self.band if self.band == UNBANDED else f"in the {self.band} band"
        return f"{text}: {band}." + _GAP * (self.band == UNBANDED)

    @property
    def group_sentence(self) -> str:
        text = f"The nearest group is {self.group}, by {self.margin:.1f} percentage points "
        text += f"over {self.runner_up}."
        if self.margin < _CLOSE_CALL:
            text += " That is a close call."
        if self.distances[self.group] > _POOR_FIT:
            text += " The profile is far from every group, so the name fits it poorly."
        return f"{text} {CAVEAT}"

    @property
    def plot(self) -> Plot:
        paper = published()
        series = [
            Series("joined points" if name == self.group else "dashed", paper.places, centroid, name, colour)
            for colour, (name, centroid) in enumerate(zip(paper.groups, paper.centroids, strict=True))
        ]
        own = Series("columns", range(5), list(self.percentages.values()), "this person", GREY, width=0.4)
        title = "MMSE profile against the five published groups"
        return Plot(title, "", "Share of the maximum (%)", [own, *series], CATEGORIES)

    @property
    def findings(self) -> list[Finding]:
        import pandas as pd

        percent = list(self.percentages.values())
        profile = {"Category": CATEGORIES, "Points": self.points, "Out of": self.maxima, "Percent": percent}
        groups, moved = list(self.transitions), np.array(list(self.transitions.values()))
        shares = 100 * moved / moved.sum()
        moves = {"Group": groups, "Distance from this person": list(self.distances.values())}
        moves |= {f"People who went there from {self.group}": moved.tolist(), "Percent": shares.tolist()}
        stayed = share_of(self.transitions[self.group], int(moved.sum()))
        title = f"Published transitions from {self.group}"
        return [
            Finding(
                "MMSE profile",
                f"{self.total_sentence.removesuffix(_GAP)}{_GAP} {self.group_sentence}",
                pd.DataFrame(profile),
                [self.plot],
            ),
            Finding(
                title,
                f"Of the published patients who began as {self.group}, {stayed} were in the same group 6 to "
                "48 months later. They had Alzheimer's disease and took part in trials; this is no "
                "forecast.",
                pd.DataFrame(moves),
                [Plot(title, "Later group", "People (%)", [Series("columns", range(5), shares)], groups)],
            ),
        ]


def mmse_profile(
    points: Sequence[float] | Mapping[str, float], maxima: Sequence[float] = VERSIONS[30]
) -> Profile:
    """`points` and `maxima` follow CATEGORIES."""
    if isinstance(points, Mapping):
        points = [points.get(name, math.nan) for name in CATEGORIES]
    if not len(points) == len(maxima) == len(CATEGORIES):
        raise AnalysisError(f"Give points and a maximum for each of: {', '.join(CATEGORIES)}.")
    given, most = np.array([points], float), np.array([maxima], float)
    for name, value, top in zip(CATEGORIES, given[0], most[0], strict=True):
        if not 0 < top < math.inf:
            raise AnalysisError(f"The maximum for {name} is {top:g}. Give a number above 0.")
        if not 0 <= value <= top:
            has = "no points" if math.isnan(value) else f"{value:g} points"
            raise AnalysisError(f"{name.capitalize()} has {has}. Give 0 to {top:g}, or check the version.")
    paper = published()
    percent, total_30 = rescaled(given, most)
    away = distances(percent[:, paper.places], np.array(paper.centroids))[0]
    first, second = np.argsort(away, kind="stable")[:2]
    moves = np.sum([half[first] for half in paper.transitions.values()], axis=0)
    return Profile(
        points=tuple(given[0].tolist()),
        maxima=tuple(most[0].tolist()),
        total=float(given.sum()),
        total_30=float(total_30[0]),
        band=band(total_30[0]),
        percentages=dict(zip(CATEGORIES, percent[0].tolist(), strict=True)),
        distances=dict(zip(paper.groups, away.tolist(), strict=True)),
        group=paper.groups[first],
        runner_up=paper.groups[second],
        margin=float(away[second] - away[first]),
        transitions=dict(zip(paper.groups, moves.tolist(), strict=True)),
    )


def rescaled(points: Floats, maxima: Floats) -> tuple[Floats, Floats]:
    """For rows of five categories: each in percent of its maximum, and the total out of 30, unrounded."""
    return 100 * points / maxima, 30 * points.sum(axis=1) / maxima.sum(axis=1)


def band(total_30: float) -> str:
    """Halves round up. Empty for a missing total."""
    return next((name for name, least in _BANDS if total_30 + 0.5 >= least), "")
