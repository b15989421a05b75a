"""When samples were taken, as against when they arrived.

A tablet samples evenly, but its samples may come late or in bursts, and some may never come. The *span* of a
step from one sample to the next is the number of the tablet's periods in it: 1, unless samples are missing.
"""

import math
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Points, Trace, runs

_SIGMA_S = 0.15
_LONGEST_BURST_S = 0.1
#: A stroke goes on through a silence up to this long.
_LONGEST_BRIDGED_S = 0.15
_MOST_DELAY_S = 0.25
_LEAST_JUMP_MM = 1.0
_STUCK_S = 0.3
#: A move this long in one period is more than a sensor's noise.
_CLEAR_MOVE_MM = 0.1
#: A hand's velocity changes little in this time.
_STEADY_S = 0.02
#: In samples: how many the beat of the stamps is averaged over, and the fewest that can show a loss.
_BEAT_SIGMA, _LEAST_SAMPLES = 5, 8
#: The logarithm of the odds against a loss at any one step.
_LOG_ODDS = 2.0
#: A span is sure if its standard error is within a quarter of a period.
_SURE_WEIGHT = 16


@dataclass(frozen=True)
class Timing:
    """How well a trace's samples arrived."""

    #: The rate found between silences; None with too few samples to tell.
    rate_hz: float | None
    repeated_stamps: int
    backward_stamps: int
    #: The places within strokes where samples were lost, the longest of them, and the samples lost.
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
    lost = _lost_samples(trace, period_s)
    lost_s = steps_s[lost > 0]
    stuck = trace.down & (trace.pressure == 0)
    stuck_s = [np.ptp(trace.time_s[run]) for run in runs(np.diff(stuck)) if stuck[run].any()]
    return Timing(
        rate_hz=round(1 / period_s, 1) if period_s > 0 else None,
        repeated_stamps=int((raw_steps_s == 0).sum()),
        backward_stamps=int((raw_steps_s < 0).sum()),
        gaps=len(lost_s),
        longest_gap_s=round(float(lost_s.max(initial=0)), 3),
        lost_samples=int(lost.sum()) if missed is None else missed,
        longest_silence_s=round(float(steps_s.max(initial=0)), 3),
        device_clock=bool((np.diff(trace.ticks) > 0).any()),
        longest_stuck_s=round(float(max(stuck_s, default=0)), 3),
    )


def strokes(trace: Trace) -> list[Trace]:
    """Each unbroken run of samples on the paper, with the times at which they were taken."""
    return [replace(trace[run], time_s=_clock_of(trace[run]).time_s) for run in _stroke_runs(trace)]


def steady_clock(time_s: Floats, spans: Floats) -> Floats:
    """An even clock that follows the stamps' slow drift, and moves on by `spans` periods at each step."""
    index = np.append(0, spans.cumsum())
    index -= index.mean()
    period_s = index @ (time_s - time_s[0]) / (index @ index)
    line_s = time_s.mean() + period_s * index
    drift_s = _blurred(time_s - line_s, min(_SIGMA_S / period_s, len(time_s)))
    return np.asarray(np.maximum.accumulate(line_s + drift_s))


def gaussian_window(sigma: float) -> Floats:
    """Weights that sum to 1, out to three times `sigma` on each side."""
    reach = math.ceil(3 * sigma)
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(window / window.sum())


class _Clock(NamedTuple):
    """When a stroke's samples were taken, and the spans that its stamps or ticks bear out."""

    time_s: Floats
    spans: Floats


def _stroke_runs(trace: Trace) -> list[slice]:
    if len(trace) < 2:
        return []
    steps_s, period_s = np.diff(trace.time_s), _period_s(trace)
    silent = steps_s > np.fmax(_LONGEST_BRIDGED_S, 3 * period_s)
    # Lost samples explain a jump only if the pen kept its pace.
    leaps = _jumps(trace, period_s, spans=np.fmax(steps_s / period_s, 1))
    return [
        run
        for run in runs(silent | leaps | np.diff(trace.down))
        if trace.down[run.start] and trace.time_s[run.stop - 1] > trace.time_s[run.start]
    ]


def _clock_of(stroke: Trace) -> _Clock:
    """A device's clock is believed if it ticks for every sample and keeps step with the computer's."""
    ticks = np.diff(stroke.ticks)
    if (ticks > 0).all():
        by_device_s = _by_device(stroke)
        if np.abs(by_device_s - stroke.time_s).max() < _MOST_DELAY_S:
            return _Clock(by_device_s, np.maximum(np.rint(ticks / np.median(ticks)), 1))
    return _smoothest_clock(stroke.time_s, stroke.points)


