"""The kinds of plot that several findings share."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from trailpen.analysis.findings import GREY, Plot, Series
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.trail.trace import Floats

MONTHS = "Months from baseline"
#: More would only blacken a plot, and slow its drawing.
MOST_POINTS, MOST_LINES = 400, 120


def thinned(rows: Indices, most: int) -> Indices:
    """Evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(np.intp)]


def spaghetti(
    person: Indices, month: Floats, y: Floats, colour: int = GREY, most: int = MOST_LINES
) -> Series:
    """A faint line for each person, or for a sample of many. Rows must be sorted by person and month."""
    shown = np.isfinite(y) & np.isin(person, thinned(np.unique(person), most))
    breaks = np.flatnonzero(np.diff(person[shown])) + 1
    x, y = (np.insert(axis[shown], breaks, np.nan) for axis in (month, y))
    return Series("faint", x, y, colour=colour)


def zero_line(last_month: float) -> Series:
    return Series("dashed", [0, last_month], [0, 0], colour=GREY)


def over_time(table: pd.DataFrame, name: str, colour: int) -> Series:
    """From the columns `month`, `estimate`, `lower` and `upper`."""
    month, estimate, lower, upper = table[["month", "estimate", "lower", "upper"]].to_numpy(float).T
    return Series("joined points", month, estimate, name, colour, (lower, upper))


def forest(title: str, x_label: str, names: Sequence[str], estimates: Mapping[str, pd.DataFrame]) -> Plot:
    """Each table has `estimate`, `lower` and `upper` for each of the names."""
    series = [Series("dashed", [0, 0], [-0.5, len(names) - 0.5], colour=GREY)]
    for colour, (name, table) in enumerate(estimates.items()):
        estimate, lower, upper = table[["estimate", "lower", "upper"]].to_numpy(float).T
        y = np.arange(len(names)) + 0.25 * (colour - (len(estimates) - 1) / 2)
        series.append(Series("points", estimate, y, name, colour, (lower, upper)))
    return Plot(title, x_label, series=series, y_names=names)


def histogram(title: str, x_label: str, z: Floats) -> Plot:
    """With the standard normal curve that the values should follow."""
    reach = max(np.ceil(np.abs(z).max()), 3)
    width = max(0.5, reach / 20)
    counts, edges = np.histogram(z, np.arange(-reach, reach + width, width))
    x = np.linspace(-reach, reach, 121)
    normal = len(z) * width * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    series = [
        Series("columns", edges[1:] - width / 2, counts, width=width),
        Series("line", x, normal, "standard normal", 1),
    ]
    return Plot(title, x_label, "Scores", series)


def side_by_side(heights: Mapping[str, Floats]) -> list[Series]:
    """Named columns, in a bunch at each of 0, 1, 2 …"""
    width = 0.8 / len(heights)
    return [
        Series(
            "columns", np.arange(len(y)) - 0.4 + width * (at + 0.5), np.nan_to_num(y), name, at, width=width
        )
        for at, (name, y) in enumerate(heights.items())
    ]
