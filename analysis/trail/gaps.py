"""Silences in a stroke. The pen may have rested, it may have been lifted, or samples may have been lost."""

import numpy as np

from trailpen.analysis.trail.trace import Trace

SILENCE_S = 0.1
_HISTORY = 40  # samples, long enough to reach back past the fall in pressure before a lift
_LIGHT = 0.35
UNSEEN_LIFT_S = 0.005
#: A pen that comes back so late and so far away has drawn no line that we know of.
AWAY_S, _AWAY_MM = 0.4, 5.0


class LiftFinder:
    """Adds a lifted sample where the tablet left one out, alike however the samples are batched.

    A pen lightens before it lifts and as it lands; a stroke that lost samples goes on as hard as before.
    With `any_silence`, the tablet is known to fall silent only when the pen leaves.
    """

    def __init__(self, any_silence: bool = False) -> None:
        self._any_silence = any_silence
        self._recent: Trace | None = None

    def feed(self, piece: Trace) -> Trace:
        known = len(self._recent or ())
        trace = Trace.joined([self._recent, piece]) if self._recent else piece
        self._recent = trace[-_HISTORY:]
        silent = np.flatnonzero((np.diff(trace.in_order().time_s) >= SILENCE_S) & trace.down[:-1])
        lifts = [at for at in silent.tolist() if at >= known - 1 and self._is_lift(trace, at)]
        if not lifts:
            return piece
        return piece.lifted_before(np.array(lifts) + 1 - known, trace.time_s[lifts] + UNSEEN_LIFT_S)

    def _is_lift(self, trace: Trace, at: int) -> bool:
        if self._any_silence:
            return True
        if trace.time_s[at + 1] - trace.time_s[at] >= AWAY_S and _moved_mm(trace, at) > _AWAY_MM:
            return True
        recent = trace[max(at + 1 - _HISTORY, 0) : at + 1]
        light = _LIGHT * recent.pressure.max()
        # Some tablets report changes only, and so fall silent under a resting pen, however light.
        has_moved = _moved_mm(trace, at) > 0.2
        return bool(trace.down[at + 1] and min(trace.pressure[at : at + 2]) < light and has_moved)


def _moved_mm(trace: Trace, at: int) -> float:
    return float(np.hypot(*(trace.xy_mm[at + 1] - trace.xy_mm[at])))


def with_lifts(trace: Trace) -> Trace:
    """In order of time, and with every lift marked."""
    return LiftFinder().feed(trace).in_order()
