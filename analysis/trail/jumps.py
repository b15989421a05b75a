"""Jumps in a trace that no hand makes: of its clock, or of a pen that was never seen to lift."""

import numpy as np

from trailpen.analysis.trail.gaps import AWAY_S, UNSEEN_LIFT_S
from trailpen.analysis.trail.trace import Trace

#: No hand moves so far so fast, out of a slow line.
_LEAP_MM, _LEAP_MM_S = 15.0, 1500.0
#: Nor does it freeze for so long in full flight.
_FROZEN_S, _FLYING_MM_S = 5.0, 30.0


def clock_jumps_s(trace: Trace) -> list[float]:
    """When the clock stood while the pen went elsewhere, or ran on between two samples of one line."""
    time_s, steps_mm = trace.time_s[trace.down], np.abs(np.diff(trace.points[trace.down]))
    if len(steps_mm) < 3:
        return []
    steps_s = np.diff(time_s)
    around_mm = np.pad(steps_mm, 1)
    neighbour_mm = np.maximum(around_mm[:-2], around_mm[2:])
    has_stood = (steps_mm > np.maximum(_LEAP_MM, 8 * neighbour_mm)) & (steps_mm > _LEAP_MM_S * steps_s)
    is_flying = np.pad((steps_mm > _FLYING_MM_S * steps_s) & (steps_mm > 0.3), 1)
    is_one_line = (np.diff(np.flatnonzero(trace.down)) == 1) & is_flying[:-2] & is_flying[2:]
    has_run_on = (steps_s > _FROZEN_S) & is_one_line
    return [float(moment_s) for moment_s in time_s[1:][has_stood | has_run_on]]


def silent_moves_s(trace: Trace) -> list[tuple[float, float]]:
    """The silences that begin on the paper and end elsewhere. The pen was lifted, or samples were lost."""
    steps_s = np.diff(trace.time_s)
    # Such a silence holds just one sample: the lift that `with_lifts` put at its start, with no place.
    rows = np.flatnonzero((steps_s[1:] >= AWAY_S) & trace.down[:-2] & np.isnan(trace.xy_mm[1:-1, 0]))
    rows = rows[np.isclose(steps_s[rows], UNSEEN_LIFT_S)]
    return [(float(trace.time_s[row]), float(trace.time_s[row + 2])) for row in rows]
