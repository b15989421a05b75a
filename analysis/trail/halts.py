"""Where the pen stops or turns, found as the samples arrive and alike however they are batched."""

import cmath
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Points

_Step = tuple[float, complex, Points]  # a bin: its time, its mean and its samples

_BIN_S = 0.04
#: A stop is staying within so many mm for so many seconds: closely for a steady hand, or more loosely
#: once tremor is averaged out over _TREMOR_BINS (0.2 s).
_STEADY, _SHAKY = (0.5, 0.12), (1.0, 0.2)
_TREMOR_BINS = 5
_HISTORY_BINS = 9  # enough for the tremor average over the longer span
_NEW_STOP_MM = 1.5
#: A crawl is a step between bins of at most so many mm, and of at most this share of a recent one.
_CRAWL = (0.6, 0.25)
#: A turn is a change of direction between the _ARM_MM before a point and the _ARM_MM after it.
_TURN = math.radians(55)
_ARM_MM = 8.0
_STEP_MM = 1.0
_MOST_STEPS_AN_ARM = 40


class Halt(NamedTuple):
    known_s: float  # when the samples showed it
    time_s: float  # when it happened
    point: complex
    #: The pen only slowed to a crawl.
    is_brief: bool = False


class HaltFinder:
    """Takes the samples with the pen on the paper, in order of time."""

    def __init__(self) -> None:
        self._waiting = np.empty((0, 3))  # the samples of the bin that is still filling
        self._stops, self._turns = _Stops(), _Turns()

    def feed(self, time_s: Floats, xy_mm: Floats) -> list[Halt]:
        samples = np.vstack([self._waiting, np.column_stack([time_s, xy_mm])])
        starts = np.flatnonzero(np.diff(np.floor(samples[:, 0] / _BIN_S), prepend=-np.inf))
        self._waiting = samples[starts[-1] :]
        points, edges = samples[:, 1] + 1j * samples[:, 2], starts.tolist()
        means = np.asarray(np.add.reduceat(points, starts)[:-1] / np.diff(starts), np.complex128)
        halts: list[Halt] = []
        for at, now_s, point, stopped_s, crawls in self._stops.add(samples[starts[1:] - 1, 0], means):
            if crawls:
                halts.append(Halt(now_s, now_s, point, is_brief=True))
            if stopped_s < math.inf:
                halts += [*self._turns.end(now_s, point), Halt(now_s, stopped_s, point)]
            elif turn := self._turns.add(now_s, point, points[edges[at] : edges[at + 1]]):
                halts.append(turn)
        return halts

    def lift(self) -> list[Halt]:
        """The pen has left the paper, which is a stop at its last place."""
        if not len(self._waiting):
            return []
        now_s, x, y = self._waiting[-1].tolist()
        self._waiting, self._stops = self._waiting[:0], _Stops()
        return [*self._turns.end(now_s, complex(x, y)), Halt(now_s, now_s, complex(x, y))]


class _Stops:
    """Takes the pen's mean position in each bin of time."""

    def __init__(self) -> None:
        self._time_s, self._points = np.zeros(_HISTORY_BINS), np.full(_HISTORY_BINS, np.nan, complex)
        self._cell = complex(math.nan)

    def add(self, time_s: Floats, points: Points) -> Iterable[tuple[int, float, complex, float, bool]]:
        """The bins in which the pen moves or stops anew.

        Each has its index, time and place, since when the pen stands (or inf), and whether it crawls.
        """
        if not len(points):
            return []
        time_s, points = np.concatenate([self._time_s, time_s]), np.concatenate([self._points, points])
        self._time_s, self._points = time_s[-_HISTORY_BINS:], points[-_HISTORY_BINS:]
        centres = sum(_lagged(points, lag, _TREMOR_BINS - 1) for lag in range(_TREMOR_BINS)) / _TREMOR_BINS
        now_s, now = time_s[_HISTORY_BINS:], points[_HISTORY_BINS:]
        steady = _stays(time_s, points, *_STEADY, len(now))
        shaky = _stays(time_s[_TREMOR_BINS - 1 :], np.asarray(centres), *_SHAKY, len(now))
        places = np.where(shaky, np.asarray(centres)[-len(now) :], now)
        stopped_s = np.where(shaky, now_s - _SHAKY[1], np.where(steady, now_s - _STEADY[1], math.inf))
        cells = np.where(steady | shaky, (places / _NEW_STOP_MM).round(), np.nan)
        is_new = cells != np.concatenate([[self._cell], cells[:-1]])
        self._cell = cells[-1]
        steps_mm = np.abs(np.diff(points))
        step_mm, before_mm, earlier_mm = (_lagged(steps_mm, lag, _HISTORY_BINS - 1) for lag in (0, 1, 4))
        crawls = (step_mm <= np.minimum(_CRAWL[0], _CRAWL[1] * earlier_mm)) & (step_mm < before_mm)
        columns = np.arange(len(now)), now_s, places, stopped_s, crawls
        return zip(*(column[is_new].tolist() for column in columns), strict=True)


def _lagged(values: NDArray[Any], lag: int, skipped: int) -> NDArray[Any]:
    """For each value after the first `skipped`, the one `lag` places before it."""
    return values[skipped - lag : len(values) - lag]


def _stays(time_s: Floats, points: Points, reach_mm: float, span_s: float, count: int) -> NDArray[np.bool_]:
    """For the last `count` points, whether the pen was within reach of each for the span before it."""
    skipped = len(points) - count
    stays = np.ones(count, bool)
    for lag in range(1, round(span_s / _BIN_S) + 1):
        # A tablet may fall silent while the pen rests, and then fewer bins cover the span.
        covered = time_s[skipped:] - _lagged(time_s, lag - 1, skipped) >= span_s
        stays &= covered | (np.abs(points[skipped:] - _lagged(points, lag, skipped)) <= reach_mm)
    return stays


class _Turns:
    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._next = 0  # the first step whose forward arm is not drawn yet
        self._bend: list[_Step] = []  # the run of steps at which the path turns
        self._before = self._after = 0j

    def add(self, now_s: float, point: complex, samples: Points) -> Halt | None:
        steps = self._steps
        if steps and abs(point - steps[-1][1]) < _STEP_MM:
            return None
        steps.append((now_s, point, samples))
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
        """Found among the samples, because the means cut a fast, sharp corner."""
        corners = [(time_s, point) for time_s, _, samples in self._bend for point in samples.tolist()]
        apex = max(corners, key=lambda corner: abs(corner[1] - self._before) + abs(corner[1] - self._after))
        self._bend = []
        return Halt(now_s, *apex)
