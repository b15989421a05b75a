"""Mending the clocks of other tools' recordings. No sample is dropped, added or put in another place."""

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.trace import Floats

#: Up to this, a stamp is merely out of turn. Beyond it, the clock was set anew.
MAX_BACKWARD_S = 0.5
_USUAL_STEPS_S = (1e-4, 0.5)
_MOST_BACKWARD_SHARE = 0.25
#: In usual steps: enough for a stroke to be cut there, and too little for a lift.
_SEAM = 3
_AWAY_S, _AWAY_MM = 1.0, 5.0


def mended_clock(time_s: Floats, down: NDArray[np.bool_]) -> Floats:
    """From 0, and never running backwards. Repeated stamps and long gaps stay."""
    steps_s = np.diff(time_s)
    if (steps_s < 0).sum() > max(_MOST_BACKWARD_SHARE * len(steps_s), 2):
        raise AnalysisError("Its time often runs backwards. Check the columns, and the order of the rows.")
    usual_s = float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else 0.0
    if usual_s and not _USUAL_STEPS_S[0] <= usual_s <= _USUAL_STEPS_S[1]:
        raise AnalysisError(
            f"Its samples would be {usual_s:.3g} s apart, unlike any pen's. Check --time-unit."
        )
    before, own, after = time_s[:-2], time_s[1:-1], time_s[2:]
    stray = (before <= after) & (np.maximum(before - own, own - after) > MAX_BACKWARD_S)
    time_s = time_s.copy()
    time_s[1:-1] = np.where(stray, (before + after) / 2, own)
    steps_s = np.diff(time_s)
    time_s[1:] += np.cumsum(np.where(steps_s < -MAX_BACKWARD_S, _SEAM * usual_s - steps_s, 0))
    # Some tools stamp a hovering pen late, so the stamps on the paper are the ones to believe.
    next_contact_s = np.minimum.accumulate(np.where(down, time_s, np.inf)[::-1])[::-1]
    time_s = np.maximum.accumulate(np.where(down, time_s, np.minimum(time_s, next_contact_s)))
    return np.asarray((time_s - time_s[0]).round(6))


def left_unseen(time_s: Floats, xy_mm: Floats) -> NDArray[np.bool_]:
    """The samples after which the pen fell silent and came back elsewhere, as in tools that keep no hover."""
    moves_mm = np.hypot(*np.diff(xy_mm, axis=0).T)
    return np.append((np.diff(time_s) >= _AWAY_S) & (moves_mm > _AWAY_MM), False)
