"""Where a sheet really lay, judged from the places at which the pen halted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.trace import Points

LEAST_MATCHES = 6
_LEAST_OF_FEW = 4
MATCH_MM = 6.0
MOST_SHIFT_MM = 25.0

_ANGLES = np.radians(np.arange(-8, 8.1, 2))
_LEAST_MOVE_MM = 3.5
_MOST_HALTS = 300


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


def distinct_places(halts: Sequence[Halt]) -> Points:
    """One for each visit to a spot, however long the pen stayed."""
    points = np.array([halt.point for halt in halts], np.complex128)
    return points[np.abs(np.diff(points, prepend=np.inf)) > MATCH_MM / 2][:_MOST_HALTS]


def find_placement(places: Points, route: Points, centre: complex) -> Placement | None:
    """The turn and shift that lay most of the route under the halts, if that is a real move."""
    # With only a few halts, fewer matches are no chance either.
    least = min(max(round(0.55 * len(places)), _LEAST_OF_FEW), LEAST_MATCHES)
    if min(len(places), len(route)) < least or _closeness(places, route[None])[0] > 0.6 * len(route):
        return None
    best, placement = 0.0, Placement(1, 0)
    for turn in np.exp(1j * np.concatenate([_ANGLES, _ANGLES + np.pi])).tolist():
        turned = centre + turn * (route - centre)
        shifts = (places[:, None] - turned).ravel()
        shifts = _crowded(shifts[np.abs(shifts) <= MOST_SHIFT_MM])
        closeness = _closeness(places, turned + shifts[:, None])
        if closeness.max(initial=0) > best:
            best, placement = (
                closeness.max(),
                Placement(turn, centre - turn * centre + shifts[closeness.argmax()]),
            )
    for _ in range(3):
        gaps = np.abs(placement.apply(route)[:, None] - places)
        matched = gaps.min(axis=1) <= MATCH_MM
        if matched.sum() < least:
            return None
        placement = Placement.between(route[matched], places[gaps.argmin(axis=1)[matched]])
    moves_mm = np.abs(placement.apply(route[matched]) - route[matched])
    # A few sloppy halts can agree on a small move by chance.
    return placement if moves_mm.mean() >= _LEAST_MOVE_MM * max(LEAST_MATCHES / len(moves_mm), 1) else None


def _crowded(shifts: Points) -> Points:
    """The few shifts that most others agree with."""
    votes = (np.abs(shifts[:, None] - shifts) <= MATCH_MM / 2).sum(axis=1)
    return np.asarray(shifts[np.argsort(-votes, kind="stable")[:3]])


def _closeness(places: Points, routes: Points) -> NDArray[np.float64]:
    """For each row of `routes`, the number of targets with a halt on them, counting near ones in part."""
    gaps = np.abs(routes[..., None] - places).min(axis=-1)
    return np.asarray(np.maximum(1 - (gaps / MATCH_MM) ** 2, 0).sum(axis=-1))
