"""The pen's movement on an even clock, from which speed, pauses, jerk and tremor are all taken."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.clock import gaussian_window, strokes
from trailpen.analysis.trail.contact import LIFT_S
from trailpen.analysis.trail.trace import Floats, Points, Trace, runs

STEP_S = 0.01
PAUSE_MM_S, PAUSE_S = 5.0, 0.3
_SIGMA_S = 0.05


@dataclass(frozen=True)
class Motion:
    """From first to last contact. The pen is taken to cross a lift in a straight line."""

    #: As they were sampled, on the repaired clock.
    strokes: list[Trace]
    time_s: Floats
    points: Points
    #: A flicker too short to be a lift counts as contact.
    down: NDArray[np.bool_]

    @cached_property
    def path(self) -> Points:
        """Without the sensor's noise, and most of any tremor."""
        return smoothed(self.points, _SIGMA_S / STEP_S)

    @cached_property
    def speed_mm_s(self) -> Floats:
        """NaN during a lift."""
        speed = np.abs(np.gradient(self.path)) / STEP_S if len(self.path) > 1 else np.nan
        return np.where(self.down, speed, np.nan)

    @cached_property
    def pauses(self) -> list[slice]:
        slow = self.speed_mm_s < PAUSE_MM_S
        return [r for r in runs(np.diff(slow)) if (r.stop - r.start) * STEP_S >= PAUSE_S and slow[r.start]]

    @cached_property
    def paused(self) -> NDArray[np.bool_]:
        paused = np.zeros(len(self.time_s), bool)
        for pause in self.pauses:
            paused[pause] = True
        return paused


def motion_of(trace: Trace) -> Motion:
    """The trace must be in order, with its lifts marked."""
    pieces = strokes(trace)
    if not pieces:
        return Motion([], np.empty(0), np.empty(0, complex), np.empty(0, bool))
    ink = Trace.joined(pieces).in_order()
    time_s = np.arange(ink.time_s[0], ink.time_s[-1], STEP_S)
    down = np.ones(len(time_s), bool)
    lifts_s, landings_s = _lifts_s(trace)
    for lost_s, back_s in zip(lifts_s, landings_s, strict=True):
        down[slice(*np.searchsorted(time_s, [lost_s, back_s]))] = False
    # A tablet may fall silent before a lift. The pen then stayed where it was last seen.
    rows = np.searchsorted(ink.time_s, lifts_s)
    known_s = np.insert(ink.time_s, rows, lifts_s)
    known = np.insert(ink.points, rows, ink.points[np.maximum(rows - 1, 0)])
    return Motion(pieces, time_s, np.asarray(np.interp(time_s, known_s, known), complex), down)


def smoothed(points: Points, sigma: float) -> Points:
    """By a Gaussian of `sigma` points. A steady line stays as it is, up to its ends."""
    if len(points) < 2:
        return points
    window = gaussian_window(sigma)
    padded = np.pad(points, len(window) // 2, "reflect", reflect_type="odd")
    x, y = (np.convolve(axis, window, "valid") for axis in (padded.real, padded.imag))
    return np.asarray(x + 1j * y, complex)


def _lifts_s(trace: Trace) -> tuple[Floats, Floats]:
    contacts = np.flatnonzero(trace.down)
    breaks = np.flatnonzero(np.diff(contacts) > 1)
    lost_s, back_s = trace.time_s[contacts[breaks] + 1], trace.time_s[contacts[breaks + 1]]
    long = back_s - lost_s >= LIFT_S
    return lost_s[long], back_s[long]
