"""When samples were taken, as against when they arrived. A tablet samples evenly, but delivers in bursts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Trace, runs

_SIGMA_S = 0.15
_LEAST_GAP_S = 0.05
_MOST_DELAY_S = 0.25
_LEAST_JUMP_MM = 1.0
_STUCK_S = 0.3


@dataclass(frozen=True)
class Timing:
    """How well a trace's samples arrived."""

    #: The rate found between silences; None with too few samples to tell.
    rate_hz: float | None
    repeated_stamps: int
    backward_stamps: int
    #: Jumps within a stroke, the longest of them, and the samples that they lack.
    gaps: int
    longest_gap_s: float
    lost_samples: int
    #: Whatever the pen was doing.
    longest_silence_s: float
    device_clock: bool
    #: The longest that the pen read as pressed with no pressure, as one does that sticks after a lift.
    longest_stuck_s: float

    @property
    def pen_stuck(self) -> bool:
        return self.longest_stuck_s >= _STUCK_S


def timing_of(trace: Trace, missed: int | None = None) -> Timing:
    """`missed` is the count of lost samples, if the device numbers them."""
    raw_steps_s = np.diff(trace.time_s)
    trace = trace.in_order()
    steps_s, period_s = np.diff(trace.time_s), _period_s(trace)
    lost_s = steps_s[_jumps(trace, period_s)]
    stuck = trace.down & (trace.pressure == 0)
    stuck_s = [np.ptp(trace.time_s[run]) for run in runs(np.diff(stuck)) if stuck[run].any()]
    return Timing(
        rate_hz=round(1 / period_s, 1) if period_s > 0 else None,
        repeated_stamps=int((raw_steps_s == 0).sum()),
        backward_stamps=int((raw_steps_s < 0).sum()),
        gaps=len(lost_s),
        longest_gap_s=round(float(lost_s.max(initial=0)), 3),
        lost_samples=int((lost_s / period_s - 1).round().sum()) if missed is None else missed,
        longest_silence_s=round(float(steps_s.max(initial=0)), 3),
        device_clock=bool((np.diff(trace.ticks) > 0).any()),
        longest_stuck_s=round(float(max(stuck_s, default=0)), 3),
    )


def strokes(trace: Trace) -> list[Trace]:
    """Each unbroken run of samples on the paper, with the times at which they were taken."""
    if len(trace) < 2:
        return []
    period_s = _period_s(trace)
    silent = np.diff(trace.time_s) > np.fmax(_LEAST_GAP_S, 3 * period_s)
    pieces = (trace[run] for run in runs(silent | _jumps(trace, period_s) | np.diff(trace.down)))
    return [
        replace(piece, time_s=_taken_s(piece))
        for piece in pieces
        if piece.down[0] and piece.time_s[-1] > piece.time_s[0]
    ]


def steady_clock(time_s: Floats) -> Floats:
    """An even clock that follows the stamps' slow drift."""
    index = np.arange(len(time_s)) - (len(time_s) - 1) / 2
    period_s = index @ (time_s - time_s[0]) / (index @ index)
    line_s = time_s.mean() + period_s * index
    sigma = min(_SIGMA_S / period_s, len(time_s))
    reach = math.ceil(3 * sigma)
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    drift_s = np.convolve(np.pad(time_s - line_s, reach, "symmetric"), window / window.sum(), "valid")
    return np.asarray(np.maximum.accumulate(line_s + drift_s))


def _taken_s(stroke: Trace) -> Floats:
    """A device's clock is believed if it ticks for every sample and keeps step with the computer's."""
    if (np.diff(stroke.ticks) > 0).all():
        by_device_s = _by_device(stroke)
        if np.abs(by_device_s - stroke.time_s).max() < _MOST_DELAY_S:
            return by_device_s
    return steady_clock(stroke.time_s)


def _by_device(stroke: Trace) -> Floats:
    """The device's ticks, scaled to the computer's seconds, since the two clocks drift apart."""
    ticks, mean_s = stroke.ticks - stroke.ticks.mean(), stroke.time_s.mean()
    return np.asarray(mean_s + ticks * (ticks @ (stroke.time_s - mean_s)) / (ticks @ ticks))


def _period_s(trace: Trace) -> float:
    """The mean, because in bursts the median interval is near 0."""
    steps_s = np.diff(trace.time_s)
    usual_s = steps_s[steps_s <= max(2 * _LEAST_GAP_S, 3 * np.median(steps_s))] if len(steps_s) else steps_s
    return float(usual_s.mean()) if usual_s.any() else math.nan


def _jumps(trace: Trace, period_s: float) -> NDArray[np.bool_]:
    """After a rest or late samples, the pen goes on from where it was. After a loss it jumps."""
    moves_mm = np.nan_to_num(np.hypot(*np.diff(trace.xy_mm, axis=0).T))
    around = np.pad(moves_mm, 1)
    far = moves_mm > np.maximum(2.5 * np.maximum(around[:-2], around[2:]), _LEAST_JUMP_MM)
    return np.asarray(far & (np.diff(trace.time_s) > 2.5 * period_s) & trace.down[:-1] & trace.down[1:])
