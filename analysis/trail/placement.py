"""Where a sheet really lay, judged from the places at which the pen halted and their order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Points

MOST_SHIFT_MM = 25.0
_LEAST_MATCHES = 4
_ANGLES = np.radians(np.arange(-8, 8.1, 2))
_SAME_PLACE_MM = 15.0
_MOST_PLACES = 300
#: How far a place may lie from its target while the fit is still rough, and in each later round.
_MATCH_MM = (12.0, 9.0, 7.0)
#: How far beyond the centres a person may end their lines.
_HABITS_MM = (-12, -9, -6, -3, 0, 4, 8)


class Placement(NamedTuple):
    """A point of the sheet lay at `turn * point + shift`."""

    turn: complex
    shift: complex

    @classmethod
    def between(cls, points: Points, found: Points) -> Placement:
        """The least-squares fit."""
        turn = complex(np.exp(1j * np.angle(np.vdot(points - points.mean(), found - found.mean()))))
        return cls(turn, complex(found.mean() - turn * points.mean()))

    def apply(self, points: Points) -> Points:
        return self.turn * points + self.shift

    def undo(self, points: Points) -> Points:
        return (points - self.shift) / self.turn


class Fit(NamedTuple):
    placement: Placement
    #: How far it moves the matched targets, on average.
    move_mm: float


def distinct_places(points: Points) -> Points:
    """One for each call at a spot, however the pen fidgeted there or ringed it."""
    calls: list[list[complex]] = []
    for point in points.tolist():
        if calls and abs(point - calls[-1][0]) <= _SAME_PLACE_MM:
            calls[-1].append(point)
        elif len(calls) < _MOST_PLACES:
            calls.append([point])
        else:
            break
    return np.array([sum(call) / len(call) for call in calls], np.complex128)


def fit_route(places: Points, route: Points, centre: complex) -> Fit | None:
    """The turn and shift that lay the route under the places, upright or upside down."""
    rough = max((_rough_fit(places, route, centre, side) for side in (1, -1)), key=lambda found: found[0])
    if not rough[0]:
        return None
    placement, overshoot_mm = rough[1], 0.0
    legs = np.diff(route, prepend=route[0])
    headings = legs / np.maximum(np.abs(legs), 1)
    # Some people end every line short of its target, or beyond it. That is fitted too, and is no move.
    for match_mm in _MATCH_MM:
        gaps_mm = np.abs(placement.apply(route + overshoot_mm * headings)[:, None] - places)
        matched = gaps_mm.min(axis=1) <= match_mm
        if matched.sum() < _LEAST_MATCHES:
            return None
        found, targets, ways = places[gaps_mm.argmin(axis=1)[matched]], route[matched], headings[matched]
        for _ in range(3):
            overshoot_mm = float(np.median(((placement.undo(found) - targets) * ways.conj()).real))
            placement = Placement.between(targets + overshoot_mm * ways, found)
    unmoved = max(_closeness(places, route + habit_mm * headings) for habit_mm in _HABITS_MM)
    if _closeness(places, placement.apply(route + overshoot_mm * headings)) <= unmoved + 1:
        return None
    return Fit(placement, float(np.abs(placement.apply(targets) - targets).mean()))


def _closeness(places: Points, route: Points) -> float:
    """The number of targets with a place on them, counting near ones in part."""
    gaps_mm = np.abs(route[:, None] - places).min(axis=1)
    return float(np.maximum(1 - (gaps_mm / _MATCH_MM[-1]) ** 2, 0).sum())


def _rough_fit(places: Points, route: Points, centre: complex, side: int) -> tuple[float, Placement]:
    """The placement on which most matches agree, and their weight. `side` is -1 for upside down."""
    arms = side * (route - centre)
    at_places, at_targets = _matches(places - centre, arms)
    if len(at_places) < _LEAST_MATCHES:
        return 0.0, Placement(1, 0)
    turns = np.exp(1j * _ANGLES)
    shifts = places[at_places] - centre - turns[:, None] * arms[at_targets]
    closeness = np.maximum(1 - (np.abs(shifts[:, :, None] - shifts[:, None]) / 12) ** 2, 0)
    votes = closeness.sum(axis=2) * (np.abs(shifts) <= MOST_SHIFT_MM + 8)
    angle, match = np.unravel_index(votes.argmax(), votes.shape)
    turn = complex(side * turns[angle])
    shift = np.average(shifts[angle], weights=closeness[angle, match])
    return float(votes.max()), Placement(turn, complex(centre - turn * centre + shift))


def _matches(places: Points, route: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a place and a target, where the way on to a later place is like that to the next target."""
    offsets = places[:, None] - route
    is_close = np.abs(offsets) <= MOST_SHIFT_MM + 25
    room_mm = 12 + 0.14 * np.abs(np.diff(route))
    support = np.zeros(offsets.shape)
    for later in (1, 2, 3):
        alike = is_close[:-later, :-1] & (np.abs(offsets[later:, 1:] - offsets[:-later, :-1]) <= room_mm)
        support[:-later, :-1] += alike / later
        support[later:, 1:] += alike / later
    best = np.argsort(-support, axis=None, kind="stable")[: min(3 * len(route), np.count_nonzero(support))]
    at_places, at_targets = np.unravel_index(best, support.shape)
    return at_places, at_targets
