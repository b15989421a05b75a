"""Jerk from tablet samples. Plain differences would measure the clock's bursts and the sensor's noise."""

import math

import numpy as np

from trailpen.analysis.trail.trace import Floats, Trace, runs

CUT_OFF_HZ = 10.0
_GRID_HZ = 200
_FILTER_S = 0.3
_CLOCK_SIGMA_S = 0.15
_LEAST_GAP_S = 0.05


def mean_jerk_mm_s3(trace: Trace) -> float:
    """The mean length of the third derivative of position, low-passed at 10 Hz, within strokes.

    The filter needs 0.15 s at each end of a stroke. NaN if no stroke lasts longer than 0.3 s.
    """
    if len(trace) < 2:
        return math.nan
    steps_s = np.diff(trace.time_s)
    is_gap = steps_s > max(_LEAST_GAP_S, 3 * float(np.median(steps_s)))
    kernel = _third_derivative()
    lengths = [np.empty(0)]
    for run in runs(is_gap | np.diff(trace.down)):
        stroke = trace[run]
        if stroke.down[0] and stroke.time_s[-1] - stroke.time_s[0] > _FILTER_S:
            time_s = steady_clock(stroke.time_s)
            grid_s = np.arange(time_s[0], time_s[-1], 1 / _GRID_HZ)
            if len(grid_s) >= len(kernel):
                points = np.interp(grid_s, time_s, stroke.xy_mm @ np.array([1, 1j]))
                lengths.append(np.abs(np.convolve(points, kernel, "valid")))
    jerk = np.concatenate(lengths)
    return float(jerk.mean()) if len(jerk) else math.nan


def steady_clock(time_s: Floats) -> Floats:
    """When an unbroken run of samples was taken: a tablet samples evenly, but delivers in bursts."""
    index = np.arange(len(time_s)) - (len(time_s) - 1) / 2
    period_s = index @ (time_s - time_s[0]) / (index @ index)
    line_s = time_s.mean() + period_s * index
    sigma = min(_CLOCK_SIGMA_S / period_s, len(time_s))
    reach = math.ceil(3 * sigma)
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    drift_s = np.convolve(np.pad(time_s - line_s, reach, "symmetric"), window / window.sum(), "valid")
    return np.maximum.accumulate(line_s + drift_s)


def _third_derivative() -> Floats:
    """A Blackman-windowed sinc low-pass, differenced three times."""
    taps = round(_FILTER_S * _GRID_HZ) + 1
    low_pass = np.sinc(2 * CUT_OFF_HZ / _GRID_HZ * (np.arange(taps) - taps // 2)) * np.blackman(taps)
    return np.asarray(np.convolve(low_pass / low_pass.sum(), [1, -3, 3, -1]) * _GRID_HZ**3)
