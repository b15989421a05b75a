"""When the pen was really on the paper. Tablets feel contact that is not there, and miss a light pen's."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.trace import Trace

LIFT_S = 0.1 - 1e-6  # the margin absorbs rounding in stamps exactly 100 ms apart
_STRAY_MM = 5.0
#: Shares of the pen's range: a light hand, and one so light that contact comes and goes even at rest.
_LIGHT, _FAINT = 0.15, 0.05
_CONTEXT_S = 0.5
_GLIDING_MM_S = 8.0
_LONGEST_DROPOUT_S = 2.0


class Loss(NamedTuple):
    """Contact was lost for long enough to be a lift."""

    lost_s: float
    back_s: float
    is_lift: Verdict


class Contact(NamedTuple):
    #: With no stray contact, and with the pen on the paper wherever a light one only dropped out.
    trace: Trace
    losses: list[Loss]
    #: Since when the pen has been lifted at the end; infinite if it is not, or may only have dropped out.
    off_since_s: float

    @property
    def lifts_s(self) -> list[tuple[float, float]]:
        return [(lost_s, back_s) for lost_s, back_s, is_lift in self.losses if is_lift >= Verdict.LIKELY]


def contact_of(trace: Trace, now_s: float) -> Contact:
    """The trace must be in order, with its lifts marked."""
    trace = _without_strays(trace)
    rows = np.flatnonzero(trace.down)
    breaks = np.flatnonzero(np.diff(rows) > 1)
    last, first = rows[breaks], rows[breaks + 1]
    is_long = trace.time_s[first] - trace.time_s[last + 1] >= LIFT_S
    flickers_s = trace.time_s[last[~is_long]]
    losses, dropouts = [], []
    for before, after in zip(last[is_long].tolist(), first[is_long].tolist(), strict=True):
        is_lift = _is_lift(trace, before, after, flickers_s)
        losses.append(Loss(float(trace.time_s[before + 1]), float(trace.time_s[after]), is_lift))
        if is_lift < Verdict.LIKELY:
            dropouts.append(np.arange(before + 1, after))
    off_since_s = _off_since_s(trace, int(rows[-1]), now_s) if len(rows) else math.inf
    return Contact(_bridged(trace, np.concatenate(dropouts)) if dropouts else trace, losses, off_since_s)


def true_contact(trace: Trace) -> Trace:
    """The trace as `Contact.trace` describes it."""
    return contact_of(trace, math.inf).trace


def _off_since_s(trace: Trace, last: int, now_s: float) -> float:
    if last == len(trace) - 1:
        return math.inf
    lost_s = float(trace.time_s[last + 1])
    wait_s = 1.0 if _pressure_around(trace, lost_s, lost_s) <= _LIGHT else LIFT_S
    return lost_s if now_s - lost_s >= wait_s else math.inf


def _pressure_around(trace: Trace, lost_s: float, back_s: float) -> float:
    """NaN on a tablet without pressure."""
    start, stop = np.searchsorted(trace.time_s, [lost_s - _CONTEXT_S, back_s + _CONTEXT_S])
    pressure = trace.pressure[start:stop][trace.down[start:stop]]
    return float(pressure.mean()) if len(pressure) else math.nan


def _without_strays(trace: Trace) -> Trace:
    """A stray is one sample of contact that is far, in time or place, from the contact on both sides."""
    rows = np.flatnonzero(trace.down)
    if len(rows) < 3:
        return trace
    points = trace.points[rows]
    is_far = np.abs(np.diff(points)) > _STRAY_MM
    is_later = (np.diff(rows) > 1) & (np.diff(trace.time_s[rows]) >= LIFT_S)
    apart = np.concatenate([[True], is_far | is_later, [True]])
    alone = np.flatnonzero(apart[:-1] & apart[1:])
    if not len(alone):
        return trace
    # The samples of a fast line lie far apart too, but each lies between its neighbours.
    earlier, before, here, after, later = (points.take(alone + by, mode="clip") for by in range(-2, 3))
    usual_mm = np.maximum.reduce(
        [np.abs(before - earlier), np.abs(later - after), np.abs(after - before) / 2]
    )
    is_spike = np.minimum(np.abs(here - before), np.abs(here - after)) > _STRAY_MM + 2 * usual_mm
    is_faint = trace.pressure[rows[alone]] < 0.5 * np.median(trace.pressure[rows])
    strays = rows[alone[is_faint | is_spike]]
    down, pressure, xy_mm = trace.down.copy(), trace.pressure.copy(), trace.xy_mm.copy()
    down[strays], pressure[strays], xy_mm[strays] = False, 0, np.nan
    return replace(trace, down=down, pressure=pressure, xy_mm=xy_mm)


def _is_lift(trace: Trace, before: int, after: int, flickers_s: NDArray[np.float64]) -> Verdict:
    """Whether the pen was lifted between two samples of contact, or was light and only dropped out."""
    lost_s, back_s = trace.time_s[before], trace.time_s[after]
    length_s = back_s - lost_s
    if length_s > _LONGEST_DROPOUT_S:
        return Verdict.YES
    pressure = _pressure_around(trace, lost_s, back_s)
    if not pressure <= _LIGHT:
        return Verdict.YES
    if pressure <= _FAINT and (np.abs(flickers_s - lost_s) <= 3).sum() >= 2:
        return Verdict.at_least(length_s, _LONGEST_DROPOUT_S, 1.5, 1.0)
    if pressure <= _FAINT and length_s < 0.35:
        return Verdict.UNLIKELY
    if abs(trace.points[after] - trace.points[before]) < _GLIDING_MM_S * length_s:
        return Verdict.at_least(length_s, 0.35, 0, 0)
    if _glides(trace, before, after):
        return Verdict.at_least(length_s, 1.0, 0.7, 0.5)
    return Verdict.at_least(length_s, 0.5, 0.35, 0)


def _glides(trace: Trace, before: int, after: int) -> bool:
    """Whether the pen moved on through the loss, as it did just before or just after."""
    lost_s, back_s = trace.time_s[before], trace.time_s[after]
    reach_s = 0.15
    start, stop = np.searchsorted(trace.time_s, [lost_s - reach_s, back_s + reach_s])
    drawn = trace[start:stop]
    places = drawn.points[drawn.down]
    lost, back = complex(*trace.xy_mm[before]), complex(*trace.xy_mm[after])
    velocity = (back - lost) / (back_s - lost_s)
    around = (places[-1] - back + lost - places[0]) / (2 * reach_s)
    # A line that curves changes its direction, but no tremor carries the pen so far.
    pace_mm_s = (abs(places[-1] - back) + abs(lost - places[0])) / (2 * reach_s)
    goes_round = abs(back - lost) > 6.5 and pace_mm_s >= 0.4 * abs(velocity)
    return bool(goes_round or (around / velocity).real >= 0.25)


def _bridged(trace: Trace, rows: NDArray[np.intp]) -> Trace:
    """The pen is put on the paper in these rows, with the pressure around them."""
    down, pressure, points = trace.down.copy(), trace.pressure.copy(), trace.points.copy()
    drawn_s = trace.time_s[down]
    pressure[rows] = np.interp(trace.time_s[rows], drawn_s, pressure[down])
    unseen = rows[np.isnan(points[rows])]
    points[unseen] = np.interp(trace.time_s[unseen], drawn_s, points[down])
    down[rows] = True
    return replace(trace.at(points), down=down, pressure=pressure)
