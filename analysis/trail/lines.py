"""The ink laid over a sheet: which targets its lines touch, and at which they halt."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.ink import Ink
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Floats

REACH_MM = 2.0
NEAR_MM = 10.0
#: A halt this far from every target belongs to none, on any reading.
FAR_MM = 14.0
_SAME_STAY_MM = 30.0


class Touch(NamedTuple):
    """The pen comes within reach of a target on the route."""

    row: int
    time_s: float
    target: int
    #: It came through the air.
    lands: bool


@dataclass(frozen=True, eq=False)
class Stay:
    """The halts in a row, within one stroke, to which the same target is the nearest."""

    target: int
    halts: list[Halt]
    #: From each halt to the outline of each target; negative inside.
    gaps_mm: Floats
    #: The least of those to its own target.
    gap_mm: float

    @property
    def row(self) -> int:
        return self.halts[0].first

    @property
    def last_row(self) -> int:
        return self.halts[-1].last

    @property
    def time_s(self) -> float:
        return self.halts[0].time_s

    @property
    def lands(self) -> bool:
        return self.halts[0].lands

    @property
    def lifts(self) -> bool:
        return self.halts[-1].lifts

    @property
    def is_dot(self) -> bool:
        return self.lands and self.lifts

    @property
    def closest(self) -> Halt:
        """The first halt that is about as near to the target as any."""
        return self.halts[int((self.gaps_mm[:, self.target] <= self.gap_mm + 1).argmax())]


class Lines:
    """Targets are known by their index: the route from 0, then the distractors."""

    def __init__(self, ink: Ink, halts: list[Halt], sheet: Sheet) -> None:
        self.ink, self.halts, self.sheet = ink, halts, sheet
        self.targets = sheet.route + sheet.distractors
        self.shapes = Shapes(self.targets)
        self.places = ink.steady[[halt.middle for halt in halts]]
        #: From each halt to each target.
        self.gaps_mm = self.shapes.gaps_mm(self.places[:, None])
        self.stays, self.touches = self._stays(), self._touches()
        #: In order of time, with a touch before a stay that begins with it.
        self.events: list[Touch | Stay] = sorted([*self.touches, *self.stays], key=lambda event: event.row)

    @cached_property
    def usual_gap_mm(self) -> float:
        """How far short of a target this person's lines tend to end; 0 if they go in."""
        gaps_mm = [stay.gap_mm for stay in self.stays if not stay.lands]
        return max(float(np.median(gaps_mm)), 0) if len(gaps_mm) >= 4 else 0.0

    def is_on_target(self, stay: Stay) -> bool:
        """Whether the stay is as near to its target as this person's lines come."""
        return stay.gap_mm <= min(2 * REACH_MM + self.usual_gap_mm, NEAR_MM)

    def touch_of(self, stay: Stay) -> Touch | None:
        """The touch with which the pen came to the stay's target, if it came that near."""
        since = self.row_before(stay.row, 2 * NEAR_MM)
        touches = (t for t in self.touches if t.target == stay.target and since <= t.row <= stay.last_row)
        return next(touches, None)

    def stay_after(self, stay: Stay) -> Stay | None:
        """The next that is near another target."""
        later = (other for other in self.stays if other.row > stay.row and other.target != stay.target)
        return next((other for other in later if other.gap_mm <= NEAR_MM), None)

    def stroke_end(self, row: int) -> int:
        return int(np.searchsorted(self.ink.stroke, self.ink.stroke[row], "right")) - 1

    def goes_away(self, start: int, stop: int) -> bool:
        """Whether the ink from one row to another gets further from its start than a target is wide."""
        steady = self.ink.steady[start : stop + 1]
        return bool((np.abs(steady - steady[0]) > 2 * NEAR_MM).any())

    def closest_pass(self, target: int, start: int, stop: int) -> tuple[int, float]:
        """The row, from `start` to `stop`, at which the steady line is nearest to a target, and the gap."""
        gaps_mm = self.shapes.gaps_mm(self.ink.steady[start : stop + 1], target)
        return (start + int(gaps_mm.argmin()), float(gaps_mm.min())) if len(gaps_mm) else (start, math.inf)

    def row_before(self, row: int, length_mm: float) -> int:
        """The row so much line earlier, or else the start of the stroke."""
        ink = self.ink
        start = np.searchsorted(ink.stroke, ink.stroke[row])
        return int(max(start, np.searchsorted(ink.along_mm, ink.along_mm[row] - length_mm)))

    def _stays(self) -> list[Stay]:
        nearest, least_mm = self.gaps_mm.argmin(axis=1).tolist(), self.gaps_mm.min(axis=1).tolist()
        along_mm = self.ink.along_mm[[halt.first for halt in self.halts]].tolist()
        groups: list[list[int]] = []
        for at, halt in enumerate(self.halts):
            if least_mm[at] > FAR_MM:
                continue
            follows = groups and groups[-1][-1] == at - 1 and not halt.lands
            if follows and nearest[at] == nearest[at - 1] and along_mm[at] - along_mm[at - 1] < _SAME_STAY_MM:
                groups[-1].append(at)
            else:
                groups.append([at])
        spans = [slice(group[0], group[-1] + 1) for group in groups]
        return [Stay(nearest[s.start], self.halts[s], self.gaps_mm[s], min(least_mm[s])) for s in spans]

    def _touches(self) -> list[Touch]:
        ink, length = self.ink, len(self.sheet.route)
        if not len(ink):
            return []
        # Only the samples in a box around a target are measured exactly.
        x, y = ink.points.real.copy(), ink.points.imag.copy()
        boxed = []
        for target in self.sheet.route:
            reach_mm = target.radius_mm + REACH_MM
            rows = np.flatnonzero((x >= target.x_mm - reach_mm) & (x <= target.x_mm + reach_mm))
            boxed.append(rows[np.abs(y[rows] - target.y_mm) <= reach_mm])
        rows, targets = np.concatenate(boxed), np.repeat(np.arange(length), [*map(len, boxed)])
        within = self.shapes.gaps_mm(ink.points[rows], targets) <= REACH_MM
        rows, targets = rows[within], targets[within]
        lands = (rows == 0) | (ink.stroke[rows] != ink.stroke[rows - 1])
        is_new = lands | (np.diff(rows, prepend=-2) != 1) | (np.diff(targets, prepend=-1) != 0)
        columns = rows[is_new], ink.time_s[rows[is_new]], targets[is_new], lands[is_new]
        return sorted(Touch(*touch) for touch in zip(*(column.tolist() for column in columns), strict=True))
