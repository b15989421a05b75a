"""Whether a sheet seems to have moved, judged while the pen draws. It needs less proof than a final score."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.placement import MATCH_MM, MOST_SHIFT_MM
from trailpen.analysis.trail.route import REACH_MM
from trailpen.analysis.trail.score import Score
from trailpen.analysis.trail.sheet import Shapes, Sheet

_TURN = 0.1  # how far a turn of about 5 degrees moves the end of a stroke, as a share of its length
_AGREE_MM = 4.0
_SETTLED = 3


class Doubt:
    """Raised if the pen sets off from elsewhere, or draws a stroke of the route beside the route.

    It ends once the pen has halted on three targets in a row where they should be.
    """

    def __init__(self, sheet: Sheet) -> None:
        route = Shapes(sheet.route)
        self._route, self._radii_mm = route.points, route.radii_mm
        self._everything = Shapes(sheet.targets)
        self._places: deque[complex] = deque(maxlen=4)
        self._seen = self._last_settled = self._settled = 0
        self.seems_moved = False

    def update(self, halts: Sequence[Halt], score: Score) -> None:
        """`halts` are all so far."""
        for halt in halts[self._seen :]:
            if not self._places or abs(halt.point - self._places[-1]) > MATCH_MM / 2:
                self._consider(halt.point, score)
                self._places.append(halt.point)
        self._seen = len(halts)

    def _consider(self, place: complex, score: Score) -> None:
        reached = len(score.reached)
        offsets = place - self._route
        if reached and abs(offsets[reached - 1]) <= 0.8 * self._radii_mm[reached - 1]:
            if reached != self._last_settled:
                self._settled = self._settled + 1 if reached == self._last_settled + 1 else 1
                self._last_settled = reached
                self.seems_moved &= self._settled < _SETTLED
        elif reached and (np.abs(place - self._everything.points) <= 0.5 * self._everything.radii_mm).any():
            return  # squarely on a wrong target, which is the person's doing
        elif (not reached and score.start_s is not None) or self._is_beside_route(place, reached):
            self.seems_moved, self._settled = True, 0

    def _is_beside_route(self, place: complex, reached: int) -> bool:
        near = slice(max(reached - 2, 0), reached + 3)
        route, radii_mm = self._route[near], self._radii_mm[near]
        now, before = (place - route)[1:], (np.array(self._places)[:, None] - route)[:, :-1]
        alike = np.abs(now - before) <= _AGREE_MM + _TURN * np.abs(np.diff(route))
        missed = (np.abs(now) > radii_mm[1:]) & (np.abs(before) > radii_mm[:-1])
        clear = np.maximum(np.abs(now), np.abs(before)) > radii_mm[1:] + REACH_MM
        return bool((alike & missed & clear & (np.abs(now) <= MOST_SHIFT_MM)).any())
