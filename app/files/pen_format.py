"""What a user says about a pen file that does not say it itself."""

from dataclasses import dataclass

#: Seconds in each.
TIME_UNITS = {"s": 1.0, "ms": 0.001}


@dataclass(frozen=True)
class PenFormat:
    """A unit that a file's header states goes before the one given here."""

    counts_per_mm: float | None = None
    max_pressure: float | None = None
    time_unit: str | None = None
    #: By place, as in `x,y,-,pressure,time`, or by heading, as in `time=Stamp,pressure=Force`.
    columns: str | None = None
    swap_axes: bool = False
    #: Across the page, after any swap.
    flip_x: bool = False
    flip_y: bool = False
