"""Jerk from tablet samples. Plain differences would measure the clock's bursts and the sensor's noise."""

import math

import numpy as np

from trailpen.analysis.trail.clock import strokes
from trailpen.analysis.trail.trace import Floats, Trace

CUT_OFF_HZ = 10.0
_GRID_HZ = 200
_FILTER_S = 0.3


def mean_jerk_mm_s3(trace: Trace) -> float:
    """The mean length of the third derivative of position, low-passed at 10 Hz, within strokes.

    The filter needs 0.15 s at each end of a stroke. NaN if no stroke lasts longer than 0.3 s.
    """
    kernel = _third_derivative()
    lengths = [np.empty(0)]
    for stroke in strokes(trace):
        grid_s = np.arange(stroke.time_s[0], stroke.time_s[-1], 1 / _GRID_HZ)
        if len(grid_s) >= len(kernel):
            points = np.interp(grid_s, stroke.time_s, stroke.points)
            lengths.append(np.abs(np.convolve(points, kernel, "valid")))
    jerk = np.concatenate(lengths)
    return float(jerk.mean()) if len(jerk) else math.nan


def _third_derivative() -> Floats:
    """A Blackman-windowed sinc low-pass, differenced three times."""
    taps = round(_FILTER_S * _GRID_HZ) + 1
    low_pass = np.sinc(2 * CUT_OFF_HZ / _GRID_HZ * (np.arange(taps) - taps // 2)) * np.blackman(taps)
    return np.asarray(np.convolve(low_pass / low_pass.sum(), [1, -3, 3, -1]) * _GRID_HZ**3)
