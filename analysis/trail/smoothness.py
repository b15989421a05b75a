"""Jerk and tremor. Plain differences would measure the clock's bursts and the sensor's noise."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trailpen.analysis.trail.trace import Floats, Points, Trace

CUT_OFF_HZ = 10.0
TREMOR_HZ = range(4, 13)
_GRID_HZ = 200
_FILTER_S = 0.3
#: Across a gap up to this long, a straight line is close enough.
_STRAIGHT_S = 0.0125
#: A gap is filled from this many samples on each side, which are taken to be this noisy.
_NEIGHBOURS, _NOISE_MM = 6, 0.05


def mean_jerk_mm_s3(strokes: Sequence[Trace]) -> float:
    """The filter needs 0.15 s at each end of a stroke. NaN if no stroke lasts longer than 0.3 s."""
    kernel = _third_derivative()
    lengths = [
        np.hypot(*(np.convolve(axis, kernel, "valid") for axis in (points.real, points.imag)))
        for points in _evenly(strokes, len(kernel))
    ]
    return float(np.concatenate(lengths).mean()) if lengths else math.nan


def tremor_power_mm2(strokes: Sequence[Trace]) -> float:
    """Summed over both axes. The median passes over the seconds in which a stroke itself reaches 4 Hz.

    NaN if no stroke lasts a second.
    """
    seconds = [
        sliding_window_view(points, _GRID_HZ)[:: _GRID_HZ // 2] for points in _evenly(strokes, _GRID_HZ)
    ]
    if not seconds:
        return math.nan
    return float(np.median((np.abs(np.concatenate(seconds) @ _tremor_band()) ** 2).sum(axis=1)))


def _evenly(strokes: Sequence[Trace], least: int) -> list[Points]:
    grids_s = (np.arange(stroke.time_s[0], stroke.time_s[-1], 1 / _GRID_HZ) for stroke in strokes)
    return [
        np.asarray(np.interp(grid_s, *_filled(stroke)), complex)
        for stroke, grid_s in zip(strokes, grids_s, strict=True)
        if len(grid_s) >= least
    ]


def _filled(stroke: Trace) -> tuple[Floats, Points]:
    """A stroke's times and points, with the lost ones estimated by Gaussian process regression.

    A straight line across a gap has corners, which would count as jerk, and cuts off the peaks of a tremor.
    """
    time_s, points, steps_s = stroke.time_s, stroke.points, np.diff(stroke.time_s)
    spans = np.rint(steps_s / max(np.median(steps_s), 0.5 / _GRID_HZ)).astype(int)
    gaps = np.flatnonzero((spans > 1) & (steps_s > _STRAIGHT_S))
    if not len(gaps):
        return time_s, points
    # The longer a gap, the farther apart are the samples that it is filled from.
    outwards = np.arange(_NEIGHBOURS) * np.ceil(spans[gaps, None] / _NEIGHBOURS).astype(int)
    known = np.hstack([gaps[:, None] - outwards, gaps[:, None] + 1 + outwards]).clip(0, len(time_s) - 1)
    known_s, centres = time_s[known], points[known].mean(axis=1)
    covariance = _covariance_mm2(known_s[:, :, None] - known_s[:, None, :])
    covariance += _NOISE_MM**2 * np.eye(2 * _NEIGHBOURS)
    weights = np.linalg.solve(covariance, (points[known] - centres[:, None])[..., None])[..., 0]

    gap_of = np.repeat(np.arange(len(gaps)), spans[gaps] - 1)
    place_in_gap = np.arange(len(gap_of)) - np.searchsorted(gap_of, gap_of) + 1
    before = gaps[gap_of]
    lost_s = time_s[before] + steps_s[before] * place_in_gap / spans[before]
    nearness = _covariance_mm2(lost_s[:, None] - known_s[gap_of])
    lost = centres[gap_of] + (nearness * weights[gap_of]).sum(axis=1)
    return np.insert(time_s, before + 1, lost_s), np.insert(points, before + 1, lost)


def _covariance_mm2(lag_s: Floats) -> Floats:
    """Of a hand's position at two moments: wide sweeps, quick turns, and a tremor of up to 12 Hz."""
    sweeps = 100**2 * np.exp(-0.5 * (lag_s / 0.4) ** 2)
    turns = 2**2 * np.exp(-0.5 * (lag_s / 0.08) ** 2)
    tremor = 0.3**2 * np.sinc(2 * TREMOR_HZ[-1] * lag_s)
    return np.asarray(sweeps + turns + tremor)


def _third_derivative() -> Floats:
    """A Blackman-windowed sinc low-pass, differenced three times."""
    taps = round(_FILTER_S * _GRID_HZ) + 1
    low_pass = np.sinc(2 * CUT_OFF_HZ / _GRID_HZ * (np.arange(taps) - taps // 2)) * np.blackman(taps)
    return np.asarray(np.convolve(low_pass / low_pass.sum(), [1, -3, 3, -1]) * _GRID_HZ**3)


@cache
def _tremor_band() -> Points:
    """Takes a second of points to its Hann-windowed spectrum in the band, once a cubic trend is removed."""
    time_s, window = np.arange(_GRID_HZ) / _GRID_HZ, np.hanning(_GRID_HZ)
    waves = np.exp(2j * np.pi * np.outer(time_s, [sign * hz for hz in TREMOR_HZ for sign in (1, -1)]))
    waves *= window[:, None] / np.sqrt(_GRID_HZ * window @ window)
    trend = np.vander(time_s, 4)
    return np.asarray(waves - trend @ np.linalg.lstsq(trend, waves)[0], complex)
