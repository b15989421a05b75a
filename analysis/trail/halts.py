"""Where the pen lands, stops, turns or lifts. None of this depends on the sheet."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trailpen.analysis.trail.ink import Ink
from trailpen.analysis.trail.trace import Floats, Points

#: A turn is looked for between the line's last and next few millimetres, and measured over a few more.
_FINDING_ARM_MM, _MEASURING_ARM_MM, _SHORTEST_ARM_MM = 6, 12.0, 2.5
_LEAST_TURN = np.radians(25)
_SAME_PLACE_MM = 2.5

_Rows = NDArray[np.intp]


class Halt(NamedTuple):
    #: Its first and last rows in the ink.
    first: int
    last: int
    time_s: float
    until_s: float
    #: The change of direction; NaN where the stroke does not both come and go.
    turn_deg: float
    lands: bool
    lifts: bool

    @property
    def middle(self) -> int:
        return (self.first + self.last) // 2


def halts_of(ink: Ink, is_over: bool) -> list[Halt]:
    """In order of time. While the pen still draws, the end of the ink is one only if it stands there."""
    if not len(ink):
        return []
    lands = np.diff(ink.stroke, prepend=-1) > 0
    lifts = np.append(lands[1:], ink.ends_lifted)
    halted = ink.standing | lands | lifts
    halted[-1] |= is_over
    line = _Line(ink, lands)
    halted[line.corners(ink.along_mm[halted])] = True
    joined = halted[:-1] & halted[1:] & ~lands[1:]
    first = np.flatnonzero(halted & ~np.append(False, joined))
    last = np.flatnonzero(halted & ~np.append(joined, False))
    coming = line.arm(ink.along_mm[first], -_MEASURING_ARM_MM)
    going = line.arm(ink.along_mm[last], _MEASURING_ARM_MM)
    turn_deg = np.abs(np.angle(going * np.conj(-coming), deg=True))
    columns = first, last, ink.time_s[first], ink.time_s[last], turn_deg, lands[first], lifts[last]
    return [Halt(*halt) for halt in zip(*(column.tolist() for column in columns), strict=True)]


class _Line:
    """The steady line, with its places known by their length along it."""

    def __init__(self, ink: Ink, lands: NDArray[np.bool_]) -> None:
        self._ink = ink
        self._starts_mm = ink.along_mm[lands]
        self._ends_mm = ink.along_mm[np.append(lands[1:], True)]
        moves = np.diff(ink.along_mm, prepend=-1) > 0
        self._along_mm, self._points = ink.along_mm[moves], ink.steady[moves]

    def arm(self, along_mm: Floats, length_mm: float) -> Points:
        """The way to the place so far ahead or back, drawn out to that length if the stroke ends sooner."""
        stroke = np.searchsorted(self._starts_mm, along_mm, "right") - 1
        end_mm = np.clip(along_mm + length_mm, self._starts_mm[stroke], self._ends_mm[stroke])
        found_mm = np.abs(end_mm - along_mm)
        scale = np.where(found_mm < _SHORTEST_ARM_MM, np.nan, abs(length_mm) / np.maximum(found_mm, 1))
        return np.asarray((self._at(end_mm) - self._at(along_mm)) * scale)

    def corners(self, taken_mm: Floats) -> _Rows:
        """The rows at which the line bends most sharply, except beside the halts that are already known."""
        along_mm, reach = np.arange(0, self._along_mm[-1], 1.0), _FINDING_ARM_MM
        if not len(along_mm):
            return np.empty(0, np.intp)
        bend_mm = np.nan_to_num(np.abs(self.arm(along_mm, reach) + self.arm(along_mm, -reach)))
        sharp = np.flatnonzero(bend_mm >= 2 * reach * np.sin(_LEAST_TURN / 2))
        around_mm = sliding_window_view(np.pad(bend_mm, reach), 2 * reach + 1)[sharp]
        corners_mm = along_mm[sharp[around_mm.argmax(axis=1) == reach]]
        low, high = (np.searchsorted(taken_mm, corners_mm + side * _SAME_PLACE_MM) for side in (-1, 1))
        return self._nearest_rows(corners_mm[low == high])

    def _nearest_rows(self, along_mm: Floats) -> _Rows:
        rows_mm = self._ink.along_mm
        after = np.searchsorted(rows_mm, along_mm)
        return np.asarray(after - (along_mm - rows_mm[after - 1] < rows_mm[after] - along_mm))

    def _at(self, along_mm: Floats) -> Points:
        return np.asarray(np.interp(along_mm, self._along_mm, self._points), complex)
