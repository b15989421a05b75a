"""New layouts for a sheet, from a seed: the same targets on an uncrossed route of the same length."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Floats, Points

#: Where centres may lie, clear of the marks and the ruler on both A4 and Letter.
_LOW, _HIGH = (22, 36), (188, 248)
_CLEAR_MM = 3.1  # between a stroke and any shape but its own two
_APART_MM = 7.5
_CAPTION_MM = 4.0  # more room around the first and the last target
_LEAST_STROKE_MM = 25.0
_TOLERANCE = 0.01
_CANDIDATES, _SWEEPS, _TRIES = 1500, 25, 20


def route_length_mm(sheet: Sheet) -> float:
    return _length_mm(Shapes(sheet.route).points)


def new_form(sheet: Sheet, name: str, seed: int) -> Sheet:
    """Its route is within 1% of the length of `sheet`'s."""
    rng = np.random.default_rng(seed)
    for _ in range(_TRIES):
        layout = _Layout(sheet, rng)
        if layout.arrange(route_length_mm(sheet)):
            targets = [
                target.model_dump() | {"x_mm": point.real, "y_mm": point.imag}
                for target, point in zip(
                    sheet.route + sheet.distractors, layout.route + layout.spare, strict=True
                )
            ]
            return Sheet.model_validate(sheet.model_dump() | {"name": name, "targets": targets})
    raise AnalysisError(f"No other layout was found for {sheet.name}: its route is too long or too crowded.")


class _Layout:
    """Grows a short route, fits the distractors around it, then moves targets until it is long enough."""

    def __init__(self, sheet: Sheet, rng: np.random.Generator) -> None:
        self._rng, self._counts = rng, (len(sheet.route), len(sheet.distractors))
        radius_mm = max(target.radius_mm for target in sheet.targets)
        self._apart_mm = 2 * radius_mm + _APART_MM
        self._clear_mm = _CLEAR_MM + radius_mm * (
            2**0.5 if any(t.shape == "square" for t in sheet.targets) else 1
        )
        self.route: list[complex] = []
        self.spare: list[complex] = []

    def arrange(self, length_mm: float) -> bool:
        count, spares = self._counts
        short_mm = length_mm * (0.85 if spares else 0.95)
        for _ in range(10 * count):
            if len(self.route) < count:
                self._insert(
                    int(self._rng.integers(len(self.route) + 1)), short_mm * len(self.route) / (count - 1)
                )
        for _ in range(_SWEEPS if len(self.route) == count else 0):
            for _ in range(len(self.spare)):  # moving them about makes room for more
                old = self.spare.pop(0)
                self.spare += self._free(self.route).tolist()[:1] or [old]
            while len(self.spare) < spares and (free := self._free(self.route).tolist()):
                self.spare.append(free[0])
            if len(self.spare) < spares:
                wanted_mm = short_mm
            elif abs(_length_mm(self.route) / length_mm - 1) <= _TOLERANCE and self._ends_have_room():
                return True
            else:
                wanted_mm = length_mm
            for at in self._rng.permutation(count).tolist():
                old = self.route.pop(at)
                if not self._insert(at, wanted_mm):
                    self.route.insert(at, old)
        return False

    def _insert(self, at: int, wanted_mm: float) -> bool:
        """Puts a target at a place on the route, so that the route's length comes nearest to that wanted."""
        before, after = self.route[:at], self.route[at:]
        points = self._free(before, after)
        others = np.array(self.route + self.spare)
        if not (before and after):
            points = points[np.abs(points[:, None] - others).min(axis=1, initial=np.inf) >= self._end_room_mm]
        lengths_mm = np.full(len(points), _length_mm(before) + _length_mm(after))
        for neighbour in before[-1:] + after[:1]:
            fits = np.abs(points - neighbour) >= _LEAST_STROKE_MM
            fits &= (_distances(others[others != neighbour, None], neighbour, points) >= self._clear_mm).all(
                axis=0
            )
            for start, end in [*pairwise(before), *pairwise(after)]:
                if neighbour not in (start, end):
                    fits &= ~(
                        _straddles(start, end, neighbour, points) & _straddles(neighbour, points, start, end)
                    )
            points, lengths_mm = points[fits], (lengths_mm + np.abs(points - neighbour))[fits]
        if len(points):
            self.route.insert(at, complex(points[np.abs(lengths_mm - wanted_mm).argmin()]))
        return bool(len(points))

    def _free(self, *parts: list[complex]) -> Points:
        """Random places that are clear of all shapes, and of the strokes within each part of the route."""
        points: Points = self._rng.uniform(_LOW, _HIGH, (_CANDIDATES, 2)).round(1) @ np.array([1, 1j])
        ends = self.route[:1] + self.route[-1:]
        for shapes, room_mm in ((self.route + self.spare, self._apart_mm), (ends, self._end_room_mm)):
            points = points[(np.abs(points[:, None] - shapes) >= room_mm).all(axis=1)]
        for part in map(np.array, parts):
            points = points[(_distances(points[:, None], part[:-1], part[1:]) >= self._clear_mm).all(axis=1)]
        return points

    @property
    def _end_room_mm(self) -> float:
        return self._apart_mm + _CAPTION_MM

    def _ends_have_room(self) -> bool:
        gaps_mm = np.abs(np.array(self.route + self.spare)[:, None] - [self.route[0], self.route[-1]])
        return bool(gaps_mm[gaps_mm > 0].min() >= self._end_room_mm)


def _length_mm(route: Points | list[complex]) -> float:
    return float(np.abs(np.diff(route)).sum())


def _distances(points: Points, start: complex | Points, end: Points) -> Floats:
    along = np.clip(((points - start) / (end - start)).real, 0, 1)
    return np.asarray(np.abs(start + along * (end - start) - points), float)


def _straddles(
    start: complex, end: complex | Points, first: complex, second: complex | Points
) -> NDArray[np.bool_]:
    return np.asarray(((first - start) / (end - start)).imag * ((second - start) / (end - start)).imag < 0)
