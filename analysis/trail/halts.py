"""Where the pen stops or turns, found as the samples arrive and alike however they are batched.

Points are complex numbers (x + iy, in mm), which keeps the loop over them quick.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from trailpen.analysis.trail.trace import Floats

_BIN_S = 0.04
#: A stop is staying within so many mm for so many seconds: closely for a steady hand, or more loosely
#: once tremor is averaged out over _TREMOR_BINS (0.2 s).
_STEADY, _SHAKY = (0.5, 0.115), (1.0, 0.195)
_TREMOR_BINS = 5
_NEW_STOP_MM = 1.5
#: A turn is a change of direction between the _ARM_MM before a point and the _ARM_MM after it.
_TURN = math.radians(55)
_ARM_MM = 8.0
_STEP_MM = 1.0
_MOST_STEPS_AN_ARM = 40


class Halt(NamedTuple):
    known_s: float  # when the samples showed it
    time_s: float  # when it happened
    point: complex


class HaltFinder:
    """Takes the samples with the pen on the paper, in order of time."""

    def __init__(self) -> None:
        self._waiting = np.empty((0, 3))  # the samples of the bin that is still filling
        self._stops, self._turns = _Stops(), _Turns()

    def feed(self, time_s: Floats, xy_mm: Floats) -> list[Halt]:
        samples = np.vstack([self._waiting, np.column_stack([time_s, xy_mm])])
        starts = np.flatnonzero(np.diff(np.floor(samples[:, 0] / _BIN_S), prepend=-np.inf))
        self._waiting = samples[starts[-1] :]
        means = np.add.reduceat(samples[:, 1] + 1j * samples[:, 2], starts)[:-1] / np.diff(starts)
        halts = []
        for now_s, point in zip(samples[starts[1:] - 1, 0].tolist(), means.tolist(), strict=True):
            halt = self._stops.add(now_s, point)
            if halt:
                halts += self._turns.end(now_s, point)
                halts.append(halt)
            elif halt := self._turns.add(now_s, point):
                halts.append(halt)
        return halts

    def lift(self) -> list[Halt]:
        """The pen has left the paper, which is a stop at its last place."""
        if not len(self._waiting):
            return []
        now_s, x, y = self._waiting[-1].tolist()
        self._waiting, self._stops = self._waiting[:0], _Stops()
        return [*self._turns.end(now_s, complex(x, y)), Halt(now_s, now_s, complex(x, y))]


class _Stops:
    def __init__(self) -> None:
        self._recent: deque[complex] = deque(maxlen=_TREMOR_BINS)
        self._steady = self._shaky = (0.0, complex(math.inf))  # since when the pen has been near which point
        self._last_stop = complex(math.inf)

    def add(self, now_s: float, point: complex) -> Halt | None:
        self._recent.append(point)
        centre = sum(self._recent) / len(self._recent)
        if abs(point - self._steady[1]) > _STEADY[0]:
            self._steady = now_s, point
        if abs(centre - self._shaky[1]) > _SHAKY[0]:
            self._shaky = now_s, centre
        if now_s - self._steady[0] >= _STEADY[1]:
            since_s, place = self._steady[0], point
        elif now_s - self._shaky[0] >= _SHAKY[1]:
            since_s, place = self._shaky[0], centre
        else:
            if abs(centre - self._last_stop) > _ARM_MM:
                self._last_stop = complex(math.inf)
            return None
        if abs(place - self._last_stop) < _NEW_STOP_MM:
            return None
        self._last_stop = place
        return Halt(now_s, since_s, place)


class _Turns:
    def __init__(self) -> None:
        self._steps: list[tuple[float, complex]] = []
        self._next = 0  # the first step whose forward arm is not drawn yet
        self._bend: list[tuple[float, complex]] = []  # the run of steps at which the path turns
        self._before = self._after = 0j

    def add(self, now_s: float, point: complex) -> Halt | None:
        steps = self._steps
        if steps and abs(point - steps[-1][1]) < _STEP_MM:
            return None
        steps.append((now_s, point))
        self._next = max(self._next, len(steps) - _MOST_STEPS_AN_ARM)
        while abs(point - (here := steps[self._next][1])) >= _ARM_MM:
            before = self._arm_before(self._next)
            self._next += 1
            if before is not None and abs(cmath.phase((point - here) / (here - before))) >= _TURN:
                self._before, self._after = self._before if self._bend else before, point
                self._bend.append(steps[self._next - 1])
            elif self._bend:
                return self._apex(now_s)
        return None

    def end(self, now_s: float, point: complex) -> list[Halt]:
        """The pen has stopped at `point`: the path starts afresh."""
        self._after = point
        halts = [self._apex(now_s)] if self._bend else []
        self._steps, self._next = [], 0
        return halts

    def _arm_before(self, index: int) -> complex | None:
        here = self._steps[index][1]
        for earlier in range(index - 1, max(index - _MOST_STEPS_AN_ARM, -1), -1):
            if abs((point := self._steps[earlier][1]) - here) >= _ARM_MM:
                return point
        return None

    def _apex(self, now_s: float) -> Halt:
        apex = max(self._bend, key=lambda step: abs(step[1] - self._before) + abs(step[1] - self._after))
        self._bend = []
        return Halt(now_s, *apex)
