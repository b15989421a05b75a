"""The transition diagram: the five groups, with an arrow for each common move."""

import numpy as np

from trailpen.analysis.findings import Plot, Series
from trailpen.analysis.statistics.mmse.person import published
from trailpen.analysis.trail.trace import Floats

#: As in the paper, rarer moves are not drawn.
LEAST_PERCENT = 10
#: As x + iy. Decline runs from left to right, by way of either inattentive or forgetful.
_PLACES = np.array([0, 1.5 + 1.2j, 1.5 - 1.2j, 3.2 + 0.5j, 4.6 - 1.2j])
_CLEAR = 0.42


def transition_diagram(title: str, percent: Floats) -> Plot:
    """`percent[first, last]`. An arrow has its first group's colour, and a width that follows its share."""
    series, notes = [], []
    for origin, name in enumerate(published().groups):
        here, stay = _PLACES[origin], percent[origin, origin]
        notes.append((here.real, here.imag, name if np.isnan(stay) else f"{name}\n{stay:.0f}% stay"))
        for goal in np.flatnonzero(percent[origin] > LEAST_PERCENT):
            if goal == origin:
                continue
            way = _PLACES[goal] - here
            ahead, aside = way / abs(way), -1j * way / abs(way)
            tail, tip = here + _CLEAR * ahead + 0.09 * aside, here + way - _CLEAR * ahead + 0.09 * aside
            barbs = tip - 0.14 * ahead + 0.06 * aside * np.array([1, -1])
            path = np.array([tail, tip, barbs[0], tip, barbs[1]])
            series.append(
                Series("line", path.real, path.imag, "", origin, width=0.5 + percent[origin, goal] / 12)
            )
            label = tail + 0.3 * (tip - tail) + 0.19 * aside
            notes.append((label.real, label.imag, f"{percent[origin, goal]:.0f}%"))
    # Two unjoined corners draw nothing, and keep every label in view.
    frame = Series("faint", [-0.5, np.nan, 5.1], [-1.6, np.nan, 1.6])
    return Plot(title, series=[frame, *series], notes=notes)
