"""Mending the clocks of other tools' recordings. No sample is dropped, added or put in another place."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.trace import Floats

#: Up to this, a stamp may be merely out of turn. Beyond it, the clock was set anew.
MAX_BACKWARD_S = 0.5
#: A clock that goes back by less than this, and not to its start, is taken to jitter.
_JITTER_S = 0.1
_USUAL_STEPS_S = (1e-4, 0.5)
_MOST_BACKWARD_SHARE = 0.25
#: In usual steps: enough for a stroke to be cut there, and too little for a lift.
_SEAM = 3


class MendedClock(NamedTuple):
    #: From 0, and never running backwards. Repeated stamps and long gaps stay.
    time_s: Floats
    #: The first sample after each time that the clock was set back.
    resets: list[int]


def mended_clock(time_s: Floats, down: NDArray[np.bool_], new_stroke: NDArray[np.bool_]) -> MendedClock:
    """`new_stroke` marks the samples at which the file's stroke number changes."""
    steps_s = np.diff(time_s)
    if (steps_s < 0).sum() > max(_MOST_BACKWARD_SHARE * len(steps_s), 2):
        raise AnalysisError("Its time often runs backwards. Check the columns, and the order of the rows.")
    usual_s = _usual_step_s(time_s)
    if usual_s and not _USUAL_STEPS_S[0] <= usual_s <= _USUAL_STEPS_S[1]:
        raise AnalysisError(
            f"Its samples would be {usual_s:.3g} s apart, unlike any pen's. Check --time-unit."
        )
    before, own, after = time_s[:-2], time_s[1:-1], time_s[2:]
    stray = (before <= after) & (np.maximum(before - own, own - after) > MAX_BACKWARD_S)
    time_s = time_s.copy()
    time_s[1:-1] = np.where(stray, (before + after) / 2, own)
    resets = find_resets(time_s, down, new_stroke)
    shifts_s = np.zeros(len(time_s))
    shifts_s[resets] = [time_s[first - 1] - time_s[first] + _SEAM * usual_s for first in resets]
    time_s += shifts_s.cumsum()
    # Some tools stamp a hovering pen late, so the stamps on the paper are the ones to believe.
    next_contact_s = np.minimum.accumulate(np.where(down, time_s, np.inf)[::-1])[::-1]
    time_s = np.maximum.accumulate(np.where(down, time_s, np.minimum(time_s, next_contact_s)))
    return MendedClock((time_s - time_s[0]).round(6), resets)


def find_resets(time_s: Floats, down: NDArray[np.bool_], new_stroke: NDArray[np.bool_]) -> list[int]:
    """The first sample after each time that the clock was set back, as against a stamp out of turn."""
    resets: list[int] = []
    usual_s = _usual_step_s(time_s)
    for first in (np.flatnonzero(np.diff(time_s) < 0) + 1).tolist():
        start = resets[-1] if resets else 0
        is_far = time_s[first - 1] - time_s[first] > MAX_BACKWARD_S
        is_between_strokes = new_stroke[first] and down[first - 1] and time_s[first] < time_s[start] + usual_s
        if is_far or is_between_strokes or _runs_again(time_s[start:], down[start:], first - start, usual_s):
            resets.append(first)
    return resets


def _runs_again(time_s: Floats, down: NDArray[np.bool_], first: int, usual_s: float) -> bool:
    """Whether, from the sample `first` on, the clock goes again through time that was spent drawing."""
    if not (usual_s and 2 <= first < len(time_s) - 1):
        return False
    last_but_one_s, last_s, first_s, second_s = time_s[first - 2 : first + 2]
    is_one_stamp = last_but_one_s < first_s or second_s > last_s
    is_at_start = first_s < time_s[0] + usual_s
    if is_one_stamp or not (is_at_start or last_s - first_s > _JITTER_S):
        return False
    recent = slice(max(first - math.ceil(2 * MAX_BACKWARD_S / usual_s), 0), first)
    ahead_s = time_s[recent][down[recent]] - first_s
    if is_at_start:
        return bool((ahead_s > 0).any())
    # Rows that are only out of order fill a hole among the earlier stamps.
    return bool(((ahead_s >= 0) & (ahead_s < 1.5 * usual_s)).any())


def _usual_step_s(time_s: Floats) -> float:
    steps_s = np.diff(time_s)
    return float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else 0.0