def _smoothest_clock(time_s: Floats, points: Points) -> _Clock:
    """Of the ways to read the stamps, the one by which the pen moved most smoothly.

    Stamps alone cannot tell a lost sample from a coarse timer, but a wrong clock makes the movement rough.
    """
    steps_s, ones = np.diff(time_s), np.ones(len(time_s) - 1)
    even = _Clock(steady_clock(time_s, ones), ones)
    if len(time_s) < _LEAST_SAMPLES or steps_s.max() < 1.5 * steps_s.min():
        return even
    stride = int(np.clip(round(_STEADY_S / steps_s.mean()), 1, len(time_s) // 4))
    clocks = [even]
    for spans in (_spans_by_stamps(time_s), _spans_by_pace(time_s, points, stride)):
        if (spans > 1.5).any():
            taken_s = steady_clock(time_s, spans)
            misfit_s, even_misfit_s = _misfit_s(taken_s, time_s), _misfit_s(even.time_s, time_s)
            # The stamps must not contradict the losses, or a sensor's glitch would pass for one.
            if misfit_s < 1.5 * even_misfit_s:
                clocks.append(_Clock(taken_s, spans if misfit_s < 0.5 * even_misfit_s else ones))
    roughness = [_roughness(clock.time_s, points, stride) for clock in clocks]
    # Some devices sample unevenly, and their stamps are true.
    if _roughness(time_s, points, stride) < 0.7 * min(roughness):
        return _Clock(time_s, ones)
    return clocks[int(np.argmin(roughness))]


def _spans_by_stamps(time_s: Floats) -> Floats:
    """Each sample is put on the nearest beat of the stamps. Stamps in bursts have none, and show no loss."""
    steps_s = np.diff(time_s)
    spans, period_s = np.ones(len(steps_s)), float(np.median(steps_s))
    is_single = np.abs(steps_s - period_s) < 0.5 * period_s
    if is_single.mean() < 0.5:
        return spans
    period_s = steps_s[is_single].mean()
    for _ in range(2):
        beats = (time_s - time_s[0]) / period_s
        sine, cosine = (_blurred(wave(math.tau * beats), _BEAT_SIGMA) for wave in (np.sin, np.cos))
        beats -= np.unwrap(np.arctan2(sine, cosine)) / math.tau
        missing = np.rint(beats) - np.arange(len(beats))
        # If later samples make up for a delay, nothing was lost.
        spans = np.diff(np.minimum.accumulate(missing[::-1])[::-1]) + 1
        period_s = steps_s.sum() / (beats[-1] - beats[0])
    return spans


def _spans_by_pace(time_s: Floats, points: Points, reach: int) -> Floats:
    """A step that spans two periods is twice as long as its neighbours, on the paper as well as in time.

    The two are weighed by their precision, so the paper decides where the pen is fast and the stamps poor.
    Where neither can tell, as many samples are taken to be lost as elsewhere, a fraction at each step.
    """
    steps_s, moves = np.diff(time_s), np.diff(points)
    # At first, the pace is that of one of the shorter moves nearby, since those lack no sample.
    around = sliding_window_view(np.pad(moves, reach + 2, "reflect"), 2 * reach + 5)
    pace = around[np.arange(len(moves)), np.abs(around).argsort()[:, reach + 1]]
    spans = np.ones(len(moves))
    neighbours = np.concatenate([np.ones(reach), [0], np.ones(reach)])
    neighbour_counts = np.convolve(spans, neighbours, "same")
    for _ in range(3):
        by_stamps = steps_s * spans.sum() / steps_s.sum()
        stamp_weight = 1 / (np.mean((by_stamps - spans) ** 2) + 1e-6)
        # The noise is measured where the pen moves, since a resting one may show none.
        is_fast = np.abs(pace) >= np.median(np.abs(pace))
        noise_mm2 = 2 * np.median(np.abs(moves - spans * pace)[is_fast]) ** 2 + 1e-6
        weight = stamp_weight + np.abs(pace) ** 2 / noise_mm2
        estimate = (stamp_weight * by_stamps + (moves * pace.conj()).real / noise_mm2) / weight
        spans = np.where(estimate - _LOG_ODDS / weight > 1.5, np.rint(estimate), 1)
        pace = np.convolve(moves / spans, neighbours, "same") / neighbour_counts
    is_sure = weight > _SURE_WEIGHT
    if is_sure.any() and not is_sure.all():
        unseen = spans[is_sure].mean() - spans[~is_sure].mean()
        spans[~is_sure] += np.clip(unseen, 0, 0.25)
    return spans


def _misfit_s(taken_s: Floats, time_s: Floats) -> float:
    """How far the stamps stray from a clock, once their jitter is averaged out."""
    return float(_blurred(time_s - taken_s, _BEAT_SIGMA).std())


def _roughness(time_s: Floats, points: Points, stride: int) -> float:
    """How far sets of four samples, `stride` apart, lie from a parabola in time, in mm on average.

    This is their third divided difference, scaled so that the sensor's noise counts alike on every clock.
    """
    if not (np.diff(time_s) > 0).all():
        return math.inf
    sets = [slice(place * stride, len(time_s) - (3 - place) * stride) for place in range(4)]
    weights = np.ones((4, len(time_s) - 3 * stride))
    for one, other in permutations(range(4), 2):
        weights[one] /= time_s[sets[one]] - time_s[sets[other]]
    differences = (weights * [points[rows] for rows in sets]).sum(axis=0)
    return float((np.abs(differences) / np.linalg.norm(weights, axis=0)).mean())


def _blurred(values: Floats, sigma: float) -> Floats:
    """By a Gaussian of `sigma` samples."""
    window = gaussian_window(sigma)
    return np.convolve(np.pad(values, len(window) // 2, "symmetric"), window, "valid")


def _lost_samples(trace: Trace, period_s: float) -> Floats:
    """How many samples each step lacks, not counting those that a tablet withholds while the pen rests."""
    steps_s = np.diff(trace.time_s)
    spans, in_stroke = np.ones(len(steps_s)), np.zeros(len(steps_s), bool)
    for run in _stroke_runs(trace):
        spans[run.start : run.stop - 1] = _clock_of(trace[run]).spans
        in_stroke[run.start : run.stop - 1] = True
    lost = np.rint(spans) - 1
    if lost.any():
        lost[_withheld(_moves_mm(trace) / spans, lost, in_stroke)] = 0
    return np.where(_jumps(trace, period_s) & (lost == 0), np.rint(steps_s / period_s) - 1, lost)


def _withheld(paces_mm: Floats, lost: Floats, in_stroke: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The steps in which a tablet that reports changes only may have had none to report.

    Such a tablet lacks far more samples under a slow pen than under a fast one. Any other withholds none.
    """
    finest_mm = paces_mm[in_stroke & (lost == 0) & (paces_mm > 0)].min(initial=_LEAST_JUMP_MM)
    # The finest move is one count of the sensor, unless the pen never slowed down.
    few_counts_mm = min(3 * finest_mm, 0.8 * paces_mm[in_stroke].max())
    is_slow = in_stroke & (paces_mm < max(_CLEAR_MOVE_MM, few_counts_mm))
    is_fast = in_stroke & ~is_slow
    if not is_fast.any() or (is_slow.any() and lost[is_slow].mean() > 2 * lost[is_fast].mean()):
        return is_slow
    return np.zeros(len(lost), bool)


def _by_device(stroke: Trace) -> Floats:
    """The device's ticks, scaled to the computer's seconds, since the two clocks drift apart."""
    ticks, mean_s = stroke.ticks - stroke.ticks.mean(), stroke.time_s.mean()
    return np.asarray(mean_s + ticks * (ticks @ (stroke.time_s - mean_s)) / (ticks @ ticks))


def _period_s(trace: Trace) -> float:
    """The mean, because in bursts the median interval is near 0."""
    steps_s = np.diff(trace.time_s)
    usual_s = steps_s[steps_s <= max(_LONGEST_BURST_S, 3 * np.median(steps_s))] if len(steps_s) else steps_s
    return float(usual_s.mean()) if usual_s.any() else math.nan


def _moves_mm(trace: Trace) -> Floats:
    return np.asarray(np.nan_to_num(np.hypot(*np.diff(trace.xy_mm, axis=0).T)))


def _jumps(trace: Trace, period_s: float, spans: Floats | float = 1.0) -> NDArray[np.bool_]:
    """After a rest or late samples, the pen goes on from where it was. After a loss it jumps."""
    moves_mm = _moves_mm(trace)
    around = np.pad(moves_mm, 1)
    far = moves_mm > np.maximum(2.5 * spans * np.maximum(around[:-2], around[2:]), _LEAST_JUMP_MM)
    return np.asarray(far & (np.diff(trace.time_s) > 2.5 * period_s) & trace.down[:-1] & trace.down[1:])
