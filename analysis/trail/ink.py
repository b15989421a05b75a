"""The ink as an examiner sees it: strokes between lifts, with the hand's tremor taken out."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trailpen.analysis.trail.contact import Contact
from trailpen.analysis.trail.trace import Floats, Points

_STEP_S = 0.02
#: Put between strokes on the even clock, so that smoothing never reaches from one to the next.
_SPACER_S = 1.0
_LONGEST_STEP_MM = 2.0
#: The slowest tremor, and how much of it may stay in the steadied line.
_TREMOR_HZ, _HARMLESS_MM = 4.0, 0.3
#: The pen stands while it moves less than this in so many steps, or less than a quarter of its usual way.
_STANDING_MM, _STANDING_STEPS = 1.0, 6


@dataclass(frozen=True)
class Ink:
    """One entry for each sample on the paper, and more where samples lie far apart."""

    time_s: Floats
    #: Where the nib was, and where it would have been without tremor.
    points: Points
    steady: Points
    #: The number of each sample's stroke, from 0.
    stroke: NDArray[np.intp]
    standing: NDArray[np.bool_]
    #: The length of steady line so far. Standing adds none, and a lift adds a millimetre.
    along_mm: Floats
    #: Whether the last stroke ends in a lift, and not merely with the samples so far.
    ends_lifted: bool

    def __len__(self) -> int:
        return len(self.time_s)

    def moved_to(self, points: Points, steady: Points) -> Ink:
        return replace(self, points=points, steady=steady)

    def row_at(self, time_s: float) -> int:
        """The last sample up to that time, or -1."""
        return int(np.searchsorted(self.time_s, time_s, "right")) - 1


def ink_of(contact: Contact, now_s: float) -> Ink:
    """A pen that is on the paper at the last sample rests there until `now_s`, as some tablets keep quiet."""
    trace = contact.trace
    time_s, points = trace.time_s[trace.down], trace.points[trace.down]
    if not len(time_s):
        return Ink(time_s, points, points, np.empty(0, np.intp), np.empty(0, bool), time_s, True)
    if trace.down[-1] and now_s > time_s[-1] + 0.1:
        time_s, points = np.append(time_s, now_s), np.append(points, points[-1])
    stroke = np.searchsorted([back_s for _, back_s in contact.lifts_s], time_s, "right")
    time_s, points, stroke = _filled_in(time_s, points, stroke)
    steady, standing = _steadied(time_s + _SPACER_S * stroke, points, stroke)
    steps_mm = np.where(standing[1:] & standing[:-1], 0, np.abs(np.diff(steady)))
    steps_mm[np.diff(stroke) > 0] = 1
    along_mm = np.concatenate([[0], steps_mm.cumsum()])
    return Ink(time_s, points, steady, stroke, standing, along_mm, contact.off_since_s < math.inf)


def _filled_in(
    time_s: Floats, points: Points, stroke: NDArray[np.intp]
) -> tuple[Floats, Points, NDArray[np.intp]]:
    """A fast line can cross a target between two samples, so long steps are cut into short ones."""
    steps_mm = np.abs(np.diff(points))
    long = np.flatnonzero((steps_mm > _LONGEST_STEP_MM) & (np.diff(stroke) == 0))
    if not len(long):
        return time_s, points, stroke
    pieces = np.ceil(steps_mm[long] / _LONGEST_STEP_MM).clip(max=20).astype(np.intp)
    rows = np.repeat(long, pieces - 1)
    piece = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
    share = piece / np.repeat(pieces, pieces - 1)
    return (
        np.insert(time_s, rows + 1, time_s[rows] + share * (time_s[rows + 1] - time_s[rows])),
        np.insert(points, rows + 1, points[rows] + share * (points[rows + 1] - points[rows])),
        np.insert(stroke, rows + 1, stroke[rows]),
    )


def _steadied(spaced_s: Floats, points: Points, stroke: NDArray[np.intp]) -> tuple[Points, NDArray[np.bool_]]:
    """The points without tremor, and whether the pen stands at each."""
    even_s = np.arange(spaced_s[0], spaced_s[-1] + _STEP_S, _STEP_S)
    firsts = np.flatnonzero(np.diff(stroke, prepend=-1))
    ends_s = spaced_s[np.append(firsts[1:], len(stroke)) - 1]
    # Each stroke holds its ends a little way into the lifts beside it.
    edges = np.column_stack([firsts[1:] - 1, firsts[1:]]).ravel()
    places, into_s = np.repeat(firsts[1:], 2), np.tile([0.4, -0.4], len(firsts) - 1) * _SPACER_S
    held_s, held = (
        np.insert(spaced_s, places, spaced_s[edges] + into_s),
        np.insert(points, places, points[edges]),
    )
    even = np.asarray(np.interp(even_s, held_s, held), complex)
    latest = np.searchsorted(spaced_s[firsts] - _STEP_S, even_s, "right") - 1
    inked = even_s <= ends_s[latest] + _STEP_S
    steady, half = points, _STANDING_STEPS // 2
    if (tremor_mm := _tremor_mm(even, inked)) > _HARMLESS_MM:
        sigma_s = math.sqrt(math.log(tremor_mm / _HARMLESS_MM) / 2) / (math.pi * _TREMOR_HZ)
        even = _smoothed(even, inked, sigma_s / _STEP_S)
        steady = np.asarray(np.interp(spaced_s, even_s, even), complex)
    padded = np.pad(even, half, "edge")
    moves_mm = np.abs(padded[2 * half :] - padded[: -2 * half])
    moving_mm = moves_mm[inked & (moves_mm > _STANDING_MM / 2)]
    usual_mm = float(np.median(moving_mm)) if len(moving_mm) else math.inf
    limit_mm = min(_STANDING_MM, max(usual_mm / 3, 2 * min(tremor_mm, _HARMLESS_MM), 0.3))
    nearest = np.rint((spaced_s - even_s[0]) / _STEP_S).astype(np.intp).clip(max=len(even_s) - 1)
    return steady, (moves_mm <= limit_mm)[nearest]


def _smoothed(points: Points, inked: NDArray[np.bool_], sigma: float) -> Points:
    """By a Gaussian of `sigma` steps, over the inked points alone."""
    reach = math.ceil(4 * sigma) + _STANDING_STEPS
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 0.5)) ** 2)
    x, y, weight = (
        np.convolve(values * inked, window)[reach:-reach] for values in (points.real, points.imag, 1.0)
    )
    return np.asarray(np.where(weight > 0, (x + 1j * y) / np.maximum(weight, 1e-300), points), complex)


def _tremor_mm(points: Points, inked: NDArray[np.bool_]) -> float:
    """The size of the swing that goes on through the pen's slower moments. A corner's jolt is too brief."""
    size, reach = 10, 12  # in steps: a block of 0.2 s, and half of a filter that passes up to 2.5 Hz
    blocks = len(points) // size
    if blocks < 5:
        return 0.0
    taps = np.arange(-reach, reach + 1)
    low_pass = np.sinc(2 * 2.5 * _STEP_S * taps) * np.hamming(len(taps))
    padded = np.pad(points, reach, "edge")
    x, y = (np.convolve(axis, low_pass / low_pass.sum(), "valid") for axis in (padded.real, padded.imag))
    slow = (x + 1j * y)[: blocks * size].reshape(blocks, size)
    drawn = points[: blocks * size].reshape(blocks, size)
    # The filter spreads a jolt over the rest beside it, where the pen itself does not move at all.
    extent_mm = np.abs(drawn - drawn[:, :1]).max(axis=1)
    swing_mm = np.minimum(np.abs(drawn - slow).max(axis=1), extent_mm)
    swing_mm[~inked[: blocks * size].reshape(blocks, size).all(axis=1)] = np.nan
    lasting_mm = sliding_window_view(swing_mm, 5).min(axis=1)
    is_slow = np.abs(slow[2:-2, -1] - slow[2:-2, 0]) < 10
    lasting_mm = lasting_mm[is_slow & (lasting_mm < 8)]
    return float(np.quantile(lasting_mm, 0.75)) if len(lasting_mm) else 0.0
