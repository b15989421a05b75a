"""A block's pen data, in millimetres and seconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
#: Places on the page as x + iy, in mm, which makes turning them a product.
Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Trace:
    time_s: Floats
    #: One row a sample, from the page's top left corner with y down. May be NaN while the pen is lifted.
    xy_mm: Floats
    #: 0 to 1. NaN on the paper if the tablet has no pressure.
    pressure: Floats
    down: NDArray[np.bool_]
    #: The device's own clock, in any unit and from any origin; NaN if it has none.
    ticks: Floats
    #: When a file's clock was set back, so that an unknown time is missing there. Pieces do not keep it.
    resets_s: tuple[float, ...] = ()

    @classmethod
    def of(cls, time_s: Floats, xy_mm: Floats, pressure: Floats, resets_s: tuple[float, ...] = ()) -> Self:
        """As in a file, where a pressure of 0 is a lifted pen, and NaN is contact of unknown pressure."""
        return cls(time_s, xy_mm, pressure, pressure != 0, np.full(len(time_s), np.nan), resets_s)

    @classmethod
    def of_columns(cls, columns: Iterable[NDArray[Any]]) -> Self:
        time_s, xy_mm, pressure, down, ticks = columns
        return cls(time_s, xy_mm, pressure, down, ticks)

    @classmethod
    def empty(cls) -> Self:
        return cls.of(np.empty(0), np.empty((0, 2)), np.empty(0))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        return cls.of_columns(map(np.concatenate, zip(*(piece.columns for piece in pieces), strict=True)))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> Self:
        return self.of_columns(column[rows] for column in self.columns)

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self.time_s, self.xy_mm, self.pressure, self.down, self.ticks

    @property
    def points(self) -> Points:
        return np.ascontiguousarray(self.xy_mm, np.float64).view(np.complex128)[:, 0]

    def at(self, points: Points) -> Self:
        return replace(self, xy_mm=np.column_stack([points.real, points.imag]))

    def lifted_before(self, rows: NDArray[np.intp], time_s: Floats) -> Self:
        """With a lifted sample, at these times and with no place, put in before each of these rows."""
        lifted: tuple[ArrayLike, ...] = time_s, np.nan, 0, False, np.nan
        return self.of_columns(
            np.insert(old, rows, new, 0) for old, new in zip(self.columns, lifted, strict=True)
        )

    def in_order(self) -> Self:
        """A stamp that runs backwards is held at the latest time so far."""
        return replace(self, time_s=np.maximum.accumulate(self.time_s))

    def between(self, start_s: float, end_s: float) -> Self:
        return self[(self.time_s >= start_s) & (self.time_s <= end_s)]


def runs(breaks: NDArray[np.bool_]) -> list[slice]:
    """Cuts `len(breaks) + 1` samples into slices, after each sample whose entry is true."""
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [slice(start, stop) for start, stop in pairwise(edges)]
