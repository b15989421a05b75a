"""A block's pen data, in millimetres and seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Trace:
    time_s: Floats
    #: One row a sample, from the page's top left corner with y down. May be NaN while the pen is lifted.
    xy_mm: Floats
    #: 0 to 1.
    pressure: Floats
    down: NDArray[np.bool_]

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(piece).values() for piece in pieces), strict=True)))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> Self:
        return type(self)(self.time_s[rows], self.xy_mm[rows], self.pressure[rows], self.down[rows])

    def in_order(self) -> Self:
        """A stamp that runs backwards is held at the latest time so far."""
        return replace(self, time_s=np.maximum.accumulate(self.time_s))

    def between(self, start_s: float, end_s: float) -> Self:
        return self[(self.time_s >= start_s) & (self.time_s <= end_s)]


def runs(breaks: NDArray[np.bool_]) -> list[slice]:
    """Cuts `len(breaks) + 1` samples into slices, after each sample whose entry is true."""
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [slice(start, stop) for start, stop in pairwise(edges)]
