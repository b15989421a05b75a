"""What an analysis has to say, as plain data: the window, the reports and the plot files all show this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

GREY = -1
NOTHING = "\N{EN DASH}"


@dataclass(frozen=True)
class Series:
    """A NaN breaks a line, so one series can hold a whole dendrogram, or every person's scores.

    `columns` rise from 0 to y, and `bars` run from 0 to x. A `faint` line is thin, and lies behind the rest.
    """

    kind: Literal["line", "dashed", "faint", "points", "joined points", "columns", "bars"]
    x: ArrayLike
    y: ArrayLike
    #: For the legend; a series without one is left out of it.
    name: str = ""
    #: A place in the palette, which also chooses the points' shape, or GREY.
    colour: int = 0
    #: The lower and upper ends of an interval around each y, or around each x if `y_names` are given.
    interval: tuple[ArrayLike, ArrayLike] | None = None
    #: A line's width in pixels, or a column's in the units of x.
    width: float | None = None


@dataclass(frozen=True)
class Plot:
    title: str
    #: With their units. An axis that has neither a label nor names is hidden.
    x_label: str = ""
    y_label: str = ""
    series: Sequence[Series] = ()
    #: Names in place of the numbers 0, 1, 2 … on an axis. Those of y run from the top down.
    x_names: Sequence[str] = ()
    y_names: Sequence[str] = ()
    #: A heat map under the series, from 0 (white) to 1 (dark), with `shades[y][x]` centred on (x, y).
    shades: ArrayLike | None = None
    #: Text centred on (x, y).
    notes: Sequence[tuple[float, float, str]] = ()
    #: Whether the y axis reaches down to 0.
    from_zero: bool = False


@dataclass(frozen=True)
class Finding:
    title: str
    #: What it shows, in plain words.
    sentence: str
    #: Headed for a reader, without its index. See `cell_text`.
    table: pd.DataFrame
    plots: Sequence[Plot] = ()


def cell_text(value: object) -> str:
    """How a table's cell is printed. Numbers get about three significant digits."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return NOTHING
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() or abs(value) >= 1000:
        return f"{value:.0f}"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.2f}" if abs(value) >= 0.1 else _small(value)


def _small(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.01 else f"{value:.4f}" if abs(value) >= 1e-4 else f"{value:.1e}"


def p_text(p: float) -> str:
    return NOTHING if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
